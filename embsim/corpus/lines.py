"""A block of tokenised lines: the unit that is shuffled, cached and counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Hashes, Ints, Mask, Narrowed, offsets_of
from embsim.compiled import kernel, prefetch
from embsim.corpus.hashing import rows_by_bucket
from embsim.read_stats import ReadStats


@dataclass(frozen=True, eq=False)
class Lines:
    words: pa.Array
    """This block's own dictionary; `ids`, of 32 bits, point into it."""
    ids: Ints
    lengths: Ints
    keys: Hashes
    """A hash of each line's words, whatever block the line is in."""
    documents: Hashes | None = None
    read_stats: ReadStats = field(default_factory=ReadStats)
    places: Hashes | None = None
    """Where each line stood in its corpus; see `embsim.corpus.places`."""

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(self.words.to_pylist(), object)
        for start, stop in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield words[self.ids[start:stop]].tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        ids, lengths = Narrowed(self.ids, np.uint16), Narrowed(self.lengths, np.uint8)
        return Lines, (self.words, ids, lengths, self.keys, self.documents, self.read_stats, self.places)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @property
    def units(self) -> Hashes:
        """What moves as one when lines are sampled: a document, or else the line itself."""
        return self.keys if self.documents is None else self.documents

    def take(self, picks: Ints | Mask) -> "Lines":
        rows = np.arange(len(self))[picks]
        lengths = self.lengths[rows]
        ids = np.empty(lengths.sum(), np.int32)
        _gather(self.ids, self.offsets, rows, ids)
        documents = None if self.documents is None else self.documents[rows]
        places = None if self.places is None else self.places[rows]
        return Lines(self.words, ids, lengths, self.keys[rows], documents, self.read_stats, places)

    def noting(self, **counts: Any) -> "Lines":
        """Return the lines with these counts added to their `read_stats`."""
        return replace(self, read_stats=self.read_stats + ReadStats(**counts))

    def word_counts(self) -> Ints:
        return count_ids(self.ids, len(self.words))

    def without_unused_words(self) -> "Lines":
        used = self.word_counts() > 0
        return replace(
            self, words=self.words.filter(used), ids=_renumbered(np.cumsum(used, dtype=np.int32) - 1, self.ids)
        )

    def places_in(self, words: pa.Array) -> Ints:
        """Return, for each of the block's words, its place among `words`, or else the place after them."""
        return pc.index_in(self.words, words).fill_null(len(words)).to_numpy()

    def as_counts(self, columns: Ints, width: int) -> Any:
        """Return a sparse matrix with a row for each line. `columns` has the column of each word.

        A row's cells are in the order in which their words first occur, since sorting them would take longest.
        """
        import scipy.sparse as sp

        counts, ids, lengths = _counted_by_line(_renumbered(columns.astype(np.int32), self.ids), self.offsets, width)
        return sp.csr_matrix((counts, ids, offsets_of(lengths)), (len(self), width))

    def as_alphabetical_counts(self) -> tuple[Any, pa.Array]:
        """Return `as_counts` and its columns' words, in an order that does not depend on the blocks."""
        alphabetical = pc.sort_indices(self.words).to_numpy()
        counts = self.as_counts(np.argsort(alphabetical), len(alphabetical))
        return counts.sorted_indices(), self.words.take(alphabetical)

    def without_repeated_words(self) -> "Lines":
        _, ids, lengths = _counted_by_line(self.ids, self.offsets, len(self.words))
        return replace(self, ids=ids.copy(), lengths=lengths)

    def scatter(self, buckets: int) -> Iterator[tuple[int, "Lines"]]:
        """Split so that equal lines, from any block, meet in one bucket. Bucket 0 keeps the `read_stats`."""
        for bucket, rows in {0: np.arange(0), **dict(rows_by_bucket(self.keys, buckets))}.items():
            part = self.take(rows).without_unused_words()
            yield bucket, replace(part, read_stats=ReadStats()) if bucket else part


def concatenate(blocks: Sequence[Lines]) -> Lines:
    merged = pc.dictionary_encode(pa.concat_arrays([block.words for block in blocks]))
    renumbering = np.split(merged.indices.to_numpy().copy(), np.cumsum([len(block.words) for block in blocks])[:-1])
    bounds = offsets_of(np.array([len(block.ids) for block in blocks]))
    ids = np.empty(bounds[-1], np.int32)
    for new_ids, block, part in zip(renumbering, blocks, np.split(ids, bounds[1:-1]), strict=True):
        _renumber(new_ids, block.ids, part)
    by_document = any(block.documents is not None for block in blocks)
    places = [block.places for block in blocks if block.places is not None]
    return Lines(
        words=merged.dictionary,
        ids=ids,
        lengths=np.concatenate([block.lengths for block in blocks]),
        keys=np.concatenate([block.keys for block in blocks]),
        documents=np.concatenate([block.units for block in blocks]) if by_document else None,
        read_stats=ReadStats.total(block.read_stats for block in blocks),
        places=np.concatenate(places) if len(places) == len(blocks) else None,
    )


def count_ids(ids: Ints, size: int) -> Ints:
    """Return `np.bincount`, without its detour through 64-bit indices, and without holding the GIL."""
    counts = np.zeros(size, np.int64)
    _tally(ids, counts)
    return counts


def _renumbered(table: Ints, ids: Ints) -> Ints:
    """Return `table[ids]`, without NumPy's detour through 64-bit indices."""
    renumbered = np.empty(len(ids), np.int32)
    _renumber(table, ids, renumbered)
    return renumbered


def _counted_by_line(ids: Ints, offsets: Ints, words: int) -> tuple[Floats, Ints, Ints]:
    """Return the counts and the ids of each line's distinct words, end to end, and how many each line has."""
    counts, distinct = np.empty(len(ids), np.float32), np.empty(len(ids), np.int32)
    lengths = np.empty(len(offsets) - 1, np.int64)
    filled = _count_by_line(ids, offsets, np.zeros(words, np.int32), counts, distinct, lengths)
    return counts[:filled], distinct[:filled], lengths


@kernel
def _gather(values: Ints, offsets: Ints, picks: Ints, gathered: Ints) -> None:
    """Put the picked segments of `values` end to end."""
    filled = np.uint64(0)
    for turn, pick in enumerate(picks):
        prefetch(offsets, picks[min(turn + 16, len(picks) - 1)])
        prefetch(values, offsets[picks[min(turn + 8, len(picks) - 1)]])
        for position in range(np.uint64(offsets[pick]), np.uint64(offsets[pick + 1])):
            gathered[filled] = values[position]
            filled += np.uint64(1)


@kernel
def _count_by_line(ids: Ints, offsets: Ints, tally: Ints, counts: Floats, distinct: Ints, lengths: Ints) -> int:
    filled = np.uint64(0)
    for line in range(len(lengths)):
        start = filled
        for position in range(np.uint64(offsets[line]), np.uint64(offsets[line + 1])):
            distinct[filled] = word = np.uint32(ids[position])
            filled += np.uint64(tally[word] == 0)
            tally[word] += 1
        for cell in range(start, filled):
            word = np.uint32(distinct[cell])
            counts[cell], tally[word] = tally[word], 0
        lengths[line] = filled - start
    return int(filled)


@kernel
def _tally(ids: Ints, counts: Ints) -> None:
    for word in ids:
        counts[np.uint32(word)] += 1


@kernel
def _renumber(table: Ints, ids: Ints, renumbered: Ints) -> None:
    for position in range(len(ids)):
        renumbered[position] = table[np.uint32(ids[position])]
