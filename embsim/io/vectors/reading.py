"""Which inputs hold vectors and not text, and loading them in any of the usual formats."""

import os
import shutil
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from embsim.errors import EmbsimError, InputError
from embsim.io.decoding import open_decompressed
from embsim.io.records.formats import format_by_name
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.columns import holds_vectors, list_columns, numbers_in, spell_keys, without_structs
from embsim.io.vectors.formats import FASTTEXT_MAGIC, as_utf8, first_bytes, sniff
from embsim.io.vectors.rows import clean_space, read_numpy, space_of_matrix
from embsim.io.vectors.tables import read_head, read_table, space_of_table, with_range_index, with_stored_index
from embsim.io.vectors.text_tables import is_json, json_head, may_hold_vectors
from embsim.io.vectors.word2vec import read_vector_binary, read_vector_text
from embsim.io.word_lists import read_keys
from embsim.scratch import temporary_folder
from embsim.settings import VECTOR_FORMATS, Settings
from embsim.spaces.space import UNSURE_KEYS, Space

Keys = PathLike | Sequence[Any]
Loader = Callable[[], Space]
_EMPTY_ARCHIVE_BYTES = 64
_SUPERVISED = 3  # fastText's number for that kind of model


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
    """Name the rows of a matrix that had no keys of its own."""
    space = load()
    if keys is None or not space.keys_are.endswith("rows"):
        return space
    count = int(space.keys_are.split()[0])
    if isinstance(keys, str | os.PathLike):
        names = read_keys(Location.of(keys), settings.encoding, count)
    else:
        names = spell_keys(space.name, keys)
    if len(names) != count:
        raise InputError(f"{space.name} has {count:,} rows and {len(names):,} keys. Give `keys` one for each row.")
    named = space_of_matrix(space.name, space.vectors, [names[int(row)] for row in space.words])
    warnings = [warning for warning in space.warnings if getattr(warning, "code", None) != UNSURE_KEYS]
    return replace(named, warnings=(*warnings, *named.warnings))


def asks_for_vectors(settings: Settings) -> bool:
    return bool(settings.format == "vector-table" or settings.key_column or settings.vector_column)


def loader_of_table(table: pa.Table, source: Any, name: str, settings: Settings) -> Loader | None:
    """`source` is what the caller gave, of which `table` has the columns."""
    if not asks_for_vectors(settings) and not _shows_vectors(without_structs(table), settings):
        return None
    index: Any = getattr(source, "index", None)
    if type(index).__name__ == "RangeIndex":
        table = with_range_index(table, index.name, range(index.start, index.stop, index.step))
    elif isinstance(source, pa.Table | pa.RecordBatch):
        table = with_stored_index(table.replace_schema_metadata(source.schema.metadata))
    return lambda: space_of_table(name, table, settings)


def loader_of_files(location: Location, files: Sequence[File], name: str, settings: Settings) -> Loader | None:
    # Spark saves a model's metadata beside its data, and writes parts without rows.
    parquet = [file for file in files if format_by_name(file.location) == "parquet"]
    tables = parquet if parquet and all("/metadata/" in f.location.url for f in set(files) - set(parquet)) else files
    first = next((file for file in tables if file.size > _EMPTY_ARCHIVE_BYTES), tables[0])
    kind: str | None = settings.format
    if settings.format in ("auto", "vector-table"):
        start = first_bytes(first.location)
        kind = sniff(start)
        table_kind = _kind_of_vector_table(first, start, kind, settings)
        if table_kind:
            return lambda: space_of_table(name, read_table(name, tables, table_kind, settings.encoding), settings)
    if kind not in VECTOR_FORMATS:
        return None
    if len(files) > 1:
        raise InputError(f"{location} holds several files, and {first.location.name} is a vector file. Name one.")
    if kind == "numpy":
        return lambda: read_numpy(first.location, name, settings.max_vocab, settings.key_column)
    return lambda: read_vectors(first.location, name, str(kind), settings)


