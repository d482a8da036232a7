"""Blocks as packed rows of a DataFrame, for Spark Connect, which has no RDDs, and for reading users' frames."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from embsim.engines.blocks import Blocks, T, U
from embsim.engines.spark.fragments import fragments_of, reassemble
from embsim.engines.spark.tasks import as_task, explaining_failures

Batches = Iterable[pa.RecordBatch]
_FRAGMENT = pa.schema(
    {"route": pa.int32(), **dict.fromkeys(("block", "size", "position"), pa.int64()), "data": pa.binary()}
)
_FRAGMENTS_A_BATCH = 32


class FrameBlocks(Blocks[T]):
    def shuffle(self: Blocks[tuple[int, U]], partitions: int) -> Blocks[U]:
        keys = routing_keys(partitions)
        routed = self.map(lambda addressed: (keys[addressed[0]], addressed[1]))
        return FrameBlocks(self.engine, _packed_routes(routed).repartition(partitions, "route"), _unpack)

    def union(self, other: Blocks[T]) -> Blocks[T]:
        return FrameBlocks(self.engine, packed(self).union(packed(other)), _unpack)

    @contextmanager
    def cached(self) -> Iterator[Blocks[T]]:
        frame = persisted(packed(self), StorageLevel.DISK_ONLY)
        try:
            yield FrameBlocks(self.engine, frame, _unpack)
        finally:
            frame.unpersist()

    def collect(self) -> list[T]:
        with explaining_failures():
            return list(reassemble(packed(self).collect()))

    def stream(self) -> Iterator[T]:
        with explaining_failures():
            yield from reassemble(packed(self).toLocalIterator())


def arrow_schema(columns: StructType) -> pa.Schema:
    """Spark's timestamps are instants. Older versions give them in UTC unasked, and newer ones must be told a zone."""
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(columns, **zone)


def persisted(frame: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
    """Cache the frame, or fail: without a cache, every pass would read the input again, and might find other rows."""
    with explaining_failures():
        return frame.persist(level)


def packed(blocks: Blocks[Any]) -> DataFrame:
    return _packed_routes(blocks.map(lambda block: (0, block)))


@lru_cache(maxsize=64)
def routing_keys(partitions: int) -> list[int]:
    """Return for each partition the smallest key that lands in it.

    Spark places a row by the Murmur3 hash of its key, so keys 0..n-1 would leave a third of n partitions empty.
    """
    candidates = 16 * partitions
    while True:
        hashes = _murmur3(np.arange(candidates, dtype=np.uint32))
        reached, keys = np.unique(hashes % partitions, return_index=True)
        if len(reached) == partitions:
            return keys.tolist()
        candidates *= 4


def _packed_routes(routed: Blocks[tuple[int, Any]]) -> DataFrame:
    task = as_task(routed)

    def pack_all(source: Batches) -> Iterator[pa.RecordBatch]:
        return (batch for route, block in task(source) for batch in _pack(route, block))

    return routed.source.mapInArrow(pack_all, from_arrow_schema(_FRAGMENT))


def _pack(route: int, block: object) -> Iterator[pa.RecordBatch]:
    fragments = fragments_of(route, block)
    while batch := list(islice(fragments, _FRAGMENTS_A_BATCH)):
        yield pa.RecordBatch.from_arrays(list(zip(*batch, strict=True)), schema=_FRAGMENT)


def _unpack(batches: Batches) -> Iterator[Any]:
    return reassemble(row for batch in batches for row in _rows(batch))


def _rows(batch: pa.RecordBatch) -> Iterator[Sequence[Any]]:
    headers = (column.to_pylist() for column in batch.columns[:4])
    return zip(*headers, (cell.as_buffer() for cell in batch[4]), strict=True)


def _murmur3(keys: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Hash four-byte keys by MurmurHash3 x86_32 (Appleby), with Spark's seed, 42."""
    word = np.uint32
    mixed = _rotate(keys * word(0xCC9E2D51), 15) * word(0x1B873593)
    state = (_rotate(mixed ^ word(42), 13) * word(5) + word(0xE6546B64)) ^ word(4)
    state = (state ^ (state >> word(16))) * word(0x85EBCA6B)
    state = (state ^ (state >> word(13))) * word(0xC2B2AE35)
    return (state ^ (state >> word(16))).view(np.int32)


def _rotate(values: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return (values << np.uint32(bits)) | (values >> np.uint32(32 - bits))
