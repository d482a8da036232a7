"""Blocks as pickles in an RDD. The JVM only passes bytes on, so it never has to start Spark SQL or Arrow."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import RDD, StorageLevel
from pyspark.serializers import CPickleSerializer, pack_long

from embsim.spark.blocks.base import Blocks, T, U, arrivals, as_task
from embsim.spark.failures import explaining_failures
from embsim.spark.session import cores_of

_PARTITIONS_AT_ONCE = 4


class RddBlocks(Blocks[T]):
    @property
    def cores(self) -> int:
        return cores_of(self.source.context)

    def shuffle(self: Blocks[tuple[int, U]], partitions: int) -> Blocks[U]:
        """`partitionBy` without its buffer, which holds up to a thousand objects however large they are."""
        task, context = as_task(self), self.source.context

        def keys_and_values(partition: Iterable[Any]) -> Iterator[bytes]:
            for route, block in task(partition):
                yield pack_long(route)
                yield pickle.dumps(block, pickle.HIGHEST_PROTOCOL)

        keyed = self.source.mapPartitions(keys_and_values)
        keyed._bypass_serializer = True
        pairs = context._jvm.PairwiseRDD(keyed._jrdd.rdd()).asJavaPairRDD()
        values = context._jvm.PythonRDD.valueOfPair(pairs.partitionBy(context._jvm.PythonPartitioner(partitions, 0)))
        return RddBlocks(RDD(values, context, CPickleSerializer()), arrivals)

    def union(self, other: Blocks[T]) -> Blocks[T]:
        return RddBlocks(_computed(self).union(_computed(other)), arrivals)

    @contextmanager
    def cached(self) -> Iterator[Blocks[T]]:
        rdd = _computed(self).persist(StorageLevel.DISK_ONLY)
        try:
            yield RddBlocks(rdd, arrivals)
        finally:
            rdd.unpersist()

    def collect(self) -> list[T]:
        with explaining_failures():
            return list(arrivals(_computed(self).collect()))

    def stream(self) -> Iterator[T]:
        rdd = _computed(self)
        partitions = range(rdd.getNumPartitions())
        with explaining_failures():
            for first in partitions[::_PARTITIONS_AT_ONCE]:
                yield from arrivals(rdd.context.runJob(rdd, iter, partitions[first : first + _PARTITIONS_AT_ONCE]))


def _computed(blocks: Blocks[Any]) -> Any:
    task = as_task(blocks.map(lambda block: (0, block)))
    return blocks.source.mapPartitions(lambda partition: (block for _, block in task(partition)))
