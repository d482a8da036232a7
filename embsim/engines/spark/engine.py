"""Spark as an engine: blocks live in RDDs where that is possible, or else in DataFrames."""

import pickle
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import Broadcast, SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from embsim import machine
from embsim.engines.blocks import Blocks, Engine, T
from embsim.engines.spark.archives import ship_archive
from embsim.engines.spark.frame_blocks import Batches, FrameBlocks, arrow_schema, packed, persisted, reassemble
from embsim.engines.spark.java import in_a_container
from embsim.engines.spark.rdd_blocks import RddBlocks, can_shuffle, computed
from embsim.engines.spark.session import Cluster, session_of
from embsim.engines.spark.tasks import as_task, explaining_failures
from embsim.threads import lazy

_UNKNOWN_CORES = 200  # Spark's own guess, as its number of shuffle partitions
_MOST_DYNAMIC_CORES = 1000
_PYTHON_BYTES_WANTED = 1 << 30
_UNIT_BYTES = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, "b": 1, "": 1 << 20}
_ROWS_A_BATCH = 1000


@dataclass(frozen=True)
class SparkEngine(Engine):
    name = "spark"
    cluster: Cluster

    @property
    def cores(self) -> int:
        cluster = self.cluster
        if not isinstance(cluster, SparkContext):  # Spark Connect does not tell
            partitions = str(cluster.conf.get("spark.sql.shuffle.partitions", None))
            return int(partitions) if partitions.isdigit() else _UNKNOWN_CORES  # Databricks takes "auto"
        return max(cluster.defaultParallelism, expected_cores(self._settings))

    @property
    def driver_memory(self) -> int:
        return min(filter(None, (python_memory(self._settings), machine.memory_bytes())))

    @lazy
    def _settings(self) -> dict[str, str]:
        return dict(self.cluster.getConf().getAll()) if isinstance(self.cluster, SparkContext) else {}

    @property
    def session(self) -> SparkSession:
        return session_of(self.cluster)

    def distribute(self, items: Sequence[T]) -> Blocks[T]:
        if self._rdd_context:
            return RddBlocks(self, self._rdd_context.parallelize(items, len(items)), iter)

        def look_up(batches: Batches) -> Iterator[T]:
            return (items[index] for batch in batches for index in batch.column(0).to_pylist())

        return FrameBlocks(self, self.session.range(0, len(items), 1, len(items)), look_up)

    @property
    def can_share(self) -> bool:
        return isinstance(self.cluster, SparkContext)  # Spark Connect has no broadcast variables

    @contextmanager
    def sharing(self, fetch: Callable[[Any], T]) -> Iterator[Callable[[Any], Callable[[], T]]]:
        """Broadcast the values. The JVM keeps them, on disk if need be, so the driver's Python holds one at a time."""
        context = self.cluster
        assert isinstance(context, SparkContext)
        sending = threading.Lock()
        sent: dict[Any, Broadcast[T]] = {}

        def handle(key: Any) -> Callable[[], T]:
            with sending, explaining_failures():
                if key not in sent:
                    sent[key] = context.broadcast(fetch(key))
            variable = sent[key]
            return lambda: variable.value

        try:
            yield handle
        finally:
            with suppress(Py4JError):  # a Spark that has died holds nothing
                for variable in list(sent.values()):
                    variable.destroy()

    def ship(self, folder: Path, files: Sequence[str], name: str) -> Callable[[], str]:
        if isinstance(self.cluster, SparkContext) and str(self.cluster.master).startswith("local["):
            return super().ship(folder, files, name)
        return ship_archive(self.cluster, folder, files, name)

    def from_frame(self, frame: DataFrame, read: Callable[[Batches], Iterable[T]]) -> Blocks[T]:
        blocks = FrameBlocks(self, frame, read)
        return RddBlocks(self, packed(blocks).rdd, reassemble) if self._rdd_context else blocks

    def to_frame(self, tables: Blocks[pa.Table], schema: pa.Schema) -> DataFrame:
        """Compute the frame at once and keep it, since the blocks that it comes from will not be."""
        columns = from_arrow_schema(schema, prefer_timestamp_ntz=True)
        wanted = arrow_schema(columns)
        pickles = tables.flat_map(lambda table: table.cast(wanted).to_batches(_ROWS_A_BATCH)).map(pickle.dumps)
        if isinstance(pickles, RddBlocks):
            rows = computed(pickles.map(lambda data: (data,)))
            frame = self.session.createDataFrame(rows, "batch binary").mapInArrow(_unpickle_cells, columns)
        else:
            task = as_task(pickles.map(lambda data: (0, data)))
            frame = pickles.source.mapInArrow(lambda source: (pickle.loads(data) for _, data in task(source)), columns)
        with explaining_failures():
            persisted(frame).count()
        return frame

    @lazy
    def _rdd_context(self) -> SparkContext | None:
        return self.cluster if isinstance(self.cluster, SparkContext) and can_shuffle(self.cluster) else None


def expected_cores(settings: Mapping[str, str]) -> int:
    """Count the cores to come. Executors may still be starting, and dynamic allocation adds them only if tasks wait."""
    if settings.get("spark.master", "local").startswith("local") or "spark.default.parallelism" in settings:
        return 1
    slots = max(1, int(settings.get("spark.executor.cores", 1)) // int(settings.get("spark.task.cpus", 1)))
    asked = slots * int(settings.get("spark.executor.instances", 1))
    if settings.get("spark.dynamicAllocation.enabled", "").lower() != "true":
        return asked
    most = slots * int(settings.get("spark.dynamicAllocation.maxExecutors", 0))
    return max(asked, most if 0 < most <= _MOST_DYNAMIC_CORES else _UNKNOWN_CORES)


def python_memory(settings: Mapping[str, str]) -> int | None:
    """Return the bytes for the driver's Python in cluster mode: its container's overhead, whatever the host has."""
    if not in_a_container(settings):
        return None
    asked = settings.get("spark.driver.memoryOverhead") or settings.get("spark.yarn.driver.memoryOverhead")
    if asked:
        return _parse_size(asked)
    heap = _parse_size(settings.get("spark.driver.memory", "1g"))
    least = _parse_size(settings.get("spark.driver.minMemoryOverhead", "384m"))
    factor = settings.get("spark.driver.memoryOverheadFactor") or settings.get("spark.kubernetes.memoryOverheadFactor")
    overhead = max(least, int(float(factor or 0.1) * heap))
    # Python alone outgrows Spark's smallest overhead, and gets by on heap that the JVM has not touched.
    return max(overhead, min(overhead + heap // 2, _PYTHON_BYTES_WANTED))


def _parse_size(size: str) -> int:
    match = re.fullmatch(r"(\d+)([kmgt]?b?)", size.strip().lower())
    assert match, "Spark has checked it"
    return int(match[1]) * _UNIT_BYTES[match[2][:1]]


def _unpickle_cells(batches: Batches) -> Iterator[pa.RecordBatch]:
    return (pickle.loads(cell.as_py()) for batch in batches for cell in batch[0])
