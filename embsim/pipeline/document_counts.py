"""One side of the drift test: every document's words counted on the engine, and a bounded sample for the driver."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from embsim.arrays import Ints
from embsim.corpus.encoding import encode_cells
from embsim.corpus.hashing import bucket_of, hash_strings
from embsim.corpus.lines import Lines
from embsim.corpus.sampling import END, Order, Purpose
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.pipeline.documents import Census, documents_of
from embsim.pipeline.reading import RecordSet
from embsim.read_stats import ReadStats

BUCKETS = 1 << 20
"""Words are counted by their hash, so that the counts have a fixed size whatever the vocabulary."""
SAMPLE_DOCUMENTS = 10_000
_SAMPLE_BYTES = 16 << 20
_FEWEST_SAMPLED = 500
_SEGMENT_DOCUMENTS = 2000
_REDUCERS = 8


@dataclass(frozen=True)
class DocumentCounts:
    holders: sp.csr_matrix = field(default_factory=lambda: sp.csr_matrix((1, BUCKETS), dtype=np.int64))
    """For each bucket, the documents that hold a word of it."""
    sample: Sequence[tuple[Lines, pa.Table]] = ()
    """Tokens, with `id`, `segment`, `text`, and whether the document is in the `uniform` sample of all."""
    tokens: int = 0
    read_stats: ReadStats = field(default_factory=ReadStats)

    def __add__(self, other: "DocumentCounts") -> "DocumentCounts":
        sample = (*self.sample, *other.sample)
        return DocumentCounts(
            self.holders + other.holders, sample, self.tokens + other.tokens, self.read_stats + other.read_stats
        )


def buckets_of(words: pa.Array) -> Ints:
    return bucket_of(hash_strings(words), BUCKETS)


def count_documents(source: RecordSet, census: Census, group_by: str | None) -> DocumentCounts:
    options = source.reading.options
    most = max(_FEWEST_SAMPLED, min(SAMPLE_DOCUMENTS, _SAMPLE_BYTES * census.documents // census.text_bytes))
    rate = most / census.documents
    # Small segments are sampled more densely, so that each can be tested.
    each_segment = min(_SEGMENT_DOCUMENTS, 2 * most // len(census.segments)) if group_by else 0
    rates: Mapping[str, float] = {name: max(rate, each_segment / size) for name, size in census.segments.items()}
    order, tokenizer = Order(options.seed, Purpose.SAMPLE), TOKENIZERS[options.tokenizer]

    def count(table: pa.Table) -> DocumentCounts:
        lines = encode_cells(table["text"].combine_chunks(), tokenizer)
        buckets, bucket_of_word = np.unique(buckets_of(lines.words), return_inverse=True)
        held = replace(lines, ids=bucket_of_word.astype(np.int32)[lines.ids]).without_repeated_words().ids
        holders = sp.csr_matrix((np.bincount(held, minlength=len(buckets)), buckets, [0, len(buckets)]), (1, BUCKETS))
        segments = table["segment"].combine_chunks().dictionary_encode()
        limits = np.array([rates.get(name.decode(errors="replace"), rate) for name in segments.dictionary.to_pylist()])
        draws = order.ranks(table["key"].to_numpy()) / END
        picks = np.flatnonzero(draws <= limits[segments.indices.to_numpy()])
        details = table.select(["id", "segment", "text"]).take(picks).append_column("uniform", [draws[picks] <= rate])
        sample = [(lines.take(picks).without_unused_words(), details)] if len(picks) else []
        return DocumentCounts(holders, sample, len(lines.ids), lines.read_stats)

    def summed(counts: Iterable[DocumentCounts]) -> Iterator[DocumentCounts]:
        yield reduce(add, counts, DocumentCounts())

    reducers = min(source.records.engine.cores, _REDUCERS)
    parts = documents_of(source, census, group_by).map(count).map_partitions(summed)
    arrived = parts.map(lambda part: (part.tokens % reducers, part)).shuffle(reducers)
    return reduce(add, arrived.map_partitions(summed).collect())
