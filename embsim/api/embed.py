"""Making, loading and exporting one space."""

import os
from functools import partial
from typing import Any

from embsim.api.embeddings import embed_input
from embsim.api.inputs import CorpusInput, Source, resolve
from embsim.api.keywords import accepts
from embsim.api.mapping import load_mapping
from embsim.api.vector_inputs import Keys
from embsim.errors import InputError
from embsim.io.saved.bundles import SAVED_SPACE, save_space
from embsim.io.saved.outputs import write_export
from embsim.io.saved.results import make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.word2vec import as_word2vec
from embsim.options import EngineOptions, OutputOptions, Settings
from embsim.spaces.space import Space


@accepts(Settings, EngineOptions, OutputOptions)
def embed(corpus: Source, out: PathLike | None = None, *, keys: Keys | None = None, **settings: Any) -> Space:
    """Build a space from a corpus.

    Parameters
    ----------
    corpus : path, URL, table or list of texts
        A file, a folder or a glob. A space or a vector file is taken as it is.
    out : path or URL, optional
        A folder to save the space in.
    keys : path or list, optional
        Names the rows of a matrix.

    Examples
    --------
    >>> embsim.embed("scipy-1.txt", min_count=10, dim=50).dim
    50
    """
    [found] = resolve([corpus], Settings.of(settings), EngineOptions.of(settings), keys=keys)
    folder, overwrite = None if out is None else Location.of(out), OutputOptions.of(settings).overwrite
    if folder:
        require_no_other_products("embed", folder)
        SAVED_SPACE.require_free(folder, overwrite)
    space = embed_input(found).space
    if folder:
        make_room("embed", folder, SAVED_SPACE, [folder], overwrite)
        save_space(space, folder)
    return space


@accepts(Settings)
def load(source: Source, *, keys: Keys | None = None, **settings: Any) -> Space:
    """Open a saved space, a vector file, a matrix or a model's folder. Java is not started.

    Parameters
    ----------
    source : path, URL, matrix or table of vectors
    keys : path or list, optional
        Names the rows of a matrix.

    Examples
    --------
    >>> embsim.load(numpy.eye(3), keys=["red", "green", "blue"])["green"].tolist()
    [0.0, 1.0, 0.0]
    """
    [found] = resolve([source], Settings.of(settings), None, keys=keys)
    if isinstance(found, CorpusInput):
        raise InputError(f"{found.name} is a corpus, not a saved space or a vector file. Embed it first.")
    return found.space()


@accepts(Settings, OutputOptions)
def export(
    space: Source, file: PathLike, *, binary: bool | None = None, mapping: PathLike | None = None, **settings: Any
) -> Space:
    """Write a space in word2vec's format, and give it back as it was written.

    Parameters
    ----------
    space : path, URL, Space or KeyedVectors
        What to write.
    file : path or URL
        It is compressed if it ends in `.gz` or the like.
    binary : bool, optional
        By default, whether the name has `.bin`.
    mapping : path or URL, optional
        A saved mapping to apply first.

    Examples
    --------
    >>> len(embsim.export(numpy.eye(3), "three.vec"))
    3
    """
    location, overwrite = Location.of(file), OutputOptions.of(settings).overwrite
    if isinstance(space, str | os.PathLike) and Location.of(space).is_same_as(location) and not overwrite:
        raise InputError(f"{location} is the input too. Write elsewhere, or add `overwrite=True`.")
    if not location.is_pipe:
        location.parent.require_writable()
    loaded = load(space, **vars(Settings.of(settings)))
    written = load_mapping(mapping).map_space(loaded) if mapping else loaded
    binary = "bin" in location.name.split(".")[1:] if binary is None else binary
    write_export(location, partial(as_word2vec, written, binary), overwrite)
    return written
