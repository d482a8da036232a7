"""Telling which columns of a table hold its vectors and which holds their keys, and spelling those keys."""

import re
import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.records.columns import words_in
from embsim.io.vectors.text_tables import HEAD_ROWS, MINUS_SIGN, NUMBER_IN_A_CELL
from embsim.spaces.space import plain_number

_KEY_NAMES = ("key", "word", "token", "id", "_id", "item", "name")
_FEWEST_KEYS = 25
"""Fewer could not be scored, so a column with fewer values holds labels."""
_PROSE_WORDS = 3
_DISTINCT_SHARE = 0.5
_DISTINCT_SHARE_OF_NUMBERS = 0.9
"""Counts and prices are often distinct by chance, so numbers without a key's name must be so nearly throughout."""
_UUID_BYTES = 16
_INDEX_NAME = re.compile(r"unnamed.*|__index.*|index", re.IGNORECASE)
"""pandas and R call their row labels so."""
_ENDS_LIKE_A_KEY = re.compile(r"(?i:(.*[\W_])?(ids?|keys?))|.*[a-z](Id|ID|Key)")
_NUMBERED = re.compile(r"(\D*)\d+")
_LIST_OF_FLOATS = re.compile(r"\w*list<\w+: (half)?(float|double)|struct<type: int8.*values: list")
_LIST_IN_A_CELL = re.compile(r"\[\s*(-?\d+[,\s]+)*-?\d+(\.\d*|e[-+]?\d+)(e[-+]?\d+)?[,\s\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Numbers:
    are_floats: bool
    """They are so by their type, or by their spelling."""
    are_whole: bool


@dataclass(frozen=True)
class KeyChoice:
    column: str | None
    doubtful: tuple[str, ...] = ()
    """These columns may hold keys, if none surely does."""


def holds_vectors(table: pa.Table) -> bool:
    """Tell whether a table has vectors and no prose, which would make it a corpus."""
    head = table.slice(0, HEAD_ROWS)
    vector_columns = list_columns(head) or dimension_columns(head)
    if not vector_columns:
        return False
    others = (_texts(column) for column in head.drop_columns(vector_columns).columns)
    return not any(cells and np.mean(list(map(words_in, cells))) >= _PROSE_WORDS for cells in others)


def list_columns(table: pa.Table) -> list[str]:
    """Return the columns that have a whole vector in each cell."""
    return [name for name in _distinct_names(table) if _is_list_of_floats(table[name])]


def dimension_columns(table: pa.Table) -> list[str]:
    """Return the numbered columns, or else those of floats, if they make up most of the table."""
    numbers = {name: numbers_in(table[name]) for name in _distinct_names(table) if not _is_named_like_a_key(name)}
    prefixes = {name: match[1] for name in numbers if numbers[name] and (match := _NUMBERED.fullmatch(name))}
    if len(prefixes) > 1:
        dimensions = list(prefixes)
    else:
        dimensions = [name for name, kind in numbers.items() if kind and kind.are_floats]
    # Ids are floats too, once a gap was among them. Within a series such as V1, V2, V3, `choose_keys` decides.
    uses = Counter(prefixes.values())
    ids = [name for name in columns_like_ids(table, dimensions) if name not in prefixes or uses[prefixes[name]] == 1]
    dimensions = [name for name in dimensions if name not in ids]
    if len({prefixes.get(name) for name in dimensions}) == 1 and dimensions[0] in prefixes:
        dimensions.sort(key=lambda name: int(name.removeprefix(prefixes[name])))
    columns = [name for name in table.column_names if not name.startswith("__index")]
    return dimensions if len(dimensions) > 1 and 2 * len(dimensions) > len(columns) else []


def columns_like_ids(table: pa.Table, dimensions: list[str]) -> list[str]:
    """Return the dimensions that stand out by their many distinct whole numbers."""
    whole = [name for name in dimensions if (numbers := numbers_in(table[name])) and numbers.are_whole]
    # Where vectors are quantised, every dimension has many whole numbers, but only ids are all distinct.
    fewest = _FEWEST_KEYS if 2 * len(whole) < len(dimensions) else max(len(table), _FEWEST_KEYS)
    ids = [name for name in whole if len(table[name].unique()) >= fewest]
    return ids if 2 * len(ids) < len(dimensions) else []


def numbers_in(column: pa.ChunkedArray) -> Numbers | None:
    """Return the kind of numbers in a column's first rows, or None if they hold none."""
    if pa.types.is_integer(column.type):
        return Numbers(are_floats=False, are_whole=True)
    if pa.types.is_floating(column.type):
        values = np.array(column[:HEAD_ROWS].to_pylist(), float)
        values = values[np.isfinite(values)]
        return Numbers(are_floats=True, are_whole=bool(np.all(values == np.round(values))))
    cells = [cell.strip().replace(MINUS_SIGN, "-") for cell in _texts(column)]
    numbers = [cell for cell in cells if re.fullmatch(NUMBER_IN_A_CELL, cell)]
    are_floats = not all(cell.lstrip("-").isdigit() for cell in numbers)
    # One spoilt cell must not cost every vector a dimension.
    if 2 * len(numbers) <= len(cells) or (not are_floats and len(numbers) < len(cells)):
        return None
    return Numbers(are_floats, all(plain_number(cell).lstrip("-").isalnum() for cell in numbers))


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def without_structs(table: pa.Table) -> pa.Table:
    """Turn nested fields into columns with dotted names. Spark ML's vector is a struct too, and stays whole."""
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        fields = pa.table({name: column})
        if pa.types.is_struct(column.type) and not _is_list_of_floats(column):
            fields = without_structs(fields.flatten())
        names += fields.column_names
        columns += fields.columns
    return pa.table(columns, names)


def choose_keys(name: str, columns: pa.Table, matrix: Floats, dimensions: Collection[str] = ()) -> KeyChoice:
    """Choose the column of keys. `dimensions` are the columns that belong to the vectors unless they hold the keys."""
    distinct = {column: _count_distinct(columns[column]) for column in columns.column_names}
    counters = [column for column in distinct if _INDEX_NAME.fullmatch(column) and _counts_rows(columns[column])]
    varying = [column for column in distinct if column not in counters and (distinct[column] > 1 or len(matrix) == 1)]
    # A row that was exported twice repeats its key too, so keys are counted against the distinct vectors.
    vectors = len({hash(vector.tobytes()) for vector in matrix}) if varying else 0
    candidates = [column for column in varying if distinct[column] > _share_needed(column, columns[column]) * vectors]
    doubtful = [
        column
        for column in varying
        if column not in candidates and (distinct[column] >= _FEWEST_KEYS or _is_named_like_a_key(column))
    ]

    candidates = _likeliest(columns, candidates, dimensions)
    if len(candidates) > 1:
        raise InputError(f"{name}: say which of {', '.join(candidates):.200} holds the keys, with `key_column`.")
    if candidates:
        [column] = candidates
        is_a_place = not _is_named_like_a_key(column) and _counts_rows(columns[column])
        return KeyChoice(None, (column, *doubtful)) if is_a_place and doubtful else KeyChoice(column)
    if doubtful:
        return KeyChoice(None, tuple(doubtful))
    # Labels that count from 1 may be ids, which the other side has in another order.
    return KeyChoice(next((column for column in counters if _integers(columns[column])[0] == 1), None))


def keys_in(name: str, column: pa.ChunkedArray) -> list[str]:
    """Return a column's keys as text. A missing key is empty."""
    column = _plain(column)
    if pa.types.is_nested(column.type):
        raise InputError(f"{name}: the keys are lists or maps. Name a column of text or numbers with `key_column`.")
    if pa.types.is_floating(column.type):
        return spell_keys(name, column.to_numpy())  # which keeps their precision
    if is_text(column) or "binary" in str(column.type):
        column = column.cast(pa.large_binary())  # since text may not be UTF-8
    return [key.strip(" ") for key in spell_keys(name, column.to_pylist())]


def spell_keys(name: str, keys: Iterable[Any]) -> list[str]:
    """Return the keys as text, with whole numbers of any type as integers. A missing key is empty."""
    return [_spell(name, row, key) for row, key in enumerate(keys, 1)]


def _is_named_like_a_key(name: str) -> bool:
    return name.lower() in _KEY_NAMES or bool(_ENDS_LIKE_A_KEY.fullmatch(name))


def _distinct_names(table: pa.Table) -> list[str]:
    """A table without rows, or with two columns of one name, has none that can hold vectors."""
    return table.column_names if len(table) and len(set(table.column_names)) == table.num_columns else []


def _is_list_of_floats(column: pa.ChunkedArray) -> bool:
    if _LIST_OF_FLOATS.match(str(column.type)):
        return True
    cells = [cell.replace(MINUS_SIGN, "-") for cell in _texts(column)]
    return 2 * sum(bool(_LIST_IN_A_CELL.match(cell)) for cell in cells) > len(cells)


def _texts(column: pa.ChunkedArray) -> list[str]:
    """Return the first cells that hold any text. A corpus's may not be UTF-8."""
    cells = column[:HEAD_ROWS].cast(pa.large_binary()).to_pylist() if is_text(column) else []
    return [cell.decode(errors="replace") for cell in cells if cell]


def _likeliest(columns: pa.Table, candidates: list[str], dimensions: Collection[str]) -> list[str]:
    """Narrow the candidates down. Several are left unless names and values clearly speak for one."""
    named = [column for column in candidates if column.lower() in _KEY_NAMES]
    if named:
        return named
    indexes = [column for column in candidates if _INDEX_NAME.fullmatch(column)]
    strong = [column for column in candidates if _is_named_like_a_key(column) or not numbers_in(columns[column])]
    if strong:
        return [column for column in candidates if column in strong or column not in (*indexes, *dimensions)]
    # A table that was sorted or shuffled still has its old row numbers.
    row_numbers = np.arange(len(columns))
    shuffled = [column for column in indexes if np.array_equal(np.sort(_integers(columns[column])), row_numbers)]
    return [column for column in candidates if column not in shuffled] or candidates


def _spell(name: str, row: int, key: Any) -> str:
    if type(key).__name__ == "Tensor":
        key = key.detach().cpu().numpy()[()]
    if key is None or type(key).__name__ == "NAType":
        return ""
    if isinstance(key, bytes):
        try:
            return key.decode()
        except UnicodeDecodeError:
            return str(uuid.UUID(bytes=key)) if len(key) == _UUID_BYTES else key.hex()
    if not isinstance(key, float | np.floating):
        return str(key)
    if not np.isfinite(key):
        return ""
    if abs(key) >= 2 ** (np.finfo(type(key)).nmant + 1):
        raise InputError(
            f"{name}, row {row:,}: the key is a float too large to have kept all its digits. "
            "Export the keys again, as integers or as text."
        )
    return str(int(key)) if key == int(key) else str(key)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Replace categories and extension types, such as UUID, by the values that they stand for."""
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if isinstance(column.type, pa.BaseExtensionType):
        return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    return column.cast(pa.int64()) if pa.types.is_duration(column.type) else column


def _count_distinct(column: pa.ChunkedArray) -> int:
    column = _plain(column)
    return 0 if pa.types.is_nested(column.type) else len(column.unique().drop_null())


def _share_needed(name: str, column: pa.ChunkedArray) -> float:
    """A column holds keys if it has more distinct values than this share of the vectors."""
    numbers = numbers_in(column)
    if numbers is None or _is_named_like_a_key(name):
        return _DISTINCT_SHARE
    return _DISTINCT_SHARE_OF_NUMBERS if numbers.are_whole else np.inf


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """Tell whether a column counts from 0 or 1. It may start again, as it does in each part of a folder."""
    labels = _integers(column)
    return bool(len(labels) and labels[0] in (0, 1) and np.all((np.diff(labels) == 1) | (labels[1:] == labels[0])))


def _integers(column: pa.ChunkedArray) -> np.ndarray:
    """Return a column's integers, or none if it holds anything else."""
    try:
        return pc.cast(column, pa.int64()).to_numpy()
    except pa.ArrowException:
        return np.empty(0, np.int64)
