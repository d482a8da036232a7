"""Seeded random orders of lines or documents that do not depend on where the lines are stored.

Every unit gets a pseudo-random rank from its own hash and the order's salt. A sample is a range of
ranks. The rank at which a sample holds a wanted number of tokens is found in two passes: a histogram
of ranks, then the few units in the bin where the total is reached.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import hash_strings, scramble
from embsim.corpus.repeats import copy_numbers, keys_of_copies
from embsim.engines.blocks import Blocks

_BIN_SHIFT = np.uint64(52)
_BINS = 4096
END = 2**64


class Purpose(IntEnum):
    """Keeps the orders drawn from one seed independent of each other."""

    SAMPLE = 0
    HALVES = 1
    RESHUFFLE = 2
    SELECTION = 3
    EXCERPT = 4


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
class RankRange:
    """A sample: the units whose rank lies in [start, stop)."""

    order: Order
    start: int = 0
    stop: int = END

    def holds(self, units: Hashes) -> Mask:
        if self.stop <= self.start:
            return np.zeros(len(units), bool)
        ranks = self.order.ranks(units)
        return (ranks >= np.uint64(self.start)) & (ranks <= np.uint64(self.stop - 1))


def find_cuts(lines: Blocks[tuple[Hashes, Ints]], requests: Sequence[tuple[Order, int]]) -> tuple[list[int], int]:
    """Return, for each order and number of tokens, the rank below which nearest to so many lie; and all tokens.

    Each block gives its lines' units and lengths. It takes two jobs, however many requests there are.
    """
    orders = [order for order, _ in requests]
    histograms = np.zeros((len(orders), _BINS), np.int64)
    for partial_histograms in lines.map(lambda block: [order.histogram(*block) for order in orders]).collect():
        histograms += partial_histograms
    total = int(histograms[0].sum())
    if not total:
        return [END] * len(requests), total

    crossings = [_crossing_bin(histogram, tokens) for histogram, (_, tokens) in zip(histograms, requests, strict=True)]
    wanted_bins = [(order, number) for order, (number, _) in zip(orders, crossings, strict=True)]
    in_bins = lines.map(lambda block: [order.in_bin(*block, number) for order, number in wanted_bins]).collect()
    cuts = []
    for parts, (_, missing) in zip(zip(*in_bins, strict=True), crossings, strict=True):
        ranks, tokens = map(np.concatenate, zip(*parts, strict=True))
        cuts.append(_cut_rank(ranks, tokens, missing))
    return cuts, total


def content_keys(documents: Documents) -> Hashes:
    """Return a hash of each document's text and segment. Samples go by it, so no file's name or order matters."""
    return scramble(hash_strings(documents["text"])) ^ hash_strings(documents["segment"])


@dataclass(frozen=True, eq=False)
class DocumentSample:
    """A random sample of a corpus's documents, in which copies of a text are drawn one by one."""

    keys: Hashes
    """The sorted content keys that were drawn."""
    copies: Ints
    """How many copies of each were drawn."""
    uniform_copies: Ints
    """How many of those belong to the sample that gives all segments the same chance."""

    @classmethod
    def draw(
        cls, contents: Blocks[Documents], rate: float, segment_rates: Mapping[str, float], seed: int
    ) -> "DocumentSample":
        """Draw from blocks that have the columns `content` and `segment`, and all copies of what they hold."""
        order = Order(seed, Purpose.SAMPLE)

        def draw_block(block: Documents) -> tuple[Hashes, Mask]:
            chances = order.ranks(keys_of_copies(block["content"])) / END
            segments = block["segment"].dictionary_encode()
            rates = np.array([segment_rates[name.decode(errors="replace")] for name in segments.dictionary.to_pylist()])
            is_drawn = chances <= rates[segments.indices.to_numpy()]
            return block["content"][is_drawn], chances[is_drawn] <= rate

        drawn, is_uniform = map(np.concatenate, zip(*contents.map(draw_block).collect(), strict=True))
        keys, key_of_copy, copies = np.unique(drawn, return_inverse=True, return_counts=True)
        return cls(keys, copies, np.bincount(key_of_copy[is_uniform], minlength=len(keys)))

    def take_from(self, documents: Documents) -> Documents:
        """Return the block's part of the sample, with the column `uniform`. Take again once parts are joined."""
        keys = content_keys(documents)
        rows = np.flatnonzero(pc.is_in(keys, pa.array(self.keys)))
        rows = rows[np.lexsort([documents[name][rows] for name in ("number", "part", "file")])]
        places = np.searchsorted(self.keys, keys[rows])
        copy = copy_numbers(keys[rows])
        is_drawn = copy < self.copies[places]
        is_uniform = copy < self.uniform_copies[places]
        return documents.take(rows[is_drawn]).with_column("uniform", is_uniform[is_drawn])


def _crossing_bin(histogram: Ints, tokens: int) -> tuple[int, int]:
    """Return the bin in which the running total passes `tokens`, and how many tokens it has to supply."""
    totals = np.cumsum(histogram)
    number = min(int(np.searchsorted(totals, tokens, side="right")), _BINS - 1)
    return number, tokens - int(totals[number] - histogram[number])


def _cut_rank(ranks: Hashes, tokens: Ints, wanted: int) -> int:
    """Return the rank below which a bin's units hold nearest to `wanted` tokens."""
    distinct, unit = np.unique(ranks, return_inverse=True)
    totals = np.concatenate([[0], np.cumsum(np.bincount(unit, tokens))])
    taken = int(np.argmin(np.abs(totals - wanted)))
    if taken < len(distinct):
        return int(distinct[taken])
    return int(distinct[-1]) + 1 if len(distinct) else END
