"""Window counts across partitions, reduced by row block, and brought to the driver if it can hold them."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.engines.blocks import Blocks, T
from embsim.errors import InputError
from embsim.spaces.counts import CountBlock, add, count_windows, expected_cells
from embsim.spaces.sparse import balanced_bounds
from embsim.spaces.svd import is_done_densely

Key = TypeVar("Key", bound=Hashable)

_CELLS_A_BLOCK = 24_000_000
_MOST_CORES = 32
_FEWEST_CELLS_A_BLOCK = 500_000
_CELLS_BEFORE_SUMMING = 16_000_000
CELLS_IN_ONE_FETCH = 32_000_000
_BYTES_A_CELL = 28
"""For a cell of the triangle: 12 as collected, and 8 for each of its two places in the square matrix."""
_LANCZOS_VECTORS_A_DIMENSION = 10
_DENSE_COPIES = 10
"""LAPACK's five, in double precision."""
_INTERPRETER_BYTES = 500 << 20


@dataclass(frozen=True)
class RowPlan:
    """Row blocks of about equal work: the cells that arrive from all partitions, and those of their sum."""

    bounds: list[int]
    expected_cells: int
    """Of the summed triangle."""

    @classmethod
    def of(cls, corpus: TokenisedCorpus, vocabulary: WordCounts) -> "RowPlan":
        summed, arriving = (
            parts * expected_cells(vocabulary.counts / parts, corpus.stats.tokens / parts, corpus.settings.window)
            for parts in (1, corpus.partitions)
        )
        work = summed + arriving
        cores = min(corpus.engine.cores, _MOST_CORES)
        whole_waves = math.ceil(work.sum() / (_CELLS_A_BLOCK * cores)) * cores
        blocks = max(1, min(whole_waves, int(work.sum() / _FEWEST_CELLS_A_BLOCK)))
        return cls(balanced_bounds(work, blocks), int(summed.sum()))

    @property
    def blocks(self) -> int:
        return len(self.bounds) - 1

    def scatter(self, triangle: CountBlock) -> Iterator[tuple[int, CountBlock]]:
        return enumerate(triangle.rows(start, stop) for start, stop in pairwise(self.bounds))


def sum_blocks(parts: Iterable[tuple[Key, CountBlock]]) -> Iterator[tuple[Key, CountBlock]]:
    """Add up the parts that share a key and their rows, in rounds so that memory stays bounded."""
    waiting: dict[tuple[Key, int], list[CountBlock]] = {}
    for key, part in parts:
        group = waiting.setdefault((key, part.first_row), [])
        if sum(other.counts.cells for other in group[1:]) > _CELLS_BEFORE_SUMMING:
            group[:] = [add(group)]
        group.append(part)
    while waiting:
        (key, _), group = waiting.popitem()
        yield key, add(group)


def count_blocks(corpus: TokenisedCorpus, vocabulary: WordCounts, plan: RowPlan) -> Blocks[CountBlock]:
    window, drop_rare = corpus.settings.window, corpus.settings.drop_rare

    def count(lines: Lines) -> Iterator[tuple[int, CountBlock]]:
        return plan.scatter(
            count_windows(lines.ids, lines.offsets, vocabulary.ids_of(lines.words), len(vocabulary), window, drop_rare)
        )

    parts = corpus.lines.flat_map(count).shuffle(plan.blocks)
    return parts.map(lambda part: (None, part)).map_partitions(sum_blocks).map(lambda keyed: keyed[1])


def needed_bytes(words: int, cells: int, dim: int) -> int:
    vectors = _DENSE_COPIES * words if is_done_densely(words, dim) else _LANCZOS_VECTORS_A_DIMENSION * dim + 200
    return _INTERPRETER_BYTES + _BYTES_A_CELL * cells + 4 * words * vectors


@dataclass(frozen=True)
class MemoryBudget:
    """The driver's memory for one corpus's matrix and its SVD."""

    name: str
    words: int
    dim: int
    available: int

    def holds(self, cells: int) -> bool:
        return needed_bytes(self.words, cells, self.dim) <= self.available

    def require(self, cells: int) -> None:
        if not self.holds(cells):
            needed = needed_bytes(self.words, cells, self.dim) / 1e9
            raise InputError(
                f"{self.name}: the matrix of {self.words:,} words needs at least {needed:.1f} GB on the driver, which "
                f"has {self.available / 1e9:.1f} GB. Raise `min_count`, set `max_vocab`, or give it more memory."
            )


def fetch(blocks: Blocks[T], cells: int) -> list[T]:
    """Collect in one go if that fits Spark's default result limit."""
    return blocks.collect() if cells <= CELLS_IN_ONE_FETCH else list(blocks.stream())
