"""Seeded random orders of lines or documents that do not depend on where the lines are stored.

Every unit gets a pseudo-random rank from its own hash and the order's salt. A sample is a range of
ranks. The rank at which a sample holds a wanted number of tokens is found in two passes: a histogram
of ranks, then the few units in the bin where the total is reached.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from embsim.arrays import Hashes, Ints, Mask
from embsim.corpus.hashing import scramble

_BIN_SHIFT = np.uint64(52)
_BINS = 4096
END = 2**64


class Purpose(IntEnum):
    """Keeps the orders drawn from one seed independent of each other."""

    SAMPLE = 0
    HALVES = 1
    RESHUFFLE = 2
    SELECTION = 3


@dataclass(frozen=True)
class Order:
    seed: int
    purpose: Purpose
    index: int = 0

    def ranks(self, units: Hashes) -> Hashes:
        salt = np.zeros(1, np.uint64)
        for part in (self.seed, self.purpose, self.index):
            salt = scramble(salt ^ np.uint64(part))
        return scramble(units ^ salt)

    def histogram(self, units: Hashes, tokens: Ints) -> Ints:
        bins = (self.ranks(units) >> _BIN_SHIFT).astype(np.int64)
        return np.bincount(bins, tokens, _BINS).astype(np.int64)

    def in_bin(self, units: Hashes, tokens: Ints, number: int) -> tuple[Hashes, Ints]:
        ranks = self.ranks(units)
        inside = ranks >> _BIN_SHIFT == number
        return ranks[inside], tokens[inside]


@dataclass(frozen=True)
class Sample:
    """The units whose rank lies in [start, stop)."""

    order: Order
    start: int = 0
    stop: int = END

    def holds(self, units: Hashes) -> Mask:
        if self.stop <= self.start:
            return np.zeros(len(units), bool)
        ranks = self.order.ranks(units)
        return (ranks >= np.uint64(self.start)) & (ranks <= np.uint64(self.stop - 1))


def crossing_bin(histogram: Ints, tokens: int) -> tuple[int, int]:
    """The bin in which the running total passes `tokens`, and how many tokens it has to supply."""
    totals = np.cumsum(histogram)
    number = min(int(np.searchsorted(totals, tokens, side="right")), _BINS - 1)
    return number, tokens - int(totals[number] - histogram[number])


def cut_rank(ranks: Hashes, tokens: Ints, wanted: int) -> int:
    """The rank below which a bin's units hold nearest to `wanted` tokens."""
    distinct, unit = np.unique(ranks, return_inverse=True)
    totals = np.concatenate([[0], np.cumsum(np.bincount(unit, tokens))])
    taken = int(np.argmin(np.abs(totals - wanted)))
    if taken < len(distinct):
        return int(distinct[taken])
    return int(distinct[-1]) + 1 if len(distinct) else END
