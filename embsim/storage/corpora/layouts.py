"""How a corpus is read: its format, dialect and text column, settled once from the heads of a few of its files."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from embsim.errors import Caution, InputError
from embsim.options import ReadingOptions
from embsim.storage.corpora.arrow_files import read_arrow, read_parquet
from embsim.storage.corpora.columns import Columns
from embsim.storage.corpora.csv_dialects import Head, settle_dialect
from embsim.storage.corpora.csv_files import Dialect, read_csv
from embsim.storage.corpora.formats import HEAD_BYTES, format_by_name, format_of
from embsim.storage.corpora.json_files import read_json, read_json_lines
from embsim.storage.corpora.rows import Rows, Samples, merged
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_text
from embsim.storage.corpora.wiki_files import read_articles
from embsim.storage.stores.listing import File
from embsim.text.markup import cautions_about
from embsim.threads import thread_pool

_FILES_SAMPLED = 8
_SAMPLE_BYTES = 1 << 18
_CSV_SAMPLE_BYTES = 1 << 21


@dataclass(frozen=True)
class Layout:
    format: str
    columns: Columns | None = None
    """Plain text has none."""
    dialect: Dialect | None = None

    def rows(self, split: Split, kind: str, encoding: str | None, all_columns: bool) -> Iterator[Rows]:
        """`kind` is the file's own format, since JSON comes in two forms."""
        wanted = None if all_columns or not self.columns else self.columns.top_level
        if self.dialect:
            in_files = wanted and [name for name in wanted if name in self.dialect.names]
            return read_csv(split, encoding, self.dialect, in_files)
        if kind in ("parquet", "arrow"):
            return read_parquet(split, wanted) if kind == "parquet" else read_arrow(split)
        if kind == "jsonl":
            return read_json_lines(split, encoding, self.columns.text if self.columns else ())
        return {"json": read_json, "wikiextractor": read_articles}[kind](split, encoding)

    def format_of(self, file: File, options: ReadingOptions) -> str | None:
        """None for an empty file. A part that is plainly of another format is an error, and not one more guess."""
        own = _own_format(file, options)
        if own in (None, self.format) or {own, self.format} == {"json", "jsonl"}:
            return own
        if own == "text" and self.format == "jsonl":  # a broken first line is counted like any other
            return self.format
        raise InputError(
            f"{file.location} is {own}, and the corpus's other files are {self.format}. "
            "Leave some out with a pattern, or give each format its suffix."
        )

    def described(self) -> dict[str, Any]:
        dialect = {key: value for key, value in vars(self.dialect).items() if key != "names"} if self.dialect else {}
        return {"format": self.format, **({"text_column": str(self.columns)} if self.columns else {}), **dialect}


@dataclass(frozen=True)
class Reading:
    options: ReadingOptions
    layouts: Mapping[str | None, Layout]
    """By the format that a file's name claims, if it claims one."""
    warnings: tuple[Caution, ...] = ()

    def layout_of(self, file: File) -> Layout:
        return self.layouts[format_by_name(file.location)]

    def described(self) -> tuple[dict[str, Any], ...]:
        return tuple(layout.described() for layout in self.layouts.values())


def settle(name: str, files: Sequence[File], options: ReadingOptions, also: Sequence[str] = ()) -> Reading:
    """`also` names further columns to read as labels."""
    groups: dict[str | None, list[File]] = {}
    for file in files:
        groups.setdefault(format_by_name(file.location), []).append(file)
    sampled = {claimed: _sampled(group, options) for claimed, group in groups.items()}
    if not options.by_document and {kind for group in sampled.values() for kind in group.values()} == {"wikiextractor"}:
        options = replace(options, document_column="id")
    partition_columns = list(dict.fromkeys(name for file in files for name, _ in file.partition))
    layouts, warnings = {}, list[Caution]()
    for claimed, group in sampled.items():
        layouts[claimed], text = _layout(group, options, also, partition_columns)
        warnings += cautions_about(name, text, options.tokenizer, layouts[claimed].format == "text" != options.format)
    return Reading(options, layouts, tuple({each.code: each for each in warnings}.values()))


