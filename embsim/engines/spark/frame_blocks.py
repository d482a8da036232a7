"""Blocks as packed rows of a DataFrame, for Spark Connect, which has no RDDs, and for reading users' frames."""

import inspect
import pickle
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from embsim.engines.blocks import Blocks, T, U
from embsim.engines.spark.tasks import arrivals, as_task, explaining_failures
from embsim.errors import EmbsimError

# Python objects as Arrow rows for the trip through the JVM.
#
# An object is cut into fragments of a megabyte, because the JVM copies each row several times and a large
# one can exhaust a small heap.

Batches = Iterable[pa.RecordBatch]
SCHEMA = "route int, block long, fragment int, fragments int, data binary"
_FRAGMENT_BYTES = 1 << 20
_FRAGMENTS_A_BATCH = 8


def arrow_schema(columns: StructType) -> pa.Schema:
    """Spark's timestamps are instants. Older versions give them in UTC unasked, and newer ones must be told a zone."""
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(columns, **zone)


def pack(routed: Iterable[tuple[int, Any]]) -> Iterator[pa.RecordBatch]:
    return (batch for route, block in routed for batch in _batches(route, block))


def unpack(batches: Batches) -> Iterator[Any]:
    return reassemble(
        row
        for batch in batches
        for row in zip(
            *(c.to_pylist() for c in batch.columns[:4]), (cell.as_buffer() for cell in batch[4]), strict=True
        )
    )


def reassemble(rows: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """Fragments may come in any order, but all by one route."""
    routes = set()
    waiting: dict[int, dict[int, Any]] = {}
    for route, token, fragment, fragments, data in rows:
        waiting.setdefault(token, {})[fragment] = data
        if len(waiting[token]) == fragments:
            [block] = arrivals([pickle.loads(b"".join(data for _, data in sorted(waiting.pop(token).items())))])
            routes.add(route)
            if len(routes) > 1:
                raise EmbsimError("This Spark does not partition by Murmur3, which embsim relies on.")
            yield block
    if waiting:
        raise EmbsimError("Spark delivered only part of a block. Run the job again.")


def _batches(route: int, block: object) -> Iterator[pa.RecordBatch]:
    data = pa.py_buffer(pickle.dumps(block, pickle.HIGHEST_PROTOCOL))
    bounds = np.append(np.arange(0, len(data), _FRAGMENT_BYTES), len(data))
    token, fragments = secrets.randbits(63), len(bounds) - 1
    for first in range(0, fragments, _FRAGMENTS_A_BATCH):
        ends = bounds[first : first + _FRAGMENTS_A_BATCH + 1]
        rows = len(ends) - 1
        buffers = [None, pa.py_buffer((ends - ends[0]).astype(np.int32)), data[int(ends[0]) : int(ends[-1])]]
        columns = {
            "route": np.full(rows, route, np.int32),
            "block": np.full(rows, token, np.int64),
            "fragment": np.arange(first, first + rows, dtype=np.int32),
            "fragments": np.full(rows, fragments, np.int32),
            "data": pa.Array.from_buffers(pa.binary(), rows, buffers),
        }
        yield pa.RecordBatch.from_pydict(columns)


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
