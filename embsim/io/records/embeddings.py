"""Records' own embeddings, from a column of lists of numbers."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Mask, offsets_of, unit_rows
from embsim.errors import InputError
from embsim.io.records.cells import Path, field_of, matching_name
from embsim.io.records.records import Rows

VECTORS = pa.large_list(pa.float32())
"""In the document table. A record without a vector has an empty list."""


def vectors_in(rows: Rows, path: Path, place_of: Callable[[int], str]) -> pa.Array:
    """Return each row's vector at length 1. `place_of` names a row in messages."""
    column = ".".join(path)
    try:
        lists = _lists_at(rows, path)
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        values = lists.flatten().cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
    except (pa.ArrowException, TypeError):
        raise InputError(
            f"{place_of(0)} or a later record has no plain list of numbers in {column!r}. "
            "Give dense vectors as lists, in Parquet, Arrow or JSON Lines."
        ) from None
    filled = np.flatnonzero(lengths)
    width = int(np.bincount(lengths[filled], minlength=1).argmax())
    for row in filled[lengths[filled] != width][:1]:
        raise InputError(
            f"{place_of(row)} has {lengths[row]:,} numbers in {column!r}, where most have {width:,}. "
            "Embed all records with one model."
        )
    matrix = values.reshape(len(filled), width)
    for row in filled[~np.isfinite(matrix).all(axis=1)][:1]:
        raise InputError(f"{place_of(row)} has NaN, null or infinity in {column!r}. Embed it again, or leave it out.")
    return as_column(unit_rows(matrix), lengths > 0)


def as_column(matrix: Floats, is_filled: Mask | None = None) -> pa.Array:
    """The matrix has a row for each cell that `is_filled`."""
    lengths = np.full(len(matrix), matrix.shape[1]) if is_filled is None else is_filled * matrix.shape[1]
    return pa.LargeListArray.from_arrays(offsets_of(lengths), pa.array(matrix.ravel(), pa.float32()))


def as_matrix(column: pa.Array, width: int | None = None) -> Floats:
    """Return a row for each cell, of zeros for an empty one. All must have one length, which may be known."""
    lengths = pc.list_value_length(column).to_numpy()
    matrix = np.zeros((len(column), require_one_length([*np.unique(lengths).tolist(), width or 0])), np.float32)
    matrix[lengths > 0] = column.flatten().to_numpy().reshape(np.count_nonzero(lengths), matrix.shape[1])
    return matrix


def require_one_length(lengths: Iterable[int]) -> int:
    """Return the length that all vectors have, but for those of none."""
    known = sorted(set(lengths) - {0})
    if len(known) > 1:
        raise InputError(
            f"Some vectors have {known[0]:,} numbers and some {known[-1]:,}. Embed all the inputs with one model."
        )
    return max(known, default=0)


def stand_ins(vectors: pa.Array) -> pa.Array:
    """Return a text for records that have none: a number that only equal vectors share, and that holds no word."""
    numbers = [hashlib.blake2b(row, digest_size=8).digest() for row in as_matrix(vectors)]
    spelled = pa.array(np.frombuffer(b"".join(numbers), "<u8")).cast(pa.large_string()).cast(pa.large_binary())
    return pc.if_else(pc.greater(pc.list_value_length(vectors), 0), spelled, None)


def _lists_at(rows: Rows, path: Path) -> pa.Array:
    if isinstance(rows.content, list):
        cells: list[Any] = rows.content
        for name in path:
            cells = [field_of(cell, name) if isinstance(cell, dict) else None for cell in cells]
        return pa.array(cells, pa.large_list(pa.float64()))
    values = rows.content.to_struct_array()
    for name in path:
        spelling = matching_name([member.name for member in values.type], name)
        if spelling is None:
            return pa.nulls(len(rows), VECTORS)
        values = pc.struct_field(values, [spelling])
    if pa.types.is_struct(values.type) and pc.all(pc.equal(pc.struct_field(values, "type"), 1)).as_py():
        return pc.struct_field(values, "values")  # Spark ML's dense vector
    return values.cast(VECTORS) if values.null_count == len(values) else values
