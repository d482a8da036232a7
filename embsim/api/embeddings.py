"""Turning inputs into spaces, each once, so that one bad input does not stop the others."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from embsim.api.inputs import CorpusInput, Input
from embsim.engines.local import LocalEngine
from embsim.errors import InputError
from embsim.measures.noise import Halves
from embsim.spaces.space import Space
from embsim.threads import thread_pool

if TYPE_CHECKING:
    from embsim.pipeline.corpus import Corpus

T = TypeVar("T")
U = TypeVar("U")
_CHEAP_TOKENS = 12_000_000
_AT_ONCE = 2
"""While one input is on the driver for its SVD, another can use the executors."""


@dataclass(frozen=True)
class Embedding:
    """An input's space, and the spaces of its two halves if they were asked for."""

    space: Space
    halves: Halves | None = None
    why_no_halves: str | None = None
    other_splits: tuple[Halves, ...] = ()


def embed_all(
    inputs: Sequence[Input], relative: bool = False, equal_size: bool = False, noise: bool | None = False
) -> list[Embedding | InputError]:
    ready = [found.name for found in inputs if not isinstance(found, CorpusInput)]
    if ready and (relative or equal_size):
        option = "relative" if relative else "equal_size"
        raise InputError(f"`{option}` needs the text, and {ready[0]} is a finished space. Give its corpus.")
    halves = relative or (noise if len(inputs) - len(ready) > 1 else False)
    if equal_size:
        return _embed_at_equal_size([found for found in inputs if isinstance(found, CorpusInput)], halves)
    return attempt_each(lambda found: embed_input(found, halves), inputs)


def embed_input(found: Input, halves: bool | None = False, splits: int = 1) -> Embedding:
    if not isinstance(found, CorpusInput):
        return Embedding(found.space(), why_no_halves=f"{found.name} is a finished space, without text to halve.")
    with found.open() as corpus:
        return embed_corpus(corpus, halves, splits)


def embed_corpus(corpus: "Corpus", halves: bool | None = False, splits: int = 1) -> Embedding:
    """If `halves` is None, they are built if that costs little. So are further `splits` into halves."""
    from embsim.pipeline.embedding import build_halves, build_space

    space = build_space(corpus)
    is_small = corpus.totals.tokens <= _CHEAP_TOKENS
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


def engine_of(spaces: Iterable[Space]) -> str:
    return "spark" if any(space.engine == "spark" for space in spaces) else "local"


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


def _embed_at_equal_size(inputs: Sequence[CorpusInput], halves: bool | None) -> list[Embedding | InputError]:
    with ExitStack() as cached:
        corpora = attempt_each(lambda found: cached.enter_context(found.open()), inputs)
        size = min((corpus.totals.tokens for corpus in corpora if not isinstance(corpus, InputError)), default=0)
        return attempt_each(lambda corpus: embed_corpus(corpus.cut_to(size), halves), corpora)
