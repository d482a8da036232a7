"""Matrices without keys of their own: NumPy's files, and the embedding projector's."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from embsim.errors import InputError
from embsim.spaces.space import Space
from embsim.storage.compression import open_decompressed
from embsim.storage.stores.locations import Location
from embsim.storage.vectors.formats import NPY_MAGIC
from embsim.storage.vectors.rows import tidy_space


def space_of_matrix(name: str, matrix: Any, keys: Sequence[str] | None, limit: int | None = None) -> Space:
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu" or not matrix.size:
        raise InputError(f"{name} is {matrix.dtype} of shape {matrix.shape}. Give a matrix with a row for each item.")
    if keys is None:
        space = tidy_space(name, list(map(str, range(len(matrix))))[:limit], matrix[:limit])
        return replace(space, keys_are=f"{len(matrix)} rows")
    if len(keys) != len(matrix):
        raise InputError(f"{name} has {len(matrix):,} rows and {len(keys):,} keys. Give `keys` one for each row.")
    return tidy_space(name, keys[:limit], matrix[:limit])


def read_numpy(location: Location, name: str, limit: int | None) -> Space:
    """A local `.npy` is mapped, and not read. An `.npz` may hold the keys beside its matrix."""
    try:
        if location.is_local and location.head(len(NPY_MAGIC)) == NPY_MAGIC:
            content = np.load(location.url, mmap_mode="r")
        else:
            with open_decompressed(location) as stream:
                content = np.load(io.BytesIO(stream.read()))
        arrays = {"": content} if isinstance(content, np.ndarray) else dict(content)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        cure = "Save keys as `np.array(keys, dtype=str)`." if "bject" in str(error) else "Copy it again."
        raise InputError(f"{location} is not a whole NumPy file of numbers ({error}). {cure}") from None
    matrices = [each for each in arrays.values() if each.ndim == 2] or list(arrays.values())
    labels = {called: each for called, each in arrays.items() if each.ndim == 1 and each.dtype.kind in "USiu"}
    if len(matrices) != 1 or len(labels) > 1:
        raise InputError(f"{location} holds {', '.join(arrays)}. Save one matrix, with at most one array of keys.")
    keys = None
    if labels and len(arrays) > 1:
        [own] = labels.values()
        keys = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in own.tolist()]
        if len(set(keys)) < len(keys) / 2:
            raise InputError(f"{location}: {', '.join(labels)} mostly repeats, so it holds no keys. Leave it out.")
    return space_of_matrix(name, matrices[0], keys, limit)
