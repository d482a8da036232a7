"""What one task reads: its splits, in whatever format, as records or as chunks of text."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, Mask
from embsim.io.decoding import CHUNK_BYTES, LONGEST_LINE, too_long, without_strays
from embsim.io.records.columns import Columns
from embsim.io.records.records import Records, Rows, Text, join
from embsim.io.records.samples import unnested
from embsim.io.records.schema import CorpusSchema
from embsim.io.records.splits import FileOrigin, Origin, Split
from embsim.io.records.text_files import read_text
from embsim.io.records.times import days_of
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats
from embsim.settings import ReadSettings

T = TypeVar("T")
_SMALL_FILE_BYTES = 1 << 20
_FILES_AT_ONCE = 16


def read_texts(splits: Sequence[Split], reading: CorpusSchema) -> Iterator[Text]:
    return coalesced(read_each(splits, partial(_texts, reading=reading)))


def read_records(split: Split, reading: CorpusSchema, all_columns: bool = False) -> Iterator[Records]:
    layout, options, location = reading.layout_of(split.file), reading.options, split.file.location
    yield Records.of_lines(Text(b"", read_stats=ReadStats(files=int(split.start == 0))), location, 0)
    if not (kind := layout.format_of(split.file, options)):
        return
    before = 0
    if not layout.columns:
        for text in read_text(split, options.encoding):
            yield (lines := Records.of_lines(text, location, before))
            before += len(lines)
        return
    origin = FileOrigin.of(split, kind)
    for rows in layout.rows(split, kind, options, all_columns):
        records = extract_records(rows, layout.columns, options, origin, before)
        before = records.last
        yield records


def read_each(splits: Sequence[Split], read: Callable[[Split], Iterable[T]]) -> Iterator[T]:
    """A small remote file costs mostly waiting, and a task's share of them fits in memory."""
    is_small = [not split.file.location.is_local and split.file.size < _SMALL_FILE_BYTES for split in splits]
    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        for results in pool.map(lambda split: list(read(split)), compress(splits, is_small)):
            yield from results
    for split, small in zip(splits, is_small, strict=True):
        yield from () if small else read(split)


def coalesced(texts: Iterable[Text]) -> Iterator[Text]:
    waiting: list[Text] = []
    size = 0
    for text in texts:
        waiting.append(text)
        size += len(text.data)
        if size >= CHUNK_BYTES * 3 // 4:
            yield join(waiting)
            waiting, size = [], 0
    if waiting:
        yield join(waiting)


def _texts(split: Split, reading: CorpusSchema) -> Iterator[Text]:
    options, layout = reading.options, reading.layout_of(split.file)
    column = options.document_column if layout.columns else None

    def read() -> Iterator[Text]:
        if layout.columns:
            for records in read_records(split, reading):
                yield records.as_text(records.documents(column) if column and records.labels else None)
        else:  # plain text need not be cut into records
            yield Text(b"", read_stats=ReadStats(files=int(split.start == 0)))
            if layout.format_of(split.file, options):
                yield from read_text(split, options.encoding)

    return _as_one_document(read) if options.document_per_file and column is None else read()


def _as_one_document(read: Callable[[], Iterator[Text]]) -> Iterator[Text]:
    """A file is known by its text, so that neither its name nor its place among the others moves a result."""
    digest, size, kept = hashlib.blake2b(digest_size=8), 0, []
    for text in read():
        digest.update(text.data)
        if (size := size + len(text.data)) <= CHUNK_BYTES:
            kept.append(text)
    document = int.from_bytes(digest.digest(), "little")
    for text in kept if size <= CHUNK_BYTES else read():
        yield replace(text, documents=np.full(text.data.count(b"\n"), document, np.uint64))


_NO_TIME = "is neither ISO 8601 nor another usual spelling of a time"
_LINE_FEED = pa.scalar(b"\n", pa.large_binary())


def extract_records(rows: Rows, columns: Columns, options: ReadSettings, origin: Origin, before: int) -> Records:
    """`before` is the number of records that came earlier in the origin."""
    readable, own_rows = rows, rows
    holders: Ints = np.arange(len(rows))
    if columns.documents:
        readable, own_rows, holders = unnested(rows, columns.documents, is_text=columns.documents in columns.text)
    numbers = before + 1 + np.arange(len(readable))
    partition = {name: value for name, value in origin.partition if value is not None}

    text, is_not_text = _texts_of_rows(readable, columns, origin.location)
    labels = _labels(readable, columns, partition)
    has_value, nearly_has_value = with_values(labels, options, columns.class_names, partition, len(readable))
    is_on_a_day, is_undated = on_days(labels, options, columns.day_first, len(readable))
    is_undated &= has_value & ~is_not_text
    is_broken = is_not_text | is_undated
    is_kept = has_value & is_on_a_day & ~is_broken

    first_fault = ""
    if is_broken.any():
        row = int(is_broken.argmax())
        cause = f"{options.time_column!r} {_NO_TIME}" if is_undated[row] else f"{str(columns)!r} is not text"
        first_fault = f"{_place(origin, rows.lines, holders[row], numbers[row])}, whose {cause}"
    if not is_kept.all():
        picks = np.flatnonzero(is_kept)
        text, numbers, own_rows = text.take(picks), numbers[picks], own_rows.take(picks)
        labels = {name: values.take(picks) for name, values in labels.items()}
    text, stray_bytes = _as_utf8(text, options.encoding, origin.location)
    read_stats = rows.read_stats + ReadStats(
        records=len(readable),
        broken_records=int(is_broken.sum()),
        undated_records=int(is_undated.sum()),
        filtered_records=int((~is_kept & ~is_broken).sum()),
        nearly_wanted=int((nearly_has_value & ~is_not_text).sum()),
        null_cells=text.null_count,
        stray_bytes=stray_bytes,
        broken_example=first_fault,
    )
    last = before + len(readable)
    return Records(text, labels, origin.location, numbers, own_rows, read_stats, last, origin.part, partition)


