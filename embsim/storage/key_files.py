"""Lists of words or keys: one a line, or the first column of a table."""

import csv

from embsim.errors import InputError
from embsim.storage.corpora.formats import format_by_name
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_lines
from embsim.storage.stores.listing import list_files
from embsim.storage.stores.locations import Location

_HEADERS = ("key", "keys", "word", "words", "token", "id", "item", "name", "label")


def read_keys(location: Location, encoding: str | None, count: int | None = None) -> list[str]:
    """`count` is how many are expected, which tells whether the first line is a header."""
    [file, *others] = list_files(location)
    if others:
        raise InputError(f"{location} holds several files. Name the one with the list.")
    lines = [line.rstrip("\n") for line in read_lines(Split(file), encoding, [])]
    is_csv = format_by_name(location) == "csv"
    delimiter = ";" if lines and ";" in lines[0] else ","
    rows = list(csv.reader(lines, delimiter=delimiter)) if is_csv else [line.split("\t") for line in lines]
    keys = [row[0].strip() if row else "" for row in rows]
    while keys and not keys[-1]:
        keys.pop()
    is_named = bool(keys) and keys[0].lower() in _HEADERS
    if count is None:
        return list(filter(None, keys[is_named and (is_csv or len(rows[0]) > 1) :]))
    return keys[1:] if len(keys) == count + 1 and (is_named or len(rows[0]) > 1) else keys
