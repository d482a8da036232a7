"""A block as bytes, for a file or a socket. Its arrays lie beside its pickle, so that neither end copies them."""

import pickle
from typing import Any

import numpy as np

_ALIGNMENT = 64


def pack(block: object) -> list[memoryview]:
    """Return pieces to be put end to end: a table of sizes, the pickle and the arrays, each with its padding."""
    arrays: list[pickle.PickleBuffer] = []
    data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL, buffer_callback=arrays.append)
    parts = [memoryview(data), *(array.raw() for array in arrays)]
    table = np.array([len(parts), *map(len, parts)], np.int64).data.cast("B")
    padded = (piece for part in (table, *parts) for piece in (part, memoryview(bytes(-len(part) % _ALIGNMENT))))
    return list(filter(len, padded))


def unpack(content: memoryview) -> Any:
    """Return the block, whose arrays are views of `content`."""
    [count] = np.frombuffer(content, np.int64, 1)
    table = np.frombuffer(content, np.int64, 1 + count)
    parts = []
    start = 0
    for size in (table.nbytes, *table[1:].tolist()):
        parts.append(content[start : start + size])
        start += size + -size % _ALIGNMENT
    _, data, *arrays = parts
    return pickle.loads(data, buffers=arrays)
