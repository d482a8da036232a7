"""The same-domain test: is the score of two corpora lower than that of their reshuffled lines?"""

import statistics
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from embsim.api.embeddings import embed_corpus
from embsim.api.inputs import CorpusInput, Input, with_text
from embsim.api.kept_reshuffles import KeptReshuffles
from embsim.api.pair import Pair, differing_settings, score_pair
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.formats import fingerprint
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import MEASURES, Measure
from embsim.measures.evidence import Evidence
from embsim.measures.significance import NullScore, p_value, stopping_point, too_few_permutations
from embsim.options import PermutationOptions, ScoringOptions, Settings
from embsim.progress import Countdown, stage
from embsim.spaces.space import Space

if TYPE_CHECKING:
    from embsim.pipeline.corpus import Corpus
    from embsim.pipeline.pooling import Pool

Corpora = tuple["Corpus", "Corpus"]
_DECISIVE = "heldout"
_FEWEST_UNITS = 4
_FEW_UNITS = 20
_one_test_at_a_time = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class PermutationTest(Pair):
    command = "test"

    permutations: int
    null_cca: tuple[float, ...] = field(repr=False)
    null_heldout: tuple[float, ...] = field(repr=False)
    p_value: float
    """From `heldout`. It decides `different`."""
    p_value_cca: float
    """The paper's test."""
    alpha: float
    different: bool
    effect_size: float | None
    """The share of the reshuffles' mean `heldout` that the real pair lacks: 0 for one domain, 1 for unrelated."""
    unit: str
    """What was moved: "line" or "document"."""
    inputs: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    engine: str = "local"

    def verdict(self) -> dict[str, Any]:
        """What the test adds to a pair's JSON, with the scores that it tested."""
        whole, measures = self.to_dict(), _tested_measures()
        keys = ["permutations", "alpha", "different", "effect_size", "unit", "notes"]
        keys += [key for each in measures for key in (f"null_{each.key}", _p_value_key(each))]
        return {key: whole[key] for key in keys} | {f"tested_{each.key}": whole[each.key] for each in measures}


@contextmanager
def open_for_testing(inputs: Sequence[Input]) -> Iterator[Corpora]:
    """A test takes all the cores and much of the memory, so other threads' tests wait."""
    a, b = map(_testable, inputs)
    if differing := differing_settings(a.settings, b.settings, "dim", "max_vocab", "keep_duplicates"):
        raise InputError(f"The test pools {a.name} and {b.name}, so they need the same {differing}.")
    with _one_test_at_a_time, a.open() as first, b.open() as second:
        yield first, second


def run_test(
    corpora: Corpora, spaces: Sequence[Space], pair: Pair, options: PermutationOptions, folder: Location | None
) -> PermutationTest:
    """`spaces` are those of the corpora, and `pair` is their scores."""
    from embsim.pipeline.pooling import open_pool

    a, b = corpora
    unit = "document" if a.settings.by_document or b.settings.by_document else "line"
    with open_pool(a, b) as pool:
        if 0 < pool.units < _FEWEST_UNITS:
            raise InputError(
                f"{a.name} and {b.name} hold only {pool.units} {unit}s between them, too few to reshuffle. "
                "Use smaller documents, or let lines move."
            )
        null = _draw_null(pool, pair, a.settings, options, folder)

    figures = pair.figures()
    for measure in _tested_measures():
        figures[f"null_{measure.key}"] = scores = tuple(each.scores[measure.key] for each in null)
        figures[_p_value_key(measure)] = p_value(figures[measure.key], scores, options.stop_after)
    expected = statistics.fmean(figures[f"null_{_DECISIVE}"])
    figures |= {
        "permutations": len(null),
        "alpha": options.alpha,
        "different": figures["p_value"] <= options.alpha,
        "effect_size": 1 - figures[_DECISIVE] / expected if expected > 0.01 else None,
        "unit": unit,
        "inputs": tuple(space.summary() for space in spaces),
        "warnings": (*spaces[0].warnings, *spaces[1].warnings, *pair.warnings, *_weaknesses(pool, options, unit)),
        "notes": tuple(_assumptions(pool, unit)),
        "engine": a.engine.name,
    }
    return PermutationTest.of(figures)


