"""64-bit hashes that are the same on every machine. Seeded samples depend on them: do not change them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from embsim.arrays import Hashes, Ints
from embsim.compiled import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(values: Hashes) -> Hashes:
    """SplitMix64's output function: a bijection whose outputs look independent."""
    mixed = values + _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


_BYTE_HASHES = scramble(np.arange(256, dtype=np.uint64))
_WORDING = np.array(
    [_BYTE_HASHES[bytes([byte]).lower()[0]] if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256)],
    np.uint64,
)


def hash_sequences(symbol_hashes: Hashes, symbols: Ints, offsets: Ints) -> Hashes:
    """One hash for each `symbols[offsets[i]:offsets[i + 1]]`."""
    return scramble(_chain(symbol_hashes, symbols.astype(np.int32, copy=False), offsets))


def hash_strings(strings: pa.Array) -> Hashes:
    if not len(strings):
        return np.empty(0, np.uint64)
    _, offsets, data = strings.cast(pa.large_binary()).buffers()
    bounds = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
    return hash_sequences(_BYTE_HASHES, np.frombuffer(data or b"", np.uint8), bounds.copy())


def hash_of(text: str) -> np.uint64:
    return hash_strings(pa.array([text]))[0]


def bucket_of(hashes: Hashes, buckets: int) -> Ints:
    """Equal ranges of the hash, so that sorted hashes have sorted buckets."""
    return (((hashes >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32)).astype(np.int64)


def rows_by_bucket(hashes: Hashes, buckets: int) -> Iterator[tuple[int, Ints]]:
    """Each bucket that has any, with its rows in rising order."""
    homes = bucket_of(hashes, buckets)
    order = np.argsort(homes, kind="stable")
    found, starts = np.unique(homes[order], return_index=True)
    return zip(found.tolist(), np.split(order, starts[1:]), strict=False)


@kernel
def _chain(symbol_hashes: Hashes, symbols: Ints, offsets: Ints) -> Hashes:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for sequence in range(len(hashes)):
        state = _GOLDEN
        for position in range(offsets[sequence], offsets[sequence + 1]):
            state = (state ^ symbol_hashes[symbols[position]]) * _GOLDEN
            state ^= state >> np.uint64(29)
        hashes[sequence] = state
    return hashes


def hash_wording(texts: pa.Array) -> Hashes:
    """Equal for texts that differ only in ASCII's capitals, spaces and punctuation."""
    if not len(texts):
        return np.empty(0, np.uint64)
    _, offsets, data = texts.cast(pa.large_binary()).buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1].copy()
    return scramble(_chain_wording(_WORDING, np.frombuffer(data or b"\0", np.uint8), bounds))


@kernel
def _chain_wording(byte_hashes: Hashes, data: Ints, offsets: Ints) -> Hashes:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        state = _GOLDEN
        for position in range(offsets[text], offsets[text + 1]):
            mixed = (state ^ byte_hashes[data[position]]) * _GOLDEN
            state = mixed ^ (mixed >> np.uint64(29)) if byte_hashes[data[position]] else state
        hashes[text] = state
    return hashes
