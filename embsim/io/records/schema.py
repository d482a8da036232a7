"""How a corpus is read: its format, dialect and text column, inferred once from the heads of a few of its files."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from embsim.errors import CodedWarning, InputError
from embsim.io.records.cells import matching_name
from embsim.io.records.columns import Columns, with_whole_values
from embsim.io.records.csv_dialects import Head, infer_dialect
from embsim.io.records.csv_files import Dialect, read_csv
from embsim.io.records.formats import HEAD_BYTES, format_by_name, format_of
from embsim.io.records.json_files import read_json, read_json_lines
from embsim.io.records.misreadings import require_plain_text, text_warnings
from embsim.io.records.records import Rows
from embsim.io.records.samples import Sample
from embsim.io.records.splits import Split
from embsim.io.records.table_files import read_arrow, read_avro, read_orc, read_parquet, read_workbook
from embsim.io.records.text_files import read_articles, read_text
from embsim.io.records.times import infer_day_first
from embsim.io.stores.listing import File
from embsim.settings import ReadSettings
from embsim.threads import side_by_side

_FILES_SAMPLED = 8
_SAMPLE_BYTES = 1 << 18
_CSV_SAMPLE_BYTES = 1 << 21
_LINES_JUDGED = 5000
_BATCHES_OF_TIMES = 64
"""Are read at most, while it is in doubt whether dates name the day or the month first."""


@dataclass(frozen=True)
class Layout:
    format: str
    columns: Columns | None = None
    """Plain text has none."""
    dialect: Dialect | None = None

    def rows(self, split: Split, kind: str, settings: ReadSettings, all_columns: bool) -> Iterator[Rows]:
        """`kind` is the file's own format, since JSON comes in two forms."""
        wanted = None if all_columns or not self.columns else self.columns.top_level
        if self.dialect:
            in_files = wanted and [name for name in wanted if matching_name(self.dialect.names, name) is not None]
            return read_csv(split, settings.encoding, self.dialect, in_files)
        flat_text = self.columns.text if self.columns and not self.columns.documents else None
        readers = {
            "parquet": lambda: read_parquet(split, wanted),
            "orc": lambda: read_orc(split, wanted),
            "arrow": lambda: read_arrow(split),
            "avro": lambda: read_avro(split),
            "xlsx": lambda: read_workbook(split, settings),
            "jsonl": lambda: read_json_lines(split, settings.encoding, flat_text),
            "json": lambda: read_json(split, settings.encoding),
            "wikiextractor": lambda: read_articles(split, settings.encoding),
        }
        return readers[kind]()

    def format_of(self, split: Split, settings: ReadSettings) -> str | None:
        """Return the file's format, or None if it is empty. A part that is plainly of another format is an error."""
        own = _own_format(split, settings)
        if own in (None, self.format) or {own, self.format} == {"json", "jsonl"}:
            return own
        if own == "text" and self.format == "jsonl":  # a broken first line is counted like any other
            return self.format
        raise InputError(
            f"{split.file.location} is {own}, and the corpus's other files are {self.format}. "
            "Leave some out with a pattern, or give each format its suffix."
        )

    def described(self) -> dict[str, Any]:
        dialect = {key: value for key, value in vars(self.dialect).items() if key != "names"} if self.dialect else {}
        return {"format": self.format, **(self.columns.described() if self.columns else {}), **dialect}


@dataclass(frozen=True)
class CorpusSchema:
    settings: ReadSettings
    """As they were asked for, with what the data settled."""
    layouts: Mapping[str | None, Layout]
    """By the format that a file's name claims, if it claims one."""
    warnings: tuple[CodedWarning, ...] = ()
    sampled_files: tuple[File, ...] = ()
    most_records: int | None = None
    """If an id column was found unasked, more records under one id are a flood and no document."""

    @property
    def has_text(self) -> bool:
        """Otherwise the records have only vectors, and their texts are stand-ins."""
        return all(not layout.columns or layout.columns.text for layout in self.layouts.values())

    def layout_of(self, file: File) -> Layout:
        return self.layouts[format_by_name(file.location)]

    def described(self) -> tuple[dict[str, Any], ...]:
        return tuple(layout.described() for layout in self.layouts.values())


