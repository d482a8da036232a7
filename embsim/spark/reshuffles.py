"""Reshuffles of a pool, counted on Spark several to a job.

A rare word keeps its slot, so a side's counts are a sub-matrix of its counts over the pooled vocabulary,
and the second side's are the pool's minus the first's. With `drop_rare` neither holds: each side's
vocabulary is found first, and both sides are counted.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from embsim.arrays import Ints
from embsim.measures.significance import NullScore, null_score
from embsim.settings import Settings
from embsim.spaces.counts import CountBlock, assemble
from embsim.spaces.sides import Sides
from embsim.spaces.space import Space
from embsim.spaces.windows import count_windows
from embsim.spark.blocks import Blocks
from embsim.spark.counting import RowPlan, sum_blocks
from embsim.spark.pool import Pool
from embsim.spark.sampling import find_cuts
from embsim.text.lines import Lines
from embsim.text.pool import PooledLines
from embsim.text.sampling import Order, Purpose, Sample
from embsim.text.vocabulary import WordCounts

_CELLS_A_REDUCER = 8_000_000
FIRST, SECOND, POOLED = range(3)
Tagged = tuple[int, int, CountBlock]
"""A reshuffle's index, whose counts these are, and one row block of them."""


@dataclass(frozen=True, eq=False)
class Reshuffler:
    """Holds no Spark object, so tasks can carry it."""

    sides: Sides
    plan: RowPlan

    @property
    def vocabulary(self) -> WordCounts:
        return self.sides.vocabulary

    @property
    def settings(self) -> Settings:
        return self.sides.settings

    def hinted_by(self, pooled: CountBlock) -> "Reshuffler":
        return replace(self, sides=self.sides.hinted_by(pooled))

    def count(self, pool: Pool, samples: Sequence[Sample]) -> Blocks[Tagged]:
        sides = (FIRST, SECOND) if self.settings.drop_rare else (FIRST,)
        jobs = [(sample, side) for sample in samples for side in sides]
        kept = self._kept_words(pool, jobs) if self.settings.drop_rare else [None] * len(jobs)
        size, row_blocks, window = len(self.vocabulary), self.plan.blocks, self.settings.window

        def count_sides(block: PooledLines) -> Iterator[tuple[int, Tagged]]:
            pooled_ids = self.vocabulary.ids_of(block.lines.words)
            for slot, ((sample, side), rows) in enumerate(zip(jobs, kept, strict=True)):
                lines = _side(block, sample, side)
                ids = pooled_ids if rows is None else np.where(np.isin(pooled_ids, rows), pooled_ids, size)
                triangle = count_windows(lines, ids, size, window, self.settings.drop_rare)
                for number, part in self.plan.scatter(triangle):
                    yield slot * row_blocks + number, (sample.order.index, side, part)

        reducers = min(
            len(jobs) * row_blocks, max(pool.whole.cores, self.plan.expected_cells * len(jobs) // _CELLS_A_REDUCER)
        )
        parts = pool.blocks.flat_map(count_sides).map(lambda routed: (routed[0] % reducers, routed[1]))
        return parts.shuffle(reducers).map_partitions(_sum_tagged)

    def score(self, index: int, counts: dict[int, list[CountBlock]], pooled: CountBlock | None) -> NullScore:
        return null_score(index, *self.spaces(index, counts, pooled), self.settings.seed)

    def spaces(self, index: int, counts: dict[int, list[CountBlock]], pooled: CountBlock | None) -> tuple[Space, Space]:
        first = assemble(counts[FIRST])
        second, without = (pooled, first) if pooled else (assemble(counts[SECOND]), None)
        return (
            self.sides.space(f"reshuffle {index + 1}, side 1", first),
            self.sides.space(f"reshuffle {index + 1}, side 2", second, without),
        )

    def _word_counts(self, lines: Lines, pooled_ids: Ints) -> Ints:
        own = np.bincount(lines.ids, minlength=len(pooled_ids))
        return np.bincount(pooled_ids, own, len(self.vocabulary) + 1)[:-1].astype(np.int64)

    def _kept_words(self, pool: Pool, jobs: Sequence[tuple[Sample, int]]) -> Sequence[Ints | None]:
        def count_words(block: PooledLines) -> Ints:
            pooled_ids = self.vocabulary.ids_of(block.lines.words)
            return np.array([self._word_counts(_side(block, *job), pooled_ids) for job in jobs])

        summed = pool.blocks.map(lambda block: (0, count_words(block))).shuffle(1)
        [totals] = summed.map_partitions(lambda parts: [reduce(np.add, parts)]).collect()
        return list(map(self.sides.rows, totals))


def draw_samples(pool: Pool, seed: int, indices: Sequence[int]) -> list[Sample]:
    """Each reshuffle's first side: as many tokens as the original's, to the nearest whole line or document."""
    orders = [Order(seed, Purpose.RESHUFFLE, index) for index in indices]
    cuts, _ = find_cuts(pool.movable, [(order, pool.first_tokens) for order in orders])
    return [Sample(order, stop=cut) for order, cut in zip(orders, cuts, strict=True)]


def by_reshuffle(tagged: Iterable[Tagged]) -> dict[int, dict[int, list[CountBlock]]]:
    grouped: dict[int, dict[int, list[CountBlock]]] = {}
    for index, side, block in tagged:
        grouped.setdefault(index, {}).setdefault(side, []).append(block)
    return dict(sorted(grouped.items()))


def _side(block: PooledLines, sample: Sample, side: int) -> Lines:
    return block.lines.take(block.first_side(sample) == (side == FIRST))


def _sum_tagged(parts: Iterable[Tagged]) -> Iterator[Tagged]:
    for (index, side), block in sum_blocks(((index, side), block) for index, side, block in parts):
        yield index, side, block
