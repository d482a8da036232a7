"""What one task reads: its splits, in whatever format, as the records that were asked for."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, Mask
from embsim.errors import InputError
from embsim.io.decoding import CHUNK_BYTES, LONGEST_LINE, drop_invalid_bytes, too_long_error
from embsim.io.records.columns import Columns
from embsim.io.records.embeddings import stand_ins, vectors_in
from embsim.io.records.origins import FileOrigin, Origin
from embsim.io.records.records import Records, Rows, Text, blank_as_null, count_lines
from embsim.io.records.samples import unnested
from embsim.io.records.schema import CorpusSchema
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.io.records.times import days_of
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats
from embsim.settings import ReadSettings

_SMALL_FILE_BYTES = 1 << 20
_FILES_AT_ONCE = 16
_NO_TIME = "is neither ISO 8601 nor another usual spelling of a time"


def read_splits(splits: Sequence[Split], schema: CorpusSchema, all_columns: bool = False) -> Iterator[Records]:
    """Read small remote files side by side: they cost mostly waiting, and a task's share of them fits in memory."""

    def is_small(split: Split) -> bool:
        return not split.file.location.is_local and split.file.size < _SMALL_FILE_BYTES

    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        for batches in pool.map(lambda split: list(read_records(split, schema, all_columns)), filter(is_small, splits)):
            yield from batches
    for split in splits:
        if not is_small(split):
            yield from read_records(split, schema, all_columns)


def read_records(split: Split, schema: CorpusSchema, all_columns: bool = False) -> Iterator[Records]:
    """The first block counts the file, so a file without records gives an empty one."""
    split = split.held_if_small()
    blocks = _blocks_in(split, schema, all_columns)
    if not (schema.settings.document_per_file or schema.settings.id_scope == "file"):
        return blocks
    digest, kept = _digest_of(blocks)
    return (replace(records, file_digest=digest) for records in kept or _blocks_in(split, schema, all_columns))


def _digest_of(blocks: Iterator[Records]) -> tuple[int, list[Records] | None]:
    """Return a hash of a file's text, so that its name moves no result, and its blocks unless they are too large."""
    digest = hashlib.blake2b(digest_size=8)
    size = 0
    kept = []
    for records in blocks:
        text = records.as_text().data
        digest.update(text)
        size += len(text)
        if size <= CHUNK_BYTES:
            kept.append(records)
    return int.from_bytes(digest.digest(), "little"), kept if size <= CHUNK_BYTES else None


def _blocks_in(split: Split, schema: CorpusSchema, all_columns: bool) -> Iterator[Records]:
    layout = schema.layout_of(split.file)
    file_format = layout.format_of(split, schema.settings)
    uncounted_files = 0 if split.start else 1
    before = 0
    records = None
    if file_format and layout.columns:
        origin = FileOrigin.of(split, file_format)
        for rows in layout.rows(split, file_format, schema.settings, all_columns):
            records = extract_records(rows, layout.columns, schema.settings, origin, before)
            read_stats = records.read_stats + ReadStats(files=uncounted_files)
            yield replace(records, read_stats=read_stats, file_bytes=split.file.size)
            before, uncounted_files = records.last, 0
    elif file_format:
        for text in read_text(split, schema.settings.encoding):
            records = _lines_as_records(text, split, before, uncounted_files)
            yield records
            before, uncounted_files = records.last, 0
    if records is None:
        yield _lines_as_records(Text(b""), split, before, uncounted_files)


def _lines_as_records(text: Text, split: Split, before: int, files: int) -> Records:
    count = count_lines(text.data)
    numbers = np.arange(before + 1, before + 1 + count)
    read_stats = ReadStats(files=files, plain_lines=count, stray_bytes=text.read_stats.stray_bytes)
    file = split.file
    return Records(
        text.data, file.location, numbers, read_stats, last=before + count, part=split.start, file_bytes=file.size
    )


