"""A corpus on an engine, as documents or as lines of text.

Tasks read files themselves, through fsspec. The text then never crosses a JVM, and nothing depends on Spark's own
readers, which pass wrong encodings and unknown archives on without a word.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.corpus.documents import Documents
from embsim.corpus.floods import with_floods_apart
from embsim.corpus.identity import require_clear_scope
from embsim.corpus.places import as_placed_lines
from embsim.engines.blocks import Blocks, Engine
from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.decoding import CHUNK_BYTES, LONGEST_LINE
from embsim.io.records.finding_documents import find_in_files, find_in_table
from embsim.io.records.id_columns import naming_column
from embsim.io.records.origins import Origin
from embsim.io.records.reading import extract_records, read_splits
from embsim.io.records.records import Records, Rows, Text, join_texts
from embsim.io.records.samples import Sample
from embsim.io.records.schema import CorpusSchema, infer_schema, infer_table_schema
from embsim.io.records.splits import LARGEST_TASK_BYTES, parts_for, plan_tasks
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats
from embsim.settings import ReadSettings, from_options
from embsim.threads import taking_turns

T = TypeVar("T")
PARTITION_BYTES = 32 << 20
"""Of documents that are shuffled."""
_TINY_FILE_BYTES = 1 << 16
_ROWS_SAMPLED = 2000
_ROWS_AT_ONCE = 500
_UNEVEN = 1.5
"""Tasks are uneven if one reads this many times a core's fair share."""


