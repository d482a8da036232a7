"""Counts by hash. They are all that is remembered of a period, so its text need not be kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embsim.arrays import Floats, Ints, Mask, look_up


@dataclass(frozen=True, eq=False)
class Tally:
    keys: Ints
    """They are distinct and sorted, and have 32 bits."""
    counts: Ints

    @classmethod
    def of(cls, keys: Ints) -> "Tally":
        distinct, counts = np.unique(keys.astype(np.uint32), return_counts=True)
        return cls(distinct, counts.astype(np.int32))

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    def where(self, is_kept: Mask) -> "Tally":
        return Tally(self.keys[is_kept], self.counts[is_kept])

    def at_least(self, count: int) -> "Tally":
        return self.where(self.counts >= count)

    def commonest(self, number: int) -> Ints:
        return self.keys[np.argsort(-self.counts, kind="stable")[:number]]

    def quantiles(self, shares: Sequence[float]) -> Ints:
        """Return the keys that these shares of all that was counted do not exceed."""
        return self.keys[np.searchsorted(np.cumsum(self.counts), np.array(shares) * self.total)]

    def counts_of(self, keys: Ints) -> Ints:
        """Return the count of each key, which is 0 for one that is not here."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int32)
        places, is_found = look_up(self.keys, keys)
        return self.counts[places] * is_found


def counts_by_period(tallies: Sequence[Tally], keys: Ints) -> Floats:
    """Return a row for each tally and a column for each key."""
    counts = np.zeros((len(tallies), len(keys)), np.float32)
    for row, tally in enumerate(tallies):
        counts[row] = tally.counts_of(keys)
    return counts