def extract_records(rows: Rows, columns: Columns, settings: ReadSettings, origin: Origin, before: int) -> Records:
    """Return the wanted records among the rows. `before` is the number of records that came earlier in the origin."""
    readable, whole_rows = rows, rows
    parents: Ints = np.arange(len(rows))
    if columns.documents:
        readable, whole_rows, parents = unnested(rows, columns.documents, is_text=columns.documents in columns.text)
    numbers = before + 1 + np.arange(len(readable))
    partition = {name: value for name, value in origin.partition if value is not None}

    text, is_not_text = _texts_of_rows(readable, columns, origin.location)
    labels = _labels(readable, columns, partition)
    is_wanted, is_nearly_wanted = _meeting_where(labels, settings, columns.class_names, partition, len(readable))
    is_undated = np.zeros(len(readable), bool)
    days = None
    if settings.day_range and settings.time_column:
        days = days_of(labels[settings.time_column], columns.day_first)
        first_day, last_day = map(np.datetime64, settings.day_range)
        is_undated = np.isnat(days) & is_wanted & ~is_not_text
        is_wanted &= (days >= first_day) & (days <= last_day)
    is_broken = is_not_text | is_undated
    is_kept = is_wanted & ~is_broken

    first_fault = ""
    if is_broken.any():
        row = int(is_broken.argmax())
        cause = f"{settings.time_column!r} {_NO_TIME}" if is_undated[row] else f"{str(columns)!r} is not text"
        first_fault = f"{_place(origin, rows.lines, parents[row], numbers[row])}, whose {cause}"
    if not is_kept.all():
        kept = np.flatnonzero(is_kept)
        text, numbers, whole_rows = text.take(kept), numbers[kept], whole_rows.take(kept)
        labels = {name: values.take(kept) for name, values in labels.items()}
        days = None if days is None else days[kept]
    text, stray_bytes = _as_utf8(text, settings.encoding, origin.location)
    text = blank_as_null(text)
    vectors = None
    if columns.embedding:
        kept = np.flatnonzero(is_kept)

        def place_of(row: int) -> str:
            return _place(origin, rows.lines, parents[kept[row]], numbers[row]) if len(kept) else str(origin.location)

        vectors = vectors_in(readable if is_kept.all() else readable.take(kept), columns.embedding, place_of)
        text = _with_vectors(text, vectors, columns, place_of)
    read_stats = rows.read_stats + ReadStats(
        records=len(readable),
        broken_records=int(is_broken.sum()),
        undated_records=int(is_undated.sum()),
        filtered_records=int((~is_kept & ~is_broken).sum()),
        nearly_wanted=int((is_nearly_wanted & ~is_not_text).sum()),
        null_cells=text.null_count,
        stray_bytes=stray_bytes,
        broken_example=first_fault,
    )
    last = before + len(readable)
    records = Records(
        text, origin.location, numbers, read_stats, labels, whole_rows, days, last, origin.part, partition
    )
    return replace(records, vectors=vectors)


def _with_vectors(text: pa.Array, vectors: pa.Array, columns: Columns, place_of: Callable[[int], str]) -> pa.Array:
    """Return the texts, once each is known to have a vector. A record that has only a vector gets a stand-in."""
    lacking = np.flatnonzero(pc.and_(text.is_valid(), pc.equal(pc.list_value_length(vectors), 0)))
    if len(lacking):
        column = ".".join(columns.embedding)
        raise InputError(f"{place_of(lacking[0])} has a text and no vector in {column!r}. Embed it, or leave it out.")
    return text if columns.text else stand_ins(vectors)


def _texts_of_rows(rows: Rows, columns: Columns, source: Location) -> tuple[pa.Array, Mask]:
    """Return each row's text, from all its text columns, and which rows hold something else in one."""
    if not columns.text:
        return pa.nulls(len(rows), pa.large_binary()), np.zeros(len(rows), bool)
    text, is_not_text = rows.texts(columns.text[0])
    for path in columns.text[1:]:
        more, more_is_not_text = rows.texts(path)
        text = pc.coalesce(pc.binary_join_element_wise(text, more, pa.scalar(b"\n", pa.large_binary())), text, more)
        is_not_text = is_not_text | more_is_not_text
    if columns.whole_text:
        whole, whole_is_not_text = rows.texts(columns.whole_text)
        is_whole = np.asarray(pc.binary_length(whole).fill_null(0)) > 0
        text = pc.if_else(is_whole & ~whole_is_not_text, whole, text)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > LONGEST_LINE:
        raise too_long_error(source)
    return text, is_not_text


def _labels(rows: Rows, columns: Columns, partition: Mapping[str, str]) -> dict[str, pa.Array]:
    labels = {name: blank_as_null(rows.labels(path)) for name, path in columns.labels.items()}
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
    """Return valid UTF-8 and the number of bytes skipped. Parquet and Arrow promise UTF-8, so `encoding`
    applies only where they break that promise.
    """
    try:
        cells.cast(pa.large_string())
        return cells, 0
    except pa.ArrowInvalid:
        raw = cells.to_pylist()
    recoded = [
        cell and cell.decode(encoding or "utf-8", "surrogateescape").encode(errors="surrogateescape") for cell in raw
    ]
    strays = drop_invalid_bytes(b"\n".join(filter(None, recoded)), encoding or "utf-8", source, 0)[1]
    return pa.array([cell and cell.decode(errors="ignore").encode() for cell in recoded], pa.large_binary()), strays


def _meeting_where(
    labels: Mapping[str, pa.Array],
    settings: ReadSettings,
    class_names: Mapping[str, Sequence[str]],
    partition_columns: Collection[str],
    rows: int,
) -> tuple[Mask, Mask]:
    """Return which records meet `where`, and which miss it only by capitals or spaces."""
    has_value, nearly_has_value = np.ones(rows, bool), np.ones(rows, bool)
    for column, asked in settings.conditions.items():
        coded = labels[column].fill_null(b"").dictionary_encode()
        is_partition = column in partition_columns
        present = [_plain(value.decode(errors="replace"), is_partition) for value in coded.dictionary.to_pylist()]
        named = [_class_name(value, class_names.get(column, ())) for value in asked]
        wanted = {_plain(value, is_partition) if value.strip() else "" for value in named}
        loosely_wanted = {value.strip().casefold() for value in wanted}
        codes = coded.indices.to_numpy()
        has_value &= np.array([value in wanted for value in present], bool)[codes]
        nearly_has_value &= np.array([value.strip().casefold() in loosely_wanted for value in present], bool)[codes]
    return has_value, nearly_has_value & ~has_value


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
