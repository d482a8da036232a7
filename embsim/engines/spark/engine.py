"""Spark as an engine: blocks live in RDDs where that is possible, or else in DataFrames."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from embsim.engines.spark.fragments import reassemble
from embsim.engines.spark.frame_blocks import Batches, FrameBlocks, arrow_schema, packed, persisted
from embsim.engines.spark.rdd_blocks import RddBlocks, can_shuffle, computed
from embsim.engines.spark.resources import UNKNOWN_CORES, USUAL_PYTHON_BYTES, expected_cores, python_memory, task_memory
from embsim.engines.spark.session import Cluster, session_of
from embsim.engines.spark.tasks import as_task, explaining_failures
from embsim.threads import lazy

_MACHINES_ASKED = 8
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
            return int(partitions) if partitions.isdigit() else UNKNOWN_CORES  # Databricks takes "auto"
        return max(cluster.defaultParallelism, expected_cores(self._settings))

    @property
    def driver_memory(self) -> int:
        return min(filter(None, (python_memory(self._settings), machine.memory_bytes())))

    @property
    def executor_memory(self) -> int | None:
        if not isinstance(self.cluster, SparkContext):  # Spark Connect does not tell
            return USUAL_PYTHON_BYTES
        if self._is_local:
            return None
        asked = range(min(self.cores, _MACHINES_ASKED))
        return task_memory(self._settings) or min(self.distribute(asked).map(_memory_of_a_core).collect())

    @property
    def _is_local(self) -> bool:
        return isinstance(self.cluster, SparkContext) and str(self.cluster.master).partition("[")[0] == "local"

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
        if self._is_local:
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
            rows = computed(pickles, lambda _, data: [(data,)])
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


def _memory_of_a_core(_: object) -> int:
    """Half of a machine is left to its JVMs and its other work."""
    return machine.memory_bytes() // 2 // machine.cores()


def _unpickle_cells(batches: Batches) -> Iterator[pa.RecordBatch]:
    return (pickle.loads(cell.as_py()) for batch in batches for cell in batch[0])
