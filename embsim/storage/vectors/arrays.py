"""Matrices, with or without keys, and NumPy's files of them."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.errors import Caution, InputError
from embsim.spaces.space import UNSURE_KEYS, Space
from embsim.storage.compression import open_decompressed
from embsim.storage.stores.locations import Location
from embsim.storage.vectors.formats import NPY_MAGIC
from embsim.storage.vectors.keys import choose_keys, keys_in
from embsim.storage.vectors.rows import tidy_space


def space_of_matrix(
    name: str, matrix: Any, keys: Sequence[str] | None, limit: int | None = None, doubtful: Sequence[str] = ()
) -> Space:
    """A row whose key is empty is dropped. `doubtful` names the columns that may have held the missing `keys`."""
    _require_matrix(name, matrix)
    if keys is None:
        space = tidy_space(name, list(map(str, range(len(matrix))))[:limit], matrix[:limit])
        doubt = Caution(
            UNSURE_KEYS,
            f"{name}: embsim cannot tell whether {' or '.join(doubtful):.200} holds its keys. Name their column with "
            "`key_column`. To pair rows by their place, leave such columns out, or give `keys`.",
        )
        warnings = (*space.warnings, doubt) if doubtful else space.warnings
        return replace(space, keys_are=f"{len(matrix)} rows", warnings=warnings)
    if len(keys) != len(matrix):
        raise InputError(f"{name} has {len(matrix):,} rows and {len(keys):,} keys. Give `keys` one for each row.")
    keys, matrix = keys[:limit], matrix[:limit]
    if all(keys):
        return tidy_space(name, keys, matrix)
    rows = [row for row, key in enumerate(keys) if key]
    if not rows:
        raise InputError(f"{name} has only empty keys. Name the column that holds them with `key_column`.")
    notes = {"missing-keys": f"{len(keys) - len(rows):,} rows without a key were dropped."}
    return tidy_space(name, [keys[row] for row in rows], matrix[rows], notes)


def read_numpy(location: Location, name: str, limit: int | None, key_array: str | None = None) -> Space:
    """A local `.npy` is mapped, and not read. An `.npz` may hold the keys beside its matrix."""
    arrays = _load_arrays(location)
    matrices = [array for array in arrays.values() if array.ndim == 2] or list(arrays.values())
    if len(matrices) != 1:
        raise InputError(f"{location} holds {', '.join(arrays):.200}. Save one matrix, with one array of keys.")
    [matrix] = matrices
    _require_matrix(name, matrix)
    labels = {label: array for label, array in arrays.items() if array.ndim == 1 and array.dtype.kind in "USiuf"}
    columns = pa.table({label: _as_column(array) for label, array in labels.items() if len(array) == len(matrix)})
    column = key_array if key_array in columns.column_names else choose_keys(name, columns, matrix).column
    if column:
        return space_of_matrix(name, matrix, keys_in(name, columns[column]), limit)
    # These repeat too often to be keys, or are of the wrong length. Floats of another length are something else.
    doubtful = [label for label, array in labels.items() if label in columns.column_names or array.dtype.kind != "f"]
    return space_of_matrix(name, matrix, None, limit, doubtful)


def _require_matrix(name: str, matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu" or not matrix.size:
        raise InputError(f"{name} is {matrix.dtype} of shape {matrix.shape}. Give a matrix with a row for each item.")


def _as_column(array: np.ndarray) -> pa.Array:
    """Arrow would cut bytes at their first zero, and takes no other byte order than the machine's."""
    return pa.array(array.tolist() if array.dtype.kind in "US" else array.astype(array.dtype.newbyteorder("=")))


def _load_arrays(location: Location) -> dict[str, np.ndarray]:
    try:
        if location.is_local and location.head(len(NPY_MAGIC)) == NPY_MAGIC:
            content = np.load(location.url, mmap_mode="r")
        else:
            with open_decompressed(location) as stream:
                content = np.load(io.BytesIO(stream.read()))
        return {"": content} if isinstance(content, np.ndarray) else dict(content)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        if "bject" in str(error):
            raise InputError(f"{location} holds Python objects. Save keys as `np.array(keys, dtype=str)`.") from None
        raise InputError(f"{location} is not a whole NumPy file of numbers. Copy it again.") from None
