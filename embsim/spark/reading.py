"""Files or a DataFrame as distributed chunks of text.

Executors read files themselves, through fsspec. The text then never crosses the JVM, and nothing depends
on Spark's own readers, which pass wrong encodings and unknown archives on without a word.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame, functions
from pyspark.sql.types import StringType

from embsim.errors import InputError
from embsim.settings import Settings
from embsim.spark.blocks import Batches, Blocks, distribute, from_frame
from embsim.spark.session import Cluster, cores_of
from embsim.storage.corpus_files import coalesced, read_splits
from embsim.storage.listing import File
from embsim.storage.locations import Location
from embsim.storage.splits import LARGEST_TASK_BYTES, parts_for, plan_tasks
from embsim.storage.tables import Columns, cells_as_text
from embsim.storage.text_files import CHUNK_BYTES
from embsim.text.chunks import Text


@dataclass(frozen=True)
class Texts:
    chunks: Blocks[Text]
    size: int
    """About how many bytes there are."""


def read_files(cluster: Cluster, files: Sequence[File], settings: Settings) -> Texts:
    cores = cores_of(cluster)
    tasks = plan_tasks(files, cores, settings)
    sizes = [sum(split.text_bytes for split in task) for task in tasks]
    chunks = distribute(cluster, tasks).flat_map(partial(read_splits, settings=settings))
    # An archive is unpacked by one task, but need not be tokenised by one.
    if max(sizes) > max(2 * CHUNK_BYTES, 1.5 * sum(sizes) / cores):
        chunks = _dealt(chunks, sum(sizes), cores)
    return Texts(chunks, sum(sizes))


def read_frame(frame: DataFrame, name: str, settings: Settings) -> Texts:
    strings = [field.name for field in frame.schema.fields if isinstance(field.dataType, StringType)]
    columns = Columns.choose(name, frame.columns, strings, settings)
    if settings.document_per_file and not columns.document:
        raise InputError(f"{name} is a DataFrame and has no files. Name its document_column.")
    wanted = filter(None, (columns.text, columns.document))
    cells = frame.select(
        *(functions.col(_quoted(each)).cast("string").cast("binary").alias(f"c{n}") for n, each in enumerate(wanted))
    )
    size = cells.agg(functions.sum(functions.length("c0"))).collect()[0][0] or 0

    def as_text(batches: Batches) -> Iterator[Text]:
        return coalesced(
            cells_as_text(batch.column(0), batch.column(1) if columns.document else None, Location(name))
            for batch in batches
        )

    chunks = from_frame(cells, as_text)
    if size > 2 * CHUNK_BYTES:  # the caller's partitions may be few or uneven
        chunks = _dealt(chunks, size, chunks.cores)
    return Texts(chunks, size)


def _quoted(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def _dealt(chunks: Blocks[Text], size: int, cores: int) -> Blocks[Text]:
    partitions = parts_for(size, cores, LARGEST_TASK_BYTES)

    def deal(texts: Iterable[Text]) -> Iterator[tuple[int, Text]]:
        first = None
        for turn, text in enumerate(texts):
            # Seeded by content, so that a retried task deals the same way.
            first = random.Random(text.data[:4096]).randrange(partitions) if first is None else first
            yield (first + turn) % partitions, text

    return chunks.map_partitions(deal).shuffle(partitions)
