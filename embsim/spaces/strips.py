"""Sparse rows cut into strips of columns, so that a product keeps one strip's vectors in the processor's cache.

Each strip is as wide as all before it. The first columns, of the commonest words, are the fullest.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Ints
from embsim.compiled import kernel, prefetch
from embsim.spaces.sparse import Arrays, SparseRows

STEP = 4
"""Each row of a strip is padded with zeros to a multiple of this many cells, so that a loop over it has no rest."""
_NARROWEST = 256
_ROWS_AHEAD = 2


@dataclass(frozen=True, eq=False)
class Strip:
    first_row: int
    sparse: SparseRows

    @property
    def stop_row(self) -> int:
        return self.first_row + len(self.sparse)

    @property
    def rows(self) -> Ints:
        return np.arange(self.first_row, self.stop_row)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.sparse.offsets)

    def within(self, start: int, stop: int) -> "Strip":
        """Return the part that lies in these rows of the whole matrix, which may be none."""
        start, stop = np.clip([start, stop], self.first_row, self.stop_row).tolist()
        return Strip(start, self.sparse.rows(start - self.first_row, stop - self.first_row))


def cut_into_strips(first_row: int, rows: SparseRows) -> list[Strip]:
    """Cut rows of a lower triangle, from left to right. Their columns are sorted, and a cell has two values."""
    height = len(rows)
    count = 1 + ((first_row + height) // _NARROWEST).bit_length()
    right_edges = _NARROWEST << np.arange(count)
    stacked = SparseRows.allocate(count * height, rows.cells + STEP * count * height, (np.float32, 2))
    _cut(rows.arrays, right_edges, rows.offsets.copy(), stacked.arrays)
    return [Strip(first_row, stacked.rows(strip * height, (strip + 1) * height)) for strip in range(count)]


@kernel
def _cut(rows: Arrays, right_edges: Ints, next_cells: Ints, stacked: Arrays) -> None:
    """Put the strips one below the other. `next_cells` has, for each row, the first cell that no strip has taken."""
    offsets, columns, values = rows
    stacked_offsets, stacked_columns, stacked_values = stacked
    height = len(offsets) - 1
    one, filled = np.uint64(1), np.uint64(0)
    for strip, right_edge in enumerate(right_edges):
        for row in range(height):
            coming = next_cells[min(row + _ROWS_AHEAD, height)]
            prefetch(columns, coming)
            prefetch(values, 2 * coming)
            cell, stop = np.uint64(next_cells[row]), np.uint64(offsets[row + 1])
            while cell < stop and columns[cell] < right_edge:
                stacked_columns[filled] = columns[cell]
                stacked_values[filled, 0], stacked_values[filled, 1] = values[cell, 0], values[cell, 1]
                cell += one
                filled += one
            while filled % np.uint64(STEP):
                stacked_columns[filled] = stacked_values[filled, 0] = stacked_values[filled, 1] = 0
                filled += one
            next_cells[row] = cell
            stacked_offsets[strip * height + row + 1] = filled
