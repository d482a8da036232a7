"""The one way to evaluate a pair, for commands and studies alike."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from embsim.api.embeddings import Embedding
from embsim.api.pair import Pair, score_pair
from embsim.api.permutation_test import PermutationTest, run_test, run_translated_test
from embsim.engines.blocks import Engine
from embsim.engines.choice import Workload, choose_engine, start_engine
from embsim.engines.local import LocalEngine
from embsim.errors import with_codes
from embsim.io.stores.locations import Location
from embsim.mapping.lexicon import Lexicon
from embsim.measures.evidence import Evidence
from embsim.options import EngineOptions, PermutationOptions, ScoringOptions
from embsim.pipeline.pair_tiles import PairJob, run_in_tiles
from embsim.progress import log
from embsim.threads import single_threaded_blas

if TYPE_CHECKING:
    from embsim.pipeline.corpus import Corpus

_WORTH_THREADS = 20_000_000
_MANY_PAIRS = 50
_INTERPRETER_SECONDS_A_PAIR = 0.01
_LARGEST_FOR_A_TASK = 256 << 20
_THREADS = 4
_SPARK_JOBS = 256


@dataclass(frozen=True)
class Reshuffling:
    """What the same-domain test needs beyond the two spaces."""

    options: PermutationOptions
    open_corpora: Callable[[], AbstractContextManager[tuple["Corpus", "Corpus"]]]
    folder: Location | None
    """Keeps the finished reshuffles."""


@dataclass(frozen=True)
class Evaluation:
    pair: Pair
    test: PermutationTest | None = None
    test_failure: Exception | None = None
    """A test can fail in many more ways than a score, and must not take the score with it."""

    def to_dict(self) -> dict[str, Any]:
        """The pair's own scores with the test's figures. After translation or sampling, other scores were tested."""
        own = self.pair.to_dict()
        if not self.test:
            return own
        warnings = with_codes(dict.fromkeys((*self.pair.warnings, *self.test.warnings)))
        return own | self.test.verdict() | warnings


def evaluate_pair(
    a: Embedding,
    b: Embedding,
    options: ScoringOptions,
    seed: int,
    lexicon: Lexicon | None = None,
    reshuffling: Reshuffling | None = None,
) -> Evaluation:
    def score(options: ScoringOptions) -> Pair:
        halves = (a.halves, b.halves) if a.halves and b.halves else None
        evidence = Evidence(a.space, b.space, seed, options, lexicon, halves)
        if options.relative and not halves:
            evidence.warn("no-relative", f" have no relative score: {a.why_no_halves or b.why_no_halves}")
        is_large = min(len(a.space), len(b.space)) * max(a.space.dim, b.space.dim) > _WORTH_THREADS
        with nullcontext() if is_large else single_threaded_blas():
            return score_pair(evidence)

    pair = score(options)
    if not reshuffling:
        return Evaluation(pair)
    try:
        # A test takes all shared words, and across languages it needs the order in which cleaning puts the pairs.
        for_testing = replace(options, sample_words=None, clean_dictionary=bool(lexicon) or options.clean_dictionary)
        tested = pair if for_testing == options else score(replace(for_testing, relative=False))
        with reshuffling.open_corpora() as corpora:
            if lexicon:
                test = run_translated_test(corpora, tested, options, reshuffling.options, reshuffling.folder)
            else:
                test = run_test(corpora, (a.space, b.space), tested, reshuffling.options, reshuffling.folder)
    except Exception as error:
        return Evaluation(pair, test_failure=error)
    return Evaluation(pair, test)


def evaluate_many(
    jobs: Sequence[PairJob],
    fetch: Callable[[Any], Any],
    space_bytes: int,
    options: EngineOptions,
    done: Callable[[int, Any], None],
) -> str:
    """As `run_in_tiles`, on the engine that suits so many pairs of spaces of this size. Gives its name."""
    engine: Engine = LocalEngine()
    if len(jobs) >= _MANY_PAIRS:
        log.info("Scoring %s pairs", f"{len(jobs):,}")
        workload = Workload(interpreter_seconds=_INTERPRETER_SECONDS_A_PAIR * len(jobs))
        if space_bytes <= _LARGEST_FOR_A_TASK and choose_engine(options, workload) == "spark":
            engine = spark if (spark := start_engine(replace(options, engine="spark"))).can_share else engine
    # Spark's cores would idle between one tile and the next.
    at_once = min(engine.cores, _THREADS) if engine.name == "local" else min(2 * engine.cores, _SPARK_JOBS)
    run_in_tiles(engine, jobs, fetch, space_bytes, at_once, done)
    return engine.name
