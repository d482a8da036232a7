"""Pre-trained vectors in any of the usual formats."""

import os
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.io.decoding import open_decompressed
from embsim.io.stores.locations import Location
from embsim.io.vectors.formats import FASTTEXT_MAGIC
from embsim.io.vectors.rows import tidy_space
from embsim.io.vectors.word2vec import read_vector_binary, read_vector_text
from embsim.scratch import temporary_folder
from embsim.settings import Settings
from embsim.spaces.space import Space

_SUPERVISED = 3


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
    return tidy_space(name, words, model.vectors[: len(words)])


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
