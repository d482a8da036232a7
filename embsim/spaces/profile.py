"""How often a corpus uses its commoner words, in a form that lets corpora of any size be compared."""

from dataclasses import dataclass

from embsim.arrays import Floats, Hashes, Mask


@dataclass(frozen=True, eq=False)
class Profile:
    """Aggregates over groups of lines. No row is of a single line or document."""

    words: Hashes
    """The hash of each column's word, in rising order."""
    wording: Floats
    """Lightly damped frequencies. Row 0 is of all the text, and each further row leaves out one group."""
    subjects: Floats
    """The same, damped so heavily that the words of a subject count as much as function words."""
    has_dependent_lines: bool
    """Whether neighbouring lines are alike, and nothing tells where one document ends."""
    frequencies: Floats
    """Random groups by words."""
    is_bursty: Mask
    """The words that crowd into one part of the text."""
    bursty_shares: Floats
    """For each random group, the share of its tokens that are bursty words by the evidence of the other groups."""
