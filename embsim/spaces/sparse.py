"""Compressed sparse rows.

Columns have 32 bits however many cells there are, which SciPy cannot promise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from embsim.arrays import Ints, Narrowed, offsets_of

Arrays = tuple[Ints, Ints, NDArray[Any]]
"""A sparse matrix as kernels take it: offsets, columns and values."""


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
