"""The scores of one pair of spaces, and what their reader should be told."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from embsim.errors import CodedWarning
from embsim.measures.catalogue import MEASURES
from embsim.measures.changed_words import ChangedWord, Changes, queries_for
from embsim.measures.cleaning import Entries
from embsim.measures.evidence import Evidence
from embsim.measures.frequency import Frequencies
from embsim.options import Settings
from embsim.report.masking import Masker
from embsim.results import INLINE, OPTIONAL, Result
from embsim.spaces.space import Space

Scores = TypeVar("Scores", bound="Pair")
_METHOD = ("model", "min_count", "window", "smoothing", "shift", "eig", "drop_rare")
_PAPER_TOKENS = range(30_000_000, 60_000_000)
"""The full-sized corpora of the paper's Table 1 hold 31M to 53M tokens."""


@dataclass(frozen=True)
class Pair(Result):
    command = "compare"

    a: str
    b: str
    shared: int
    """The words, or dictionary pairs, that were scored."""
    cca: float
    """The paper's measure: the mean canonical correlation."""
    correlations: tuple[float, ...] = field(repr=False)
    chance: float
    """`cca` after shuffling the pairing."""
    heldout: float
    """The mean correlation on words that the fit did not see. In a ranking by word frequencies, it and the other
    scores of spaces are None if there was too little text for them."""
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
        own = {each.name for each in fields(cls)}
        further = {key: value for key, value in figures.items() if key not in own}
        return cls(**{key: value for key, value in figures.items() if key in own}, further=further)

    def figures(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "further"} | dict(self.further)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["further"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}") from None


def score_pair(evidence: Evidence) -> Pair:
    a, b = evidence.a, evidence.b
    masker = Masker(evidence.options.show_personal)
    figures: dict[str, Any] = {"a": a.name, "b": b.name, "correlations": tuple(evidence.correlations.tolist())}
    for measure in MEASURES:
        if measure.compute:
            figures[measure.key] = measure.compute(evidence)
        if measure.interval:
            figures[f"{measure.key}_interval"] = measure.interval(evidence)
    is_induced = evidence.lexicon and evidence.lexicon.is_induced  # its own mistakes would pass for change
    changed_words = () if is_induced else Changes.of(evidence.candidates, evidence.noise).standing_out()
    figures["changed_words"] = tuple(masked_word(word, masker) for word in changed_words)
    figures["keys_are"], size = evidence.scored.noun, len(evidence.scored)
    figures["neighbours_sampled"] = queries_for(size) if queries_for(size) < size else None
    if frequencies := evidence.frequencies:
        figures["typical_a"], figures["typical_b"] = map(masker.mask_each, frequencies.typical_words(evidence.halves))
    if cleaning := evidence.cleaning:
        figures["kept_pairs"], figures["rejected_pairs"] = cleaning.entries(True), cleaning.entries(False)
    return Pair.of({**figures, "warnings": (*evidence.warnings, *_cautions(a, b, figures))})


def masked_word(word: ChangedWord, masker: Masker) -> ChangedWord:
    return replace(
        word,
        word=masker.mask(word.word),
        word_b=masker.mask(word.word_b),
        neighbours_a=masker.mask_each(word.neighbours_a),
        neighbours_b=masker.mask_each(word.neighbours_b),
    )


def pair_without_spaces(a: Space, b: Space, show_personal: bool = False) -> Pair:
    frequencies = Frequencies.of(a.word_counts or {}, b.word_counts or {})
    figures: dict[str, Any] = dict.fromkeys(("shared", "cca", "chance", "heldout", "heldout_interval"))
    figures["typical_a"], figures["typical_b"] = map(Masker(show_personal).mask_each, frequencies.typical_words())
    figures |= {"a": a.name, "b": b.name, "correlations": ()}
    return Pair.of(figures | {"jensen_shannon": frequencies.jensen_shannon()})


def _cautions(a: Space, b: Space, figures: Mapping[str, Any]) -> Iterator[CodedWarning]:
    cca, chance = figures["cca"], figures["chance"]
    if chance**2 > cca**2 / 2:  # signal and chance add up as squares
        yield CodedWarning(
            "mostly-chance",
            f"{a.name} and {b.name}: cca ({cca:.2f}) is mostly chance ({chance:.2f}) on {figures['shared']:,} shared "
            f"{figures['keys_are']}. Go by heldout.",
        )
    if a.settings and b.settings and (differing := differing_settings(a.settings, b.settings, "tokenizer")):
        yield CodedWarning(
            "different-settings", f"{a.name} and {b.name} were built with different {differing}, which shows too."
        )


def differing_settings(a: Settings, b: Settings, *others: str) -> str:
    return ", ".join(f"`{name}`" for name in (*_METHOD, *others) if getattr(a, name) != getattr(b, name))


def matches_the_paper(space: Space) -> bool:
    """Whether the paper's threshold of 0.8 for one domain was measured on spaces like this one."""
    if not (space.settings and space.statistics) or space.statistics.tokens not in _PAPER_TOKENS:
        return False
    return not differing_settings(space.settings, Settings(), "tokenizer", "dim", "max_vocab", "keep_duplicates")
