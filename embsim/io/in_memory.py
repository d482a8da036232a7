"""Callers' tables, lists and arrays as Arrow or NumPy. No library is imported that the caller has not."""

import os
from collections.abc import Mapping
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.errors import InputError
from embsim.io.records.arrow_tables import as_table, schema_of, storable_schema
from embsim.io.records.cells import without_views
from embsim.io.records.records import Rows

_ENTRIES_JUDGED = 100


def is_dict_of_vectors(source: Any) -> bool:
    """Tell a dict of vectors from one that names inputs."""
    if not isinstance(source, Mapping):
        return False
    values = list(islice((value for value in source.values() if value is not None), _ENTRIES_JUDGED))
    return 2 * sum(map(_is_vector, values)) > len(values)


def stack_vectors(vectors: Mapping[Any, Any], name: str) -> np.ndarray:
    """Return a matrix with a row for each entry of a dict of vectors, and NaN for an entry that is None."""
    width = next(len(_as_numpy(value).ravel()) for value in vectors.values() if _is_vector(value))
    matrix = np.full((len(vectors), width), np.nan, np.float32)
    for row, value in enumerate(vectors.values()):
        if value is None:
            continue
        try:
            matrix[row] = _as_numpy(value).reshape(width)
        except (ValueError, TypeError):
            raise InputError(
                f"{name}, entry {row + 1:,}: this is not a vector of {width:,} numbers. Mend it."
            ) from None
    return matrix


def _is_vector(value: Any) -> bool:
    """A matrix of one row counts, since encoders give one for a single text."""
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(number, Real) for number in value)
    if hasattr(type(value), "columns") or not (hasattr(value, "dtype") and hasattr(value, "shape")):
        return False
    shape = tuple(value.shape)
    return bool(shape) and shape[:-1] in ((), (1,)) and shape[-1] > 0 and _as_numpy(value[:1]).dtype.kind in "fiu"


def _as_numpy(values: Any) -> np.ndarray:
    is_torch = any(kind.__name__ == "Tensor" for kind in type(values).__mro__) and hasattr(values, "detach")
    return values.detach().cpu().float().numpy() if is_torch else np.asarray(values)


def as_matrix(source: Any) -> np.ndarray | None:
    if type(source).__name__ == "Tensor":
        source = _as_numpy(source)
    first_row = source[0] if isinstance(source, list | tuple) and source else None
    if _is_vector(first_row) and np.asarray(first_row).dtype.kind == "f":
        source = np.asarray(source)
    return source if isinstance(source, np.ndarray) and source.dtype.kind in "fiu" else None


def as_arrow(source: Any, name: str) -> pa.Table | None:
    library = type(source).__module__.partition(".")[0]
    if library == "pandas" and type(source).__name__ == "Series" and is_dict_of_vectors(source.head().to_dict()):
        source = source.to_frame("vector")  # whose index has the keys
    if library == "pandas" and hasattr(source, "columns"):
        columns = {str(called): _column(cells) for called, cells in source.items()}
        for level, called in enumerate(source.index.names if type(source.index).__name__ != "RangeIndex" else ()):
            columns.setdefault(str(called or f"__index_level_{level}__"), _column(source.index.get_level_values(level)))
        return pa.table(columns)
    if hasattr(source, "with_format") and hasattr(source, "num_rows"):  # a Hugging Face dataset, with its selection
        source = source.with_format("arrow")[:]
    elif library == "polars":
        source = (source.collect() if hasattr(source, "collect") else source).to_arrow()
    if isinstance(source, pa.Table | pa.RecordBatch):
        table = pa.table(source)
        return table.cast(pa.schema(without_views(pa.struct(table.schema)), table.schema.metadata))
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return pa.table({"text": source.cast(without_views(source.type))})
    if library not in ("pandas", "datasets") and not isinstance(source, list | tuple | np.ndarray):
        return None
    cells = list(source)
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        rows = Rows(list(map(dict, cells)))
        return as_table(rows, storable_schema(schema_of(rows)))
    if cells and all(isinstance(cell, str | os.PathLike) and os.path.isfile(cell) for cell in cells[:5]):
        raise InputError(f"{name} lists files, and a list is read as the text itself. Give their folder or a pattern.")
    return pa.table({"text": _column([" ".join(cell) if is_list_of_strings(cell) else cell for cell in cells])})


def is_list_of_strings(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and all(isinstance(item, str) for item in value)


def _column(cells: Any) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError):  # mixed, as pandas allows
        rows = Rows([{"": cell} for cell in cells])
        return as_table(rows, pa.schema({"": pa.string()}))[0]
