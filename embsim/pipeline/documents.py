"""Records gathered into documents, with their ids and segments."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints
from embsim.corpus.hashing import hash_of, hash_strings, rows_by_bucket, scramble
from embsim.engines.blocks import Blocks
from embsim.errors import InputError, NoText
from embsim.io.decoding import CHUNK_BYTES
from embsim.io.records.records import Records
from embsim.io.records.splits import LARGEST_TASK_BYTES, parts_for
from embsim.options import ReadSettings
from embsim.pipeline.reading import RecordSet
from embsim.read_stats import ReadStats

Part = tuple[str, int]
NO_SEGMENT = "(none)"
LONGEST_DOCUMENT = 1 << 16
"""Characters. The drift test does not look at the rest of a longer one."""
QUOTED = 240
"""The characters that results show of a document."""
_MOST_SEGMENTS = 1000


@dataclass(frozen=True)
class Census:
    """What one pass without tokenising tells."""

    segments: Counter[str] = field(default_factory=Counter)
    """Documents by segment."""
    records: int = 0
    """That have text."""
    text_bytes: int = 0
    parts: Counter[Part] = field(default_factory=Counter)
    """How many records each split holds, from which follow their numbers in the file."""
    read_stats: ReadStats = field(default_factory=ReadStats)

    def __add__(self, other: "Census") -> "Census":
        if len(segments := self.segments + other.segments) > _MOST_SEGMENTS:
            raise InputError(f"`group_by` names a column with over {_MOST_SEGMENTS:,} values. Name a coarser one.")
        sums = self.records + other.records, self.text_bytes + other.text_bytes
        return Census(segments, *sums, self.parts | other.parts, self.read_stats + other.read_stats)

    @property
    def documents(self) -> int:
        return self.segments.total()

    def offsets(self) -> dict[Part, int]:
        """For each split that is not its file's first, the records before it."""
        found, seen = {}, Counter[str]()
        for part, count in sorted(self.parts.items()):
            if seen[part[0]]:
                found[part] = seen[part[0]]
            seen[part[0]] += count
        return found


def take_census(source: RecordSet, group_by: str | None) -> Census:
    options = source.reading.options
    describe = partial(document_table, options=options, root=source.root, group_by=group_by, offsets=None)
    reducers = min(parts_for(source.size, source.records.engine.cores, 8 * LARGEST_TASK_BYTES), 64)

    def count(blocks: Iterable[Records]) -> Iterator[tuple[int, Census | pa.Table]]:
        parts, total, keys = Counter[Part](), Census(), []
        for records in blocks:
            table = _shortened(describe(records))
            parts[records.source.url, records.part] = records.last
            size = pc.sum(pc.binary_length(table["text"])).as_py() or 0
            segments = Counter[str]() if options.by_document else _by_segment(table)
            total += Census(segments, len(table), size, read_stats=records.read_stats)
            keys += [_distinct(table)] if options.by_document else []
        yield 0, total + Census(parts=parts)
        yield from _scattered(pa.concat_tables(keys), reducers) if keys else ()

    def merge(arrived: list[Census | pa.Table]) -> Census:
        keys = [each for each in arrived if isinstance(each, pa.Table)]
        distinct = Census(_by_segment(_distinct(pa.concat_tables(keys)))) if keys else Census()
        return reduce(add, (each for each in arrived if isinstance(each, Census)), distinct)

    census = reduce(
        add, source.records.map_partitions(count).shuffle(reducers).reduce_partitions(merge).collect(), Census()
    )
    census.read_stats.require_sound(source.name)
    if not census.documents:
        raise NoText(
            f"{source.name} holds no text ({census.read_stats}). Check the path, `text_column`, `where` and `days`."
        )
    return census


def documents_of(source: RecordSet, census: Census, group_by: str | None) -> Blocks[pa.Table]:
    """Chunks with a row for each document."""
    describe = partial(
        document_table, options=source.reading.options, root=source.root, group_by=group_by, offsets=census.offsets()
    )
    tables = source.records.map(describe).map(_shortened).map_partitions(in_chunks)
    if census.documents == census.records:
        return tables
    partitions = parts_for(source.size, source.records.engine.cores, LARGEST_TASK_BYTES)
    arrived = tables.flat_map(lambda table: _scattered(_shortened(joined([table])), partitions)).shuffle(partitions)
    return arrived.reduce_partitions(joined).map(_shortened).flat_map(_cut)


