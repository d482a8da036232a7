"""What the distributed steps may do with blocks. Spark moves a few large objects, not billions of small ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from embsim.errors import InputError
from embsim.storage import remote

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Blocks(ABC, Generic[T]):
    source: Any
    read: Callable[[Any], Iterable[T]]
    """What a task makes of one partition of `source`. Consecutive steps are fused here."""

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @abstractmethod
    def shuffle(self: "Blocks[tuple[int, U]]", partitions: int) -> "Blocks[U]":
        """Send each block to the partition whose number it is paired with."""

    @abstractmethod
    def union(self, other: "Blocks[T]") -> "Blocks[T]": ...

    @abstractmethod
    def cached(self) -> AbstractContextManager["Blocks[T]"]:
        """On the executors' disks, which leaves the heap to the blocks in transit."""

    @abstractmethod
    def collect(self) -> list[T]: ...

    @abstractmethod
    def stream(self) -> Iterator[T]:
        """A few partitions at a time, which keeps under the driver's result limit."""

    def map_partitions(self, step: Callable[[Iterable[T]], Iterable[U]]) -> "Blocks[U]":
        read = self.read  # the closure must not hold the source
        same_kind: Any = type(self)
        return same_kind(self.source, lambda partition: step(read(partition)))

    def flat_map(self, step: Callable[[T], Iterable[U]]) -> "Blocks[U]":
        return self.map_partitions(lambda blocks: (result for block in blocks for result in step(block)))

    def map(self, step: Callable[[T], U]) -> "Blocks[U]":
        return self.map_partitions(lambda blocks: map(step, blocks))

    def reduce_partitions(self, step: Callable[[list[T]], U]) -> "Blocks[U]":
        """One result for each partition that holds anything."""
        return self.map_partitions(lambda blocks: [step(held)] if (held := list(blocks)) else [])


def as_task(routed: Blocks[tuple[int, Any]]) -> Callable[[Any], Iterator[tuple[int, Any]]]:
    """The steps as they run on an executor, with the driver's access to stores."""
    read, access = routed.read, remote.access_settings()

    def task(partition: Any) -> Iterator[tuple[int, Any]]:
        remote.adopt(access)
        try:
            yield from read(partition)
        except InputError as error:
            # Bad input travels to the driver as data: retries cannot cure it, and its message stays whole.
            yield 0, error

    return task


def arrivals(blocks: Iterable[Any]) -> Iterator[Any]:
    """What a task sent, with any bad input raised again."""
    for block in blocks:
        if isinstance(block, InputError):
            raise block
        yield block
