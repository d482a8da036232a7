"""A block of the document table: a row for each document, with its tokens and its source records."""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Hashes, Ints, Mask, unit_rows
from embsim.corpus import identity
from embsim.corpus.encoding import encode_cells
from embsim.corpus.hashing import hash_of, hash_strings, rows_by_bucket, scramble
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.tokenizers import Tokenizer
from embsim.io.records.embeddings import VECTORS, as_column, as_matrix, stand_ins
from embsim.io.records.records import Records, Rows, ids_in
from embsim.read_stats import ReadStats
from embsim.settings import ReadSettings

NO_SEGMENT = "(none)"
_DROPPED = -1


@dataclass(frozen=True, eq=False)
class SourceRecords:
    """Records of one file with all their columns."""

    content: Rows | Ints
    """The rows stay pickled once they have travelled, since most are never looked at again."""
    corpus: int
    partition: Mapping[str, str]
    """The columns that the file's folders name."""
    documents: Ints
    """For each record, its document's row in the block, or -1 if that was dropped."""

    def __reduce__(self) -> tuple[Any, ...]:
        packed = self.content
        if isinstance(packed, Rows):
            packed = np.frombuffer(pickle.dumps(packed.content, pickle.HIGHEST_PROTOCOL), np.uint8)
        return SourceRecords, (packed, self.corpus, self.partition, self.documents)

    def rows(self) -> Rows:
        return self.content if isinstance(self.content, Rows) else Rows(pickle.loads(self.content.data))


