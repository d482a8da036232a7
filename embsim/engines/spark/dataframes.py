"""A caller's DataFrame as records."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions

from embsim.engines.blocks import Blocks
from embsim.engines.spark.engine import SparkEngine
from embsim.engines.spark.frame_blocks import Batches, arrow_schema
from embsim.engines.spark.session import cluster_of
from embsim.io.records.finding_documents import find_in_table
from embsim.io.records.origins import Origin
from embsim.io.records.reading import extract_records
from embsim.io.records.records import Records, Rows
from embsim.io.records.samples import Sample
from embsim.io.records.schema import CorpusSchema, infer_table_schema
from embsim.io.stores.locations import Location
from embsim.settings import ReadSettings

_ROWS_SAMPLED = 500
_ROWS_JUDGED = 2000
"""For documents. They travel to the driver as Python's objects, so they are fewer than those of files."""
_DATES = 5000
_BYTES_OF_A_VECTOR = 3000


def read_frame(
    frame: DataFrame, name: str, settings: ReadSettings, also: Sequence[str] = (), all_columns: bool = False
) -> tuple[CorpusSchema, Blocks[Records], int]:
    """Return the frame's schema, its records, and about how many bytes of text they hold."""
    kinds = {field.name: field.dataType.simpleString() for field in frame.schema.fields}
    worded = frame.select(*(_column(column) for column, kind in kinds.items() if "string" in kind or "binary" in kind))
    head = [row.asDict(recursive=True) for row in worded.limit(_ROWS_SAMPLED).collect()]
    parts = [Rows(pa.RecordBatch.from_pylist(head, arrow_schema(worded.schema)))] if worded.columns else []
    sample = Sample.of(parts, other_columns=(column for column in kinds if column not in worded.columns))
    schema = infer_table_schema(name, sample, _batches_of_times(frame, parts, settings), settings, also)
    schema = find_in_table(name, schema, partial(_head_of, frame))
    columns = schema.layouts[None].columns
    assert columns

    names = list(kinds) if all_columns else columns.top_level
    # The columns are numbered, since a dot in a name upsets mapInArrow.
    wanted = frame.select(*(_column(column).alias(f"c{place}") for place, column in enumerate(names)))

    def as_records(batches: Batches) -> Iterator[Records]:
        before = 0
        task = TaskContext.get()
        origin = Origin(Location(name), task.partitionId() if task else 0, first_row=None)
        for batch in batches:
            records = extract_records(Rows(batch.rename_columns(names)), columns, schema.settings, origin, before)
            before = records.last
            yield records

    lengths = [functions.sum(functions.length(_column(path[0]).cast("string"))) for path in columns.text]
    lengths += [functions.count(functions.lit(1)) * _BYTES_OF_A_VECTOR] * bool(columns.embedding)
    size = sum(filter(None, frame.agg(*lengths).collect()[0]))
    return schema, SparkEngine(cluster_of(frame.sparkSession)).from_frame(wanted, as_records), size


def _head_of(frame: DataFrame, columns: Sequence[str]) -> list[Rows]:
    wanted = frame.select(*map(_column, columns))
    head = [row.asDict(recursive=True) for row in wanted.limit(_ROWS_JUDGED).collect()]
    return [Rows(pa.RecordBatch.from_pylist(head, arrow_schema(wanted.schema)))]


def _batches_of_times(frame: DataFrame, head: Sequence[Rows], settings: ReadSettings) -> Iterator[Rows]:
    """Yield the frame's head, and if that is not enough to tell the day from the month, its distinct dates."""
    yield from head
    if settings.time_column in frame.columns:
        dates = functions.substring(_column(settings.time_column), 1, len("31/12/2026"))
        yield Rows([{settings.time_column: row[0]} for row in frame.select(dates).distinct().limit(_DATES).collect()])


def collect_tables(frame: DataFrame) -> list[pa.Table]:
    """Return a frame's rows on the driver. `toPandas` would round large integers that stand beside nulls."""
    numbered = frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))
    batches = SparkEngine(cluster_of(frame.sparkSession)).from_frame(numbered, iter).collect()
    return [pa.table(batch).rename_columns(frame.columns) for batch in batches]


def _column(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")
