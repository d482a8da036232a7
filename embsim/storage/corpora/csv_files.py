"""CSV and TSV as spreadsheets, pandas and Spark write them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from embsim.errors import InputError
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_lines
from embsim.storage.decoding import LONGEST_LINE
from embsim.text.accounting import Accounting

HEADER_WITHIN = 20
Row = list[str]
_ESCAPED = re.compile(r'\\(["\\])')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: str
    """One of the choices of the option."""
    names: tuple[str, ...] = ()
    header: bool = False


@dataclass(frozen=True)
class Broken:
    first_line: int
    lines: int
    """A runaway quotation mark can take many lines with it, and each counts."""


def parse(lines: Iterable[str], dialect: Dialect) -> Iterator[tuple[int, Row | Broken]]:
    """Each record that is not empty, with the number of its first line."""
    if dialect.quoting == "backslash":
        # Not `escapechar`, which would swallow the backslashes that Spark leaves in cells without quotes.
        lines = (
            _ESCAPED.sub(lambda found: found[1].replace('"', '""'), line) if '"' in line else line for line in lines
        )
    csv.field_size_limit(LONGEST_LINE)
    quoting: Any = csv.QUOTE_NONE if dialect.quoting == "none" else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=dialect.delimiter, quoting=quoting, strict=True, skipinitialspace=dialect.delimiter != " "
    )
    while True:
        first = reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield first, Broken(first, reader.line_num - first + 1)
        else:
            if any(map(str.strip, row)) and not (
                first == 1 and re.fullmatch("sep=.", dialect.delimiter.join(row))
            ):  # Excel's hint
                yield first, row


def fits(row: Row | Broken, width: int) -> bool:
    return isinstance(row, list) and len(row) >= width and not any(row[width:])


def names_in(header: Row) -> tuple[str, ...]:
    """Spreadsheets pad a row with empty cells."""
    names = [cell.strip() for cell in header]
    return tuple(names[: max(place for place, name in enumerate(names, 1) if name)])


def as_batch(names: Sequence[str], rows: Sequence[Sequence[str]], wanted: Sequence[str] | None) -> pa.RecordBatch:
    """Empty cells become null. Columns that share a name become one, which lists their filled cells."""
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


def read_csv(split: Split, encoding: str | None, dialect: Dialect, wanted: Sequence[str] | None) -> Iterator[Rows]:
    location, strays = split.file.location, list[Accounting]()
    records, names = parse(read_lines(split, encoding, strays), dialect), dialect.names
    if dialect.header and (top := list(islice(records, HEADER_WITHIN))):
        # Parts may order their columns differently, or have others besides.
        needed = set(wanted or names)
        headers = [at for at, (_, row) in enumerate(top) if isinstance(row, list) and needed <= set(names_in(row))]
        if not headers:
            raise InputError(
                f"{location} lacks the header of the corpus's other files ({', '.join(sorted(needed)):.200}), or has "
                "another delimiter. Save them all the same way."
            )
        names, records = names_in(top[headers[0]][1]), chain(top[headers[0] + 1 :], records)  # type: ignore[arg-type]

    def as_rows(whole: list[Row], faults: list[Broken]) -> Rows:
        example = f"line {faults[0].first_line} of {location}" if faults else ""
        return Rows(as_batch(names, whole, wanted), Accounting.of_broken(sum(each.lines for each in faults), example))

    whole, faults, size = list[Row](), list[Broken](), 0
    for line, row in records:
        if isinstance(row, Broken) or not fits(row, len(names)):
            faults.append(row if isinstance(row, Broken) else Broken(line, 1))
        elif tuple(row) != names or not dialect.header:  # files that were joined repeat their header
            whole.append(row)
            if (size := size + sum(map(len, row)) + 50 * len(row)) >= split.chunk_bytes:
                yield as_rows(whole, faults)
                whole, faults, size = [], [], 0
    last = as_rows(whole, faults)
    yield Rows(last.content, sum(strays, last.accounting))
