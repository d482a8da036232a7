"""How often a corpus uses its commoner words, in a form that corpora of any size can be compared by."""

from dataclasses import dataclass

from embsim.arrays import Floats, Hashes


@dataclass(frozen=True, eq=False)
class Profile:
    words: Hashes
    """The hash of each column's word, in rising order."""
    vectors: Floats
    """The damped word frequencies, scaled to length 1. Row 0 is of all text, and each further row leaves out a group."""