def infer_schema(name: str, files: Sequence[File], settings: ReadSettings, also: Sequence[str] = ()) -> CorpusSchema:
    """Infer how to read the files from the heads of a few. `also` names further columns to read as labels."""
    by_suffix: dict[str | None, list[File]] = {}
    for file in files:
        by_suffix.setdefault(format_by_name(file.location), []).append(file)
    sampled = {claimed: _sampled(group, settings) for claimed, group in by_suffix.items()}
    formats = {file_format for group in sampled.values() for file_format in group.values()}
    if formats == {"wikiextractor"} and not settings.by_document:
        settings = replace(settings, document_column="id")
    partition_columns = list(dict.fromkeys(name for file in files for name, _ in file.partition))
    layouts = {}
    warnings: dict[str, CodedWarning] = {}
    for claimed, group in sampled.items():
        layout, sample = _layout(group, settings, partition_columns)
        if sample:
            settings = with_whole_values(settings, sample)
            columns = Columns.choose(next(iter(group)).location, sample, settings, also)
            layout = replace(layout, columns=columns)
            texts = _texts_in(sample, columns)
        else:
            texts = _plain_lines(list(group), settings, also)
        if group:
            require_plain_text(next(iter(group)).location, texts, settings)
        if layout.columns:
            times = _times_in(by_suffix[claimed], layout, settings)
            layout = replace(layout, columns=_with_date_order(name, layout.columns, times, settings))
        layouts[claimed] = layout
        may_be_a_table = layout.format == "text" and settings.format != "text"
        for warning in text_warnings(name, "\n".join(texts), settings.tokenizer, may_be_a_table):
            warnings[warning.code] = warning
    sampled_files = tuple(file for group in sampled.values() for file in group)
    return CorpusSchema(settings, layouts, tuple(warnings.values()), sampled_files)


def infer_table_schema(
    name: str, sample: Sample, batches: Iterable[Rows], settings: ReadSettings, also: Sequence[str]
) -> CorpusSchema:
    """Infer how to read a table that a caller holds. Its `batches` are read only to find the order within dates."""
    if settings.id_scope == "file" or (settings.document_per_file and not settings.document_column):
        raise InputError(f"{name} is a table and has no files. Name a `document_column` whose ids hold in all of it.")
    settings = with_whole_values(settings, sample)
    columns = Columns.choose(name, sample, settings, also)
    texts = _texts_in(sample, columns)
    require_plain_text(name, texts, settings)
    columns = _with_date_order(name, columns, batches, settings)
    warnings = tuple(text_warnings(name, "\n".join(texts), settings.tokenizer, False))
    return CorpusSchema(settings, {None: Layout("dataframe", columns)}, warnings)


def _texts_in(sample: Sample, columns: Columns) -> list[str]:
    return [text for path in columns.text for text in sample.fields[path] or ()]


def _times_in(files: Sequence[File], layout: Layout, settings: ReadSettings) -> Iterator[Rows]:
    """Yield rows that hold the time column: a few at first, since these nearly always settle its spelling."""
    largest_first = sorted(files, key=lambda file: -file.size)
    for position, file in enumerate([*largest_first[:1], *largest_first]):
        kind = layout.format_of(Split(file), settings)
        split = Split(file) if position else Split(file, chunk_bytes=_SAMPLE_BYTES)
        batches = layout.rows(split, kind, settings, all_columns=False) if kind else iter(())
        yield from islice(filter(len, batches), None if position else 1)


