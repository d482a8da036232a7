"""The work of one date. Spaces, scores and drift tests come from `api`, unless the cache has them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

from embsim.api.drift import measure_drift, number_of_documents
from embsim.api.embeddings import Embedding, embed_input
from embsim.api.evaluation import Reshuffling, evaluate_pair
from embsim.api.inputs import CorpusInput, Input, on_one_engine
from embsim.api.permutation_test import Corpora, open_for_testing
from embsim.errors import EmbsimError, NoText
from embsim.mapping.lexicon import Lexicon
from embsim.options import EngineOptions
from embsim.progress import log
from embsim.storage.dictionaries import read_dictionary
from embsim.storage.saved.formats import digest
from embsim.storage.stores.locations import without_secrets
from embsim.study.plan import Listing, PlannedCorpus, PlannedPair
from embsim.study.store import Cache
from embsim.threads import thread_pool

T = TypeVar("T")
_SMALL_BYTES = 32 << 20
_SMALL_AT_ONCE = 4
_SPACES_IN_MEMORY = 6
_DICTIONARIES_IN_MEMORY = 4


@dataclass(frozen=True)
class Prepared:
    summary: dict[str, Any]
    reused: bool


@dataclass
class Outcome:
    """All that was found out about one pair. Each part can fail without the others."""

    pair: PlannedPair
    scores: dict[str, Any] | None = None
    drift: dict[str, Any] | None = None
    documents: int | None = None
    score_failure: EmbsimError | None = None
    test_failure: EmbsimError | None = None


class CachedWork:
    """Spaces pass through the store, and only a few stay in memory, however many corpora there are."""

    def __init__(self, cache: Cache, engine: EngineOptions) -> None:
        self._cache, self._engine = cache, engine
        self._loaded = lru_cache(_SPACES_IN_MEMORY)(cache.load)
        self._lexicon = lru_cache(_DICTIONARIES_IN_MEMORY)(_read_lexicon)
        self.engines_used: set[str] = set()

    def prepare_all(self, corpora: Sequence[PlannedCorpus]) -> dict[str, Prepared | EmbsimError]:
        """Small corpora side by side, then large ones in turn, then the names that repeat an earlier corpus."""
        first_of_key: dict[str, str] = {}
        rounds: dict[str, list[PlannedCorpus]] = {"small": [], "large": [], "repeated": []}
        for corpus in corpora:
            repeated = first_of_key.setdefault(corpus.key, corpus.name) != corpus.name
            rounds["repeated" if repeated else "small" if corpus.size < _SMALL_BYTES else "large"].append(corpus)
        found: dict[str, Prepared | EmbsimError] = {}
        for kind, group in rounds.items():
            with thread_pool(_SMALL_AT_ONCE if kind == "small" else 1) as pool:
                prepared = pool.map(partial(_attempt, self._prepare), group)
                found |= {corpus.name: each for corpus, each in zip(group, prepared, strict=True)}
        return {corpus.name: found[corpus.name] for corpus in corpora}

    def examine(self, pair: PlannedPair, prepared: Mapping[str, Prepared | EmbsimError]) -> Outcome:
        outcome = Outcome(pair)
        if failed := [side.name for side in (pair.a, pair.b) if isinstance(prepared[side.name], EmbsimError)]:
            outcome.score_failure = EmbsimError(f"{' and '.join(failed)} failed.")
        else:
            outcome.score_failure = _attempt(self._score, outcome)
        for wanted, step in ((pair.entry.drift, self._test_for_drift), (pair.entry.alerts.alert_volume, self._count)):
            failure = _attempt(step, outcome) if wanted else None
            if not (failed and isinstance(failure, NoText)):  # which has been said
                outcome.test_failure = outcome.test_failure or failure
        return outcome

    def _prepare(self, corpus: PlannedCorpus) -> Prepared:
        corpus.listing.require_files()
        if cached := corpus.cached_in(self._cache):
            log.info("%s: reused", corpus.name)
            return Prepared(cached.space.summary(), reused=True)
        with self._reading(corpus) as [found]:
            embedding = embed_input(found, corpus.halves)
        self._cache.save(corpus.key, embedding)
        return Prepared(embedding.space.summary(), reused=False)

    def _score(self, outcome: Outcome) -> None:
        pair = outcome.pair
        outcome.scores = self._cache.load_pair(pair.key)
        if outcome.scores:
            return
        entry, lexicon, recorded = pair.entry, None, {}
        if pair.dictionary:
            lexicon, recorded["dictionary_digest"] = self._lexicon(
                pair.dictionary, pair.dictionary_encoding, entry.reverse
            )
        a, b = (self._side(side, entry.needs_halves) for side in (pair.a, pair.b))
        kept = self._cache.reshuffles(pair.reshuffles_key)
        reshuffling = Reshuffling(entry.test, partial(self._open_corpora, pair), kept) if entry.test else None
        evaluation = evaluate_pair(a, b, entry.scoring, pair.a.settings.seed, lexicon, reshuffling)
        scores = evaluation.to_dict() | recorded
        if evaluation.test_failure:
            outcome.test_failure = _explained(evaluation.test_failure)
        else:
            self._cache.save_pair(pair.key, scores)
        outcome.scores = scores

    def _test_for_drift(self, outcome: Outcome) -> None:
        pair = outcome.pair
        assert pair.entry.drift
        if not (drift := self._cache.load_pair(pair.drift_key)):
            with self._reading(pair.b.as_documents(), pair.a.as_documents()) as inputs:
                drift = {"a": pair.a.name, "b": pair.b.name} | measure_drift(inputs, pair.entry.drift).to_dict()
            del drift["engine"]
            self._cache.save_pair(pair.drift_key, drift)
        outcome.drift, outcome.documents = drift, drift["documents"]

    def _count(self, outcome: Outcome) -> None:
        if outcome.drift:
            return
        if not (counted := self._cache.load_pair(outcome.pair.volume_key)):
            try:
                with self._reading(outcome.pair.a.as_documents()) as [found]:
                    counted = {"documents": number_of_documents(found)}
            except NoText:
                counted = {"documents": 0}
            else:
                self._cache.save_pair(outcome.pair.volume_key, counted)
        outcome.documents = counted["documents"]

    def _side(self, corpus: PlannedCorpus, halves: bool) -> Embedding:
        if embedding := self._loaded(corpus.key, corpus.name, halves):
            return embedding
        raise EmbsimError(f"{corpus.name} vanished from the cache during the run. Run the study again.")

    @contextmanager
    def _reading(self, *corpora: PlannedCorpus) -> Iterator[list[Input]]:
        inputs = on_one_engine([each.input() for each in corpora], self._engine)
        self.engines_used |= {each.engine.engine for each in inputs if isinstance(each, CorpusInput)}
        yield inputs
        for corpus in corpora:
            corpus.listing.require_unchanged()

    @contextmanager
    def _open_corpora(self, pair: PlannedPair) -> Iterator[Corpora]:
        with self._reading(pair.a, pair.b) as inputs, open_for_testing(inputs) as corpora:
            yield corpora


def _read_lexicon(listing: Listing, encoding: str | None, reverse: bool) -> tuple[Lexicon, str]:
    """With a digest of its pairs, which stays the same when the file is merely copied or sorted."""
    listing.require_files()
    lexicon = read_dictionary(listing.locations[0], encoding)
    listing.require_unchanged()
    return lexicon.reversed() if reverse else lexicon, digest(sorted(set(map(tuple, map(sorted, lexicon.pairs)))))


def _attempt(work: Callable[[Any], T], item: Any) -> T | EmbsimError:
    """The result, or why there is none. Nobody is watching, so not even a bug may stop the other items."""
    try:
        return work(item)
    except Exception as error:
        return _explained(error)


def _explained(error: Exception) -> EmbsimError:
    if isinstance(error, EmbsimError):
        return type(error)(str(error))  # without the frames, which hold the spaces
    log.error("Unexpected failure", exc_info=error)
    return EmbsimError(without_secrets(f"{type(error).__name__}: {error}")[:500])
