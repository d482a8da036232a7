"""All that the pipeline knows of an engine: partitioned collections of a few large objects, called blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Engine(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def cores(self) -> int:
        """How many tasks can run at once."""

    @property
    @abstractmethod
    def driver_memory(self) -> int:
        """The bytes that this process may use."""

    @abstractmethod
    def distribute(self, items: Sequence[T]) -> "Blocks[T]":
        """One partition for each item."""

    def spilling(self) -> "Engine":
        """One that keeps shuffled and cached blocks on disk, for data that need not fit in memory."""
        return self

    @property
    def can_share(self) -> bool:
        return True

    def sharing(self, fetch: Callable[[Any], T]) -> AbstractContextManager[Callable[[Any], Callable[[], T]]]:
        """From a key to a handle, which gives a task what `fetch` gives. It travels to an executor at most once."""
        return nullcontext(lambda key: partial(fetch, key))

    def to_frame(self, tables: "Blocks[Any]", schema: Any) -> Any:
        """Arrow tables as the engine's own DataFrame. Only an engine that has read one is asked."""
        raise NotImplementedError


@dataclass(frozen=True)
class Blocks(ABC, Generic[T]):
    """Steps run when blocks are collected, and again each time unless they are cached.

    A step must be picklable, must give the same for the same input, and must not change the blocks it is given.
    """

    engine: Engine
    source: Any
    read: Callable[[Any], Iterable[T]]
    """What a task makes of one partition of `source`. Consecutive steps are fused here."""

    @abstractmethod
    def shuffle(self: "Blocks[tuple[int, U]]", partitions: int) -> "Blocks[U]":
        """Send each block to the partition whose number it is paired with. They arrive in any order."""

    @abstractmethod
    def union(self, other: "Blocks[T]") -> "Blocks[T]": ...

    @abstractmethod
    def cached(self) -> AbstractContextManager["Blocks[T]"]:
        """Computed once, on entering or on first use."""

    @abstractmethod
    def collect(self) -> list[T]:
        """In the order of the partitions."""

    @abstractmethod
    def stream(self) -> Iterator[T]:
        """Like `collect`, a few partitions at a time."""

    def map_partitions(self, step: Callable[[Iterable[T]], Iterable[U]]) -> "Blocks[U]":
        read = self.read  # the closure must hold neither the source nor the engine
        retyped: Any = self
        return replace(retyped, read=lambda partition: step(read(partition)))

    def flat_map(self, step: Callable[[T], Iterable[U]]) -> "Blocks[U]":
        return self.map_partitions(lambda blocks: (result for block in blocks for result in step(block)))

    def map(self, step: Callable[[T], U]) -> "Blocks[U]":
        return self.map_partitions(lambda blocks: map(step, blocks))

    def reduce_partitions(self, step: Callable[[list[T]], U]) -> "Blocks[U]":
        """One result for each partition that holds anything."""
        return self.map_partitions(lambda blocks: [step(held)] if (held := list(blocks)) else [])