def _kind_of_vector_table(file: File, start: bytes, sniffed: str | None, settings: Settings) -> str | None:
    """Return the format of a table of vectors, or None for any other file. `start` has its first bytes."""
    kind = format_by_name(file.location)
    text = as_utf8(start)
    if start.startswith(b"PAR1\x15"):
        kind = "parquet"
    elif kind is None and is_json(text):
        kind = "jsonl"
    if kind not in ("parquet", "csv", "tsv", "jsonl"):
        return "csv" if settings.format == "vector-table" and not sniffed else None
    if settings.format == "vector-table" or (kind != "jsonl" and asks_for_vectors(settings)):
        return kind
    if kind == "jsonl" and not (settings.vector_column or may_hold_vectors(text)):
        return None
    try:
        head = json_head(str(file.location), text) if kind == "jsonl" else read_head(file, kind, settings.encoding)
    except (InputError, pa.ArrowException):  # a corpus's reader will say what is wrong
        return None
    # The options may be meant for another input, so JSON Lines without vectors stay a corpus.
    if asks_for_vectors(settings) and (settings.vector_column in head.column_names or list_columns(head)):
        return kind
    if sniffed == "word2vec" and _is_word2vec_with_tabs(head):
        return None
    return kind if _shows_vectors(head, settings) else None


def _shows_vectors(table: pa.Table, settings: Settings) -> bool:
    return settings.text_column not in table.column_names and holds_vectors(table)


def _is_word2vec_with_tabs(head: pa.Table) -> bool:
    """Such a table has no header, and a word first in each row."""
    return bool(head.num_columns) and head.column_names[0] == "column 0." and numbers_in(head[0]) is None


def read_vectors(location: Location, name: str, kind: str, settings: Settings) -> Space:
    if kind == "word2vec":
        return read_vector_text(location, settings.max_vocab, settings.encoding).to_space(name)
    if kind == "word2vec-binary":
        return read_vector_binary(location, settings.max_vocab).to_space(name)
    if kind == "gensim" and not settings.allow_pickle:
        raise InputError(
            f"{location} is a pickle, and opening one can run any code. If you trust it, add `allow_pickle=True`."
        )
    try:
        model = _load_pickle(location) if kind == "gensim" else _load_fasttext(location)
        return from_keyed_vectors(getattr(model, "wv", model), name, settings.max_vocab)
    except EmbsimError:
        raise
    except Exception as error:  # gensim's loaders fail in every conceivable way, and may quote the file
        raise InputError(f"{location} is not a whole {kind} model ({type(error).__name__}). Copy it again.") from None


def from_keyed_vectors(model: Any, name: str, limit: int | None = None) -> Space:
    words = [str(key) for key in model.index_to_key[:limit]]
    return clean_space(name, words, model.vectors[: len(words)])


def _load_fasttext(location: Location) -> Any:
    from gensim.models.fasttext import load_facebook_vectors

    with temporary_folder() as folder:
        # gensim tells compression by the name, and we by the content.
        path = os.path.join(folder, "model.bin")
        with open_decompressed(location) as stream, open(path, "wb") as copy:
            shutil.copyfileobj(stream, copy, 16 << 20)
        with open(path, "rb") as copy:
            header = copy.read(72)
        start = 8 if header.startswith(FASTTEXT_MAGIC) else 0  # models from before 2017 have no magic and no version
        dim, *_, model, buckets = struct.unpack_from("<9i", header, start)
        (entries,) = struct.unpack_from("<i", header, start + 56)
        if model == _SUPERVISED:
            raise InputError(f"{location} is a supervised fastText model, a classifier. Use its .vec file.")
        if not 0 <= 4 * dim * max(buckets, entries) <= os.path.getsize(path):
            raise InputError(f"{location} is cut short, or is a quantised model. Use its .vec file.")
        return load_facebook_vectors(path)


def _load_pickle(location: Location) -> Any:
    from gensim.utils import SaveLoad

    with _with_side_files(location) as path:
        return SaveLoad.load(path)


@contextmanager
def _with_side_files(location: Location) -> Iterator[str]:
    """gensim keeps large arrays beside the pickle, as NAME.vectors.npy and the like, and needs them on disk."""
    if location.is_local:
        yield location.url
        return
    parent = location.parent
    names = [name for name in parent.children() if name.startswith(location.name + ".")]
    with temporary_folder() as folder:
        for source in (location, *(parent / name for name in names)):
            with source.open() as stream, open(os.path.join(folder, source.name), "wb") as copy:
                shutil.copyfileobj(stream, copy, 16 << 20)
        yield os.path.join(folder, location.name)
