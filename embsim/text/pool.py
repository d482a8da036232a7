"""Two corpora's lines thrown together, to be dealt into two new sides."""

from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Hashes, Ints, Mask
from embsim.text.hashing import scramble
from embsim.text.lines import Lines, concatenate
from embsim.text.sampling import Sample


@dataclass(frozen=True, eq=False)
class PooledLines:
    lines: Lines
    from_first: Mask
    pinned: Mask
    """Lines found in both corpora stay one on each side. Together they would be a repeat, which text never has."""

    @classmethod
    def of(cls, parts: list[tuple[bool, Lines]], keep_duplicates: bool) -> "PooledLines":
        """`parts` say whether they come from the first corpus, and hold all copies of the lines they hold."""
        lines = concatenate([part for _, part in parts])
        from_first = np.repeat([first for first, _ in parts], [len(part) for _, part in parts])
        common = np.intersect1d(lines.keys[from_first], lines.keys[~from_first])
        pinned = np.zeros(len(lines), bool) if keep_duplicates else np.isin(lines.keys, common)
        # Document 1 of one corpus is not document 1 of the other.
        units = np.where(from_first, lines.units, scramble(lines.units))
        return cls(replace(lines, documents=units), from_first, pinned)

    def movable(self) -> tuple[Hashes, Ints]:
        """The units and lengths of the lines that a reshuffle deals."""
        return self.lines.units[~self.pinned], self.lines.lengths[~self.pinned]

    def first_side(self, sample: Sample) -> Mask:
        return np.where(self.pinned, self.from_first, sample.holds(self.lines.units))
