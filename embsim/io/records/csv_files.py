"""Parsing CSV and TSV as spreadsheets, pandas, Spark and databases write them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from embsim.errors import InputError
from embsim.io.decoding import LONGEST_LINE
from embsim.io.records.records import Rows
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.read_stats import ReadStats

HEADER_WITHIN = 20
"""A header is among this many first records."""
EXCEL_HINT = re.compile(r"sep=(.)\n")
TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_BYTES_PER_CELL = 50
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}
_NULL = r"\N"
_OPENING_FENCE = re.compile(rb"\s*(```[\w ]*)\n")
_ROUNDING_IN_TOTALS = 0.02


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: str
    """This is a choice of the option, or "escaped+quoted" for escaped cells that stand in quotation marks too."""
    names: tuple[str, ...] = ()
    header: bool = False


class Record(NamedTuple):
    line: int
    line_count: int
    """A runaway quotation mark can take many lines with it."""
    cells: list[str]
    """A record whose quoting is broken has none."""

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])

    @property
    def records_lost(self) -> int:
        """Each line may have been a record, if the quoting is broken."""
        return 1 if self.cells else self.line_count

    def fault(self, source: object, width: int) -> str:
        """Say where the record is and why it does not fit, without quoting it."""
        cells = "1 cell" if len(self.cells) == 1 else f"{len(self.cells)} cells"
        cause = f"{cells} where {width} are expected" if self.cells else "a stray quotation mark"
        return f"line {self.line} of {source}, which has {cause}"


def read_csv(split: Split, encoding: str | None, dialect: Dialect, wanted: Sequence[str] | None) -> Iterator[Rows]:
    """Yield the wanted columns, or all. Records that do not fit the header are counted as broken."""
    location = split.file.location
    decoding_stats: list[ReadStats] = []
    records = parse(_read_lines(split, encoding, decoding_stats), dialect)
    names = dialect.names
    header = None
    top = list(islice(records, HEADER_WITHIN if dialect.header else 0))
    if top:
        index, names = _header_of_part(location, top, dialect.names, wanted or dialect.names)
        header = top[index].cells
        records = chain(top[index + 1 :], records)
    rows: list[list[str]] = []
    size = 0
    broken = ReadStats()
    for record in records:
        if not record.fits(len(names)):
            example = "" if broken.records else record.fault(location, len(names))
            broken += ReadStats.of_broken(record.records_lost, example)
        elif record.cells != header:  # files that were joined repeat their header
            rows.append(record.cells)
            size += sum(map(len, record.cells)) + _BYTES_PER_CELL * len(record.cells)
            if size >= split.chunk_bytes:
                yield Rows(as_batch(names, rows, wanted), broken)
                rows = []
                size = 0
                broken = ReadStats()
    yield Rows(as_batch(names, rows, wanted), sum(decoding_stats, broken))


def parse(lines: Iterable[str], dialect: Dialect) -> Iterator[Record]:
    """Yield the records that are not blank."""
    escaped = dialect.quoting.startswith("escaped")
    unquoted = dialect.quoting in ("none", "escaped")
    if escaped:
        lines = (_with_literal_escapes(line, dialect.delimiter) for line in lines)
    elif dialect.quoting == "backslash":
        # Not `escapechar`, which would swallow the backslashes that Spark leaves in cells without quotes.
        lines = (_with_doubled_quotes(line) if '"' in line else line for line in lines)
    csv.field_size_limit(LONGEST_LINE)
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=quoting,
        escapechar="\\" if escaped else None,
        skipinitialspace=dialect.delimiter != " ",
        strict=True,
    )
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield Record(line, reader.line_num - line + 1, [])
            continue
        may_have_nulls = escaped or (unquoted and len(cells) > 1)  # Hive writes them even where it escapes nothing
        if may_have_nulls and _NULL in cells:
            cells = ["" if cell == _NULL else cell for cell in cells]
        is_hint = line == 1 and EXCEL_HINT.fullmatch(dialect.delimiter.join(cells) + "\n")
        if any(map(str.strip, cells)) and not is_hint:
            yield Record(line, reader.line_num - line + 1, cells)


def padded(row: Sequence[str], width: int) -> list[str]:
    return [*row, *[""] * (width - len(row))]


def names_in(header: Sequence[str]) -> tuple[str, ...]:
    """Return a header's names, without the empty cells with which spreadsheets pad a row."""
    names = [cell.strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    return tuple(names)


def without_fence(data: bytes) -> bytes:
    """Blank the Markdown fences around a whole file. One alone may be a token of a vocabulary, so it stays."""
    opening = _OPENING_FENCE.match(data)
    if not opening or not data.rstrip().endswith(b"\n```"):
        return data
    return data.replace(opening[1], b"", 1).rstrip().removesuffix(b"```")


def ends_in_sums(numbers: np.ndarray) -> bool:
    """Tell whether the last row holds the sums of the others. Its label cannot tell, since "total" is a word too."""
    sums = np.nansum(numbers[:-1], axis=0, dtype=np.float64)
    return len(numbers) > 2 and bool(np.linalg.norm(numbers[-1] - sums) < _ROUNDING_IN_TOTALS * np.linalg.norm(sums))


def as_batch(names: Sequence[str], rows: Sequence[Sequence[str]], wanted: Sequence[str] | None) -> pa.RecordBatch:
    """Return the columns with null for empty cells. Those that share a name become one, of lists."""
    columns = {}
    for name in dict.fromkeys(wanted or names):
        places = [place for place, heading in enumerate(names) if heading == name]
        if len(places) == 1:
            [place] = places
            columns[name] = pa.array([row[place] or None for row in rows], pa.large_string())
        else:
            parts = [[row[place] for place in places if row[place]] or None for row in rows]
            columns[name] = pa.array(parts, pa.list_(pa.large_string()))
    return pa.RecordBatch.from_pydict(columns)


def _read_lines(split: Split, encoding: str | None, decoding_stats: list[ReadStats]) -> Iterator[str]:
    """Yield the lines with their line feeds, and append the counts of skipped bytes to `decoding_stats`."""
    for chunk in read_text(split, encoding):
        decoding_stats.append(chunk.read_stats)
        yield from io.StringIO(chunk.data.decode(), newline="\n")


def _with_doubled_quotes(line: str) -> str:
    return "\\".join(part.replace('\\"', '""') for part in line.split("\\\\"))


def _with_literal_escapes(line: str, delimiter: str) -> str:
    """The csv module knows only a backslash before the character itself. One that escapes nothing is kept."""

    def literal(escape: re.Match[str]) -> str:
        if escape[1] in _CONTROLS:
            return "\\" + _CONTROLS[escape[1]]
        return escape[0] if escape[1] in f"\\\"'\t{delimiter}" else "\\" + escape[0]

    return re.sub(r"\\(.)", literal, line) if "\\" in line else line


def _header_of_part(
    source: object, top: Sequence[Record], corpus_names: Sequence[str], needed: Sequence[str]
) -> tuple[int, tuple[str, ...]]:
    """Return the index and names of a file's header. It may differ from the corpus's in order, case or extras."""
    for index, record in enumerate(top):
        headings = names_in(record.cells)
        spellings = {name.casefold(): name for name in corpus_names if name not in headings}
        names = tuple(name if name in corpus_names else spellings.get(name.casefold(), name) for name in headings)
        if set(needed) <= set(names):
            return index, names
    raise InputError(
        f"{source} lacks the header of the corpus's other files ({', '.join(sorted(set(needed))):.200}), or has "
        "another delimiter. Save them all the same way."
    )
