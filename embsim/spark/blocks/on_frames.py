"""Blocks as packed rows of a DataFrame, for Spark Connect, which has no RDDs, and for reading users' frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from embsim.spark.blocks.base import Blocks, T, U, as_task
from embsim.spark.blocks.packing import SCHEMA, pack, reassemble, unpack
from embsim.spark.blocks.routing import routing_keys
from embsim.spark.failures import explaining_failures
from embsim.spark.session import cores_of


class FrameBlocks(Blocks[T]):
    @property
    def cores(self) -> int:
        return cores_of(self.source.sparkSession)

    def shuffle(self: Blocks[tuple[int, U]], partitions: int) -> Blocks[U]:
        keys = routing_keys(partitions)
        routed = self.map(lambda addressed: (keys[addressed[0]], addressed[1]))
        return FrameBlocks(_pack(routed).repartition(partitions, "route"), unpack)

    def union(self, other: Blocks[T]) -> Blocks[T]:
        return FrameBlocks(packed(self).union(packed(other)), unpack)

    @contextmanager
    def cached(self) -> Iterator[Blocks[T]]:
        frame = packed(self).persist(StorageLevel.DISK_ONLY)
        try:
            yield FrameBlocks(frame, unpack)
        finally:
            frame.unpersist()

    def collect(self) -> list[T]:
        with explaining_failures():
            return list(reassemble(packed(self).collect()))

    def stream(self) -> Iterator[T]:
        with explaining_failures():
            yield from reassemble(packed(self).toLocalIterator())


def packed(blocks: Blocks[Any]) -> DataFrame:
    return _pack(blocks.map(lambda block: (0, block)))


def _pack(routed: Blocks[tuple[int, Any]]) -> DataFrame:
    task = as_task(routed)
    return routed.source.mapInArrow(lambda batches: pack(task(batches)), SCHEMA)
