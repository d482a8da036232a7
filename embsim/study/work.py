"""The work of one date. Spaces, scores and drift tests come from `api`, unless the cache has them."""

import os
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

from embsim import machine
from embsim.api.drift import measure_drift, number_of_documents
from embsim.api.embeddings import Embedding, embed_input
from embsim.api.evaluation import Reshuffling, evaluate_many
from embsim.api.inputs import CorpusInput, Input, on_one_engine
from embsim.api.permutation_test import Corpora, open_for_testing
from embsim.errors import EmbsimError, NoText
from embsim.options import EngineOptions
from embsim.pipeline.pair_tiles import PairJob
from embsim.progress import log
from embsim.study.dictionaries import Dictionaries, Dictionary
from embsim.study.plan import PlannedCorpus, PlannedDictionary, PlannedPair
from embsim.study.scoring import score
from embsim.study.store import Cache
from embsim.threads import thread_pool

T = TypeVar("T")
_SMALL_BYTES = 32 << 20
_SMALL_AT_ONCE = 4
_SPACES_IN_MEMORY = 6
_LOOK_UPS_AT_ONCE = 8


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
        self._dictionaries = Dictionaries(cache, lambda corpus: self._side(corpus.key, corpus.name, False).space)
        self._planned: dict[str, PlannedDictionary] = {}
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

    def examine_all(
        self, pairs: Sequence[PlannedPair], prepared: Mapping[str, Prepared | EmbsimError]
    ) -> list[Outcome]:
        outcomes = list(map(Outcome, pairs))
        self._planned |= {each.key: each for pair in pairs for each in pair.dictionaries}
        with thread_pool(_LOOK_UPS_AT_ONCE) as pool:
            list(pool.map(partial(self._look_up, prepared=prepared), outcomes))
        wanted = [each for each in outcomes if not (each.scores or each.score_failure or each.pair.entry.test)]
        if wanted and (failure := _attempt(partial(self._score_in_tiles, prepared=prepared), wanted)):
            for outcome in wanted:
                outcome.score_failure = None if outcome.scores else outcome.score_failure or failure
        with thread_pool(min(machine.cores(), _SMALL_AT_ONCE)) as pool:
            needing_text = (each for each in outcomes if each.pair.entry.test or each.pair.entry.has_direction)
            list(pool.map(partial(self._examine_text, prepared=prepared), needing_text))
        return outcomes

    def _look_up(self, outcome: Outcome, prepared: Mapping[str, Prepared | EmbsimError]) -> None:
        if failed := _failed_sides(outcome.pair, prepared):
            outcome.score_failure = EmbsimError(f"{' and '.join(failed)} failed.")
        elif isinstance(found := _attempt(self._cache.load_pair, outcome.pair.key), EmbsimError):
            outcome.score_failure = found
        else:
            outcome.scores = found

    def _examine_text(self, outcome: Outcome, prepared: Mapping[str, Prepared | EmbsimError]) -> None:
        entry = outcome.pair.entry
        if not (outcome.scores or outcome.score_failure):
            outcome.score_failure = _attempt(partial(self._score_and_test, prepared=prepared), outcome)
        for wanted, step in ((entry.drift, self._test_for_drift), (entry.alerts.alert_volume, self._count)):
            failure = _attempt(step, outcome) if wanted else None
            if not (_failed_sides(outcome.pair, prepared) and isinstance(failure, NoText)):  # which has been said
                outcome.test_failure = outcome.test_failure or failure

    def _prepare(self, corpus: PlannedCorpus) -> Prepared:
        corpus.listing.require_files()
        if cached := corpus.cached_in(self._cache):
            log.info("%s: reused", corpus.name)
            return Prepared(cached.space.summary(), reused=True)
        with self._reading(corpus) as [found]:
            embedding = embed_input(found, corpus.halves)
        self._cache.save(corpus.key, embedding)
        return Prepared(embedding.space.summary(), reused=False)

    def _score_in_tiles(self, outcomes: Sequence[Outcome], prepared: Mapping[str, Prepared | EmbsimError]) -> None:
        def keep(place: int, result: Any) -> None:
            outcome = outcomes[place]
            failed = isinstance(result, Exception)
            outcome.score_failure = _explained(result) if failed else _attempt(partial(self._keep, outcome), result)

        sizes = (
            each.summary["words"] * each.summary["dim"] for each in prepared.values() if isinstance(each, Prepared)
        )
        jobs, fetch = [_job(each.pair) for each in outcomes], partial(self._fetch, prepared=prepared)
        self.engines_used.add(evaluate_many(jobs, fetch, 4 * max(sizes), self._engine, keep))

    def _score_and_test(self, outcome: Outcome, prepared: Mapping[str, Prepared | EmbsimError]) -> None:
        pair, job = outcome.pair, _job(outcome.pair)
        assert pair.entry.test
        kept = self._cache.reshuffles(pair.reshuffles_key)
        reshuffling = Reshuffling(pair.entry.test, partial(self._open_corpora, pair), kept)
        self._keep(outcome, job.work(*(self._fetch(key, prepared) for key in job.needs), reshuffling=reshuffling))

    def _keep(self, outcome: Outcome, result: tuple[dict[str, Any], Exception | None]) -> None:
        scores, test_failure = result
        if test_failure:
            outcome.test_failure = _explained(test_failure)
        else:
            self._cache.save_pair(outcome.pair.key, scores)
        outcome.scores = scores

    def _fetch(self, key: Any, prepared: Mapping[str, Prepared | EmbsimError]) -> Embedding | Dictionary:
        if not (planned := self._planned.get(key)):
            return self._side(*key)
        for corpus in planned.corpora:
            if isinstance(failure := prepared[corpus.name], EmbsimError):
                raise EmbsimError(f"{planned.name} needs {corpus.name}, which failed: {failure}")
        return self._dictionaries.get(planned)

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

    def _side(self, key: str, name: str, halves: bool) -> Embedding:
        if embedding := self._loaded(key, name, halves):
            return embedding
        raise EmbsimError(f"{name} vanished from the cache during the run. Run the study again.")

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


def _failed_sides(pair: PlannedPair, prepared: Mapping[str, Prepared | EmbsimError]) -> list[str]:
    return [side.name for side in (pair.a, pair.b) if isinstance(prepared[side.name], EmbsimError)]


def _job(pair: PlannedPair) -> PairJob:
    sides = ((side.key, side.name, pair.entry.needs_halves) for side in (pair.a, pair.b))
    return PairJob(
        (*sides, *(each.key for each in pair.dictionaries)), partial(score, pair.entry, pair.a.settings.seed)
    )


def _attempt(work: Callable[[Any], T], item: Any) -> T | EmbsimError:
    """The result, or why there is none. Nobody is watching, so not even a bug may stop the other items."""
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
