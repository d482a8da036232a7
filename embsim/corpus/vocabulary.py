"""Words with their counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints
from embsim.corpus.hashing import bucket_of, hash_strings
from embsim.corpus.lines import Lines


@dataclass(frozen=True, eq=False)
class WordCounts:
    words: pa.Array
    counts: Ints

    @classmethod
    def of(cls, lines: Lines) -> "WordCounts":
        counts = np.bincount(lines.ids, minlength=len(lines.words))
        return cls(lines.words, counts).take(np.flatnonzero(counts))

    @classmethod
    def sum(cls, parts: Sequence["WordCounts"]) -> "WordCounts":
        none = pa.array([], pa.large_string())
        coded = pc.dictionary_encode(pa.concat_arrays([none, *(part.words for part in parts)]))
        weights = np.concatenate([np.empty(0), *(part.counts for part in parts)])
        counts = np.bincount(coded.indices.to_numpy(), weights, len(coded.dictionary))
        return cls(coded.dictionary, counts.astype(np.int64))

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: Ints) -> "WordCounts":
        return WordCounts(self.words.take(rows), self.counts[rows])

    def commonest(self, min_count: int, at_most: int | None = None, at_least: int = 0) -> "WordCounts":
        """By falling count, ties in code point order, so the result does not depend on the order of input."""
        size = int((self.counts >= min_count).sum())
        size = min(max(min(size, at_most or size), at_least), len(self))
        if size == 0:
            return self.take(np.arange(0))
        contenders = self.take(np.flatnonzero(self.counts >= np.partition(self.counts, -size)[-size]))
        table = pa.table({"count": contenders.counts, "word": contenders.words})
        order = pc.sort_indices(table, [("count", "descending"), ("word", "ascending")])
        return contenders.take(order.to_numpy()[:size])

    def scatter(self, buckets: int) -> Iterator[tuple[int, "WordCounts"]]:
        homes = bucket_of(hash_strings(self.words), buckets)
        for bucket in range(buckets):
            yield bucket, self.take(np.flatnonzero(homes == bucket))

    def ids_of(self, words: pa.Array) -> Ints:
        """Each word's position here; `len(self)` for a word that is not here."""
        return pc.index_in(words, self.words).fill_null(len(self)).to_numpy().copy()

    def as_dict(self) -> dict[str, int]:
        return dict(zip(self.words.to_pylist(), self.counts.tolist(), strict=True))
