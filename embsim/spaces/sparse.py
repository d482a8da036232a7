"""Compressed sparse rows, and their product with a block of vectors.

Columns have 32 bits however many cells there are, which SciPy cannot promise.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from embsim.arrays import Floats, Ints, Narrowed, offsets_of
from embsim.compiled import kernel, prefetch

Arrays = tuple[Ints, Ints, NDArray[Any]]
"""A sparse matrix as kernels take it: offsets, columns and values."""
WIDTH = 16  # columns that are multiplied at once
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_CACHE_LINE = 64
_ONE, _TWO, _THREE = map(np.uint64, (1, 2, 3))


@dataclass(frozen=True, eq=False)
class SparseRows:
    offsets: Ints
    columns: Ints
    values: NDArray[Any]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        values = self.values if self.values.dtype.kind == "f" else Narrowed(self.values, np.uint8)
        return SparseRows, (self.offsets, Narrowed(self.columns, np.uint16), values)

    @property
    def cells(self) -> int:
        return len(self.columns)

    @property
    def arrays(self) -> Arrays:
        return self.offsets, self.columns, self.values

    @classmethod
    def allocate(cls, rows: int, most_cells: int, dtype: DTypeLike) -> "SparseRows":
        """Make room for a kernel to fill, with one spare cell for loops that write before they decide.

        NumPy asks for huge pages and numba does not, so this is much faster than allocating in the kernel.
        """
        return cls(np.zeros(rows + 1, np.int64), np.empty(most_cells + 1, np.uint32), np.empty(most_cells + 1, dtype))

    def trimmed(self) -> "SparseRows":
        return self.rows(0, len(self))

    def rows(self, start: int, stop: int) -> "SparseRows":
        cells = slice(self.offsets[start], self.offsets[stop])
        return SparseRows(self.offsets[start : stop + 1] - cells.start, self.columns[cells], self.values[cells])

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.offsets), shape=(len(self), len(self)))


def stack(blocks: Sequence[SparseRows], dtype: type | None = None) -> SparseRows:
    """Put blocks one below the other."""
    return SparseRows(
        offsets_of(np.concatenate([np.diff(block.offsets) for block in blocks])),
        np.concatenate([block.columns for block in blocks]),
        np.concatenate([block.values for block in blocks], dtype=dtype, casting="unsafe"),
    )


def balanced_bounds(weights: NDArray[Any], parts: int) -> list[int]:
    """Cut rows into at most `parts` ranges of about equal weight."""
    totals = np.cumsum(weights)
    inner = np.searchsorted(totals, totals[-1] * np.arange(1, parts) / parts)
    return sorted({0, *inner.tolist(), len(weights)})


class GramProduct:
    """Calling it with X gives M X and Mᵀ M X, from one pass over the sparse matrix M."""

    def __init__(self, matrix: SparseRows, pool: Executor, threads: int) -> None:
        self._matrix = matrix
        self._pool = pool
        self._slabs = list(pairwise(balanced_bounds(np.diff(matrix.offsets), threads)))
        self._input = _aligned_block(len(matrix))
        self._image = _aligned_block(len(matrix))
        self._partial_sums = [_aligned_block(len(matrix)) for _ in self._slabs]

    def __call__(self, block: Floats) -> tuple[Floats, Floats]:
        """Both results are overwritten by the next call."""
        self._input[:] = block
        total, *others = self._pool.map(self._multiply_slab, self._slabs, self._partial_sums)
        for other in others:
            total += other
        return self._image, total

    def _multiply_slab(self, slab: tuple[int, int], out: Floats) -> Floats:
        out[:] = 0
        _multiply(*self._matrix.arrays, *slab, self._input, self._image, out)
        return out


def _aligned_block(rows: int) -> Floats:
    """Each row fills exactly one cache line."""
    raw = np.empty(rows * WIDTH * 4 + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + rows * WIDTH * 4].view(np.float32).reshape(rows, WIDTH)


class _Lanes(types.Type):
    """LLVM does not vectorise the plain loops, so a row of X is declared to it as one 16-float vector.

    The intrinsics share this file with the kernel because numba's cache watches only the kernel's file.
    """

    def __init__(self) -> None:
        super().__init__("float32x16")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def _zero(_: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, [0.0] * WIDTH)


@intrinsic
def _load(_: Any, block: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), typ=_VECTOR, align=4)

    return _lanes(block, row), generate


@intrinsic
def _store(_: Any, block: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return types.void(block, row, value), generate


@intrinsic
def _add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_lane = builder.insert_element(ir.Constant(_VECTOR, None), arguments[1], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
        scales = builder.shuffle_vector(first_lane, first_lane, everywhere)
        scaled = builder.fmul(scales, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], scaled, flags=["contract"])

    return _lanes(total, types.float32, vector), generate


@kernel
def _multiply(
    offsets: Ints, columns: Ints, values: Floats, start: int, stop: int, x: Floats, image: Floats, out: Floats
) -> None:
    for row in range(start, stop):
        row_columns = columns[offsets[row] : offsets[row + 1]]
        weights = values[offsets[row] : offsets[row + 1]]
        first, second, third, fourth = _zero(), _zero(), _zero(), _zero()  # four chains hide the additions' latency
        for four in range(len(row_columns) // 4):
            cell = np.uint64(4 * four)
            first = _add_scaled(first, weights[cell], _load(x, row_columns[cell]))
            second = _add_scaled(second, weights[cell + _ONE], _load(x, row_columns[cell + _ONE]))
            third = _add_scaled(third, weights[cell + _TWO], _load(x, row_columns[cell + _TWO]))
            fourth = _add_scaled(fourth, weights[cell + _THREE], _load(x, row_columns[cell + _THREE]))
        for last in range(len(row_columns) // 4 * 4, len(row_columns)):
            first = _add_scaled(first, weights[last], _load(x, row_columns[last]))
        product = _add_scaled(_add_scaled(first, 1.0, second), 1.0, _add_scaled(third, 1.0, fourth))
        _store(image, row, product)
        for eight in range(len(row_columns) // 8):
            # This row is in the cache by now, so memory is free to bring the next.
            prefetch(columns, offsets[row + 1] + 8 * eight)
            prefetch(values, offsets[row + 1] + 8 * eight)
            for step in range(8):
                cell = np.uint64(8 * eight + step)
                _store(out, row_columns[cell], _add_scaled(_load(out, row_columns[cell]), weights[cell], product))
        for last in range(len(row_columns) // 8 * 8, len(row_columns)):
            _store(out, row_columns[last], _add_scaled(_load(out, row_columns[last]), weights[last], product))
