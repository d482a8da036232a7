"""Lists of words or keys: one a line, or a column of a table."""

import csv

from embsim.errors import InputError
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
    lines = [line.rstrip("\n") for line in read_lines(Split(file), encoding, [])] or [""]
    is_csv = format_by_name(location) == "csv"
    delimiter = next((each for each in "\t;" if each in lines[0]), ",")
    rows = list(csv.reader(lines, delimiter=delimiter)) if is_csv else [line.split("\t") for line in lines]
    heads = [cell.strip().lower() for cell in rows[0]]
    column = next((heads.index(name) for name in _HEADERS if name in heads), None)
    keys = ["".join(row[column or 0 :][:1]).strip() for row in rows]
    filled = list(filter(None, keys))
    if count is None:
        return filled[column is not None and (is_csv or len(heads) > 1) :]
    # A blank line stands for a row of the matrix only if the numbers say so.
    for listed in (keys, filled):
        if len(listed) == count + 1 and listed[-1] and (column is not None or len(heads) > 1):
            return listed[1:]
        if len(listed) == count:
            return listed
    return filled
