"""A corpus as distributed chunks of text.

Tasks read files themselves, through fsspec. The text then never crosses a JVM, and nothing depends on Spark's own
readers, which pass wrong encodings and unknown archives on without a word.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.engines.blocks import Blocks, Engine
from embsim.errors import InputError, NoText
from embsim.io.decoding import CHUNK_BYTES
from embsim.io.records.reading import coalesced, extract_records, read_each, read_records, read_texts
from embsim.io.records.records import Records, Rows, Text
from embsim.io.records.samples import Sample
from embsim.io.records.schema import CorpusSchema, infer_table_schema
from embsim.io.records.splits import LARGEST_TASK_BYTES, Origin, Split, parts_for, plan_tasks, text_bytes
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.options import DocumentOptions, ReadSettings
from embsim.read_stats import ReadStats


@dataclass(frozen=True)
class Texts:
    chunks: Blocks[Text]
    size: int
    """About how many bytes there are."""

    def evenly_spread(self) -> "Texts":
        """For chunks whose partitions may be few or uneven."""
        if self.size <= 2 * CHUNK_BYTES:
            return self
        partitions = parts_for(self.size, self.chunks.engine.cores, LARGEST_TASK_BYTES)

        def deal(texts: Iterable[Text]) -> Iterator[tuple[int, Text]]:
            first = None
            for turn, text in enumerate(texts):
                # Seeded by content, so that a retried task deals the same way.
                first = random.Random(text.data[:4096]).randrange(partitions) if first is None else first
                yield (first + turn) % partitions, text

        return Texts(self.chunks.map_partitions(deal).shuffle(partitions), self.size)


def read_files(engine: Engine, files: Sequence[File], reading: CorpusSchema) -> Texts:
    tasks = plan_tasks(files, engine.cores, reading.options)
    sizes = [sum(split.text_bytes for split in task) for task in tasks]
    texts = Texts(engine.distribute(tasks).flat_map(partial(read_texts, reading=reading)), sum(sizes))
    # An archive is unpacked by one task, but need not be tokenised by one.
    return texts.evenly_spread() if max(sizes) > max(2 * CHUNK_BYTES, 1.5 * texts.size / engine.cores) else texts


@dataclass(frozen=True)
class RecordSet:
    """A corpus as records, read anew each time that it is used."""

    name: str
    reading: CorpusSchema
    records: Blocks[Records]
    size: int
    """About how many bytes there are."""
    root: str = ""
    """What the names of its files have in common."""

    @classmethod
    def of_files(
        cls, name: str, engine: Engine, files: Sequence[File], reading: CorpusSchema, all_columns: bool = False
    ) -> "RecordSet":
        def read(split: Split) -> Iterator[Records]:
            return (replace(each, part=split.start) for each in read_records(split, reading, all_columns))

        tasks = engine.distribute(plan_tasks(files, engine.cores, reading.options))
        folders = zip(*(str(file.location).split("/")[:-1] for file in files), strict=False)
        root = "".join(f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, folders))
        return cls(name, reading, tasks.flat_map(partial(read_each, read=read)), text_bytes(files), root)

    @classmethod
    def of_table(
        cls, name: str, engine: Engine, table: pa.Table, options: ReadSettings, also: Sequence[str]
    ) -> "RecordSet":
        if options.document_per_file and not options.document_column:
            raise InputError(f"{name} is a table and has no files. Name its `document_column`.")
        if not len(table):
            raise NoText(f"{name} has no rows.")
        some = table.take(np.arange(0, len(table), 1 + len(table) // 2000)).combine_chunks().to_batches()[0]
        reading = infer_table_schema(name, Sample.of([Rows(some)]), map(Rows, table.to_batches()), options, also)
        columns = reading.layouts[None].columns
        assert columns

        def read(part: tuple[int, pa.RecordBatch]) -> Records:
            first_row, batch = part
            return extract_records(Rows(batch), columns, options, Origin(Location(name), first_row, first_row), 0)

        # Taken and not sliced, since a slice is pickled with all that it was cut from.
        chunks = np.array_split(np.arange(len(table)), min(len(table), 1 + table.nbytes // CHUNK_BYTES))
        parts = [(int(rows[0]), table.take(rows).combine_chunks().to_batches()[0]) for rows in chunks]
        return cls(name, reading, engine.distribute(parts).map(read), table.nbytes)

    def summary(self, documents: int, tokens: int, read_stats: ReadStats) -> dict[str, Any]:
        """Ready for JSON."""
        sizes = {"name": self.name, "documents": documents, "tokens": tokens, "input": asdict(read_stats)}
        settings = DocumentOptions.of(vars(self.reading.options))
        return sizes | {"layouts": self.reading.described(), "settings": vars(settings)}

    def texts(self) -> Texts:
        column = self.reading.options.document_column
        chunks = self.records.map(lambda each: each.as_text(None if column is None else each.documents(column)))
        return Texts(chunks.map_partitions(coalesced), self.size).evenly_spread()