@dataclass(frozen=True, eq=False)
class Documents:
    """Documents with text. The table's columns are:

    corpus              the number of the corpus, where several are read together
    identity            a hash that only the records of one document share
    id                  the value of `document_column` or of another id column, or null
    file, part, number  where its first record is: a hash of the file's URL, the split, and the place in that
    segment             the value of the column that divides the corpus
    day                 its day in UTC, or null
    text                all of it, with a line break between records
    vector              its embedding, only if there is one
    """

    table: pa.Table
    tokens: Lines | None = None
    """A line for each document, once they are tokenised."""
    sources: Sequence[SourceRecords] = ()
    """These are there only if all columns were read."""
    read_stats: Mapping[int, ReadStats] = field(default_factory=dict)
    """By corpus. They travel with the documents, so that a task that is tried again is not counted twice."""
    records_read: Mapping[tuple[str, int], int] = field(default_factory=dict)
    """By file and split, from which follows a record's number in its file."""

    @classmethod
    def of(
        cls,
        records: Records,
        settings: ReadSettings,
        corpus: int = 0,
        segment_column: str | None = None,
        with_sources: bool = False,
        with_empty: bool = False,
        id_column: str | None = None,
    ) -> "Documents":
        """Make a document of each record that has text or a vector. `joined` puts together those of one identity.

        `with_empty` gives the others an empty text. An `id_column` names records, and joins none.
        """
        size = len(records)
        texts = records.text.fill_null(b"") if with_empty else records.text
        read_stats = records.read_stats
        if texts.null_count and records.vectors is not None:
            texts = pc.coalesce(texts, stand_ins(records.vectors))
            read_stats += ReadStats(null_cells=texts.null_count - records.text.null_count)
        segments = records.labels.get(segment_column or "", pa.nulls(size, pa.large_binary()))
        identities = identity.identities(records, settings)
        if segment_column:  # a document that reaches into two segments is one in each
            identities = scramble(identities) ^ hash_strings(segments)
        columns = {
            "corpus": np.full(size, corpus, np.int32),
            "identity": identities,
            "id": ids_in(records, settings.document_column or id_column),
            "file": np.full(size, hash_of(records.source.url)),
            "part": np.full(size, records.part, np.int64),
            "number": np.zeros(size, np.int64) if identity.is_one_document(records, settings) else records.numbers,
            "segment": segments.fill_null(NO_SEGMENT.encode()),
            "day": pa.nulls(size, pa.date32()) if records.days is None else records.days,
            "text": texts.view(pa.large_string()),
        }
        if settings.embedding_column:
            columns["vector"] = pa.array([[]] * size, VECTORS) if records.vectors is None else records.vectors
        sources = (
            [SourceRecords(records.whole_rows(), corpus, records.partition, np.arange(size))] if with_sources else []
        )
        records_read = {(records.source.url, records.part): records.last}
        documents = cls(pa.table(columns), None, sources, {corpus: read_stats}, records_read)
        return documents.take(np.flatnonzero(texts.is_valid())) if texts.null_count else documents

    @classmethod
    def concatenate(cls, blocks: Sequence["Documents"]) -> "Documents":
        sources: list[SourceRecords] = []
        read_stats: dict[int, list[ReadStats]] = defaultdict(list)
        records_read: dict[tuple[str, int], int] = {}
        rows_before = 0
        for block in blocks:
            sources += block._sources_at(rows_before + np.arange(len(block)))
            rows_before += len(block)
            for corpus, stats in block.read_stats.items():
                read_stats[corpus].append(stats)
            for part, count in block.records_read.items():
                records_read[part] = max(count, records_read.get(part, 0))
        tokens = [block.tokens for block in blocks if block.tokens is not None]
        table = pa.concat_tables(block.table for block in blocks).combine_chunks()
        totals = {corpus: ReadStats.total(parts) for corpus, parts in read_stats.items()}
        return cls(table, concatenate(tokens) if tokens else None, sources, totals, records_read)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Any:
        """Return a column of numbers as a NumPy array, and any other as an Arrow array."""
        values = self.table[column]
        if pa.types.is_integer(values.type):
            return values.to_numpy()
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()

    @property
    def token_lists(self) -> Lines:
        """`tokens`, which must be there by now."""
        assert self.tokens is not None, "the documents have not been tokenised"
        return self.tokens

    @property
    def has_vectors(self) -> bool:
        return "vector" in self.table.column_names

    def vectors(self, width: int | None = None) -> Floats:
        """Return a row for each document, of zeros if it has none. They must all have this `width`, if it is given."""
        return as_matrix(self["vector"], width)

    def with_vectors(self, matrix: Floats, is_filled: Mask | None = None) -> "Documents":
        return self.with_column("vector", as_column(matrix, is_filled))

    def with_column(self, name: str, values: Any) -> "Documents":
        others = self.table.select([column for column in self.table.column_names if column != name])
        return replace(self, table=others.append_column(name, pa.chunked_array([values])))

    def only(self, *columns: str) -> "Documents":
        return replace(self, table=self.table.select(columns))

    def tokenised(self, tokenizer: Tokenizer) -> "Documents":
        return replace(self, tokens=encode_cells(self["text"], tokenizer))

    def take(self, rows: Ints) -> "Documents":
        tokens = None if self.tokens is None else self.tokens.take(rows).without_unused_words()
        sources = []
        if self.sources:
            new_rows = np.full(len(self), _DROPPED)
            new_rows[rows] = np.arange(len(rows))
            sources = self._sources_at(new_rows)
        return replace(self, table=self.table.take(rows), tokens=tokens, sources=sources)

    def scatter(self, keys: Hashes, partitions: int) -> Iterator[tuple[int, "Documents"]]:
        """Split the block so that equal keys, from any block, meet in one partition. The first keeps the counts."""
        yield 0, replace(self.take(np.arange(0)), sources=())
        unpacked = [replace(source, content=source.rows()) for source in self.sources]
        bare = Documents(self.table, self.tokens, unpacked)
        for partition, rows in rows_by_bucket(keys, partitions):
            block = bare.take(rows)
            yield partition, replace(block, sources=list(_without_dropped(block.sources)))

    def joined(self) -> "Documents":
        """Return a row for each identity, with the texts of its records in their order."""
        identities = self["identity"]
        # A document's files are ordered by what they hold of it, so that their names do not matter.
        _, portion = np.unique(scramble(identities) ^ self["file"], return_inverse=True)
        portion_hashes = np.zeros(len(self), np.uint64)
        np.add.at(portion_hashes, portion, hash_strings(self["text"]))
        order = np.lexsort((self["number"], self["part"], self["file"], portion_hashes[portion], identities))

        distinct, starts = np.unique(identities[order], return_index=True)
        texts = pa.LargeListArray.from_arrays(np.append(starts, len(self)), self["text"].take(order))
        text = pc.binary_join(texts, pa.scalar("\n", pa.large_string()))
        table = self.table.drop_columns("text").take(order[starts]).append_column("text", pa.chunked_array([text]))
        joined = replace(self, table=table, sources=self._sources_at(np.searchsorted(distinct, identities)))
        if not self.has_vectors:
            return joined
        return joined.with_vectors(
            unit_rows(np.add.reduceat(self.vectors()[order], starts)) if len(self) else self.vectors()
        )

    def _sources_at(self, new_rows: Ints) -> list[SourceRecords]:
        """Return the source records as they are once each document has moved to its new row."""
        new_rows = np.append(new_rows, _DROPPED)
        return [replace(source, documents=new_rows[source.documents]) for source in self.sources]


def _without_dropped(sources: Sequence[SourceRecords]) -> Iterator[SourceRecords]:
    for source in sources:
        kept = np.flatnonzero(source.documents != _DROPPED)
        if len(kept):
            yield replace(source, content=source.rows().take(kept), documents=source.documents[kept])
