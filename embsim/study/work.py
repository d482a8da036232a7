"""The work of one date. Spaces, scores and drift tests come from the tasks, unless the cache has them."""

import os
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from embsim import machine
from embsim.encoders.encoder import Encoder
from embsim.engines.tiles import PairJob
from embsim.errors import EmbsimError, NoText, warnings_in, with_codes
from embsim.mapping.pairing import pair_words
from embsim.measures.likeness import NOTABLE_SHARE
from embsim.progress import log
from embsim.settings import EngineSettings
from embsim.study.cache import Cache
from embsim.study.dictionaries import Dictionaries, Dictionary, lexicon_along, provenance
from embsim.study.model import PairEntry
from embsim.study.plan import PlannedCorpus, PlannedDictionary, PlannedPair
from embsim.study.shared_tables import SharedTables
from embsim.tasks.bridging import encoded_words
from embsim.tasks.compare.pairs import score_many, score_pair
from embsim.tasks.embed.embedding import Embedding, completed_from, embed_input, succeeded
from embsim.tasks.inputs import CorpusInput, Input, on_one_engine, with_text
from embsim.tasks.permutation.run import added_figures, open_for_testing, run_test
from embsim.threads import side_by_side

T = TypeVar("T")
_SMALL_BYTES = 32 << 20
_SMALL_AT_ONCE = 4
_SPACES_IN_MEMORY = 6


@dataclass(frozen=True)
class Prepared:
    summary: dict[str, Any]
    reused: bool


Preparations = Mapping[str, Prepared | EmbsimError]


@dataclass
class Outcome:
    """All that was found out about one pair. Each part can fail without the others."""

    pair: PlannedPair
    scores: dict[str, Any] | None = None
    drift: dict[str, Any] | None = None
    documents: int | None = None
    score_failure: EmbsimError | None = None
    test_failure: EmbsimError | None = None
    shares_text: bool = False
    """Whether its sides are known to share lines. Only their text, and no cached space, lets those be left out."""

    @property
    def is_pending(self) -> bool:
        return not (self.scores or self.score_failure)

    @property
    def why_untested(self) -> str | None:
        """A test that the text could not settle has not shown that all is quiet."""
        if self.test_failure:
            return str(self.test_failure)
        tests = (test for test in (self.drift, self.scores) if test and "different" in test)
        return next((test["reason"] for test in tests if test["different"] is None), None)


