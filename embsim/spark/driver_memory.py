"""Bringing a matrix to the driver, and refusing one that it cannot hold."""

import re
from dataclasses import dataclass
from typing import TypeVar

from pyspark import SparkContext

from embsim import machine
from embsim.errors import InputError
from embsim.spark.blocks import Blocks

T = TypeVar("T")
CELLS_IN_ONE_FETCH = 32_000_000
_BYTES_A_CELL = 28
"""For a cell of the triangle: 12 as collected, and 8 for each of its two places in the square matrix."""
_LANCZOS_VECTORS_A_DIMENSION = 10
_INTERPRETER_BYTES = 500 << 20


def available_bytes() -> int:
    """In cluster mode the driver's Python lives in the container's overhead, whatever the host has."""
    context = SparkContext._active_spark_context
    settings = dict(context.getConf().getAll()) if context else {}
    overhead = re.fullmatch(r"(\d+)([mgt]?)b?", settings.get("spark.driver.memoryOverhead", "").lower())
    if overhead and settings.get("spark.submit.deployMode") == "cluster":
        return min(int(overhead[1]) << {"": 20, "m": 20, "g": 30, "t": 40}[overhead[2]], machine.memory_bytes())
    return machine.memory_bytes()


def needed_bytes(words: int, cells: int, dim: int) -> int:
    return _INTERPRETER_BYTES + _BYTES_A_CELL * cells + 4 * words * (_LANCZOS_VECTORS_A_DIMENSION * dim + 200)


@dataclass(frozen=True)
class Room:
    """For one corpus's matrix and its SVD."""

    name: str
    words: int
    dim: int

    def holds(self, cells: int) -> bool:
        return needed_bytes(self.words, cells, self.dim) <= available_bytes()

    def require(self, cells: int) -> None:
        if not self.holds(cells):
            needed, available = needed_bytes(self.words, cells, self.dim) / 1e9, available_bytes() / 1e9
            raise InputError(
                f"{self.name}: the matrix of {self.words:,} words needs at least {needed:.1f} GB on the driver, which "
                f"has {available:.1f} GB. Raise --min-count, set --max-vocab, or give the driver more memory."
            )


def fetch(blocks: Blocks[T], cells: int) -> list[T]:
    """In one go if that fits Spark's default result limit."""
    return blocks.collect() if cells <= CELLS_IN_ONE_FETCH else list(blocks.stream())
