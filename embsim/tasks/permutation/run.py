"""The same-domain test (Beyer, Kauermann and Schütze, 2020): do two corpora score lower than their reshuffled lines?"""

import statistics
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import click
from typing_extensions import Unpack

from embsim.errors import CodedWarning, InputError
from embsim.io.saved.formats import Format, fingerprint, in_cache_keys
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping.lexicon import Lexicon
from embsim.measures.catalogue import MEASURES, Measure
from embsim.measures.evidence import Scoring
from embsim.measures.significance import NullScore, p_value, stopping_point, too_few_permutations
from embsim.progress import Countdown, log, stage
from embsim.settings import Options, Settings
from embsim.tasks.arguments import Dictionary, Source, lexicon_from
from embsim.tasks.bridging import bridge_from, lexicon_between
from embsim.tasks.command import dictionary_flag, out_flag, task, task_command
from embsim.tasks.compare.pairs import Pair, differing_settings, score_pair, scoring_from
from embsim.tasks.compare.view import PAIR_LISTS
from embsim.tasks.embed.embedding import Embedding, embed_corpus, succeeded, with_common_settings
from embsim.tasks.inputs import Input, resolve, with_text
from embsim.tasks.permutation import PermutationOptions
from embsim.tasks.permutation.decision import decide
from embsim.tasks.permutation.view import SignificanceView
from embsim.tasks.results import check_out, saved

if TYPE_CHECKING:
    from embsim.corpus.tokenised import TokenisedCorpus
    from embsim.tasks.permutation.pooling import Pool

Corpora = tuple["TokenisedCorpus", "TokenisedCorpus"]
RESHUFFLES = Format("embsim reshuffles", 1)
_VERSIONS_IF_UNSAID = {"cca": 1, "heldout": 1}
_DECISIVE = "heldout"
_SMALLEST_EXPECTED = 0.01
"""Below this mean score of the reshuffles, an effect size means nothing."""
_ADDED = ("permutations", "p_value", "alpha", "different", "reason", "effect_size", "unit", "reshuffled", "notes")
_FEWEST_UNITS = 4
_FEW_UNITS = 20
_one_test_at_a_time = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class PermutationTest(Pair):
    command = "test"
    view_type = SignificanceView

    permutations: int
    null_cca: tuple[float, ...] = field(repr=False)
    null_heldout: tuple[float, ...] = field(repr=False)
    p_value: float
    """It decides `different`. It is from `heldout`, or from the stretch test if `unit` is "stretch"."""
    p_value_heldout: float | None = None
    p_value_cca: float
    """The paper's test."""
    alpha: float
    different: bool | None
    """None if the text cannot settle it."""
    reason: str | None = None
    """Why not, and what would help."""
    effect_size: float | None
    """The share of the reshuffles' mean `heldout` that the real pair lacks: 0 for one domain, 1 for unrelated."""
    unit: str
    """What was taken to be independent: "line", "document" or "stretch"."""
    reshuffled: str = "line"
    """What the reshuffles moved: "line" or "document"."""
    inputs: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    engine: str = "local"


@task
def permutation_test(
    a: Source,
    b: Source,
    *,
    dictionary: Dictionary | None = None,
    out: PathLike | None = None,
    **options: Unpack[PermutationOptions],
) -> PermutationTest:
    """Test whether two corpora come from one domain.

    Parameters
    ----------
    a, b : path, URL, table or list of texts
        The corpora.
    dictionary : path, or pairs of words, optional
        Translate `b` word by word into the language of `a`.
    out : path or URL, optional
        A folder for the report. It keeps finished reshuffles too, so that a later run draws only new ones.

    Examples
    --------
    >>> embsim.permutation_test("scipy-1.txt", "wikipedia.txt", permutations=19, min_count=20, dim=10).different
    True
    """
    inputs = resolve([a, b], options)
    encoder = bridge_from(options, dictionary)
    lexicon = lexicon_from(dictionary, options)
    check_out(PermutationTest, out, options, None, *(PAIR_LISTS if lexicon or encoder else ()))
    with open_for_testing(inputs) as corpora:
        first, second = (succeeded(embed_corpus(corpus, halves=None)) for corpus in corpora)
        lexicon = lexicon or lexicon_between(first.space, second.space, encoder)
        result = run_test(corpora, first, second, lexicon, options, None if out is None else Location.of(out))
    return saved(result, out, options)


