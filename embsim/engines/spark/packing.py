"""Python objects as Arrow rows for the trip through the JVM.

An object is cut into fragments of a megabyte, because the JVM copies each row several times and a large
one can exhaust a small heap.
"""

import inspect
import pickle
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from embsim.engines.spark.tasks import arrivals
from embsim.errors import EmbsimError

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
