"""What the drift test sees of its two corpora: the words of all documents, and a bounded sample on the driver.

Repeats are kept, since a flood of one message is drift.
"""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from embsim.arrays import Ints, presence_in
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import bucket_of, hash_strings
from embsim.corpus.identity import shown_ids
from embsim.corpus.lines import count_ids
from embsim.corpus.sampling import DocumentSample
from embsim.corpus.statistics import CorpusStats, surveyed
from embsim.corpus.table import Corpus
from embsim.corpus.tokenizers import TOKENIZERS, Tokenizer
from embsim.encoders.encoder import Encoder
from embsim.errors import CodedWarning
from embsim.measures.word_runs import count_runs
from embsim.read_stats import ReadStats

BUCKETS = 1 << 20
"""Words are counted by their hash, so that the counts have a fixed size whatever the vocabulary."""
SAMPLE_DOCUMENTS = 10_000
_SEGMENT_DOCUMENTS = 2000
_FEWEST_SAMPLED = 500
_SAMPLE_BYTES, _MOST_SAMPLE_BYTES = 16 << 20, 256 << 20
_ENCODED_BYTES = 1 << 20
_REDUCERS = 8
_FEW_DOCUMENTS = 100
_MANY_WORDLESS = 0.05
NO_WORDS = "(wordless)"
"""The word of a document that has none, such as one of emoji alone."""


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    stats: CorpusStats
    document_frequency: Ints
    """For each bucket of words, the number of documents that hold one."""
    runs: Ints
    """For each bucket, the number of runs of those documents."""
    sample: Documents
    """With the columns `shown_id`, `uniform` and `place`, and perhaps `vector`."""
    has_text: bool
    by_document: bool
    """Whether its documents are named. Records that merely have several lines may still depend on each other."""
    is_plain_text: bool
    summary: dict[str, Any]
    warnings: list[CodedWarning]


@dataclass(frozen=True, eq=False)
class _Counts:
    frequencies: sp.csr_matrix
    """A row of documents, and a row of runs."""
    sample: Documents
    tokens: int
    read_stats: ReadStats


def read_side(corpus: Corpus, segment_column: str | None, encoder: Encoder | None) -> Side:
    """Read the corpus twice: to count its documents and draw the sample, and then to tokenise them."""
    documents = corpus.documents(segment_column=segment_column)
    # Joining records into documents takes a shuffle, which is not done twice.
    caching = documents.cached() if corpus.settings.joins_records else nullcontext(documents)
    with caching as documents, surveyed(corpus, documents) as (stats, contents):
        rates = _sampling_rates(stats, bool(segment_column), _ENCODED_BYTES if encoder else _SAMPLE_BYTES)
        sample = DocumentSample.draw(contents, *rates, corpus.settings.seed)
        reducers = min(corpus.engine.cores, _REDUCERS)
        summed = partial(_summed, sample=sample)
        parts = documents.map(partial(_count, sample=sample, tokenizer=TOKENIZERS[corpus.settings.tokenizer]))
        routed = parts.map_partitions(summed).map(lambda part: (part.tokens % reducers, part))
        [counts] = summed(routed.shuffle(reducers).map_partitions(summed).collect())

    read_stats = stats.read_stats + replace(counts.read_stats, lines_read=0)
    warnings = corpus.check(read_stats)
    if stats.documents < _FEW_DOCUMENTS:
        text = f"{corpus.name} has only {stats.documents} documents, so only a large change can be found. Give more."
        warnings.append(CodedWarning("few-documents", text))
    if corpus.schema.has_text and read_stats.wordless_documents > _MANY_WORDLESS * stats.documents:
        text = f"{corpus.name}: {read_stats.wordless_documents:,} documents hold no word, and count as {NO_WORDS}."
        warnings.append(CodedWarning("wordless-documents", f"{text} If that is a surprise, check `text_column`."))
    ids = shown_ids(counts.sample.table, stats.records_read, corpus.root)
    encoded_ids = pa.array([name.encode(errors="replace") for name in ids], pa.binary())
    document_frequency, runs = counts.frequencies.toarray()
    drawn = counts.sample.with_column("shown_id", encoded_ids).with_column("place", _places(counts.sample))
    if encoder:
        drawn = drawn.with_vectors(encoder.encode(drawn["text"].to_pylist(), corpus.engine, corpus.name))
    return Side(
        name=corpus.name,
        stats=stats,
        document_frequency=document_frequency,
        runs=runs,
        sample=drawn,
        has_text=corpus.schema.has_text,
        by_document=corpus.settings.joins_records,
        is_plain_text=all(layout.format == "text" for layout in corpus.schema.layouts.values()),
        summary=corpus.summary(stats.documents, counts.tokens, read_stats),
        warnings=warnings,
    )


def buckets_of(words: pa.Array) -> Ints:
    return bucket_of(hash_strings(words), BUCKETS)


def _places(sample: Documents) -> Ints:
    """Number the documents in their order. Files are ordered by what they hold, so that their names do not matter."""
    keys = sample.token_lists.keys
    files, file = np.unique(sample["file"], return_inverse=True)
    _, text, copies = np.unique(keys, return_inverse=True, return_counts=True)
    # Which files a sample takes the copies of a text from does depend on their names, so those only break ties.
    of_singles, of_all = np.zeros((2, len(files)), np.uint64)
    np.add.at(of_singles, file, keys * (copies[text] == 1))
    np.add.at(of_all, file, keys)
    return np.argsort(np.lexsort((sample["number"], sample["part"], file, of_all[file], of_singles[file])))


def _sampling_rates(stats: CorpusStats, by_segment: bool, sample_bytes: int) -> tuple[float, dict[str, float]]:
    """Return the chance of any document, and that within each segment. Small ones are sampled more densely."""
    mean_bytes = stats.text_bytes / stats.documents
    fewest = min(_FEWEST_SAMPLED, max(_MOST_SAMPLE_BYTES // mean_bytes, 10))
    size = max(fewest, min(SAMPLE_DOCUMENTS, sample_bytes // mean_bytes))
    rate = size / stats.documents
    per_segment = min(_SEGMENT_DOCUMENTS, 2 * size // len(stats.segments)) if by_segment else 0
    return rate, {name: max(rate, per_segment / documents) for name, documents in stats.segments.items()}


def _count(block: Documents, sample: DocumentSample, tokenizer: Tokenizer) -> _Counts:
    block = block.tokenised(tokenizer)
    lines = block.token_lists
    buckets, bucket_of_word = np.unique(buckets_of(lines.words), return_inverse=True)
    presence = presence_in(lines.as_counts(bucket_of_word, len(buckets)))
    counted = count_ids(presence.indices, len(buckets)), count_runs(presence.indices, presence.indptr, len(buckets))
    frequencies = sp.vstack([sp.csr_matrix((row, buckets, [0, len(buckets)]), (1, BUCKETS)) for row in counted], "csr")
    read_stats = lines.read_stats + ReadStats(wordless_documents=int((lines.lengths == 0).sum()))
    return _Counts(frequencies, sample.take_from(Documents(block.table, lines)), len(lines.ids), read_stats)


def _summed(parts: Iterable[_Counts], sample: DocumentSample) -> Iterator[_Counts]:
    frequencies = sp.csr_matrix((2, BUCKETS), dtype=np.int64)
    tokens = 0
    read_stats = ReadStats()
    sampled = []
    for part in parts:
        frequencies += part.frequencies
        tokens += part.tokens
        read_stats += part.read_stats
        sampled.append(part.sample)
    if sampled:
        yield _Counts(frequencies, sample.take_from(Documents.concatenate(sampled)), tokens, read_stats)