@task_command(PermutationOptions, SignificanceView)
@click.argument("a")
@click.argument("b")
@dictionary_flag
@out_flag()
def command(a: str, b: str, **options: Any) -> PermutationTest:
    return permutation_test(a, b, **options)


@contextmanager
def open_for_testing(inputs: Sequence[Input]) -> Iterator[Corpora]:
    """Tokenise both corpora. A test takes all the cores and much of the memory, so other threads' tests wait."""
    a, b = (with_text(source, "The test reshuffles text") for source in inputs)
    if {a.settings.model, b.settings.model} != {"ppmi"}:
        raise InputError("The test needs `model='ppmi'`: training word2vec for each reshuffle would take days.")
    differing = differing_settings(a.settings, b.settings, "dim", "max_vocab", "keep_duplicates")
    if differing:
        raise InputError(f"The test pools {a.name} and {b.name}, so they need the same {differing}.")
    with _one_test_at_a_time, a.tokenised() as first, b.tokenised() as second:
        first, second = with_common_settings([first, second], [a, b])
        yield first, second


def run_test(
    corpora: Corpora, a: Embedding, b: Embedding, lexicon: Lexicon | None, options: Options, folder: Location | None
) -> PermutationTest:
    """Test the corpora whose embeddings these are. `folder` keeps the finished reshuffles."""
    scoring = scoring_from(options)
    seed = corpora[0].settings.seed
    # A test takes all shared words, and across languages it needs the order in which cleaning puts the pairs.
    pair = score_pair(
        a, b, replace(scoring, sample_words=None, relative=False, clean_dictionary=bool(lexicon)), seed, lexicon
    )
    if lexicon:
        return _test_translated(corpora, pair, scoring, options, folder)
    return _test(corpora, a, b, pair, options, folder)


def added_figures(test: PermutationTest) -> dict[str, Any]:
    """Return what a test adds to a pair's JSON. After translation or sampling, other scores were tested."""
    whole = test.to_dict()
    figures = {key: whole[key] for key in _ADDED}
    for measure in _tested_measures():
        figures |= {key: whole[key] for key in (f"null_{measure.key}", f"p_value_{measure.key}")}
        figures[f"tested_{measure.key}"] = whole[measure.key]
    return figures


def _test(
    corpora: Corpora, a: Embedding, b: Embedding, pair: Pair, options: Options, folder: Location | None
) -> PermutationTest:
    from embsim.tasks.permutation.pooling import open_pool

    unit = "document" if any(corpus.settings.by_document for corpus in corpora) else "line"
    with open_pool(*corpora) as pool:
        if 0 < pool.units < _FEWEST_UNITS:
            raise InputError(
                f"{pair.a} and {pair.b} hold only {pool.units} {unit}s between them, too few to reshuffle. "
                "Use smaller documents, or let lines move."
            )
        null = _draw_null(pool, pair, corpora[0].settings, options, folder)

    figures = pair.figures()
    for measure in _tested_measures():
        scores = tuple(reshuffle.scores[measure.key] for reshuffle in null)
        figures[f"null_{measure.key}"] = scores
        figures[f"p_value_{measure.key}"] = p_value(figures[measure.key], scores, options["stop_after"])
    expected = statistics.fmean(figures[f"null_{_DECISIVE}"])
    decision = decide(corpora, figures[f"p_value_{_DECISIVE}"], unit, options["alpha"])
    figures |= {
        "permutations": len(null),
        "alpha": options["alpha"],
        "p_value": decision.p_value,
        "different": decision.different,
        "reason": decision.reason,
        "effect_size": 1 - figures[_DECISIVE] / expected if expected > _SMALLEST_EXPECTED else None,
        "unit": decision.unit,
        "reshuffled": unit,
        "inputs": (a.space.summary(), b.space.summary()),
        "warnings": (*a.space.warnings, *b.space.warnings, *pair.warnings, *_weaknesses(pool, options, unit)),
        "notes": (*decision.notes, *_about_pinned_lines(pool)),
        "engine": corpora[0].engine.name,
    }
    return PermutationTest.of(figures)


