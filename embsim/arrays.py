"""Array types, and the helpers that every packed structure needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Narrowed:
    """Non-negative integers, pickled in a narrow type with any overflows apart, and unpickled as a plain array."""

    values: Ints
    narrow: type[np.unsignedinteger[Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        overflows = self.values > np.iinfo(self.narrow).max
        places = np.flatnonzero(overflows).astype(np.min_scalar_type(len(self.values)))
        return _widened, (self.values.astype(self.narrow), places, self.values[places])


def offsets_of(lengths: Ints) -> Ints:
    """Return where each segment starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def look_up(ordered: Ints, wanted: Ints) -> tuple[Ints, Mask]:
    """Return a place in `ordered`, which rises and is not empty, for each wanted value, and whether it is there."""
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors / np.where(lengths > 0, lengths, 1)


def with_values(matrix: Any, values: Floats) -> Any:
    """Return a sparse matrix that has these values in the cells of another."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def presence_in(counts: Any) -> Any:
    """Return a sparse matrix with a 1 for each count. SciPy's `sign` would first sort every row."""
    return with_values(counts, np.ones(len(counts.data), np.float32))


def _widened(narrow: Ints, places: Ints, large: Ints) -> Ints:
    values = narrow.astype(large.dtype)
    values[places] = large
    return values
