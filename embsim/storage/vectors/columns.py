"""Whether a table holds vectors, and in which columns: one of lists, or one for each dimension."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from embsim.spaces.keys import plain_number
from embsim.storage.corpora.columns import words_in
from embsim.storage.vectors.csv_tables import NUMBER_IN_A_CELL

KEY_NAMES = ("key", "word", "token", "id", "_id", "item", "name")
FEWEST_KEYS = 25
"""Fewer could not be scored, so a column with fewer values holds labels."""
HEAD_ROWS = 200
_PROSE_WORDS = 3
_ENDS_LIKE_A_KEY = re.compile(r"(?i:(.*[\W_])?(ids?|keys?))|.*[a-z](Id|ID|Key)")
_NUMBERED = re.compile(r"(\D*)\d+")
_LIST_OF_FLOATS = re.compile(r"\w*list<\w+: (half)?(float|double)|struct<type: int8.*values: list")
_LIST_IN_A_CELL = re.compile(r"\[\s*(-?\d+[,\s]+)*-?\d+(\.\d*|e[-+]?\d+)(e[-+]?\d+)?[,\s\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Numbers:
    are_floats: bool
    """By their type, or by their spelling."""
    are_whole: bool


def holds_vectors(table: pa.Table) -> bool:
    """One that has prose too is a corpus, unless the user says otherwise."""
    head = table.slice(0, HEAD_ROWS)
    vector_columns = list_columns(head) or dimension_columns(head)
    if not vector_columns:
        return False
    others = (_texts(column) for column in head.drop_columns(vector_columns).columns)
    return not any(cells and np.mean(list(map(words_in, cells))) >= _PROSE_WORDS for cells in others)


def list_columns(table: pa.Table) -> list[str]:
    """These have a whole vector in each cell."""
    return [name for name in _distinct_names(table) if _is_list_of_floats(table[name])]


def dimension_columns(table: pa.Table) -> list[str]:
    """These are the numbered columns, or else those of floats. Ids are floats too, once a gap was among them."""
    numbers = {name: numbers_in(table[name]) for name in _distinct_names(table) if not is_named_like_a_key(name)}
    series = {name: match[1] for name in numbers if numbers[name] and (match := _NUMBERED.fullmatch(name))}
    if len(series) > 1:
        dimensions = list(series)
    else:
        dimensions = [name for name, kind in numbers.items() if kind and kind.are_floats]
    lengths = Counter(series.values())
    ids = [name for name in columns_like_ids(table, dimensions) if name not in series or lengths[series[name]] == 1]
    dimensions = [name for name in dimensions if name not in ids]
    columns = [name for name in table.column_names if not name.startswith("__index")]
    return dimensions if len(dimensions) > 1 and 2 * len(dimensions) > len(columns) else []


def columns_like_ids(table: pa.Table, dimensions: list[str]) -> list[str]:
    """These stand out among the dimensions by their many distinct whole numbers."""
    whole = [name for name in dimensions if (numbers := numbers_in(table[name])) and numbers.are_whole]
    # Where vectors are quantised, every dimension has many whole numbers, but only ids are all distinct.
    fewest = FEWEST_KEYS if 2 * len(whole) < len(dimensions) else max(len(table), FEWEST_KEYS)
    ids = [name for name in whole if len(table[name].unique()) >= fewest]
    return ids if 2 * len(ids) < len(dimensions) else []


def is_named_like_a_key(name: str) -> bool:
    return name.lower() in KEY_NAMES or bool(_ENDS_LIKE_A_KEY.fullmatch(name))


def numbers_in(column: pa.ChunkedArray) -> Numbers | None:
    """The first rows decide. The result is None if they hold no numbers."""
    if pa.types.is_integer(column.type):
        return Numbers(are_floats=False, are_whole=True)
    if pa.types.is_floating(column.type):
        values = np.array(column[:HEAD_ROWS].to_pylist(), float)
        values = values[np.isfinite(values)]
        return Numbers(are_floats=True, are_whole=bool(np.all(values == np.round(values))))
    cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in _texts(column)]
    numbers = [cell for cell in cells if re.fullmatch(NUMBER_IN_A_CELL, cell)]
    are_floats = not all(cell.lstrip("-").isdigit() for cell in numbers)
    # One spoilt cell must not cost every vector a dimension.
    if 2 * len(numbers) <= len(cells) or (not are_floats and len(numbers) < len(cells)):
        return None
    return Numbers(are_floats, all(plain_number(cell).lstrip("-").isalnum() for cell in numbers))


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def without_structs(table: pa.Table) -> pa.Table:
    """Nested fields become columns with dotted names. Spark ML's vector is a struct too, and stays whole."""
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        fields = pa.table({name: column})
        if pa.types.is_struct(column.type) and not _is_list_of_floats(column):
            fields = without_structs(fields.flatten())
        names += fields.column_names
        columns += fields.columns
    return pa.table(columns, names)


def _distinct_names(table: pa.Table) -> list[str]:
    """A table without rows, or with two columns of one name, has none that can hold vectors."""
    return table.column_names if len(table) and len(set(table.column_names)) == table.num_columns else []


def _is_list_of_floats(column: pa.ChunkedArray) -> bool:
    if _LIST_OF_FLOATS.match(str(column.type)):
        return True
    cells = _texts(column)
    return 2 * sum(bool(_LIST_IN_A_CELL.match(cell)) for cell in cells) > len(cells)


def _texts(column: pa.ChunkedArray) -> list[str]:
    """These are the first cells that hold any text. A corpus's may not be UTF-8."""
    cells = column[:HEAD_ROWS].cast(pa.large_binary()).to_pylist() if is_text(column) else []
    return [cell.decode(errors="replace") for cell in cells if cell]
