"""Which column beside the vectors holds their keys, and the keys as text."""

import re
import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.storage.vectors.columns import FEWEST_KEYS, KEY_NAMES, is_named_like_a_key, is_text, numbers_in

_INDEX_NAME = re.compile(r"unnamed.*|__index.*|index", re.IGNORECASE)
"""What pandas' and R's row labels are called."""
_DISTINCT_SHARE = 0.5
_DISTINCT_SHARE_OF_NUMBERS = 0.9
"""Counts and prices are often distinct by chance, so numbers without a key's name must be so nearly throughout."""
_UUID_BYTES = 16


@dataclass(frozen=True)
class KeyChoice:
    column: str | None
    doubtful: tuple[str, ...] = ()
    """The columns that may hold keys, if none surely does."""


def choose_keys(name: str, columns: pa.Table, matrix: Floats, dimensions: Collection[str] = ()) -> KeyChoice:
    """`dimensions` are those of the columns that belong to the vectors unless they hold the keys."""
    distinct = {column: _count_distinct(columns[column]) for column in columns.column_names}
    counters = [column for column in distinct if _INDEX_NAME.fullmatch(column) and _counts_rows(columns[column])]
    varying = [column for column in distinct if column not in counters and (distinct[column] > 1 or len(matrix) == 1)]
    # A row that was exported twice repeats its key too, so keys are counted against the distinct vectors.
    vectors = len({hash(vector.tobytes()) for vector in matrix}) if varying else 0
    candidates = [column for column in varying if distinct[column] > _share_needed(column, columns[column]) * vectors]
    doubtful = [
        column
        for column in varying
        if column not in candidates and (distinct[column] >= FEWEST_KEYS or is_named_like_a_key(column))
    ]

    candidates = _likeliest(columns, candidates, dimensions)
    if len(candidates) > 1:
        raise InputError(f"{name}: say which of {', '.join(candidates):.200} holds the keys, with `key_column`.")
    if candidates:
        [column] = candidates
        is_a_place = not is_named_like_a_key(column) and _counts_rows(columns[column])
        return KeyChoice(None, (column, *doubtful)) if is_a_place and doubtful else KeyChoice(column)
    if doubtful:
        return KeyChoice(None, tuple(doubtful))
    # Labels that count from 1 may be ids, which the other side has in another order.
    return KeyChoice(next((column for column in counters if _integers(columns[column])[0] == 1), None))


def _likeliest(columns: pa.Table, candidates: list[str], dimensions: Collection[str]) -> list[str]:
    """Several are left unless names and values clearly speak for one."""
    named = [column for column in candidates if column.lower() in KEY_NAMES]
    if named:
        return named
    indexes = [column for column in candidates if _INDEX_NAME.fullmatch(column)]
    strong = [column for column in candidates if is_named_like_a_key(column) or not numbers_in(columns[column])]
    if strong:
        return [column for column in candidates if column in strong or column not in (*indexes, *dimensions)]
    # A table that was sorted or shuffled still has its old row numbers.
    row_numbers = np.arange(len(columns))
    shuffled = [column for column in indexes if np.array_equal(np.sort(_integers(columns[column])), row_numbers)]
    return [column for column in candidates if column not in shuffled] or candidates


def keys_in(name: str, column: pa.ChunkedArray) -> list[str]:
    """A missing key is an empty text."""
    column = _plain(column)
    if pa.types.is_nested(column.type):
        raise InputError(f"{name}: the keys are lists or maps. Name a column of text or numbers with `key_column`.")
    if pa.types.is_floating(column.type):
        return spell_keys(name, column.to_numpy())  # which keeps their precision
    if is_text(column) or "binary" in str(column.type):
        column = column.cast(pa.large_binary())  # since text may not be UTF-8
    return [key.strip(" ") for key in spell_keys(name, column.to_pylist())]


def spell_keys(name: str, keys: Iterable[Any]) -> list[str]:
    """Whole numbers are spelled as integers, whatever their type. A missing key is an empty text."""
    return [_spell(name, row, key) for row, key in enumerate(keys, 1)]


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
    """Categories and extension types, such as UUID, become the values that they stand for."""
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
    if numbers is None or is_named_like_a_key(name):
        return _DISTINCT_SHARE
    return _DISTINCT_SHARE_OF_NUMBERS if numbers.are_whole else np.inf


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """The count starts at 0 or 1, and may start again, as it does in each part of a folder."""
    labels = _integers(column)
    return bool(len(labels) and labels[0] in (0, 1) and np.all((np.diff(labels) == 1) | (labels[1:] == labels[0])))


def _integers(column: pa.ChunkedArray) -> np.ndarray:
    """The result is empty if the column holds anything else."""
    try:
        return pc.cast(column, pa.int64()).to_numpy()
    except pa.ArrowException:
        return np.empty(0, np.int64)
