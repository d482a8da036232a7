"""What a matrix and its SVD take of the driver's memory, and fetching it within that."""

from dataclasses import dataclass

from embsim.engines.blocks import Blocks, T
from embsim.errors import InputError
from embsim.spaces.svd import is_done_densely

CELLS_IN_ONE_FETCH = 32_000_000
_BYTES_A_CELL = 20
"""For a cell of the triangle: 12 for its column and PPMI both ways, and 8 for its count while that is weighted."""
_LANCZOS_VECTORS_A_DIMENSION = 10
_DENSE_COPIES = 10
"""LAPACK's five, in double precision."""
_INTERPRETER_BYTES = 500 << 20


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
