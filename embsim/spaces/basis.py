"""The growing basis of block Lanczos, and its products with one block.

BLAS copies a matrix into a layout of its own before it multiplies, which for 16 columns takes as long as the product.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from embsim.arrays import Floats
from embsim.compiled import kernel, prefetch
from embsim.spaces.lanes import WIDTH, add_scaled, aligned_block, load, store, zero

T = TypeVar("T")
_SUMS_AT_ONCE = 4
"""So many chains of additions hide each other's latency, and fit the registers of any processor."""
_ROWS_AT_ONCE = 64
"""These stay in the fastest cache, while as many further ones are fetched."""


class Basis:
    """Vectors that come in blocks of `WIDTH`. Each thread takes a slab of their rows."""

    def __init__(self, size: int, most_vectors: int, pool: Executor, threads: int) -> None:
        # The pages of blocks that are never needed are never touched.
        self._blocks = aligned_block(most_vectors // WIDTH * size).reshape(-1, size, WIDTH)
        self._filled = 0
        self._pool = pool
        self._slabs = list(pairwise(size * part // threads for part in range(threads + 1)))

    def append(self, block: Floats) -> None:
        self._blocks[self._filled] = block
        self._filled += 1

    def project_out(self, block: Floats, first_vector: int = 0) -> Floats:
        """Take from `block` what lies along the vectors from this one on, and say how much that was, a row for each."""
        blocks = self._blocks[first_vector // WIDTH : self._filled]

        def overlaps_in(start: int, stop: int) -> Floats:
            overlaps = np.zeros((len(blocks) * WIDTH, WIDTH), np.float32)
            _add_overlaps(blocks, block, start, stop, overlaps)
            return overlaps

        overlaps = np.sum(self._on_slabs(overlaps_in), axis=0)
        self._add_to(block, blocks, -overlaps)
        return overlaps

    def times(self, weights: Floats) -> Floats:
        """Return a combination of the vectors for each column of `weights`."""
        size, columns = self._blocks.shape[1], weights.shape[1]
        combined = np.empty((size, columns), np.float32)
        padded = np.pad(weights, ((0, 0), (0, -columns % WIDTH)))
        block = aligned_block(size)
        for first in range(0, columns, WIDTH):
            block[:] = 0
            self._add_to(block, self._blocks[: self._filled], padded[:, first : first + WIDTH])
            combined[:, first : first + WIDTH] = block[:, : columns - first]
        return combined

    def _add_to(self, block: Floats, blocks: Floats, weights: Floats) -> None:
        weights = np.ascontiguousarray(weights, np.float32)
        self._on_slabs(lambda start, stop: _add_combinations(blocks, weights, start, stop, block))

    def _on_slabs(self, work: Callable[[int, int], T]) -> list[T]:
        return list(self._pool.map(lambda slab: work(*slab), self._slabs))


@kernel
def _add_overlaps(blocks: Floats, x: Floats, start: int, stop: int, out: Floats) -> None:
    """Add Qᵀ X to `out`, over these rows. Q is the blocks side by side."""
    for number in range(len(blocks)):
        q = blocks[number]
        for first_row in range(start, stop, _ROWS_AT_ONCE):
            for column in range(0, WIDTH, _SUMS_AT_ONCE):
                a, b, c, d = zero(), zero(), zero(), zero()
                for row in range(np.uint64(first_row), np.uint64(min(first_row + _ROWS_AT_ONCE, stop))):
                    prefetch(q, (np.int64(row) + _ROWS_AT_ONCE) * WIDTH)
                    own = load(x, row)
                    a, b = add_scaled(a, q[row, column], own), add_scaled(b, q[row, column + 1], own)
                    c, d = add_scaled(c, q[row, column + 2], own), add_scaled(d, q[row, column + 3], own)
                vector = number * WIDTH + column
                for total in (a, b, c, d):
                    store(out, vector, add_scaled(load(out, vector), 1.0, total))
                    vector += 1


@kernel
def _add_combinations(blocks: Floats, weights: Floats, start: int, stop: int, out: Floats) -> None:
    """Add Q W to these rows of `out`. Where fewer than four are left, the last is worked out several times."""
    last = stop - 1
    for number in range(len(blocks)):
        q = blocks[number]
        for first in range(start, stop, _SUMS_AT_ONCE):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            for ahead in range(_ROWS_AT_ONCE, _ROWS_AT_ONCE + _SUMS_AT_ONCE):
                prefetch(q, (first + ahead) * WIDTH)
            a, b, c, d = load(out, first), load(out, second), load(out, third), load(out, fourth)
            for column in range(WIDTH):
                own = load(weights, number * WIDTH + column)
                a, b = add_scaled(a, q[first, column], own), add_scaled(b, q[second, column], own)
                c, d = add_scaled(c, q[third, column], own), add_scaled(d, q[fourth, column], own)
            store(out, first, a)
            store(out, second, b)
            store(out, third, c)
            store(out, fourth, d)