def _texts_of_rows(rows: Rows, columns: Columns, source: Location) -> tuple[pa.Array, Mask]:
    """Return each row's text, from all its text columns, and which rows hold something else in one."""
    text, is_not_text = rows.texts(columns.text[0])
    for path in columns.text[1:]:
        more, more_is_not_text = rows.texts(path)
        text = pc.coalesce(pc.binary_join_element_wise(text, more, _LINE_FEED), text, more)
        is_not_text = is_not_text | more_is_not_text
    if columns.whole_text:
        whole, whole_is_not_text = rows.texts(columns.whole_text)
        is_whole = np.asarray(pc.binary_length(whole).fill_null(0)) > 0
        text = pc.if_else(is_whole & ~whole_is_not_text, whole, text)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > LONGEST_LINE:
        raise too_long(source)
    return text, is_not_text


def _labels(rows: Rows, columns: Columns, partition: Mapping[str, str]) -> dict[str, pa.Array]:
    labels = {name: rows.labels(path) for name, path in columns.labels.items()}
    for name, path in columns.labels.items():
        if path[0] in partition:
            labels[name] = labels[name].fill_null(partition[path[0]].encode())
        if name in columns.class_names:
            labels[name] = _by_name(labels[name], columns.class_names[name])
    return labels


def _by_name(numbers: pa.Array, class_names: Sequence[str]) -> pa.Array:
    known = pa.array([str(number) for number in range(len(class_names))], pa.large_binary())
    names = pa.array(class_names, pa.large_binary()).take(pc.index_in(numbers, known))
    return pc.coalesce(names, numbers)


def _place(origin: Origin, lines: Ints | None, row: int, number: int) -> str:
    return origin.place("record", number) if lines is None else origin.place("line", lines[row])


def _as_utf8(cells: pa.Array, encoding: str | None, source: Location) -> tuple[pa.Array, int]:
    """Parquet and Arrow promise UTF-8, so `encoding` applies only where they break that promise."""
    try:
        cells.cast(pa.large_string())
        return cells, 0
    except pa.ArrowInvalid:
        raw = cells.to_pylist()
    recoded = [
        cell and cell.decode(encoding or "utf-8", "surrogateescape").encode(errors="surrogateescape") for cell in raw
    ]
    strays = without_strays(b"\n".join(filter(None, recoded)), encoding or "utf-8", source, 0)[1]
    return pa.array([cell and cell.decode(errors="ignore").encode() for cell in recoded], pa.large_binary()), strays


def with_values(
    labels: Mapping[str, pa.Array],
    options: ReadSettings,
    class_names: Mapping[str, Sequence[str]],
    partition_columns: Collection[str],
    rows: int,
) -> tuple[Mask, Mask]:
    """Return which records meet `where`, and which miss it only by capitals or spaces."""
    has_value, nearly_has_value = np.ones(rows, bool), np.ones(rows, bool)
    for column, asked in options.conditions.items():
        coded = labels[column].fill_null(b"").dictionary_encode()
        is_partition = column in partition_columns
        present = [_plain(value.decode(errors="replace"), is_partition) for value in coded.dictionary.to_pylist()]
        wanted = {_plain(_class_name(value, class_names.get(column, ())), is_partition) for value in asked}
        loosely_wanted = {value.strip().casefold() for value in wanted}
        codes = coded.indices.to_numpy()
        has_value &= np.array([value in wanted for value in present], bool)[codes]
        nearly_has_value &= np.array([value.strip().casefold() in loosely_wanted for value in present], bool)[codes]
    return has_value, nearly_has_value & ~has_value


def on_days(
    labels: Mapping[str, pa.Array], options: ReadSettings, day_first: bool | None, rows: int
) -> tuple[Mask, Mask]:
    """Return which records are of the `days`, and which have no time that can be read."""
    if not (options.day_range and options.time_column):
        return np.ones(rows, bool), np.zeros(rows, bool)
    first, last = map(np.datetime64, options.day_range)
    days = days_of(labels[options.time_column], day_first)
    return (days >= first) & (days <= last), np.isnat(days)


def _plain(value: str, is_partition: bool) -> str:
    """Spell a whole number as labels do. In a folder's name, Spark takes 03 for 3 too."""
    number = re.fullmatch(r"(-?\d{1,40})(\.0)?", value)
    if not number:
        return value
    return str(int(number[1])) if is_partition else number[1]


def _class_name(value: str, class_names: Sequence[str]) -> str:
    """A class may be asked for by its number too."""
    by_number = {str(number): name for number, name in enumerate(class_names)}
    return value if value in class_names else by_number.get(value, value)