class CachedWork:
    """Spaces pass through the store, and only a few stay in memory, however many corpora there are."""

    def __init__(self, cache: Cache, engine: EngineSettings, tables: SharedTables) -> None:
        self._cache = cache
        self._engine = engine
        self._tables = tables
        self._loaded = lru_cache(_SPACES_IN_MEMORY)(cache.load)
        self._dictionaries = Dictionaries(cache, lambda corpus: self._side(corpus.key, corpus.name, False).space)
        self._planned: dict[str, PlannedDictionary] = {}
        self._encoding = threading.Lock()
        self.engines_used: set[str] = set()

    def prepare_all(self, corpora: Sequence[PlannedCorpus]) -> dict[str, Prepared | EmbsimError]:
        """Embed small corpora side by side, then large ones in turn, then the names that repeat an earlier corpus."""
        first_of_key: dict[str, str] = {}
        rounds: dict[str, list[PlannedCorpus]] = {"small": [], "large": [], "repeated": []}
        for corpus in corpora:
            is_repeated = first_of_key.setdefault(corpus.key, corpus.name) != corpus.name
            rounds["repeated" if is_repeated else "small" if corpus.size < _SMALL_BYTES else "large"].append(corpus)
        prepared: dict[str, Prepared | EmbsimError] = {}
        for kind, group in rounds.items():
            threads = _SMALL_AT_ONCE if kind == "small" else 1
            outcomes = side_by_side(partial(attempt, self._prepare), group, threads=threads)
            prepared |= {corpus.name: outcome for corpus, outcome in zip(group, outcomes, strict=True)}
        return {corpus.name: prepared[corpus.name] for corpus in corpora}

    def examine_all(self, pairs: Sequence[PlannedPair], prepared: Preparations) -> list[Outcome]:
        outcomes = list(map(Outcome, pairs))
        self._planned |= {source.key: source for pair in pairs for source in pair.dictionaries}
        side_by_side(partial(self._look_up, prepared=prepared), outcomes)
        unscored = [outcome for outcome in outcomes if outcome.is_pending and not outcome.pair.entry.has_test]
        failure = attempt(partial(self._score_in_tiles, prepared=prepared), unscored) if unscored else None
        for outcome in unscored:
            if outcome.is_pending:
                outcome.score_failure = failure
        needing_text = [outcome for outcome in outcomes if outcome.is_pending or outcome.pair.entry.has_direction]
        threads = min(machine.cores(), _SMALL_AT_ONCE)
        side_by_side(partial(self._examine_text, prepared=prepared), needing_text, threads=threads)
        return outcomes

    def _look_up(self, outcome: Outcome, prepared: Preparations) -> None:
        failed = _failed_sides(outcome.pair, prepared)
        cached = (
            EmbsimError(f"{' and '.join(failed)} failed.")
            if failed
            else attempt(self._cache.load_pair, outcome.pair.key)
        )
        if isinstance(cached, EmbsimError):
            outcome.score_failure = cached
        else:
            outcome.scores = cached

    def _examine_text(self, outcome: Outcome, prepared: Preparations) -> None:
        entry = outcome.pair.entry
        if outcome.is_pending:
            outcome.score_failure = attempt(partial(self._score_and_test, prepared=prepared), outcome)
        for is_wanted, step in ((entry.drift, self._test_for_drift), (entry.options["alert_volume"], self._count)):
            failure = attempt(step, outcome) if is_wanted else None
            if not (_failed_sides(outcome.pair, prepared) and isinstance(failure, NoText)):  # which has been said
                outcome.test_failure = outcome.test_failure or failure

    def _prepare(self, corpus: PlannedCorpus) -> Prepared:
        corpus.listing.require_files()
        cached = corpus.cached_in(self._cache)
        if not cached:
            with self.reading(corpus) as [source]:
                embedding = succeeded(embed_input(source, corpus.halves))
            self._cache.save(corpus.key, embedding)
            return Prepared(embedding.space.summary(), reused=False)
        log.info("%s: reused", corpus.name)
        lacks_halves = corpus.halves and not (cached.halves or cached.why_no_halves)
        if (lacks_halves or not cached.space.fingerprints) and isinstance(corpus.input(), CorpusInput):
            # The vectors stay as they are, and with them any dictionary that was induced from them.
            self._cache.save(corpus.key, self._with_text(corpus, cached, lacks_halves))
        return Prepared(cached.space.summary(), reused=True)

    def _with_text(self, corpus: PlannedCorpus, cached: Embedding, halves: bool = False) -> Embedding:
        """Read the corpus again for its profile, any halves, and the sample of its text that no cache holds."""
        with self.reading(corpus) as [source]:
            if not isinstance(source, CorpusInput):
                return cached
            with source.tokenised() as tokenised:
                return completed_from(cached, tokenised, halves)

    def _score_in_tiles(self, outcomes: Sequence[Outcome], prepared: Preparations) -> None:
        def keep(place: int, scores: Any) -> None:
            outcome = outcomes[place]
            if isinstance(scores, Exception):
                outcome.score_failure = _explained(scores)
            elif _shares_text(scores):
                outcome.shares_text = True  # and it stays pending, until its text is read
            else:
                outcome.score_failure = attempt(partial(self._keep, outcome), scores)

        summaries = [corpus.summary for corpus in prepared.values() if isinstance(corpus, Prepared)]
        largest = max(4 * summary["words"] * summary["dim"] for summary in summaries)
        jobs = [_job(outcome.pair) for outcome in outcomes]
        self.engines_used.add(score_many(jobs, partial(self._fetch, prepared=prepared), largest, self._engine, keep))

    def _score_and_test(self, outcome: Outcome, prepared: Preparations) -> None:
        """A test can fail in many more ways than a score, and does not take the score with it."""
        pair = outcome.pair
        job = _job(pair)
        needed: list[Any] = [self._fetch(key, prepared) for key in job.needs]
        a, b, *dictionaries = needed
        scores = None if outcome.shares_text else job.work(*needed)
        if scores is None or _shares_text(scores):
            scores = job.work(self._with_text(pair.a, a), self._with_text(pair.b, b))
        if not pair.entry.has_test:
            self._keep(outcome, scores)
            return
        try:
            with self.reading(pair.a, pair.b) as inputs, open_for_testing(inputs) as corpora:
                lexicon = lexicon_along(pair.entry, dictionaries, a.space)
                lexicon = pair_words(a.encoded, b.encoded) if a.encoded and b.encoded else lexicon
                test = run_test(corpora, a, b, lexicon, pair.entry.options, self._cache.reshuffles(pair.reshuffles_key))
        except Exception as error:
            outcome.scores = scores
            outcome.test_failure = _explained(error)
        else:
            warnings = dict.fromkeys((*warnings_in(scores), *test.warnings))
            self._keep(outcome, scores | added_figures(test) | with_codes(warnings))

    def _keep(self, outcome: Outcome, scores: dict[str, Any]) -> None:
        self._cache.save_pair(outcome.pair.key, scores)
        outcome.scores = scores

    def _fetch(self, key: Any, prepared: Preparations) -> Embedding | Dictionary:
        planned = self._planned.get(key)
        if not planned:
            return self._side(*key)
        for corpus in planned.corpora:
            if isinstance(prepared[corpus.name], EmbsimError):
                raise EmbsimError(f"{planned.name} needs {corpus.name}, which failed: {prepared[corpus.name]}")
        return self._dictionaries.get(planned)

    def _test_for_drift(self, outcome: Outcome) -> None:
        pair = outcome.pair
        drift = self._cache.load_pair(pair.drift_key)
        if not drift:
            from embsim.tasks.drift.run import measure_drift

            options = {**(pair.entry.drift or {}), "encoder": pair.entry.options["encoder"]}
            with self.reading(pair.b.as_documents(), pair.a.as_documents()) as inputs:
                drift = {"a": pair.a.name, "b": pair.b.name} | measure_drift(inputs, options).to_dict()
            del drift["engine"]
            self._cache.save_pair(pair.drift_key, drift)
        outcome.drift = drift
        outcome.documents = drift["documents"]

    def _count(self, outcome: Outcome) -> None:
        has_found_none = outcome.drift and not outcome.drift["inputs"][1]["settings"]["found_documents"]
        counted = outcome.drift if has_found_none else self._cache.load_pair(outcome.pair.volume_key)
        if not counted:
            from embsim.corpus.statistics import count_documents

            try:
                with self.reading(outcome.pair.a.as_records()) as [source]:
                    corpus = with_text(source, "Volume is counted in documents").read()
                    counted = {"documents": count_documents(corpus).documents}
            except NoText:
                counted = {"documents": 0}
            else:
                self._cache.save_pair(outcome.pair.volume_key, counted)
        outcome.documents = counted["documents"]

    def _side(self, key: str, name: str, halves: bool, bridge: Encoder | None = None) -> Embedding:
        embedding = self._loaded(key, name, halves)
        if not embedding:
            raise EmbsimError(f"{name} vanished from the cache during the run. Run the study again.")
        with self._encoding:  # so that a vocabulary which many pairs need is encoded once
            return replace(embedding, encoded=encoded_words(embedding.space, bridge)) if bridge else embedding

    @contextmanager
    def reading(self, *corpora: PlannedCorpus) -> Iterator[list[Input]]:
        inputs = on_one_engine(list(map(self._tables.input_of, corpora)), self._engine)
        self.engines_used |= {source.engine.engine for source in inputs if isinstance(source, CorpusInput)}
        yield inputs
        for corpus in corpora:
            corpus.listing.require_unchanged()


