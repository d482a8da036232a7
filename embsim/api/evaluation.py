"""The one way to evaluate a pair, for commands and studies alike."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from embsim.api.embeddings import Embedding
from embsim.api.permutation_test import PermutationTest, run_test, run_translated_test
from embsim.errors import with_codes
from embsim.mapping.lexicon import Lexicon
from embsim.measures.evidence import Evidence
from embsim.measures.pair import Pair, score_pair
from embsim.options import PermutationOptions, ScoringOptions
from embsim.storage.stores.locations import Location
from embsim.threads import single_threaded_blas

if TYPE_CHECKING:
    from embsim.pipeline.corpus import Corpus

_WORTH_THREADS = 20_000_000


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
                clean = options.clean_dictionary is not False
                test = run_translated_test(corpora, tested, clean, reshuffling.options, reshuffling.folder)
            else:
                test = run_test(corpora, (a.space, b.space), tested, reshuffling.options, reshuffling.folder)
    except Exception as error:
        return Evaluation(pair, test_failure=error)
    return Evaluation(pair, test)
