"""A square matrix that is folded along its diagonal, and its product with a block of vectors.

Words come by falling count, so in the lower triangle a cell's column is the commoner of its two words. The rows of the
vectors that a product reaches at random are then few, and stay in the processor's cache.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from embsim.arrays import Floats, Ints, offsets_of
from embsim.compiled import kernel, prefetch
from embsim.spaces.lanes import WIDTH, add_scaled, aligned_block, load, store, zero
from embsim.spaces.sparse import SparseRows, balanced_bounds
from embsim.spaces.strips import STEP, Strip
from embsim.threads import step_pool

_COST_OF_A_ROW = 75
"""In cells. It is visited once for each strip."""
_TWO, _STEP, _CELLS_AHEAD = map(np.uint64, (2, STEP, 256))


@dataclass(frozen=True, eq=False)
class FoldedMatrix:
    strips: Sequence[Strip]
    """Those of each block of the lower triangle's rows, in order.

    A cell has two values, M[row, column] and M[column, row]. On the diagonal the second is 0. None is negative.
    """

    @classmethod
    def of(cls, matrix: Any) -> "FoldedMatrix":
        """Fold a SciPy matrix or a NumPy array, as one strip."""
        import scipy.sparse as sp

        square = sp.csr_array(matrix)
        both = sp.csr_array(sp.tril(square) + 1j * sp.tril(square.T, -1), dtype=np.complex64)
        lengths = np.diff(both.indptr)
        padding = -lengths % STEP
        padded_at = np.repeat(both.indptr[1:], padding)
        columns = np.insert(both.indices.astype(np.uint32), padded_at, 0)
        values = np.insert(both.data, padded_at, 0).view(np.float32).reshape(-1, 2)
        return cls([Strip(0, SparseRows(offsets_of(lengths + padding), columns, values))])

    def __len__(self) -> int:
        return max(strip.stop_row for strip in self.strips)

    def to_scipy(self) -> Any:
        import scipy.sparse as sp

        rows = np.concatenate([np.repeat(strip.rows, strip.lengths) for strip in self.strips])
        columns = np.concatenate([strip.sparse.columns for strip in self.strips])
        values = np.concatenate([strip.sparse.values for strip in self.strips])
        lower, upper = (sp.csr_array((side, (rows, columns)), (len(self), len(self))) for side in values.T)
        return lower + upper.T

    def times(self, block: Floats, transposed: bool = False) -> Floats:
        with step_pool(1) as pool:
            return Products(self, pool, 1).times(block, transposed)

    def filled_rows(self) -> Ints:
        return np.flatnonzero(self.times(np.ones((len(self), WIDTH), np.float32))[:, 0])

    def row_lengths(self) -> Ints:
        lengths = np.zeros(len(self), np.int64)
        for strip in self.strips:
            lengths[strip.rows] += strip.lengths
        return lengths


class Products:
    """Those of one matrix M with blocks X of `WIDTH` columns. Each thread takes a slab of the triangle's rows."""

    def __init__(self, matrix: FoldedMatrix, pool: Executor, threads: int) -> None:
        bounds = balanced_bounds(matrix.row_lengths() + _COST_OF_A_ROW, threads)
        self._pool = pool
        parts = ([strip.within(start, stop) for strip in matrix.strips] for start, stop in pairwise(bounds))
        self._slabs = [[strip for strip in slab if strip.sparse.cells] for slab in parts]
        self._input = aligned_block(len(matrix))
        self._partial_sums = [aligned_block(stop) for stop in bounds[1:]]

    def times(self, block: Floats, transposed: bool = False) -> Floats:
        """Return M X, or Mᵀ X. The next call overwrites it."""
        self._input[:] = block
        *others, total = self._pool.map(partial(self._of_slab, transposed), self._slabs, self._partial_sums)
        for other in others:
            total[: len(other)] += other
        return total

    def _of_slab(self, transposed: bool, slab: Sequence[Strip], out: Floats) -> Floats:
        out[:] = 0
        for strip in slab:
            offsets, columns, pairs = strip.sparse.arrays
            values = pairs.ravel()
            lower, upper = (values[1:], values) if transposed else (values, values[1:])
            _multiply(offsets, columns, lower, upper, strip.first_row, self._input, out)
        return out


@kernel
def _multiply(
    offsets: Ints, columns: Ints, lower: Floats, upper: Floats, first_row: int, x: Floats, out: Floats
) -> None:
    """Add the product to `out`. A cell's two values are at twice its number in `lower` and `upper`."""
    for local in range(len(offsets) - 1):
        row = first_row + local
        own = load(x, row)
        total, other_total = zero(), zero()  # two chains hide the additions' latency
        start, stop = np.uint64(offsets[local]), np.uint64(offsets[local + 1])
        while start < stop:
            prefetch(columns, start + _CELLS_AHEAD)
            prefetch(lower, _TWO * (start + _CELLS_AHEAD))
            for place in range(_STEP):  # a loop of fixed length is unrolled
                cell = start + place
                column = columns[cell]
                total, other_total = other_total, add_scaled(total, lower[_TWO * cell], load(x, column))
                store(out, column, add_scaled(load(out, column), upper[_TWO * cell], own))
            start += _STEP
        store(out, row, add_scaled(add_scaled(total, 1.0, other_total), 1.0, load(out, row)))