def run_translated_test(
    corpora: Corpora, across: Pair, scoring: ScoringOptions, options: PermutationOptions, folder: Location | None
) -> PermutationTest:
    """`across` is the corpora's scores through the dictionary, with cleaning.

    `a` loses the words that translation cannot produce, or their absence from `b` alone would tell them apart.
    """
    a, b = corpora
    # Between distant domains cleaning keeps next to nothing, and those are the pairs most worth a verdict.
    cleaned = scoring.clean_dictionary is not False and across.cca_cleaned is not None
    usable = (*(across.kept_pairs or ()), *(() if cleaned else across.rejected_pairs or ()))
    into_a = {foreign: own for own, foreign in reversed(usable)}  # the best fit comes first, so it wins
    with a.translated({own: own for own in into_a.values()}) as own, b.translated(into_a) as translated:
        spaces = embed_corpus(own).space, embed_corpus(translated).space
        evidence = Evidence(*spaces, a.settings.seed, ScoringOptions(show_personal=scoring.show_personal))
        result = run_test((own, translated), spaces, score_pair(evidence), options, folder)
    note = (
        f"{b.name} was translated through {len(into_a):,} {'clean' if cleaned else 'uncleaned'} pairs. All other "
        f"words were dropped, which left {translated.totals.tokens / b.totals.tokens:.0%} of it and "
        f"{own.totals.tokens / a.totals.tokens:.0%} of {a.name}. Differences of language count as differences."
    )
    about_the_dictionary = {key: value for key, value in across.figures().items() if getattr(result, key) is None}
    warnings = tuple(dict.fromkeys((*across.warnings, *result.warnings)))
    result = PermutationTest.of(result.figures() | about_the_dictionary)
    return replace(result, warnings=warnings, notes=(note, *result.notes))


def _testable(found: Input) -> CorpusInput:
    found = with_text(found, "The test reshuffles text")
    if found.settings.model != "ppmi":
        raise InputError("The test needs `model='ppmi'`: training word2vec for each reshuffle would take days.")
    return found


def _tested_measures() -> list[Measure]:
    return [each for each in MEASURES if each.tested]


def _p_value_key(measure: Measure) -> str:
    return "p_value" if measure.key == _DECISIVE else f"p_value_{measure.key}"


def _draw_null(
    pool: "Pool", pair: Pair, settings: Settings, options: PermutationOptions, folder: Location | None
) -> Sequence[NullScore]:
    from embsim.pipeline.reshuffles import null_scores

    measures = _tested_measures()
    kept = KeptReshuffles.open(folder, fingerprint(pool.fingerprint, settings), measures)

    def enough() -> int | None:
        """Every statistic must have stopped, so that all the p-values stay valid."""
        drawn = kept.scores[: options.permutations]
        points = [
            stopping_point(getattr(pair, each.key), [null.scores[each.key] for null in drawn], options.stop_after)
            for each in measures
        ]
        return max(filter(None, points)) if all(points) else None

    missing = range(0) if enough() else range(len(kept.scores), options.permutations)
    title = f"Reshuffling {len(missing)} times" + (f" after {len(kept.scores)} kept" if kept.scores else "")
    countdown = Countdown("Reshuffle", len(missing))
    with stage(title), closing(null_scores(pool, settings, measures, missing, options.score_on)) as scores:
        for score in scores:
            kept.add(score)
            countdown.tick()
            if enough():
                break
    return kept.scores[: enough() or options.permutations]


def _weaknesses(pool: "Pool", options: PermutationOptions, unit: str) -> Iterator[CodedWarning]:
    yield from too_few_permutations(options.permutations, options.alpha)
    if 0 < pool.units < _FEW_UNITS:
        yield CodedWarning("few-units", f"Only {pool.units} {unit}s can move, so the test will miss most differences.")


def _assumptions(pool: "Pool", unit: str) -> Iterator[str]:
    if unit == "line":
        yield (
            "Lines were assumed independent. If they come from longer documents, that overstates the evidence: "
            "use `document_column` or `document_per_file`."
        )
    if pool.pinned_lines:
        yield f"{pool.pinned_lines:,} lines are in both corpora, and stayed on both sides of every reshuffle."
