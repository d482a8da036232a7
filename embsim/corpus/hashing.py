"""64-bit hashes that are the same on every machine. Seeded samples depend on them: do not change them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from embsim.arrays import Hashes, Ints
from embsim.compiled import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(values: Hashes) -> Hashes:
    """SplitMix64's output function: a bijection whose outputs look independent."""
    mixed = values + GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


BYTE_HASHES = scramble(np.arange(256, dtype=np.uint64))


def hash_sequences(symbol_hashes: Hashes, symbols: Ints, offsets: Ints) -> Hashes:
    """Return a hash for each `symbols[offsets[i]:offsets[i + 1]]`."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    _chain(symbol_hashes, symbols.astype(np.int32, copy=False), offsets, hashes)
    return scramble(hashes)


def hash_strings(strings: pa.Array) -> Hashes:
    return hash_sequences(BYTE_HASHES, *bytes_and_offsets(strings))


def bytes_and_offsets(strings: pa.Array) -> tuple[Ints, Ints]:
    """Return the strings' bytes end to end, and where each starts."""
    if not len(strings):
        return np.zeros(1, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = strings.cast(pa.large_binary()).buffers()
    bounds = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
    return np.frombuffer(data or b"\0", np.uint8), bounds.copy()


def hash_of(text: str) -> np.uint64:
    data = np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)
    return hash_sequences(BYTE_HASHES, data, np.array([0, len(data)], np.int64))[0]


def bucket_of(hashes: Hashes, buckets: int) -> Ints:
    """Divide the hashes into equal ranges, so that sorted hashes have sorted buckets."""
    return (((hashes >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32)).astype(np.int64)


def rows_by_bucket(hashes: Hashes, buckets: int) -> Iterator[tuple[int, Ints]]:
    """Yield each bucket that has any hashes, with its rows in rising order."""
    bucket_of_row = bucket_of(hashes, buckets)
    order = np.argsort(bucket_of_row.astype(np.min_scalar_type(buckets)), kind="stable")  # a radix sort, for 16 bits
    sizes = np.bincount(bucket_of_row)
    filled = np.flatnonzero(sizes)
    return zip(filled.tolist(), np.split(order, np.cumsum(sizes[filled])), strict=False)


@kernel
def _chain(symbol_hashes: Hashes, symbols: Ints, offsets: Ints, hashes: Hashes) -> None:
    for sequence in range(len(hashes)):
        state = GOLDEN
        for position in range(offsets[sequence], offsets[sequence + 1]):
            state = (state ^ symbol_hashes[symbols[position]]) * GOLDEN
            state ^= state >> np.uint64(29)
        hashes[sequence] = state
