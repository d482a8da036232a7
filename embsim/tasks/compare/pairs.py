"""The scores of one pair of spaces, and scoring many pairs on the engine that suits them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from embsim.engines.blocks import Engine
from embsim.engines.choice import Workload, choose_engine, start_engine
from embsim.engines.local import LocalEngine
from embsim.engines.tiles import PairJob, run_in_tiles
from embsim.errors import CodedWarning, InputError, TooLittleText
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.pairing import pair_words
from embsim.measures.catalogue import MEASURES, Measure
from embsim.measures.changed_words import ChangedWord, Changes, overlap_sample_size
from embsim.measures.cleaning import Entries
from embsim.measures.evidence import Evidence, Scoring
from embsim.measures.frequency import Frequencies
from embsim.measures.languages import same_language
from embsim.measures.likeness import BEARABLE_SHARE
from embsim.progress import log
from embsim.report.masking import Masker
from embsim.settings import EngineSettings, Options, Settings, from_options
from embsim.spaces.space import Space
from embsim.tasks.compare.verdicts import verdict_of
from embsim.tasks.compare.view import PairsView
from embsim.tasks.embed.embedding import Embedding, succeeded
from embsim.tasks.results import INLINE, OPTIONAL, Result
from embsim.threads import single_threaded_blas

Scores = TypeVar("Scores", bound="Pair")
_METHOD = ("model", "min_count", "window", "smoothing", "shift", "eig", "drop_rare")
_WORTH_THREADS = 20_000_000
"""Cells of a space, below which BLAS gains nothing from threads."""
_MANY_PAIRS = 50
_INTERPRETER_SECONDS_A_PAIR = 0.01
_LARGEST_FOR_A_TASK = 256 << 20
_THREADS = 4
_SPARK_JOBS = 256
WITHOUT_SPACES = {**dict.fromkeys(("shared", "cca", "chance", "heldout", "heldout_interval")), "correlations": ()}
"""The figures of a pair that has none."""


@dataclass(frozen=True)
class Pair(Result):
    command = "compare"
    view_type = PairsView

    a: str
    b: str
    verdict: str = field(default="unknown", kw_only=True)
    """One of "same", "close", "different" and "unknown"."""
    verdict_reason: str = field(default="", repr=False, kw_only=True)
    similarity: float | None = field(default=None, kw_only=True)
    """How alike their words are: 1 for two samples of one source, whatever their sizes. None without their text."""
    similarity_interval: tuple[float, float] | None = field(default=None, kw_only=True)
    subject_similarity: float | None = field(default=None, kw_only=True)
    """The same with function words counting less. The verdict goes by it."""
    shared_text: float | None = field(default=None, kw_only=True)
    """The share of b's tokens in lines that a has too. `similarity` leaves them out."""
    shared: int
    """The words, or dictionary pairs, that were scored."""
    cca: float
    """The paper's measure: the mean canonical correlation."""
    correlations: tuple[float, ...] = field(repr=False)
    chance: float
    """`cca` after shuffling the pairing."""
    heldout: float
    """The mean correlation on words that the fit did not see. It and the other scores of spaces are None if
    there was too little text for them."""
    heldout_interval: tuple[float, float]
    jensen_shannon: float | None = None
    changed_words: tuple[ChangedWord, ...] = field(default=(), repr=False)
    typical_a: tuple[str, ...] = field(default=(), repr=False)
    typical_b: tuple[str, ...] = field(default=(), repr=False)
    relative: float | None = field(default=None, metadata=OPTIONAL)
    coverage: float | None = field(default=None, metadata=OPTIONAL)
    """The share of a's words that the dictionary pairs with one of b's."""
    coverage_b: float | None = field(default=None, metadata=OPTIONAL)
    identical_share: float | None = field(default=None, metadata=OPTIONAL)
    """The share of the dictionary's pairs found whose two words are spelled alike."""
    clean_pairs: int | None = field(default=None, metadata=OPTIONAL)
    cca_cleaned: float | None = field(default=None, metadata=OPTIONAL)
    heldout_cleaned: float | None = field(default=None, metadata=OPTIONAL)
    kept_pairs: Entries | None = field(default=None, repr=False, metadata=OPTIONAL)
    rejected_pairs: Entries | None = field(default=None, repr=False, metadata=OPTIONAL)
    tied_with: tuple[str, ...] | None = field(default=None, metadata=OPTIONAL)
    """In a ranking, the candidates that this one cannot be told from."""
    warnings: tuple[str, ...] = field(default=(), repr=False)
    one_domain: float | None = field(default=None, kw_only=True)
    """About what `heldout` would be for two samples of one domain, of these sizes. None if noise was not measured."""
    cka: float | None = field(default=None, kw_only=True)
    neighbour_overlap: float | None = field(default=None, kw_only=True)
    neighbours_sampled: int | None = field(default=None, kw_only=True, metadata=OPTIONAL)
    """The number of rows whose neighbours were compared, if that was not all."""
    keys_are: str = field(default="words", kw_only=True)
    further: Mapping[str, Any] = field(default_factory=dict, hash=False, kw_only=True, metadata=INLINE)
    """Figures without a field of their own. They are attributes and JSON keys all the same."""

    @classmethod
    def of(cls: type[Scores], figures: Mapping[str, Any]) -> Scores:
        named = {member.name for member in fields(cls)}
        further = {key: value for key, value in figures.items() if key not in named}
        return cls(**{key: value for key, value in figures.items() if key in named}, further=further)

    def figures(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "further"} | dict(self.further)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["further"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}") from None


