"""Which inputs hold vectors and not text, and how each is loaded."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from embsim.errors import InputError
from embsim.options import VECTOR_FORMATS, Settings
from embsim.spaces.space import Space
from embsim.storage.corpora.formats import format_by_name
from embsim.storage.key_files import read_keys
from embsim.storage.stores.listing import File
from embsim.storage.stores.locations import Location, PathLike
from embsim.storage.vectors.arrays import read_numpy, space_of_matrix
from embsim.storage.vectors.formats import sniff
from embsim.storage.vectors.reading import read_vectors
from embsim.storage.vectors.tables import holds_vectors, read_table, space_of_table

Keys = PathLike | Sequence[Any]
Loader = Callable[[], Space]


def keys_for_each(keys: Keys | None, inputs: int) -> list[Keys | None]:
    """One file or list serves all the inputs, and otherwise there is one for each."""
    if keys is None or isinstance(keys, str | os.PathLike):
        return [keys] * inputs
    listed = list(keys)
    if len(listed) in (1, inputs):
        return listed * (inputs // len(listed))
    if isinstance(listed[0], str | os.PathLike) and os.path.isfile(listed[0]) and len(listed) < 10:
        raise InputError(f"There are {inputs} inputs and {len(listed)} files of `keys`. Give one, or one for each.")
    return [listed] * inputs


def with_keys(load: Loader, keys: Keys | None, settings: Settings) -> Space:
    """Names the rows of a matrix that had no keys of its own."""
    space = load()
    if keys is None or not space.keys_are.endswith("rows"):
        return space
    count = int(space.keys_are.split()[0])
    if isinstance(keys, str | os.PathLike):
        names = read_keys(Location.of(keys), settings.encoding, count)
    else:
        names = list(map(str, keys))
    if len(names) != count:
        raise InputError(f"{space.name} has {count:,} rows and {len(names):,} keys. Give `keys` one for each row.")
    named = space_of_matrix(space.name, space.vectors, [names[int(row)] for row in space.words])
    return replace(named, warnings=(*space.warnings, *named.warnings))


def asks_for_vectors(settings: Settings) -> bool:
    return bool(settings.format == "vector-table" or settings.key_column or settings.vector_column)


def loader_of_table(table: pa.Table, name: str, settings: Settings) -> Loader | None:
    if asks_for_vectors(settings) or holds_vectors(table):
        return lambda: space_of_table(name, table, settings)
    return None


def loader_of_files(location: Location, files: Sequence[File], name: str, settings: Settings) -> Loader | None:
    # Spark saves a model's metadata beside its data.
    parquet = [file for file in files if format_by_name(file.location) == "parquet"]
    tables = parquet if parquet and all("/metadata/" in f.location.url for f in set(files) - set(parquet)) else files
    kind = sniff(files[0].location) if settings.format in ("auto", "vector-table") else settings.format
    table_kind = format_by_name(tables[0].location)
    if table_kind in ("parquet", "csv", "tsv") and settings.format in ("auto", "vector-table"):
        head = None
        with suppress(InputError, StopIteration, pa.ArrowException):  # a corpus's reader will say what is wrong
            head = read_table(tables, table_kind, settings.encoding, head_only=True)
        # A key, a tab and numbers is word2vec's text too.
        has_keys = kind == "word2vec" and head and not re.fullmatch(r"-?\d*[.,]\d+([eE].*)?", str(head[0][-1]))
        if asks_for_vectors(settings) or (head is not None and not has_keys and holds_vectors(head)):
            return lambda: space_of_table(name, read_table(tables, str(table_kind), settings.encoding), settings)
    if kind not in VECTOR_FORMATS:
        return None
    if len(files) > 1:
        raise InputError(f"{location} holds several files, and {files[0].location.name} is a vector file. Name one.")
    if kind == "numpy":
        return lambda: read_numpy(files[0].location, name, settings.max_vocab)
    return lambda: read_vectors(files[0].location, name, str(kind), settings)
