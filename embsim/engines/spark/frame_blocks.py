"""Blocks as packed rows of a DataFrame, for Spark Connect, which has no RDDs, and for reading users' frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame

from embsim.engines.blocks import Blocks, T, U
from embsim.engines.spark.packing import SCHEMA, pack, reassemble, unpack
from embsim.engines.spark.tasks import as_task, explaining_failures


class FrameBlocks(Blocks[T]):
    def shuffle(self: Blocks[tuple[int, U]], partitions: int) -> Blocks[U]:
        keys = routing_keys(partitions)
        routed = self.map(lambda addressed: (keys[addressed[0]], addressed[1]))
        return FrameBlocks(self.engine, _pack(routed).repartition(partitions, "route"), unpack)

    def union(self, other: Blocks[T]) -> Blocks[T]:
        return FrameBlocks(self.engine, packed(self).union(packed(other)), unpack)

    @contextmanager
    def cached(self) -> Iterator[Blocks[T]]:
        frame = persisted(packed(self), StorageLevel.DISK_ONLY)
        try:
            yield FrameBlocks(self.engine, frame, unpack)
        finally:
            frame.unpersist()

    def collect(self) -> list[T]:
        with explaining_failures():
            return list(reassemble(packed(self).collect()))

    def stream(self) -> Iterator[T]:
        with explaining_failures():
            yield from reassemble(packed(self).toLocalIterator())


def persisted(frame: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
    """Without a cache, every pass would read the input again, and might find other rows. So that is refused."""
    with explaining_failures():
        return frame.persist(level)


def packed(blocks: Blocks[Any]) -> DataFrame:
    return _pack(blocks.map(lambda block: (0, block)))


def _pack(routed: Blocks[tuple[int, Any]]) -> DataFrame:
    task = as_task(routed)
    return routed.source.mapInArrow(lambda batches: pack(task(batches)), SCHEMA)


@lru_cache(maxsize=64)
def routing_keys(partitions: int) -> list[int]:
    """For each partition, the smallest key that lands in it.

    Spark places a row by the Murmur3 hash of its key, so keys 0..n-1 would leave a third of n partitions empty.
    """
    candidates = 16 * partitions
    while True:
        reached, keys = np.unique(_murmur3(np.arange(candidates, dtype=np.uint32)) % partitions, return_index=True)
        if len(reached) == partitions:
            return keys.tolist()
        candidates *= 4


def _murmur3(keys: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Murmur3 x86_32 of four-byte keys with Spark's seed, 42."""
    word = np.uint32
    mixed = _rotate(keys * word(0xCC9E2D51), 15) * word(0x1B873593)
    state = (_rotate(mixed ^ word(42), 13) * word(5) + word(0xE6546B64)) ^ word(4)
    state = (state ^ (state >> word(16))) * word(0x85EBCA6B)
    state = (state ^ (state >> word(13))) * word(0xC2B2AE35)
    return (state ^ (state >> word(16))).view(np.int32)


def _rotate(values: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return (values << np.uint32(bits)) | (values >> np.uint32(32 - bits))
