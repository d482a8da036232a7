"""Making, saving and loading one space."""

from dataclasses import fields
from typing import Any

import click
from typing_extensions import Unpack

from embsim.errors import InputError
from embsim.io.saved.bundles import SAVED_SPACE, save_space
from embsim.io.saved.results import Product, make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.reading import Keys
from embsim.options import SpaceOptions
from embsim.report.table import Table
from embsim.report.view import Record, View
from embsim.spaces import space as spaces
from embsim.tasks.arguments import Source
from embsim.tasks.command import REPORT, keys_flag, out_flag, task, task_command
from embsim.tasks.embed import EmbedOptions
from embsim.tasks.embed.embedding import embed_all, succeeded
from embsim.tasks.inputs import CorpusInput, resolve
from embsim.tasks.results import Result, check_out, saved


class SpaceView(View):
    def answer(self) -> list[str]:
        return ["{name} is a space of {words:,} words in {dim} dimensions.".format_map(self.result)]

    def inputs(self) -> list[Record]:
        return [self.result]

    def summary(self) -> Table:
        figures = {**self.result.get("input", {}), **self.result, "format_version": 0}
        counts = {key: count for key, count in figures.items() if isinstance(count, int) and count}
        return Table.of({"what": key.replace("_", " "), "count": count} for key, count in counts.items())


class Space(spaces.Space, Result):
    """Words with their vectors: one row of `vectors` for each of `words`, commonest first."""

    command = "embed"
    view_type = SpaceView

    @classmethod
    def of(cls, space: spaces.Space) -> "Space":
        """Return the same words and vectors as a result, which can show and save itself."""
        return (
            space
            if isinstance(space, cls)
            else cls(**{field.name: getattr(space, field.name) for field in fields(space)})
        )

    def to_dict(self) -> dict[str, Any]:
        return self.summary()

    def to_pandas(self) -> Any:  # type: ignore[override]
        """Return the vectors, with the words as the index."""
        import pandas as pd

        return pd.DataFrame(self.vectors, list(self.words))

    def _save(self, folder: Location, overwrite: bool) -> Location:
        _save_alone(self, folder, overwrite)
        return self._save_report(folder, overwrite, Product.SPACE)


@task
def embed(
    corpus: Source, out: PathLike | None = None, *, keys: Keys | None = None, **options: Unpack[EmbedOptions]
) -> Space:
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
    >>> embsim.embed("scipy-1.txt").dim
    50
    """
    [source] = resolve([corpus], options, keys)
    if out is not None:
        _require_free(Location.of(out), options["overwrite"])
    space = Space.of(succeeded(*embed_all([source])).space)
    if out is not None:
        _save_alone(space, Location.of(out), options["overwrite"])
    return space


@task
def load(source: Source, *, keys: Keys | None = None, **options: Unpack[SpaceOptions]) -> Space:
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
    [resolved] = resolve([source], options, keys)
    if isinstance(resolved, CorpusInput):
        raise InputError(f"{resolved.name} is a corpus, not a saved space or a vector file. Embed it first.")
    return Space.of(resolved.space())


@task_command(EmbedOptions, SpaceView, written=("Saved in {}", REPORT))
@click.argument("corpus")
@keys_flag
@out_flag("The folder to save the space in.", required=True)
def command(corpus: str, out: str, **options: Any) -> Space:
    check_out(Space, out, options, Product.SPACE)
    _require_free(Location.of(out), bool(options.get("overwrite")))
    return saved(embed(corpus, **options), out, options)


def _require_free(folder: Location, overwrite: bool) -> None:
    require_no_other_products(folder, Product.SPACE)
    SAVED_SPACE.require_free(folder, overwrite)


def _save_alone(space: Space, folder: Location, overwrite: bool) -> None:
    make_room(folder, Product.SPACE, SAVED_SPACE, [folder], overwrite)
    save_space(space, folder)