def _with_date_order(name: str, columns: Columns, batches: Iterable[Rows], settings: ReadSettings) -> Columns:
    if not (settings.day_range and settings.time_column):
        return columns
    path = columns.labels[settings.time_column]
    cells = (rows.labels(path).drop_null().unique().to_pylist() for rows in islice(batches, _BATCHES_OF_TIMES))
    # The times of a nested list's items stand on lines of their own.
    times = (b"\n".join(batch).decode(errors="replace").split("\n") for batch in cells if batch)
    return replace(columns, day_first=infer_day_first(name, settings.time_column, times))


def _own_format(split: Split, settings: ReadSettings) -> str | None:
    with split.open() as stream:
        head = stream.read(HEAD_BYTES)
    return format_of(split.file.location, head, settings) if head.strip() or len(head) == HEAD_BYTES else None


def _sampled(files: Sequence[File], settings: ReadSettings) -> dict[File, str]:
    """Return the largest file and others spread over the listing, each with its own format."""
    spread = files[:: -(-len(files) // (_FILES_SAMPLED - 1))]
    picked = list(dict.fromkeys([max(files, key=lambda file: file.size), *spread]))
    kinds = side_by_side(lambda file: _own_format(Split(file), settings), picked)
    return {file: kind for file, kind in zip(picked, kinds, strict=True) if kind}


def _layout(
    files: Mapping[File, str], settings: ReadSettings, partition_columns: Sequence[str]
) -> tuple[Layout, Sample | None]:
    """Return the files' format and dialect, and unless they are plain text, a sample of their records."""
    layout = Layout(next((kind for kind in files.values() if kind != "text"), "text"))
    if layout.format == "text":
        return layout, None
    kinds = {file: layout.format_of(Split(file), settings) or "" for file in files}
    source = next(iter(files)).location
    if layout.format in ("csv", "tsv"):
        heads = [_head(file, settings, _CSV_SAMPLE_BYTES // len(files)) for file in files]
        layout = replace(layout, dialect=infer_dialect(source, heads, settings, layout.format == "tsv"))
    sampled = {file: kind for file, kind in kinds.items() if not layout.dialect or file.location == source}
    parts = [rows for file, kind in sampled.items() for rows in _first_rows(layout, file, kind, settings)]
    if not any(len(rows) or not isinstance(rows.content, list) for rows in parts):
        raise InputError(f"{source} holds no {layout.format} records. Check the file, or use `format='text'`.")
    return layout, Sample.of(parts, partition_columns, files=0 if layout.dialect else len(files))


def _plain_lines(files: Sequence[File], settings: ReadSettings, also: Sequence[str]) -> list[str]:
    """Return some lines of plain text, of which no column may be asked."""
    excused = settings.document_column if settings.document_per_file else None
    wanted = (*settings.label_columns, *also, settings.embedding_column)
    lacking = [name for name in wanted if name not in (excused, None)]
    if files and lacking:
        message = f"{files[0].location} is plain text, so it has no column {lacking[0]!r}."
        if lacking[0] == settings.document_column:
            message += " If each file is one document, add `document_per_file=True`."
        raise InputError(message)
    lines = [line.rstrip("\n") for file in files for line in _head(file, settings, _SAMPLE_BYTES).lines]
    return lines[:: 1 + len(lines) // _LINES_JUDGED]


def _head(file: File, settings: ReadSettings, size: int) -> Head:
    with closing(read_text(Split(file, chunk_bytes=size), settings.encoding)) as chunks:
        first = list(islice(chunks, 2))
    text = b"".join(chunk.data for chunk in first)[: 8 * size].decode(errors="ignore")
    return Head(list(io.StringIO(text, newline="\n")), len(first) < 2)


def _first_rows(layout: Layout, file: File, kind: str, settings: ReadSettings) -> list[Rows]:
    split = Split(file, chunk_bytes=4 * _SAMPLE_BYTES)
    if kind == "xlsx":
        return list(read_workbook(split, settings, first_rows_only=True))
    parts: list[Rows] = []
    for rows in layout.rows(split, kind, settings, all_columns=True):
        parts.append(rows)
        if sum(map(len, parts)) > 1:  # so that a sample of one record means a file of one
            break
    return parts
