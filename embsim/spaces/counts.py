"""Window counts. The matrix is symmetric, so only its lower triangle is kept, in blocks of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from embsim.arrays import Floats, Ints
from embsim.compiled import kernel
from embsim.spaces.sparse import SparseRows, stack


@dataclass(frozen=True, eq=False)
class CountBlock:
    first_row: int
    counts: SparseRows
    occurrences: Ints
    """Of each row's own word."""

    @property
    def stop_row(self) -> int:
        return self.first_row + len(self.counts)

    def rows(self, start: int, stop: int) -> "CountBlock":
        return CountBlock(self.first_row + start, self.counts.rows(start, stop), self.occurrences[start:stop])

    def margins(self) -> Ints:
        """What these rows add to the whole matrix's row sums, which are its column sums too."""
        return _margins(*self.counts.arrays, self.first_row)


def add(parts: Sequence[CountBlock]) -> CountBlock:
    """The sum of blocks that cover the same rows, columns sorted."""
    first = parts[0]
    largest = sum(int(part.counts.values.max(initial=0)) for part in parts)
    stacked = stack([part.counts for part in parts], np.uint32 if largest < 2**32 else np.int64)
    total = SparseRows.allocate(len(first.counts), stacked.cells, stacked.values.dtype)
    _add(*stacked.arrays, first.first_row, *total.arrays)
    return CountBlock(first.first_row, total.trimmed(), np.sum([part.occurrences for part in parts], axis=0))


def assemble(blocks: Iterable[CountBlock]) -> CountBlock:
    """The whole triangle from its blocks."""
    ordered = sorted(blocks, key=lambda block: block.first_row)
    counts = stack([block.counts for block in ordered])
    return CountBlock(0, counts, np.concatenate([block.occurrences for block in ordered]))


def expected_cells(word_counts: Floats, tokens: float, window: int) -> Floats:
    """About how many cells each row of the triangle would fill if words fell at random.

    Real text is burstier and fills fewer. Words must come by falling count.
    """
    rate = 2 * window * word_counts / tokens
    running = np.concatenate([[0], np.cumsum(word_counts)])
    width = np.arange(1, len(word_counts) + 1)
    certain = np.minimum(np.searchsorted(-word_counts, -1 / rate), width)
    return certain + rate * (running[width] - running[certain])


@kernel
def _add(
    offsets: Ints, columns: Ints, counts: Ints, first_row: int, summed_offsets: Ints, summed_columns: Ints, sums: Ints
) -> None:
    rows = len(summed_offsets) - 1
    totals = np.zeros(first_row + rows, counts.dtype)
    present = np.zeros(len(totals) // 64 + 1, np.uint64)  # reading the bits back sorts the columns
    one = np.uint64(1)
    filled = np.uint64(0)
    for row in range(rows):
        for part_row in range(row, len(offsets) - 1, rows):
            for cell in range(np.uint64(offsets[part_row]), np.uint64(offsets[part_row + 1])):
                column = columns[cell]
                totals[column] += counts[cell]
                present[np.uint64(column >> 6)] |= one << np.uint64(column & 63)
        for group in range((first_row + row) // 64 + 1):
            bits = present[group]
            while bits:
                found = np.uint64(group * 64) + trailing_zeros(bits)
                summed_columns[filled] = found
                sums[filled] = totals[found]
                totals[found] = 0
                filled += one
                bits &= bits - one
            present[group] = 0
        summed_offsets[row + 1] = filled


@kernel
def _margins(offsets: Ints, columns: Ints, counts: Ints, first_row: int) -> Ints:
    sums = np.zeros(first_row + len(offsets) - 1, np.int64)
    for local in range(len(offsets) - 1):
        total = 0
        for cell in range(np.uint64(offsets[local]), np.uint64(offsets[local + 1])):
            total += counts[cell]
            sums[columns[cell]] += counts[cell]
        sums[first_row + local] = total  # no earlier row reaches this column, and the diagonal counts once
    return sums