@dataclass(frozen=True)
class Corpus:
    """A corpus's records, which are read anew each time that they are used."""

    name: str
    schema: CorpusSchema
    records: Blocks[Records]
    size: int
    """About how many bytes there are."""
    root: str = ""
    """What the names of its files have in common."""
    is_uneven: bool = True
    """Whether a few tasks may read most of it."""
    id_column: str | None = None
    """It names the records in results, and makes no document of several."""
    has_tiny_files: bool = False
    """Whether they are local, and take longer to open than to read."""

    @classmethod
    def of_files(
        cls,
        name: str,
        engine: Engine,
        files: Sequence[File],
        settings: ReadSettings,
        also: Sequence[str] = (),
        all_columns: bool = False,
    ) -> "Corpus":
        """`also` names further columns to read as labels."""
        schema = infer_schema(name, files, settings, also)
        require_clear_scope(schema)
        schema = find_in_files(name, schema, files)
        tasks = plan_tasks(files, engine.cores, schema.settings)
        records = engine.distribute(tasks).flat_map(partial(read_splits, schema=schema, all_columns=all_columns))
        sizes = [sum(split.text_bytes for split in task) for task in tasks]
        is_uneven = max(sizes) > max(2 * CHUNK_BYTES, _UNEVEN * sum(sizes) / engine.cores)
        are_tiny = files[0].location.is_local and sum(sizes) < _TINY_FILE_BYTES * len(files)
        return cls(name, schema, records, sum(sizes), _common_folder(files), is_uneven, has_tiny_files=are_tiny)

    @classmethod
    def of_table(
        cls, name: str, engine: Engine, table: pa.Table, settings: ReadSettings, also: Sequence[str]
    ) -> "Corpus":
        if not len(table):
            raise NoText(f"{name} has no rows.")

        def batch_of(rows: np.ndarray) -> pa.RecordBatch:
            # Taken and not sliced, since a slice is pickled with all that it was cut from.
            return table.take(rows).combine_chunks().to_batches()[0]

        sample = Sample.of([Rows(batch_of(np.arange(0, len(table), 1 + len(table) // _ROWS_SAMPLED)))])
        schema = infer_table_schema(name, sample, map(Rows, table.to_batches()), settings, also)
        schema = find_in_table(name, schema, lambda _: map(Rows, table.to_batches(_ROWS_AT_ONCE)))
        columns = schema.layouts[None].columns
        assert columns

        def read(part: tuple[int, pa.RecordBatch]) -> Records:
            first_row, batch = part
            origin = Origin(Location(name), first_row, first_row)
            return extract_records(Rows(batch), columns, schema.settings, origin, 0)

        chunks = np.array_split(np.arange(len(table)), min(len(table), 1 + table.nbytes // CHUNK_BYTES))
        parts = [(int(rows[0]), batch_of(rows)) for rows in chunks]
        return cls(name, schema, engine.distribute(parts).map(read), table.nbytes)

    @property
    def engine(self) -> Engine:
        return self.records.engine

    @property
    def settings(self) -> ReadSettings:
        return self.schema.settings

    @property
    def obvious_id_column(self) -> str | None:
        """The column by which people would look a record up, if all files agree and no documents were named."""
        layouts = [layout.columns for layout in self.schema.layouts.values()]
        columns = {naming_column(columns.id_candidates) if columns else None for columns in layouts}
        return None if self.settings.joins_records or len(columns) != 1 else columns.pop()

    def documents(
        self, number: int = 0, segment_column: str | None = None, with_sources: bool = False
    ) -> Blocks[Documents]:
        """Return the document table, repeats included. `number` tells this corpus from others that it will meet."""
        as_documents = partial(
            Documents.of,
            settings=self.settings,
            corpus=number,
            segment_column=segment_column,
            with_sources=with_sources,
            id_column=self.id_column,
        )
        documents = self._in_chunks(self.records.map(as_documents), _bytes_of, Documents.concatenate)
        if not self.settings.joins_records:
            return documents
        partitions = parts_for(self.size, self.engine.cores, PARTITION_BYTES)
        scattered = documents.flat_map(lambda block: block.scatter(block["identity"], partitions))
        gathered = scattered.shuffle(partitions)
        if not self.settings.found_documents:
            return gathered.map_partitions(partial(_joined, name=self.name))
        most_records = self.schema.most_records
        return gathered.reduce_partitions(lambda blocks: with_floods_apart(blocks, most_records).joined())

    def each_record(self, segment_column: str | None = None) -> Blocks[Documents]:
        """Return the document table with a row for each record, even an empty one. Nothing is joined."""
        as_documents = partial(Documents.of, settings=self.settings, segment_column=segment_column, with_empty=True)
        return self._in_chunks(self.records.map(as_documents), _bytes_of, Documents.concatenate)

    def texts(self) -> Blocks[Text]:
        """Return the documents' lines in chunks of even size. Spaces need no more, so nothing is joined."""
        texts = self.records.map_partitions(partial(as_placed_lines, settings=self.settings))
        texts = self._in_chunks(texts, lambda text: len(text.data), join_texts)
        if not self.is_uneven or self.size <= 2 * CHUNK_BYTES:
            return texts
        # An archive is unpacked by one task, but need not be tokenised by one.
        partitions = parts_for(self.size, self.engine.cores, LARGEST_TASK_BYTES)
        return texts.map_partitions(partial(_in_turn, partitions=partitions)).shuffle(partitions)

    def on_days(self, settings: ReadSettings) -> "Corpus":
        """Return the part of a dated corpus that has the `days` of these settings."""
        day_range = settings.day_range
        assert day_range
        schema = replace(self.schema, settings=replace(self.settings, days=settings.days))
        return replace(self, schema=schema, records=self.records.map(lambda records: records.on_days(*day_range)))

    def check(self, read_stats: ReadStats) -> list[CodedWarning]:
        """Refuse a corpus that had too many broken records, or else return what a result must say of its reading."""
        read_stats.require_few_broken(self.name)
        return [*self.schema.warnings, *read_stats.warnings(self.name)]

    def summary(self, documents: int, tokens: int | None, read_stats: ReadStats) -> dict[str, Any]:
        """Return what results say of the corpus, ready for JSON."""
        return {
            "name": self.name,
            "documents": documents,
            "tokens": tokens,
            "input": asdict(read_stats),
            "layouts": self.schema.described(),
            "settings": vars(from_options(ReadSettings, vars(self.settings))),
        }

    def _in_chunks(self, blocks: Blocks[T], size_of: Callable[[T], int], join: Callable[[list[T]], T]) -> Blocks[T]:
        chunks = blocks.map_partitions(partial(_coalesced, size_of=size_of, join=join))
        return chunks.map_partitions(taking_turns) if self.has_tiny_files else chunks


def _common_folder(files: Sequence[File]) -> str:
    """What the first and the last path in their order share, all do."""
    urls = [file.location.url for file in files]
    levels = zip(*(str(Location(url)).split("/")[:-1] for url in (min(urls), max(urls))), strict=False)
    return "".join(f"{first}/" for first, _ in takewhile(lambda names: names[0] == names[1], levels))


def _coalesced(blocks: Iterable[T], size_of: Callable[[T], int], join: Callable[[list[T]], T]) -> Iterator[T]:
    """Join small blocks, such as those of many small files."""
    waiting: list[T] = []
    size = 0
    for block in blocks:
        waiting.append(block)
        size += size_of(block)
        if size >= CHUNK_BYTES * 3 // 4:
            yield join(waiting)
            waiting, size = [], 0
    if waiting:
        yield join(waiting)


def _bytes_of(documents: Documents) -> int:
    return int(documents.table.nbytes)


def _in_turn(texts: Iterable[Text], partitions: int) -> Iterator[tuple[int, Text]]:
    first = 0
    for turn, text in enumerate(texts):
        if not turn:  # seeded by content, so that a task that is tried again sends its chunks the same way
            first = random.Random(text.data[:4096]).randrange(partitions)
        yield (first + turn) % partitions, text


def _joined(blocks: Iterable[Documents], name: str) -> Iterator[Documents]:
    """Join the records that have met in a partition. A document that is too long is refused before it fills memory."""
    arrived: list[Documents] = []
    size = 0
    next_check = LONGEST_LINE
    for block in blocks:
        arrived.append(block)
        size += block.table["text"].nbytes
        if size > next_check:
            _require_short_enough(arrived, name)
            next_check += LONGEST_LINE // 2
    if size > LONGEST_LINE:
        _require_short_enough(arrived, name)
    if arrived:
        yield Documents.concatenate(arrived).joined()


def _require_short_enough(blocks: Sequence[Documents], name: str) -> None:
    table = pa.concat_tables(block.table for block in blocks)
    _, document = np.unique(table["identity"].to_numpy(), return_inverse=True)
    if np.bincount(document, pc.binary_length(table["text"]).to_numpy()).max(initial=0) > LONGEST_LINE:
        raise InputError(
            f"{name} has a document of over {LONGEST_LINE >> 20} MiB, which is more than embsim takes. Name a finer "
            "`document_column`, or leave that and `document_per_file` out."
        )