def _shares_text(scores: Mapping[str, Any]) -> bool:
    return (scores["shared_text"] or 0) >= NOTABLE_SHARE or "shared-text" in scores["warning_codes"]


def _failed_sides(pair: PlannedPair, prepared: Preparations) -> list[str]:
    return [side.name for side in (pair.a, pair.b) if isinstance(prepared[side.name], EmbsimError)]


def _job(pair: PlannedPair) -> PairJob:
    entry = pair.entry
    bridge = entry.options["encoder"] if entry.is_bridged else None
    sides = ((side.key, side.name, entry.needs_halves, bridge) for side in (pair.a, pair.b))
    return PairJob(
        (*sides, *(source.key for source in pair.dictionaries)), partial(_score, pair.entry, pair.a.settings.seed)
    )


def _score(entry: PairEntry, seed: int, a: Embedding, b: Embedding, *dictionaries: Dictionary) -> dict[str, Any]:
    # Across languages the halves are there for the verdict. To measure noise too would cost half as much again.
    scoring = replace(entry.scoring, noise=bool(entry.scoring.noise))
    pair = score_pair(a, b, scoring, seed, lexicon_along(entry, dictionaries, a.space))
    return pair.to_dict() | provenance(entry, dictionaries)


def attempt(work: Callable[[Any], T], item: Any) -> T | EmbsimError:
    """Return the result, or why there is none. Nobody is watching, so not even a bug may stop the other items."""
    try:
        return work(item)
    except Exception as error:
        return _explained(error)


def _explained(error: Exception) -> EmbsimError:
    if isinstance(error, EmbsimError):
        return type(error)(str(error))  # without the frames, which hold the spaces
    # A library's message may echo the text that it failed on. The kind of error and the lines of code do not.
    kind = type(error).__name__
    if os.environ.get("EMBSIM_DEBUG"):
        log.error("Unexpected %s", kind, exc_info=error)
    else:
        log.error("Unexpected %s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return EmbsimError(f"Unexpected {kind}. The log says where. EMBSIM_DEBUG=1 adds its message, which may quote text.")