def scoring_from(options: Options) -> Scoring:
    """In Python, `clean_dictionary` may name the kind of EM in place of True."""
    cleaning = options.get("clean_dictionary")
    if isinstance(cleaning, str):
        options = {**options, "clean_dictionary": True, "em": cleaning}
    return from_options(Scoring, options)


def score_pair(
    a: Embedding, b: Embedding, scoring: Scoring, seed: int, lexicon: Lexicon | None = None, needs_vectors: bool = True
) -> Pair:
    """Score a pair. Unless it `needs_vectors`, one with too little text for them gets the scores that need none."""
    if not lexicon and a.encoded and b.encoded and not same_language(a.space, b.space):
        lexicon = pair_words(a.encoded, b.encoded)
    if not lexicon:
        require_one_language(a.space, b.space)
    halves = (a.halves, b.halves) if a.halves and b.halves else None
    evidence = Evidence(a.space, b.space, seed, scoring, lexicon, halves, (a.sample, b.sample))
    is_large = min(len(a.space), len(b.space)) * max(a.space.dim, b.space.dim) > _WORTH_THREADS
    with nullcontext() if is_large else single_threaded_blas():
        try:
            figures = _figures(evidence, succeeded(a), succeeded(b))
        except TooLittleText:
            if needs_vectors or not evidence.likeness:
                raise
            figures = _figures_without_vectors(evidence)
    verdict = verdict_of(evidence, figures)
    figures |= {"a": a.space.name, "b": b.space.name, "verdict": verdict.name, "verdict_reason": verdict.reason}
    return Pair.of({**figures, "warnings": (*evidence.warnings, *_warnings(evidence, figures))})


def require_one_language(a: Space, b: Space) -> None:
    """Refuse two languages with nothing to bridge them. The words that they share by accident would tell nothing."""
    if not same_language(a, b):
        raise InputError(
            f"{a.name} and {b.name} are in different languages, so their words cannot be paired. Give `dictionary`, "
            "or a multilingual `encoder` such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
        )


def score_many(
    jobs: Sequence[PairJob],
    fetch: Callable[[Any], Any],
    space_bytes: int,
    asked: EngineSettings,
    done: Callable[[int, Any], None],
) -> str:
    """Call `run_in_tiles` on the engine that suits so many pairs of spaces of this size, and return its name."""
    engine: Engine = LocalEngine()
    if len(jobs) >= _MANY_PAIRS:
        log.info("Scoring %s pairs", f"{len(jobs):,}")
        workload = Workload(interpreter_seconds=_INTERPRETER_SECONDS_A_PAIR * len(jobs))
        if space_bytes <= _LARGEST_FOR_A_TASK and choose_engine(asked, workload) == "spark":
            spark = start_engine(replace(asked, engine="spark"))
            engine = spark if spark.can_share else engine
    # Spark's cores would idle between one tile and the next.
    at_once = min(engine.cores, _THREADS) if engine.name == "local" else min(2 * engine.cores, _SPARK_JOBS)
    run_in_tiles(engine, jobs, fetch, space_bytes, at_once, done)
    return engine.name