def _test_translated(
    corpora: Corpora, across: Pair, scoring: Scoring, options: Options, folder: Location | None
) -> PermutationTest:
    """Translate the second corpus word by word, and test it. `across` has the scores through the cleaned dictionary.

    The first loses the words that translation cannot produce, or their absence from the second would tell them apart.
    """
    a, b = corpora
    # Between distant domains cleaning keeps next to nothing, and those are the pairs most worth a verdict.
    is_cleaned = scoring.clean_dictionary is not False and across.cca_cleaned is not None
    usable = [*(across.kept_pairs or ()), *(() if is_cleaned else across.rejected_pairs or ())]
    into_a = {b_word: a_word for a_word, b_word in reversed(usable)}  # the best fit comes first, so it wins
    with a.translated({word: word for word in into_a.values()}) as reduced, b.translated(into_a) as translated:
        first, second = succeeded(embed_corpus(reduced)), succeeded(embed_corpus(translated))
        pair = score_pair(first, second, Scoring(show_personal=scoring.show_personal), a.settings.seed)
        result = _test((reduced, translated), first, second, pair, options, folder)
    note = (
        f"{b.name} was translated through {len(into_a):,} {'clean' if is_cleaned else 'uncleaned'} pairs. All other "
        f"words were dropped, which left {translated.stats.tokens / b.stats.tokens:.0%} of it and "
        f"{reduced.stats.tokens / a.stats.tokens:.0%} of {a.name}. Differences of language count as differences."
    )
    about_the_dictionary = {key: value for key, value in across.figures().items() if getattr(result, key) is None}
    warnings = tuple(dict.fromkeys((*across.warnings, *result.warnings)))
    result = PermutationTest.of(result.figures() | about_the_dictionary)
    return replace(result, warnings=warnings, notes=(note, *result.notes))


def _draw_null(
    pool: "Pool", pair: Pair, settings: Settings, options: Options, folder: Location | None
) -> list[NullScore]:
    """Score the reshuffles. Each is kept as it arrives, so that a killed run resumes and a longer one only adds."""
    from embsim.tasks.permutation.reshuffles import null_scores

    measures = _tested_measures()
    versions = {measure.key: measure.version for measure in measures}
    # The key covers the text, the settings and the algorithm, so other runs' scores are never mixed in.
    file = folder and folder / f"reshuffles-{fingerprint(pool.fingerprint, in_cache_keys(settings))}.json"
    null = _kept_reshuffles(file, versions) if file and file.kind() else []

    def enough() -> int | None:
        """Return where a sequential test stops. Every statistic must have, so that all the p-values stay valid."""
        drawn = null[: options["permutations"]]
        points = [
            stopping_point(getattr(pair, key), [reshuffle.scores[key] for reshuffle in drawn], options["stop_after"])
            for key in versions
        ]
        return max(filter(None, points)) if all(points) else None

    missing = range(0) if enough() else range(len(null), options["permutations"])
    title = f"Reshuffling {len(missing)} times" + (f" after {len(null)} kept" if null else "")
    countdown = Countdown("Reshuffle", len(missing))
    with stage(title), closing(null_scores(pool, settings, measures, missing, options["score_on"])) as scores:
        for score in scores:
            null.append(score)
            if file:
                rows = [{"index": reshuffle.index, **reshuffle.scores} for reshuffle in null]
                RESHUFFLES.write(file, {"measures": versions, "scores": rows})
            countdown.tick()
            if enough():
                break
    return null[: enough() or options["permutations"]]


def _kept_reshuffles(file: Location, versions: dict[str, int]) -> list[NullScore]:
    try:
        stored = RESHUFFLES.read(file)
        if versions.items() <= stored.get("measures", _VERSIONS_IF_UNSAID).items():
            return [NullScore(row["index"], {key: row[key] for key in versions}) for row in stored["scores"]]
    except (InputError, KeyError, TypeError):
        log.warning("%s cannot be read, so its reshuffles are drawn again.", file)
    return []


def _tested_measures() -> list[Measure]:
    return [measure for measure in MEASURES if measure.tested]


def _weaknesses(pool: "Pool", options: Options, unit: str) -> Iterator[CodedWarning]:
    yield from too_few_permutations(options["permutations"], options["alpha"])
    if 0 < pool.units < _FEW_UNITS:
        text = f"Only {pool.units} {unit}s can move, so the test will miss most differences. Give more of them."
        yield CodedWarning("few-units", text)


def _about_pinned_lines(pool: "Pool") -> Iterator[str]:
    if pool.pinned_lines:
        yield f"{pool.pinned_lines:,} lines are in both corpora, and stayed on both sides of every reshuffle."
