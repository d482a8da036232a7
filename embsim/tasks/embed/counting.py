"""Window counts on the engine: each partition counts its lines, and blocks of rows are summed across them."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.engines.blocks import Blocks
from embsim.spaces.counts import CountBlock, add, count_windows, expected_cells
from embsim.spaces.sparse import balanced_bounds

Key = TypeVar("Key", bound=Hashable)
_CELLS_A_BLOCK = 24_000_000
_MOST_CORES = 32
_FEWEST_CELLS_A_BLOCK = 500_000
_CELLS_BEFORE_SUMMING = 16_000_000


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
        rows = vocabulary.ids_of(lines.words)
        triangle = count_windows(lines.ids, lines.offsets[:-1], lines.lengths, rows, len(vocabulary), window, drop_rare)
        return plan.scatter(triangle)

    parts = corpus.lines.flat_map(count).shuffle(plan.blocks)
    return parts.map(lambda part: (None, part)).map_partitions(sum_blocks).map(lambda keyed: keyed[1])
