"""Every figure that embsim gives for a pair. JSON, the terminal, the report, the history and alerts all read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embsim.measures.evidence import Evidence


@dataclass(frozen=True)
class Measure:
    key: str
    """In JSON, CSV, the history and `alert_on`."""
    label: str
    compute: Callable[["Evidence"], float | None] | None
    """It gives None where the measure does not apply. The figures of the same-domain test have no function."""
    format: str = ".3f"
    """For `format()`. One that ends in "d" marks a count, and an empty one a yes or no."""
    version: int = 1
    """Raise it when the same spaces would give another number. Pairs are rescored, and baselines start afresh."""
    section: str = ""
    """Measures with one section share a table in the report. By default it is the label."""
    about: str = ""
    interval: Callable[["Evidence"], tuple[float, float] | None] | None = None
    needs_vectors: bool = True
    tested: bool = False
    """Whether the same-domain test draws its null distribution. Low values speak for a difference."""

    def columns(self, pair: Mapping[str, Any]) -> dict[str, Any]:
        """Return its cells in a flat table, from a pair as JSON."""
        if not self.interval:
            return {self.key: pair.get(self.key)}
        low, high = pair.get(f"{self.key}_interval") or (None, None)
        return {self.key: pair.get(self.key), f"{self.key}_low": low, f"{self.key}_high": high}


LEADING = "All pairs"
PAPER = "The paper's measure"
_USE = "How words are used"
_GEOMETRY = "Geometry"
_DICTIONARY = "Dictionary"
_CLEANED = "Cleaned dictionary"
_TEST = "Tests"
MEASURES = [
    Measure(
        "similarity",
        "similarity",
        lambda pair: pair.similarity.score if pair.similarity else None,
        section=LEADING,
        about="Similarity is how alike the words are, at any size: 1 for one source, often 0.9 for other subjects.",
        interval=lambda pair: pair.similarity.interval if pair.similarity else None,
        needs_vectors=False,
    ),
    Measure(
        "subject_similarity",
        "by subject",
        lambda pair: pair.similarity.subjects.score if pair.similarity else None,
        section=LEADING,
        about="By subject, function words count less. The verdict goes by that.",
        needs_vectors=False,
    ),
    Measure(
        "shared_text",
        "shared text",
        lambda pair: pair.likeness.shared_text[1] if pair.likeness else None,
        ".0%",
        section="Shared text",
        about="The share of b's text that stands in a too. Similarity leaves it out.",
        needs_vectors=False,
    ),
    Measure(
        "heldout",
        "heldout",
        lambda pair: pair.heldout.score,
        section=_USE,
        about="Heldout is how well one side's vectors predict the other's. It is 0 by chance, and grows with size.",
        interval=lambda pair: pair.heldout.interval,
        tested=True,
    ),
    Measure(
        "one_domain",
        "one domain",
        lambda pair: pair.noise.one_domain(pair.seed) if pair.noise else None,
        ".2f",
        section=_USE,
        about="One domain is about what two samples of one domain would score at this size.",
    ),
    Measure(
        "relative",
        "relative",
        lambda pair: pair.relative(),
        section="Relative to one domain",
        about="Relative is heldout across the corpora's halves over that within them. One domain gives about 1.",
    ),
    Measure("cca", "cca", lambda pair: float(pair.correlations.mean()), section=PAPER, tested=True),
    Measure("chance", "chance", lambda pair: pair.chance(), version=2, section=PAPER),
    Measure("shared", "shared", lambda pair: len(pair.scored), ",d", section=_USE),
    Measure("cka", "cka", lambda pair: pair.cka(), section=_GEOMETRY, about="Linear CKA weighs the strong directions."),
    Measure(
        "neighbour_overlap",
        "neighbours",
        lambda pair: pair.neighbour_overlap(),
        section=_GEOMETRY,
        about="Neighbours is the share of the 10 nearest that both spaces agree on.",
    ),
    Measure(
        "jensen_shannon",
        "jensen-shannon",
        lambda pair: pair.frequencies.jensen_shannon() if pair.frequencies else None,
        section="Word frequencies",
        about="1 minus the Jensen-Shannon divergence: 1 for equal frequencies.",
    ),
    Measure(
        "coverage",
        "coverage",
        lambda pair: pair.shared.coverage()[0] if pair.lexicon else None,
        ".0%",
        section=_DICTIONARY,
        about="The shares of a's and of b's words that were paired, and the share of pairs spelled alike.",
    ),
    Measure(
        "coverage_b",
        "coverage of b",
        lambda pair: pair.shared.coverage()[1] if pair.lexicon else None,
        ".0%",
        section=_DICTIONARY,
    ),
    Measure(
        "identical_share",
        "identical",
        lambda pair: pair.shared.identical_share() if pair.lexicon else None,
        ".0%",
        section=_DICTIONARY,
    ),
    Measure(
        "clean_pairs", "clean pairs", lambda pair: pair.cleaning.kept if pair.cleaning else None, ",d", section=_CLEANED
    ),
    Measure(
        "cca_cleaned", "cca cleaned", lambda pair: pair.cleaning.cca() if pair.cleaning else None, section=_CLEANED
    ),
    Measure(
        "heldout_cleaned",
        "heldout cleaned",
        lambda pair: pair.cleaning.heldout(pair.seed) if pair.cleaning else None,
        section=_CLEANED,
    ),
    Measure("permutations", "reshuffles", None, ",d", section=_TEST),
    Measure("p_value", "p", None, ".3g", section=_TEST),
    Measure("p_value_cca", "p of cca", None, ".3g", section=_TEST),
    Measure("effect_size", "effect size", None, section=_TEST),
    Measure("different", "different", None, "", section=_TEST),
]

BY_VECTORS = [
    Measure(
        "combined_similarity",
        "words and vectors",
        None,
        about="The order goes by the similarity of their words times that of their documents' vectors.",
    ),
    Measure(
        "vector_similarity",
        "vectors",
        None,
        about="Vectors is how alike the documents' embeddings are: 1 for one source, near 0 for unrelated ones.",
    ),
]
"""Only a ranking has these, which need documents and not spaces."""


def measure_called(key: str) -> Measure:
    return next(measure for measure in (*MEASURES, *BY_VECTORS) if measure.key == key)


def measure_versions() -> dict[str, int]:
    return {measure.key: measure.version for measure in MEASURES}


def columns_of(pair: Mapping[str, Any]) -> dict[str, Any]:
    figures = {key: value for measure in MEASURES for key, value in measure.columns(pair).items()}
    return {"verdict": pair.get("verdict"), **figures}
