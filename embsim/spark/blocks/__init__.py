"""Distributed collections of large Python objects: on RDDs where there are any, or else on DataFrames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from pyspark import SparkContext
from pyspark.sql import DataFrame

from embsim.spark.blocks.base import Blocks
from embsim.spark.blocks.on_frames import FrameBlocks, packed
from embsim.spark.blocks.on_rdds import RddBlocks
from embsim.spark.blocks.packing import Batches, reassemble
from embsim.spark.session import Cluster, cluster_of

__all__ = ["Batches", "Blocks", "distribute", "from_frame"]
T = TypeVar("T")


def distribute(cluster: Cluster, items: Sequence[T]) -> Blocks[T]:
    """One partition for each item."""
    if isinstance(cluster, SparkContext):
        return RddBlocks(cluster.parallelize(items, len(items)), iter)

    def look_up(batches: Batches) -> Iterator[T]:
        return (items[index] for batch in batches for index in batch.column(0).to_pylist())

    return FrameBlocks(cluster.range(0, len(items), 1, len(items)), look_up)


def from_frame(frame: DataFrame, read: Callable[[Batches], Iterable[T]]) -> Blocks[T]:
    blocks = FrameBlocks(frame, read)
    on_rdds = isinstance(cluster_of(frame.sparkSession), SparkContext)
    return RddBlocks(packed(blocks).rdd, reassemble) if on_rdds else blocks
