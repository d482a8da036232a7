"""Turning many inputs into spaces, each once, so that one bad input does not stop the others."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from embsim.api.inputs import CorpusInput, Input
from embsim.errors import InputError
from embsim.measures.relative import Halves
from embsim.spaces.space import Space
from embsim.threads import thread_pool

if TYPE_CHECKING:
    from embsim.spark.corpus import Corpus

T = TypeVar("T")
U = TypeVar("U")
_NOT_HALVED = "No relative score: "
AT_ONCE = 2
"""While one input is on the driver for its SVD, another can use the executors."""


@dataclass(frozen=True)
class Built:
    space: Space
    halves: Halves | None = None

    @property
    def cannot_be_halved(self) -> bool:
        """A vector file has no text, and a small corpus too little."""
        return not self.space.statistics or any(each.startswith(_NOT_HALVED) for each in self.space.warnings)


def build_all(inputs: Sequence[Input], halves: bool, equal_size: bool) -> list[Built | InputError]:
    ready = [found.name for found in inputs if not isinstance(found, CorpusInput)]
    if ready and (halves or equal_size):
        option = "--relative" if halves else "--equal-size"
        raise InputError(f"{option} needs the text, and {ready[0]} is a finished space. Give its corpus.")
    corpora = [found for found in inputs if isinstance(found, CorpusInput)]
    if equal_size:
        return _build_at_equal_size(corpora, halves)
    return attempt_each(lambda found: build_one(found, halves), inputs)


def build_one(found: Input, halves: bool) -> Built:
    if not isinstance(found, CorpusInput):
        return Built(found.space())
    with found.open() as corpus:
        return build_from(corpus, halves)


def build_from(corpus: "Corpus", halves: bool) -> Built:
    from embsim.spark.embedding import build_halves, build_space

    space = build_space(corpus)
    try:
        return Built(space, build_halves(corpus) if halves else None)
    except InputError as error:
        return Built(replace(space, warnings=(*space.warnings, f"{_NOT_HALVED}{error}")))


def attempt_each(work: Callable[[T], U], items: Sequence[T | InputError]) -> list[U | InputError]:
    def attempt(item: T | InputError) -> U | InputError:
        try:
            return item if isinstance(item, InputError) else work(item)
        except InputError as error:
            return error

    with thread_pool(AT_ONCE) as pool:
        return list(pool.map(attempt, items))


def succeeded(outcome: U | InputError) -> U:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _build_at_equal_size(inputs: Sequence[CorpusInput], halves: bool) -> list[Built | InputError]:
    with ExitStack() as cached:
        corpora = attempt_each(lambda found: cached.enter_context(found.open()), inputs)
        size = min((corpus.census.tokens for corpus in corpora if not isinstance(corpus, InputError)), default=0)
        return attempt_each(lambda corpus: build_from(corpus.cut_to(size), halves), corpora)
