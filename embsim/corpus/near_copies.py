"""Documents that nearly copy another of the same table, found by MinHash without the driver.

1. A document gets a few keys that its near-copies are likely to have too: bands of MinHashes (Indyk and Motwani 1998),
   and its first and last words, which a header or a footer leaves alone.
2. Of the documents with one key, the first is the others' original: that of the first corpus, and then the shortest.
3. An original's text goes to its suspects, and all their shingles decide.

So a text with a million copies costs a million comparisons, and no result depends on the partitions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Hashes, Ints
from embsim.compiled import kernel
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import GOLDEN, rows_by_bucket, scramble
from embsim.corpus.shingles import (
    FEWEST_WORDS,
    LEAST_SHARED,
    OVERLAP,
    SHORT,
    Outlines,
    Shingles,
    are_copies,
    may_be_copies,
)
from embsim.engines.blocks import Blocks

_BANDS = 6
"""Each has two hashes. Texts with one word in 20 changed share a band 99 times in 100."""
_MULTIPLIERS = (scramble(np.arange(2 * _BANDS, dtype=np.uint64)) | np.uint64(1)).astype(np.uint32)
_KEYED = np.dtype([("key", "u8"), ("wording", "u8"), ("corpus", "u4"), ("words", "u4")])


@dataclass(frozen=True, eq=False)
class Suspicions:
    """Pairs that may be copies: each suspect's wording, and the row of its original."""

    suspects: Hashes
    rows: Ints
    originals: pa.Table
    """Rows of the document table."""


def suspicions_in(documents: Blocks[tuple[int, Documents]], partitions: int) -> Blocks[tuple[int, Suspicions]]:
    """Return suspicions, addressed to the partitions of their suspects.

    There is one block for each partition of `gather_equal_documents`, with its number. Its wordings are distinct and
    in order. They are read twice.
    """
    keyed = documents.flat_map(lambda numbered: _keyed(numbered[1], partitions)).shuffle(partitions)
    pairs: Blocks[tuple[int, Any]] = keyed.map_partitions(partial(_suspected_pairs, partitions=partitions))
    gathered = pairs.union(documents).shuffle(partitions)
    return gathered.map_partitions(partial(_with_originals, partitions=partitions))


def confirmed(documents: Documents, arrived: Sequence[Suspicions]) -> tuple[Ints, pa.Table]:
    """Return the rows of the near-copies among these documents, and for each a document that it copies."""
    found_rows, found_originals = [np.arange(0)], [documents.table.slice(0, 0)]
    for suspicions in arrived:
        rows = np.searchsorted(documents["wording"], suspicions.suspects)
        distinct, own_rows = np.unique(rows, return_inverse=True)
        own = Shingles.of(documents["text"].take(distinct)).sorted_by_text()
        other = Shingles.of(suspicions.originals["text"].combine_chunks()).sorted_by_text()
        shared = _shared_shingles(own.hashes, own.offsets, own_rows, other.hashes, other.offsets, suspicions.rows)
        alike = np.flatnonzero(shared >= LEAST_SHARED)
        rows, originals = rows[alike], suspicions.originals.take(suspicions.rows[alike])
        is_copy = are_copies(
            Outlines.of(documents["text"].take(rows), own.words[own_rows[alike]]),
            Outlines.of(originals["text"].combine_chunks(), other.words[suspicions.rows[alike]]),
            shared[alike],
        )
        found_rows.append(rows[is_copy])
        found_originals.append(originals.filter(is_copy))
    rows = np.concatenate(found_rows)
    originals = pa.concat_tables(table.drop_columns("text") for table in found_originals)
    order = np.lexsort((originals["wording"].to_numpy(), rows))
    copies, firsts = np.unique(rows[order], return_index=True)
    return copies, originals.take(order[firsts])


def _keyed(documents: Documents, partitions: int) -> Iterator[tuple[int, np.ndarray]]:
    shingles = Shingles.of(documents["text"])
    keys, rows = _keys(shingles.hashes, shingles.offsets, shingles.words, _MULTIPLIERS)
    keyed = np.empty(len(keys), _KEYED)
    keyed["key"] = scramble(keys)
    keyed["wording"], keyed["corpus"] = documents["wording"][rows], documents["corpus"][rows]
    keyed["words"] = shingles.words[rows]
    return ((partition, keyed[part]) for partition, part in rows_by_bucket(keyed["key"], partitions))


