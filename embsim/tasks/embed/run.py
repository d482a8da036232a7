"""Making and loading spaces. Each input is embedded once, and one that fails does not stop the others."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import click
from typing_extensions import Unpack

from embsim.engines.local import LocalEngine
from embsim.errors import InputError
from embsim.io.saved.bundles import SAVED_SPACE, save_space
from embsim.io.saved.results import Product, make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.reading import Keys
from embsim.measures.noise import Halves
from embsim.options import SpaceOptions
from embsim.report.table import Table
from embsim.report.view import Record, View
from embsim.spaces import space as spaces
from embsim.tasks.arguments import Source
from embsim.tasks.command import REPORT, keys_flag, out_flag, task, task_command
from embsim.tasks.embed import EmbedOptions
from embsim.tasks.inputs import CorpusInput, Input, resolve
from embsim.tasks.results import Result, check_out, saved
from embsim.threads import thread_pool

if TYPE_CHECKING:
    from embsim.corpus.tokenised import TokenisedCorpus

T = TypeVar("T")
U = TypeVar("U")
_CHEAP_TOKENS = 12_000_000
_AT_ONCE = 2
"""While one input is on the driver for its SVD, another can use the executors."""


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
        return space if isinstance(space, cls) else cls(*(getattr(space, field.name) for field in fields(space)))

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
    >>> embsim.embed("scipy-1.txt", min_count=10, dim=50).dim
    50
    """
    [source] = resolve([corpus], options, keys)
    if out is not None:
        _require_free(Location.of(out), options["overwrite"])
    space = Space.of(embed_input(source).space)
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


@dataclass(frozen=True)
class Embedding:
    """An input's space, and the spaces of its two halves if they were asked for."""

    space: spaces.Space
    halves: Halves | None = None
    why_no_halves: str | None = None
    other_splits: tuple[Halves, ...] = ()


def embed_all(
    inputs: Sequence[Input], relative: bool = False, equal_size: bool = False, noise: bool | None = False
) -> list[Embedding | InputError]:
    corpora = [source for source in inputs if isinstance(source, CorpusInput)]
    finished = [source.name for source in inputs if not isinstance(source, CorpusInput)]
    if finished and (relative or equal_size):
        option = "relative" if relative else "equal_size"
        raise InputError(f"`{option}` needs the text, and {finished[0]} is a finished space. Give its corpus.")
    halves = relative or (noise if len(corpora) > 1 else False)
    if not equal_size:
        return attempt_each(lambda source: embed_input(source, halves), inputs)
    with ExitStack() as cached:
        opened = attempt_each(lambda corpus: cached.enter_context(corpus.tokenised()), corpora)
        size = min((corpus.stats.tokens for corpus in opened if not isinstance(corpus, InputError)), default=0)
        return attempt_each(lambda corpus: embed_corpus(corpus.cut_to(size), halves), opened)


def spaces_of(sources: Sequence[Source], options: Any) -> list[spaces.Space]:
    """Return the space of each source, or raise the error of the first that fails."""
    return [succeeded(outcome).space for outcome in embed_all(resolve(sources, options))]


def embed_input(source: Input, halves: bool | None = False, splits: int = 1) -> Embedding:
    if not isinstance(source, CorpusInput):
        return Embedding(source.space(), why_no_halves=f"{source.name} is a finished space, without text to halve.")
    with source.tokenised() as corpus:
        return embed_corpus(corpus, halves, splits)


def embed_corpus(corpus: "TokenisedCorpus", halves: bool | None = False, splits: int = 1) -> Embedding:
    """Build the space. If `halves` is None, they are built if that costs little, and so are further `splits`."""
    from embsim.tasks.embed.building import build_halves, build_space

    space = build_space(corpus)
    is_small = corpus.stats.tokens <= _CHEAP_TOKENS
    is_cheap = is_small and corpus.settings.model == "ppmi"
    if not (halves or (halves is None and is_cheap)):
        return Embedding(space)
    if is_small:  # quicker than a dozen more Spark jobs
        corpus = replace(corpus, lines=LocalEngine().distribute(corpus.lines.collect()))
    try:
        first, *others = (build_halves(corpus, split) for split in range(splits if is_cheap else 1))
        return Embedding(space, first, other_splits=tuple(others))
    except InputError as error:
        return Embedding(space, why_no_halves=str(error))


def engine_of(built: Iterable[spaces.Space]) -> str:
    return "spark" if any(space.engine == "spark" for space in built) else "local"


def attempt_each(work: Callable[[T], U], items: Sequence[T | InputError]) -> list[U | InputError]:
    def attempt(item: T | InputError) -> U | InputError:
        try:
            return item if isinstance(item, InputError) else work(item)
        except InputError as error:
            return error

    with thread_pool(_AT_ONCE) as pool:
        return list(pool.map(attempt, items))


def succeeded(outcome: U | InputError) -> U:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
