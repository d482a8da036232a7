"""Keys that Spark's hash partitioning sends to chosen partitions.

Spark places a row by the Murmur3 hash of its key, so keys 0..n-1 would leave a third of n partitions
empty and overload others.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


@lru_cache(maxsize=64)
def routing_keys(partitions: int) -> list[int]:
    """For each partition, the smallest key that lands in it."""
    candidates = 16 * partitions
    while True:
        reached, keys = np.unique(murmur3(np.arange(candidates, dtype=np.uint32)) % partitions, return_index=True)
        if len(reached) == partitions:
            return keys.tolist()
        candidates *= 4


def murmur3(keys: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Murmur3 x86_32 of four-byte keys with Spark's seed, 42."""
    word = np.uint32
    mixed = _rotate(keys * word(0xCC9E2D51), 15) * word(0x1B873593)
    state = (_rotate(mixed ^ word(42), 13) * word(5) + word(0xE6546B64)) ^ word(4)
    state = (state ^ (state >> word(16))) * word(0x85EBCA6B)
    state = (state ^ (state >> word(13))) * word(0xC2B2AE35)
    return (state ^ (state >> word(16))).view(np.int32)


def _rotate(values: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    return (values << np.uint32(bits)) | (values >> np.uint32(32 - bits))
