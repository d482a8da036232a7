"""How often a corpus uses its commoner words, in a form that lets corpora of any size be compared."""

from dataclasses import dataclass

from embsim.arrays import Floats, Hashes


@dataclass(frozen=True, eq=False)
class Profile:
    """Aggregates over up to 16 groups of lines. No row is of a single line or document."""

    tokens: int
    """Of the sample that it was made from."""
    has_dependent_lines: bool
    """Whether neighbouring lines are alike, with too few named documents to account for it."""
    words: Hashes
    """The hash of each column's word, in rising order."""
    wording: Floats
    """Lightly damped frequencies. Row 0 is of all the text, and each further row leaves out one group."""
    subjects: Floats
    """The same, damped so heavily that the words of a subject count as much as function words."""
    frequencies: Floats
    """Random groups by words."""
    burstiness: Floats
    """How much each word crowds into the quarter of the text that stands out most."""
    burst_rates: Floats
    """For each random group, its frequencies summed by the burstiness that the other groups give."""
