"""Cutting the order of choosing at budgets, and how like the target the documents above each cut are.

The driver sees only histograms and sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from embsim.arrays import Floats, Hashes, Ints, Mask, offsets_of
from embsim.corpus.documents import Documents
from embsim.corpus.sampling import END, Order, Purpose
from embsim.engines.blocks import Blocks
from embsim.measures.frequency import jensen_shannon
from embsim.tasks.select.model import HeldOut
from embsim.tasks.select.ordering import Ordering

_OTHER_BUDGETS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_SMALLEST_BUDGET, _STEP = 10, 2**0.5


@dataclass(frozen=True, eq=False)
class Scored:
    documents: Documents
    subjects: Ints
    scores: Floats
    ranks: Hashes
    """The order of choosing, lowest first."""
    random_ranks: Hashes


@dataclass(frozen=True, eq=False)
class Costs:
    """A block's documents in one order."""

    ranks: Hashes
    totals: Ints
    """What those before each rank cost together, and last what all do."""

    @classmethod
    def of(cls, ranks: Hashes, costs: Ints) -> "Costs":
        order = np.argsort(ranks)
        return cls(ranks[order], offsets_of(costs[order]))


@dataclass(frozen=True)
class Point:
    """The similarities are of word frequencies, to the held-out part of the target."""

    budget: int
    limit: int
    """The documents within the budget are those below this rank."""
    selected: float | None
    random: float | None


def score(documents: Documents, ordering: Ordering, seed: int, is_sampling: bool) -> Scored:
    keys = documents["wording"]
    subjects, log_odds = ordering.place(ordering.model.scores(documents))
    priorities = log_odds
    if is_sampling:  # adding Gumbel noise and taking the top draws without replacement, in proportion to the odds
        uniform = ((Order(seed, Purpose.SELECTION).ranks(keys) >> np.uint64(12)) + 0.5) / 2**52
        priorities = (log_odds - np.log(-np.log(uniform))).astype(np.float32)
    # A float's bits become an integer that falls as the float rises, and the wording breaks ties.
    bits = priorities.view(np.uint32)
    falling = np.where(bits >> 31, bits, bits ^ np.uint32(0x7FFFFFFF)).astype(np.uint64)
    ranks = falling << np.uint64(32) | keys & np.uint64(0xFFFFFFFF)
    random_ranks = Order(seed, Purpose.SELECTION, 1).ranks(keys)
    return Scored(documents, subjects, np.exp(log_odds.astype(np.float64)), ranks, random_ranks)


def budgets_to_try(asked: int | None, available: int) -> list[int]:
    """Return some around the one that was asked for, or else steps up to the whole pool."""
    if asked:
        wanted = min(asked, available) * np.array(_OTHER_BUDGETS)
    else:
        wanted = _SMALLEST_BUDGET * _STEP ** np.arange(2 + np.log(available) // np.log(_STEP))
    return np.unique(np.clip(np.round(wanted), 1, available).astype(int)).tolist()


def curve_of(
    scored: Blocks[Scored], held_out: HeldOut, budgets: Sequence[int], unit: str
) -> tuple[list[Point], float | None]:
    """Return a point for each of these rising budgets, and the similarity of the whole pool."""
    limits = limits_at(scored, budgets, unit)
    counts: Any = sum(scored.map(partial(_word_counts, held_out=held_out, limits=limits)).stream())

    def similarity(counts: Ints) -> float | None:
        is_measurable = held_out.frequencies.any() and counts.any()
        return jensen_shannon(held_out.frequencies, counts / counts.sum()) if is_measurable else None

    selected, random = ([similarity(within) for within in of_order] for of_order in counts.cumsum(axis=1))
    return list(map(Point, budgets, limits[0], selected, random)), selected[-1]


def limits_at(scored: Blocks[Scored], budgets: Sequence[int], unit: str) -> list[list[int]]:
    """Return where the budgets cut the order of choosing, and where they cut the random one."""

    def costs_of(block: Scored) -> Sequence[Costs]:
        lengths = block.documents.token_lists.lengths
        costs = lengths if unit == "tokens" else np.ones(len(lengths), np.int8)
        return [Costs.of(block.ranks, costs), Costs.of(block.random_ranks, costs)]

    with scored.map(costs_of).cached() as costs:
        found = find_limits(costs, [(order, budget) for order in (0, 1) for budget in budgets])
    return [found[: len(budgets)], found[len(budgets) :]]


def find_limits(blocks: Blocks[Sequence[Costs]], budgets: Sequence[tuple[int, int]]) -> list[int]:
    """Return, for each order and budget, the highest rank below which the documents cost no more than the budget.

    A rank is found a byte at a time, as in radix selection.
    """
    limits = [0] * len(budgets)
    searching = list(range(len(budgets)))
    for shift in range(56, -8, -8):
        wanted = [(budgets[request][0], limits[request]) for request in searching]
        totals: Any = sum(blocks.map(partial(_totals, wanted=wanted, shift=shift)).collect())
        for request, through_bin in zip(list(searching), totals, strict=True):
            budget = budgets[request][1]
            bins_taken = int(np.searchsorted(through_bin, budget, "right"))
            limits[request] += bins_taken << shift
            if bins_taken == len(through_bin) or (bins_taken and through_bin[bins_taken - 1] == budget):
                searching.remove(request)
        if not searching:
            break
    return limits


def is_below(ranks: Hashes, limit: int) -> Mask:
    return ranks <= np.uint64(limit - 1) if limit else np.zeros(len(ranks), bool)


def _totals(orders: Sequence[Costs], wanted: Sequence[tuple[int, int]], shift: int) -> Ints:
    """Return, for each order and rank, the cost of all documents up to the end of each of the 256 bins from there."""
    last_in_bin = (np.arange(256, dtype=np.uint64) << np.uint64(shift)) + np.uint64((1 << shift) - 1)
    return np.array(
        [
            orders[order].totals[np.searchsorted(orders[order].ranks, last_in_bin + np.uint64(start), "right")]
            for order, start in wanted
        ]
    )


def _word_counts(block: Scored, held_out: HeldOut, limits: Sequence[Sequence[int]]) -> Ints:
    """Count, for each order, the words that each budget adds, and last those of the rest of the pool."""
    columns, lengths = held_out.columns_in(block.documents)
    width = len(held_out.frequencies)
    counts = []
    for ranks, rising in zip((block.ranks, block.random_ranks), limits, strict=True):
        cuts = np.array([limit for limit in rising if limit < END], np.uint64)
        budgets_missed = np.searchsorted(cuts, ranks, "right").astype(np.int32)
        cells = np.repeat(budgets_missed * width, lengths) + columns
        counts.append(np.bincount(cells, minlength=(len(rising) + 1) * width).reshape(-1, width))
    return np.array(counts)
