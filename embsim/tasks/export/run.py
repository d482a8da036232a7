"""Writing a space for other programs."""

import os
from functools import partial
from typing import Any

import click
from typing_extensions import Unpack

from embsim.errors import InputError
from embsim.io.saved.outputs import write_export
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.word2vec import as_word2vec
from embsim.tasks.arguments import Source
from embsim.tasks.command import print_warnings, task, task_command
from embsim.tasks.embed.run import Space, load
from embsim.tasks.export import ExportFlags, ExportOptions
from embsim.tasks.translate.run import load_mapping


@task
def export(
    space: Source,
    file: PathLike,
    *,
    binary: bool | None = None,
    mapping: PathLike | None = None,
    **options: Unpack[ExportOptions],
) -> Space:
    """Write a space in word2vec's format, and return it as it was written.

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
    location = Location.of(file)
    overwrite = options.pop("overwrite")
    if isinstance(space, str | os.PathLike) and Location.of(space).is_same_as(location) and not overwrite:
        raise InputError(f"{location} is the input too. Write elsewhere, or add `overwrite=True`.")
    if not location.is_pipe:
        location.parent.require_writable()
    written = load(space, **options)  # type: ignore[misc]
    if mapping:
        written = Space.of(load_mapping(mapping).map_space(written))
    if binary is None:
        binary = "bin" in location.name.split(".")[1:]
    write_export(location, partial(as_word2vec, written, binary), overwrite)
    return written


@task_command(ExportFlags, prints_json=False)
@click.argument("space")
@click.argument("file")
@click.option("--binary/--text", default=None, help="[default: binary if FILE's name has .bin]")
@click.option("--mapping", metavar="DIR", help="Map the space first, with what `embsim map --out` saved.")
def command(space: str, file: str, **options: Any) -> None:
    print_warnings(export(space, file, **options)._view())
