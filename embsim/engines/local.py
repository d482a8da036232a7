"""The in-process engine: a thread for each core, and every block in memory. The kernels release the GIL."""

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

import numpy as np

from embsim import machine
from embsim.engines.blocks import Blocks, Engine, T, U
from embsim.engines.packing import pack, unpack
from embsim.errors import EmbsimError
from embsim.threads import side_by_side

_FEWEST_BYTES_MAPPED = 4 << 20
"""Mapping reads only the arrays that a step uses. But it holds a file descriptor, so small blocks are copied."""


@dataclass(frozen=True)
class LocalEngine(Engine):
    name = "local"
    threads: int = field(default_factory=machine.cores)
    spills: bool = False

    @property
    def cores(self) -> int:
        return self.threads

    @property
    def driver_memory(self) -> int:
        return machine.memory_bytes()

    def distribute(self, items: Sequence[T]) -> Blocks[T]:
        kind = SpillingBlocks if self.spills else LocalBlocks
        return kind(self, lambda: [[item] for item in items], iter)

    def spilling(self) -> Engine:
        return replace(self, spills=True)


class LocalBlocks(Blocks[T]):
    """`source` is a function that returns the partitions."""

    def shuffle(self: Blocks[tuple[int, U]], partitions: int) -> Blocks[U]:
        def routed() -> list[Iterable[U]]:
            arrived: list[list[U]] = [[] for _ in range(partitions)]
            for partition, block in self.collect():
                arrived[partition].append(block)
            return list(map(_drained, arrived))

        return LocalBlocks(self.engine, routed, iter)

    def union(self, other: Blocks[T]) -> Blocks[T]:
        return type(self)(self.engine, lambda: [*_unevaluated(self), *_unevaluated(other)], iter)

    def cached(self) -> AbstractContextManager[Blocks[T]]:
        partitions = self._evaluate(self.source())
        return nullcontext(LocalBlocks(self.engine, lambda: partitions, iter))

    def collect(self) -> list[T]:
        return [block for partition in self._evaluate(self.source()) for block in partition]

    def stream(self) -> Iterator[T]:
        partitions = self.source()
        for first in range(0, len(partitions), self.engine.cores):
            for partition in self._evaluate(partitions[first : first + self.engine.cores]):
                yield from partition

    def _evaluate(self, partitions: Sequence[Any]) -> list[list[T]]:
        return side_by_side(lambda partition: list(self.read(partition)), partitions, threads=self.engine.cores)


class SpillingBlocks(LocalBlocks[T]):
    def shuffle(self: Any, partitions: int) -> Blocks[U]:
        def routed() -> list[Iterable[U]]:
            spill = _Spill(partitions)
            self.map(lambda addressed: spill.add(*addressed)).collect()
            return spill.partitions()

        return SpillingBlocks(self.engine, routed, iter)

    def cached(self) -> AbstractContextManager[Blocks[T]]:
        partitions = self.source()
        spill = _Spill(len(partitions))

        def keep(number: int) -> None:
            for block in self.read(partitions[number]):
                spill.add(number, block)

        side_by_side(keep, range(len(partitions)), threads=self.engine.cores)
        return nullcontext(SpillingBlocks(self.engine, spill.partitions, iter))


class _Spill:
    """Packed blocks in a nameless file, which goes when nothing refers to it, however the process ends."""

    def __init__(self, partitions: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._extents: list[list[tuple[int, int]]] = [[] for _ in range(partitions)]
        self._size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, partition: int, block: object) -> None:
        pieces = pack(block)
        size = sum(map(len, pieces))
        with self._lock:
            offset = self._size
            self._extents[partition].append((offset, size))
            self._size += size
        try:
            for piece in pieces:
                while piece:
                    written = os.pwrite(self._file.fileno(), piece, offset)
                    piece, offset = piece[written:], offset + written
        except OSError as error:
            raise EmbsimError(f"{tempfile.gettempdir()}: {error.strerror}. Point TMPDIR at a larger disk.") from None

    def partitions(self) -> list[Iterable[Any]]:
        return [starmap(self._load, extents) for extents in self._extents]

    def _load(self, offset: int, size: int) -> Any:
        if size < _FEWEST_BYTES_MAPPED:
            content = np.empty(size, np.uint8).data
            os.preadv(self._file.fileno(), [content], offset)
            return unpack(content)
        lead = offset % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(self._file.fileno(), lead + size, access=mmap.ACCESS_COPY, offset=offset - lead)
        return unpack(memoryview(mapped)[lead:])


def _drained(blocks: list[T]) -> Iterator[T]:
    """Let go of each block as it is handed on, so that a shuffle's memory is freed while it is read."""
    while blocks:
        yield blocks.pop()


def _unevaluated(blocks: Blocks[T]) -> Iterator[Iterator[T]]:
    def evaluate(partition: Any) -> Iterator[T]:
        yield from blocks.read(partition)

    return map(evaluate, blocks.source())