def settle_table(name: str, samples: Samples, options: ReadingOptions, also: Sequence[str]) -> Reading:
    """For one that a caller holds, and that has no files."""
    columns = Columns.choose(name, samples, options, also)
    text = "\n".join(cell for path in columns.text for cell in samples[path] or ())
    warnings = tuple(cautions_about(name, text, options.tokenizer, False))
    return Reading(options, {None: Layout("dataframe", columns)}, warnings)


def _own_format(file: File, options: ReadingOptions) -> str | None:
    with Split(file).open() as stream:
        head = stream.read(HEAD_BYTES)
    return format_of(file.location, head, options) if head.strip() or len(head) == HEAD_BYTES else None


def _sampled(files: Sequence[File], options: ReadingOptions) -> dict[File, str]:
    """The largest file and others spread over the listing, each with its own format."""
    spread = files[:: -(-len(files) // (_FILES_SAMPLED - 1))]
    picked = list(dict.fromkeys([max(files, key=lambda file: file.size), *spread]))
    with thread_pool(_FILES_SAMPLED) as pool:
        kinds = pool.map(lambda file: _own_format(file, options), picked)
        return {file: kind for file, kind in zip(picked, kinds, strict=True) if kind}


def _layout(
    files: Mapping[File, str], options: ReadingOptions, also: Sequence[str], partition_columns: Sequence[str]
) -> tuple[Layout, str]:
    """With a sample of the text."""
    layout = Layout(next((kind for kind in files.values() if kind != "text"), "text"))
    if layout.format == "text":
        excused = options.document_column if options.document_per_file else None
        if files and (lacking := [name for name in (*options.label_columns, *also) if name != excused]):
            cure = "If each file is one document, add `document_per_file=True`." * (
                lacking[0] == options.document_column
            )
            raise InputError(f"{next(iter(files)).location} is plain text, so it has no column {lacking[0]!r}. {cure}")
        heads = (_head(file, options, _SAMPLE_BYTES) for file in files)
        return layout, "".join(line for head in heads for line in head.lines)
    kinds = {file: layout.format_of(file, options) or "" for file in files}
    source = next(iter(files)).location
    if layout.format in ("csv", "tsv"):
        tops = [_head(file, options, _CSV_SAMPLE_BYTES // len(files)) for file in files]
        layout = replace(layout, dialect=settle_dialect(source, tops, options, layout.format == "tsv"))
    parts = [
        _first_rows(layout, file, kind, options)
        for file, kind in kinds.items()
        if not layout.dialect or file.location == source
    ]
    if not (samples := merged(rows.samples() for rows in parts if rows is not None)):
        raise InputError(f"{source} holds no {layout.format} records. Check the file, or use `format='text'`.")
    partitions = dict.fromkeys((name,) for name in partition_columns)
    columns = Columns.choose(source, partitions | samples, options, also)
    return replace(layout, columns=columns), "\n".join(cell for path in columns.text for cell in samples[path] or ())


def _head(file: File, options: ReadingOptions, size: int) -> Head:
    with closing(read_text(Split(file, chunk_bytes=size), options.encoding)) as chunks:
        first = list(islice(chunks, 2))
    text = b"".join(chunk.data for chunk in first)[: 8 * size].decode(errors="ignore")
    return Head(list(io.StringIO(text, newline="\n")), len(first) < 2)


def _first_rows(layout: Layout, file: File, kind: str, options: ReadingOptions) -> Rows | None:
    rows = None
    for rows in layout.rows(Split(file, chunk_bytes=4 * _SAMPLE_BYTES), kind, options.encoding, all_columns=True):
        if len(rows):
            break
    return rows
