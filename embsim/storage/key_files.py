"""Lists of words or keys: one a line, or a column of a table."""

import re
from collections.abc import Sequence

from embsim.errors import InputError
from embsim.storage.corpora.csv_files import Record, parse
from embsim.storage.corpora.csv_sniffer import Head, sniff
from embsim.storage.corpora.formats import format_by_name
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_lines
from embsim.storage.stores.listing import list_files
from embsim.storage.stores.locations import Location

_HEADERS = ("key", "keys", "word", "words", "lemma", "term", "token", "id", "item", "name", "label")
"""The likeliest to head the wanted column come first."""


def read_keys(location: Location, encoding: str | None, count: int | None = None) -> list[str]:
    """`count` is how many are expected, which tells whether the first line is a header."""
    [file, *others] = list_files(location)
    if others:
        raise InputError(f"{location} holds several files. Name the one with the list.")
    lines = list(read_lines(Split(file), encoding, []))
    kind = format_by_name(location)
    # Bars are common inside keys. In a plain list, so are commas and quotation marks.
    is_one_column = "".join(lines[:1]).strip('"\n ').lower() in _HEADERS
    delimiters = "\t" if kind != "csv" else "," if is_one_column else "\t;,"
    quoting = "auto" if kind in ("csv", "tsv") else "none"
    trial = sniff([Head(lines, complete=True)], delimiters, quoting, usual=delimiters[-1])[0]
    if not trial.rows:
        return []
    top = _top_row(trial.bodies[0])
    column = _key_column(top)
    keys = [""] * len(lines)
    for record in parse(lines, trial.dialect):
        if not record.cells:
            raise InputError(f"There is a broken row in {record.fault(location, trial.width)}. Mend it.")
        keys[record.line - 1] = "".join(record.cells[column or 0 :][:1]).strip()
    has_header = column is not None and (kind == "csv" or len(top.cells) > 1)
    if has_header:
        keys = keys[top.line - 1 :]
    filled = list(filter(None, keys))
    if count is None:
        return filled[1:] if has_header else filled
    # A blank line stands for a row of the matrix only if the numbers say so.
    for listed in (keys, filled):
        if len(listed) == count + 1 and listed[-1] and (column is not None or len(top.cells) > 1):
            return listed[1:]
        if len(listed) == count:
            return listed
    return filled


def _key_column(header: Record) -> int | None:
    headings = [cell.strip().lower() for cell in header.cells]
    return next((headings.index(name) for name in _HEADERS if name in headings), None)


def _top_row(records: Sequence[Record]) -> Record:
    """A spreadsheet may have a row of group names above its header. Neither holds numbers, as the rows below do."""
    has_numbers = [any(re.fullmatch(r"[-+\d.,]+", cell) for cell in record.cells) for record in records[:3]]
    if has_numbers == [False, False, True] and len(records[1].cells) > 1 and _key_column(records[1]) is not None:
        return records[1]
    return records[0]
