"""How large a corpus is: its documents and segments, its tokens and its commonest words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import bucket_of, hash_strings
from embsim.corpus.lines import Lines
from embsim.corpus.sampling import content_keys
from embsim.corpus.table import Corpus
from embsim.engines.blocks import Blocks
from embsim.errors import InputError, NoText
from embsim.io.records.splits import LARGEST_TASK_BYTES, parts_for
from embsim.read_stats import ReadStats
from embsim.settings import Settings
from embsim.spaces.auto import CountedCorpus

MOST_WORDS = 2_000_000
COUNTED_WORDS = 50_000
"""Counts are kept for at least this many words, even below `min_count`, for the measures of word frequency."""
_MOST_SEGMENTS = 1000
_MOST_REDUCERS = 64


@dataclass(frozen=True)
class CorpusStats:
    """What one pass over the documents tells, without tokenising them."""

    segments: Counter[str]
    """The number of documents in each."""
    text_bytes: int
    read_stats: ReadStats
    records_read: Mapping[tuple[str, int], int]

    @property
    def documents(self) -> int:
        return self.segments.total()


@contextmanager
def surveyed(corpus: Corpus, documents: Blocks[Documents]) -> Iterator[tuple[CorpusStats, Blocks[Documents]]]:
    """Count the documents. Their content keys, from which samples are drawn, stay cached meanwhile."""
    reducers = min(parts_for(corpus.size, corpus.engine.cores, 8 * LARGEST_TASK_BYTES), _MOST_REDUCERS)

    def scatter(block: Documents) -> Iterator[tuple[int, Documents]]:
        keys = content_keys(block)
        sizes = pc.binary_length(block["text"])
        return block.only("segment").with_column("content", keys).with_column("bytes", sizes).scatter(keys, reducers)

    arrived = documents.flat_map(scatter).shuffle(reducers)
    with arrived.reduce_partitions(Documents.concatenate).cached() as contents:
        stats = _sum_stats(contents.map(_stats_of).collect())
        stats.read_stats.require_few_broken(corpus.name)
        if not stats.documents:
            raise NoText(
                f"{corpus.name} holds no text ({stats.read_stats}). Check the path, `text_column`, `where` and `days`."
            )
        yield stats, contents


def count_documents(corpus: Corpus, segment_column: str | None = None) -> CorpusStats:
    with surveyed(corpus, corpus.documents(segment_column=segment_column)) as (stats, _):
        return stats


def _stats_of(block: Documents) -> CorpusStats:
    counted = pc.value_counts(block["segment"])
    _require_few_segments(len(counted))
    segments = Counter[str]()
    for segment in counted.to_pylist():
        segments[segment["values"].decode(errors="replace")] += segment["counts"]
    return CorpusStats(segments, int(block["bytes"].sum()), block.read_stats.get(0, ReadStats()), block.records_read)


def _sum_stats(parts: Sequence[CorpusStats]) -> CorpusStats:
    segments = sum((part.segments for part in parts), Counter[str]())
    _require_few_segments(len(segments))
    return CorpusStats(
        segments,
        sum(part.text_bytes for part in parts),
        ReadStats.total(part.read_stats for part in parts),
        {split: count for part in parts for split, count in part.records_read.items()},
    )


def _require_few_segments(count: int) -> None:
    if count > _MOST_SEGMENTS:
        raise InputError(f"`group_by` names a column with over {_MOST_SEGMENTS:,} values. Name a coarser one.")


@dataclass(frozen=True, eq=False)
class WordCounts:
    words: pa.Array
    counts: Ints

    @classmethod
    def of(cls, lines: Lines) -> "WordCounts":
        counts = lines.word_counts()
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
        """Return words by falling count. Ties go by code point, so the order of the input does not matter."""
        size = int((self.counts >= min_count).sum())
        size = min(size, at_most or size)
        size = min(max(size, at_least), len(self))
        if size == 0:
            return self.take(np.arange(0))
        contenders = self.take(np.flatnonzero(self.counts >= np.partition(self.counts, -size)[-size]))
        table = pa.table({"count": contenders.counts, "word": contenders.words})
        order = pc.sort_indices(table, [("count", "descending"), ("word", "ascending")])
        return contenders.take(order.to_numpy()[:size])

    def ids_of(self, words: pa.Array) -> Ints:
        """Return each word's position here, or `len(self)` for a word that is not here."""
        return pc.index_in(words, self.words).fill_null(len(self)).to_numpy().copy()

    def as_dict(self) -> dict[str, int]:
        return dict(zip(self.words.to_pylist(), self.counts.tolist(), strict=True))


@dataclass(frozen=True)
class TokenStats:
    words: WordCounts
    lines: int = 0
    tokens: int = 0
    read_stats: ReadStats = field(default_factory=ReadStats)

    def vocabulary(self, settings: Settings) -> WordCounts:
        return self.words.commonest(settings.min_count, settings.max_vocab)

    def counted(self) -> CountedCorpus:
        return CountedCorpus(self.tokens, self.words.counts, len(self.words) < COUNTED_WORDS)


def count_words(lines: Blocks[Lines], partitions: int, settings: Settings) -> TokenStats:
    """Count tokens and the commonest words. The long tail of rare words stays on the executors."""
    reducers = max(min(partitions, _MOST_REDUCERS), partitions // 8)  # so none holds more than eight blocks' words
    most_words = min(settings.max_vocab or MOST_WORDS + 1, MOST_WORDS + 1)

    def scatter(block: Lines) -> Iterator[tuple[int, TokenStats]]:
        words = WordCounts.of(block)
        reducer_of_word = bucket_of(hash_strings(words.words), reducers)
        sizes = TokenStats(words, len(block), len(block.ids), block.read_stats)
        for reducer in range(reducers):
            share = words.take(np.flatnonzero(reducer_of_word == reducer))
            yield reducer, TokenStats(share) if reducer else replace(sizes, words=share)

    def commonest(parts: Iterable[TokenStats], among: int) -> TokenStats:
        # Words are spread by hash, so twice the fair share is a margin that is never used up.
        most, fewest = (min(count, 2 * count // among + 1000) for count in (most_words, COUNTED_WORDS))
        whole = _sum_token_stats(list(parts))
        return replace(whole, words=whole.words.commonest(settings.min_count, most, fewest))

    parts = lines.flat_map(scatter).shuffle(reducers).reduce_partitions(partial(commonest, among=reducers))
    return commonest(parts.collect(), 1)


def _sum_token_stats(parts: Sequence[TokenStats]) -> TokenStats:
    return TokenStats(
        WordCounts.sum([part.words for part in parts]),
        sum(part.lines for part in parts),
        sum(part.tokens for part in parts),
        ReadStats.total(part.read_stats for part in parts),
    )
