"""Blocks pass through the JVM in fragments. It copies each record several times, so a whole block would take fresh
pages for every copy, and could exhaust a small heap.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from embsim.engines.packing import pack, unpack
from embsim.errors import EmbsimError, InputError

_FRAGMENT_BYTES = 1 << 18
Fragment = tuple[int, int, int, int, bytes]
"""The block's route, its random id and its size, and where in it these bytes belong."""


def fragments_of(route: int, block: object) -> Iterator[Fragment]:
    pieces = pack(block)
    block_id, size = secrets.randbits(63), sum(map(len, pieces))
    position = 0
    for data in _evenly_cut(pieces):
        yield route, block_id, size, position, data
        position += len(data)


def reassemble(fragments: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """Yield each block once its fragments are there. They may come in any order, but all by one route."""
    routes = set()
    waiting: dict[int, tuple[memoryview, int]] = {}
    for route, block_id, size, position, data in fragments:
        content, missing = waiting.pop(block_id, None) or (np.empty(size, np.uint8).data, size)
        content[position : position + len(data)] = memoryview(data).cast("B")
        if missing > len(data):
            waiting[block_id] = content, missing - len(data)
            continue
        block = unpack(content)
        if isinstance(block, InputError):  # which a task met
            raise block
        routes.add(route)
        if len(routes) > 1:
            raise EmbsimError("This Spark does not partition by Murmur3, which embsim relies on.")
        yield block
    if waiting:
        raise EmbsimError("Spark delivered only part of a block. Run the job again.")


def _evenly_cut(pieces: Iterable[memoryview]) -> Iterator[bytes]:
    gathered: list[memoryview] = []
    room = _FRAGMENT_BYTES
    for piece in pieces:
        while len(piece) > room:
            yield b"".join([*gathered, piece[:room]])
            gathered, piece, room = [], piece[room:], _FRAGMENT_BYTES
        gathered.append(piece)
        room -= len(piece)
    yield b"".join(gathered)