def masked_word(word: ChangedWord, masker: Masker) -> ChangedWord:
    return replace(
        word,
        word=masker.mask(word.word),
        word_b=masker.mask(word.word_b),
        neighbours_a=masker.mask_all(word.neighbours_a),
        neighbours_b=masker.mask_all(word.neighbours_b),
    )


def differing_settings(a: Settings, b: Settings, *others: str) -> str:
    return ", ".join(f"`{name}`" for name in (*_METHOD, *others) if getattr(a, name) != getattr(b, name))


def _measured(evidence: Evidence, measures: Iterable[Measure]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for measure in measures:
        if measure.compute:
            figures[measure.key] = measure.compute(evidence)
        if measure.interval:
            figures[f"{measure.key}_interval"] = measure.interval(evidence)
    return figures


def _figures_without_vectors(evidence: Evidence) -> dict[str, Any]:
    evidence.warn("too-small-for-vectors", " have too little text for heldout and cca. The verdict needs neither.")
    frequencies = Frequencies.of(evidence.a.word_counts or {}, evidence.b.word_counts or {})
    typical_a, typical_b = map(Masker(evidence.scoring.show_personal).mask_all, frequencies.typical_words())
    return {
        **WITHOUT_SPACES,
        **_measured(evidence, (measure for measure in MEASURES if not measure.needs_vectors)),
        "jensen_shannon": frequencies.jensen_shannon(),
        "typical_a": typical_a,
        "typical_b": typical_b,
    }


def _figures(evidence: Evidence, a: Embedding, b: Embedding) -> dict[str, Any]:
    if evidence.scoring.relative and not evidence.halves:
        evidence.warn("no-relative", f" have no relative score: {a.why_no_halves or b.why_no_halves}")
    masker = Masker(evidence.scoring.show_personal)
    figures = {"correlations": tuple(evidence.correlations.tolist()), **_measured(evidence, MEASURES)}
    if not (evidence.lexicon and evidence.lexicon.is_induced):  # whose mistakes would pass for change
        changed_words = Changes.of(evidence.candidates, evidence.noise).top_words()
        figures["changed_words"] = tuple(masked_word(word, masker) for word in changed_words)
    figures["keys_are"] = evidence.scored.noun
    queries = overlap_sample_size(len(evidence.scored))
    figures["neighbours_sampled"] = queries if queries < len(evidence.scored) else None
    if evidence.frequencies:
        typical = evidence.frequencies.typical_words(evidence.halves)
        figures["typical_a"], figures["typical_b"] = map(masker.mask_all, typical)
    if evidence.cleaning:
        figures["kept_pairs"] = evidence.cleaning.entries(True)
        figures["rejected_pairs"] = evidence.cleaning.entries(False)
    return figures


def _warnings(evidence: Evidence, figures: Mapping[str, Any]) -> Iterator[CodedWarning]:
    a, b, likeness = evidence.a, evidence.b, evidence.likeness
    if likeness and max(likeness.shared_text) >= BEARABLE_SHARE:
        of_a, of_b = likeness.shared_text
        text = f"{of_b:.0%} of {b.name} also appears in {a.name}, and {of_a:.0%} of {a.name} in {b.name}."
        yield CodedWarning("shared-text", f"{text} Similarity leaves that out; heldout and cca are too high.")
    cca, chance = figures["cca"], figures["chance"]
    if not likeness and chance**2 > cca**2 / 2:  # signal and chance add up as squares
        yield CodedWarning(
            "mostly-chance",
            f"{a.name} and {b.name}: cca ({cca:.2f}) is mostly chance ({chance:.2f}) on {figures['shared']:,} shared "
            f"{figures['keys_are']}. Go by heldout.",
        )
    differing = differing_settings(a.settings, b.settings, "tokenizer") if a.settings and b.settings else ""
    if differing:
        text = f"{a.name} and {b.name} were built with different {differing}, which lowers heldout and cca."
        yield CodedWarning("different-settings", f"{text} Build them alike, or give their corpora.")
