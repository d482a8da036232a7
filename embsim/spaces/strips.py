"""Sparse rows cut into strips of columns, so that a product keeps one strip's vectors in the processor's cache.

Each strip is as wide as all before it. The first columns, of the commonest words, are the fullest.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Ints
from embsim.spaces.sparse import SparseRows

STEP = 4
"""Each row of a strip is padded with zeros to a multiple of this many cells, so that a loop over it has no rest."""
_NARROWEST = 256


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


def strip_edges(columns: int) -> Ints:
    """Return the first column beyond each strip, from left to right."""
    return _NARROWEST << np.arange(1 + (columns // _NARROWEST).bit_length())