def rows_with_text(records: Records) -> Ints:
    text = records.text.view(pa.large_string())
    blank = pc.or_(pc.utf8_is_space(text), pc.equal(text, "")).fill_null(True)
    return np.flatnonzero(~np.asarray(blank))


def document_table(
    records: Records,
    options: ReadSettings,
    root: str,
    group_by: str | None,
    offsets: Mapping[Part, int] | None,
) -> pa.Table:
    """A row for each record that has text. `key` tells documents apart, and `place` orders a document's records.

    Without `offsets`, numbers and keys are distinct and no more.
    """
    text, present = records.text.view(pa.large_string()), rows_with_text(records)
    file = str(records.source).removeprefix(root)
    before = records.part << 32 if offsets is None else offsets.get((records.source.url, records.part), 0)
    numbers = records.numbers[present].astype(np.uint64) + np.uint64(before % 2**64)
    ids = pc.binary_join_element_wise(f"{file}:", pa.array(numbers).cast(pa.string()), "").cast(pa.large_binary())
    if options.document_column and options.document_column in records.labels:
        ids = pc.coalesce(records.labels[options.document_column].take(present), ids)
    elif options.document_per_file:
        ids = pa.repeat(pa.scalar(file.encode(), pa.large_binary()), len(present))
    segments = records.labels.get(group_by or "", pa.nulls(len(records), pa.large_binary()))
    segments = segments.take(present).fill_null(NO_SEGMENT.encode())
    text = text.take(present)
    key = scramble(hash_strings(ids) ^ hash_strings(segments))
    return pa.table(
        {"key": key, "id": ids, "segment": segments, "text": text, "place": (hash_of(file) << np.uint64(40)) + numbers}
    )


def in_chunks(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for table in filter(len, tables):
        waiting.append(table)
        if (size := size + table.nbytes) >= CHUNK_BYTES // 2:
            yield pa.concat_tables(waiting).combine_chunks()
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting).combine_chunks()


def _cut(table: pa.Table) -> Iterator[pa.Table]:
    rows = max(1, len(table) * CHUNK_BYTES // max(table.nbytes, CHUNK_BYTES))
    return (table.slice(start, rows) for start in range(0, len(table), rows))


def _distinct(table: pa.Table) -> pa.Table:
    return table.select(["key", "segment"]).take(np.unique(table["key"].to_numpy(), return_index=True)[1])


def _by_segment(table: pa.Table) -> Counter[str]:
    counts = pc.value_counts(table["segment"]).to_pylist()
    return Counter({each["values"].decode(errors="replace"): each["counts"] for each in counts})


def _scattered(table: pa.Table, partitions: int) -> Iterator[tuple[int, pa.Table]]:
    return ((home, table.take(rows)) for home, rows in rows_by_bucket(table["key"].to_numpy(), partitions))


def joined(tables: list[pa.Table]) -> pa.Table:
    """One row for each key, with the texts of its rows in their order."""
    table = pa.concat_tables(tables).sort_by([("key", "ascending"), ("place", "ascending")]).combine_chunks()
    starts = np.unique(table["key"].to_numpy(), return_index=True)[1]
    lists = pa.LargeListArray.from_arrays(np.append(starts, len(table)), table["text"].combine_chunks())
    text = pc.binary_join(lists, pa.scalar("\n", pa.large_string()))
    return _with_column_of(table.take(starts), text)


def _shortened(table: pa.Table) -> pa.Table:
    if (pc.max(pc.binary_length(table["text"])).as_py() or 0) <= LONGEST_DOCUMENT:
        return table
    return _with_column_of(table, pc.utf8_slice_codeunits(table["text"], 0, LONGEST_DOCUMENT))


def _with_column_of(table: pa.Table, text: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index("text"), "text", text)
