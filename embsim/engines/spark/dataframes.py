"""A caller's DataFrame as records."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions

from embsim.engines.blocks import Blocks
from embsim.engines.spark.engine import SparkEngine
from embsim.engines.spark.frame_blocks import Batches, arrow_schema
from embsim.engines.spark.session import cluster_of
from embsim.errors import InputError
from embsim.io.records.reading import extract_records
from embsim.io.records.records import Records, Rows
from embsim.io.records.samples import Sample
from embsim.io.records.schema import CorpusSchema, infer_table_schema
from embsim.io.records.splits import Origin
from embsim.io.stores.locations import Location
from embsim.settings import ReadSettings

_ROWS_SAMPLED = 500
_DATES = 5000


def read_frame(
    frame: DataFrame, name: str, options: ReadSettings, also: Sequence[str] = (), all_columns: bool = False
) -> tuple[CorpusSchema, Blocks[Records], int]:
    """With about how many bytes of text there are."""
    if options.document_per_file and not options.document_column:
        raise InputError(f"{name} is a DataFrame and has no files. Name its `document_column`.")
    kinds = {field.name: field.dataType.simpleString() for field in frame.schema.fields}
    worded = frame.select(*(_column(each) for each, kind in kinds.items() if "string" in kind or "binary" in kind))
    head = [row.asDict(recursive=True) for row in worded.limit(_ROWS_SAMPLED).collect()]
    parts = [Rows(pa.RecordBatch.from_pylist(head, arrow_schema(worded.schema)))] if worded.columns else []
    sample = Sample.of(parts, other_columns=(each for each in kinds if each not in worded.columns))
    reading = infer_table_schema(name, sample, _batches_of_times(frame, parts, options), options, also)
    columns = reading.layouts[None].columns
    assert columns

    names = list(kinds) if all_columns else columns.top_level
    wanted = frame.select(
        *(_column(each).alias(f"c{place}") for place, each in enumerate(names))
    )  # a dot upsets mapInArrow

    def as_records(batches: Batches) -> Iterator[Records]:
        before, task = 0, TaskContext.get()
        origin = Origin(Location(name), task.partitionId() if task else 0, first_row=None)
        for batch in batches:
            records = extract_records(Rows(batch.rename_columns(names)), columns, options, origin, before)
            before = records.last
            yield records

    lengths = (functions.sum(functions.length(_column(path[0]).cast("string"))) for path in columns.text)
    size = sum(filter(None, frame.agg(*lengths).collect()[0]))
    return reading, SparkEngine(cluster_of(frame.sparkSession)).from_frame(wanted, as_records), size


def _batches_of_times(frame: DataFrame, head: Sequence[Rows], options: ReadSettings) -> Iterator[Rows]:
    """Yield the frame's head, and if that is not enough to tell the day from the month, its distinct dates."""
    yield from head
    if options.time_column in frame.columns:
        dates = functions.substring(_column(options.time_column), 1, len("31/12/2026"))
        yield Rows([{options.time_column: row[0]} for row in frame.select(dates).distinct().limit(_DATES).collect()])


def _column(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")