def _suspected_pairs(arrived: Iterable[np.ndarray], partitions: int) -> Iterator[tuple[int, np.ndarray]]:
    """Pair each document with the first that has its key, and address the pair to the partition of that one."""
    keyed = np.concatenate([np.empty(0, _KEYED), *arrived])
    keys = np.sort(keyed["key"])
    keyed = keyed[np.asarray(pc.is_in(keyed["key"], pa.array(keys[1:][keys[1:] == keys[:-1]])))]
    keyed = keyed[np.lexsort([keyed[name] for name in ("wording", "words", "corpus", "key")])]
    originals = keyed[np.searchsorted(keyed["key"], keyed["key"])]
    is_suspect = may_be_copies(keyed["words"].astype(int), originals["words"].astype(int))
    is_suspect &= keyed["wording"] != originals["wording"]
    pairs = np.column_stack([originals["wording"], keyed["wording"]])[is_suspect]
    return ((partition, pairs[part]) for partition, part in rows_by_bucket(pairs[:, 0], partitions))


def _with_originals(arrived: Iterable[Any], partitions: int) -> Iterator[tuple[int, Suspicions]]:
    blocks = list(arrived)
    pairs = [block for block in blocks if isinstance(block, np.ndarray)]
    if not pairs:
        return
    [documents] = (block for block in blocks if isinstance(block, Documents))
    originals, suspects = np.concatenate(pairs).T
    _, distinct = np.unique(scramble(originals) ^ suspects, return_index=True)
    originals, suspects = originals[distinct], suspects[distinct]
    for partition, part in rows_by_bucket(suspects, partitions):
        wordings, rows = np.unique(originals[part], return_inverse=True)
        table = documents.table.take(np.searchsorted(documents["wording"], wordings))
        yield partition, Suspicions(suspects[part], rows, table)


@kernel
def _keys(shingles: Hashes, offsets: Ints, words: Ints, multipliers: Ints) -> tuple[Hashes, Ints]:
    """Return the keys, and the row of each."""
    keys = np.empty((len(offsets) - 1) * (2 + _BANDS), np.uint64)
    rows = np.empty(len(keys), np.int64)
    least = np.empty(len(multipliers), np.uint32)
    ends = FEWEST_WORDS - OVERLAP
    filled = 0
    for row in range(len(offsets) - 1):
        own = shingles[offsets[row] : offsets[row + 1]]
        if len(own) < ends:
            continue
        first = filled
        keys[filled] = own[-ends:].sum()
        filled += 1
        if words[row] >= SHORT:  # a shorter text that goes on is taken to say more
            keys[filled] = own[:ends].sum() * GOLDEN
            filled += 1
            least[:] = 0xFFFFFFFF
            for shingle in own:
                for place in range(len(least)):
                    least[place] = min(least[place], np.uint32(np.uint32(shingle) * multipliers[place]))
            for band in range(_BANDS):
                keys[filled] = np.uint64(least[2 * band]) << np.uint64(32) | np.uint64(least[2 * band + 1])
                filled += 1
        rows[first:filled] = row
    return keys[:filled], rows[:filled]


@kernel
def _shared_shingles(a: Hashes, a_offsets: Ints, a_rows: Ints, b: Hashes, b_offsets: Ints, b_rows: Ints) -> Floats:
    """Return, for each pair of rows, the share of the shorter one's shingles that both have. The rows are sorted."""
    shares = np.empty(len(a_rows))
    for pair in range(len(shares)):
        first = a[a_offsets[a_rows[pair]] : a_offsets[a_rows[pair] + 1]]
        second = b[b_offsets[b_rows[pair]] : b_offsets[b_rows[pair] + 1]]
        i = j = shared = 0
        while i < len(first) and j < len(second):
            shared += first[i] == second[j]
            i, j = i + (first[i] <= second[j]), j + (second[j] <= first[i])
        shares[pair] = shared / min(len(first), len(second))
    return shares
