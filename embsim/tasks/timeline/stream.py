"""A dated corpus on an engine. It is read once, and the driver gets only a bounded sample of one period at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, look_up
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import hash_of, hash_strings, scramble
from embsim.corpus.repeats import copy_numbers, gather_equal_documents
from embsim.corpus.sampling import END, Order, Purpose, content_keys
from embsim.corpus.table import PARTITION_BYTES, Corpus
from embsim.corpus.tokenizers import TOKENIZERS, Tokenizer
from embsim.encoders.encoder import Encode, Encoder
from embsim.engines.blocks import Blocks
from embsim.errors import CodedWarning
from embsim.io.records.splits import parts_for
from embsim.read_stats import ReadStats
from embsim.tasks.inputs import CorpusInput
from embsim.tasks.timeline.calendar import Calendar, day_numbered, number_of
from embsim.tasks.timeline.features import Features, encoded, tokenised

SAMPLE_RECORDS = 10_000
_SAMPLE_BYTES = 16 << 20
_ENCODED_RECORDS, _ENCODED_BYTES = 2000, 1 << 19
_FEWEST_SAMPLED = 500
_PARTITION_BYTES = 4 << 20
_BYTES_OF_A_ROW, _BYTES_OF_A_VECTOR = 100, 3000
_STRAY_GAP, _STRAY_SHARE = timedelta(730), 0.01


@dataclass(frozen=True)
class Size:
    records: int = 0
    text_bytes: int = 0
    checksum: int = 0
    """It changes when the period's records do, but not when they move between files."""
    last_day: date = date.min

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.records + other.records,
            self.text_bytes + other.text_bytes,
            (self.checksum + other.checksum) % END,
            max(self.last_day, other.last_day),
        )

    def sampling_rate(self, is_encoded: bool) -> float:
        most, most_bytes = (_ENCODED_RECORDS, _ENCODED_BYTES) if is_encoded else (SAMPLE_RECORDS, _SAMPLE_BYTES)
        fitting = most_bytes * self.records / max(self.text_bytes, 1)
        return min(1, max(_FEWEST_SAMPLED, min(most, fitting)) / self.records)


class Extent(NamedTuple):
    first: date
    last: date
    strays: int
    """The records that lie outside."""


@dataclass(frozen=True)
class Stream:
    corpus: Corpus
    calendar: Calendar
    records: Blocks[Documents]
    """They have the columns `period`, `wording`, and `copy`, which counts the earlier copies in the period."""
    sizes: Mapping[date, Size]
    """By the start of each period that has records."""
    read_stats: ReadStats
    records_read: Mapping[tuple[str, int], int]
    encode: Encode | None

    @property
    def features(self) -> str:
        if not (self.encode or self.corpus.settings.embedding_column):
            return "words"
        return "both" if self.corpus.schema.has_text else "vectors"

    @property
    def tokenizer(self) -> Tokenizer:
        return TOKENIZERS[self.corpus.settings.tokenizer]

    def warnings(self) -> list[CodedWarning]:
        """Refuse too many broken records, or else return what must be said of the reading."""
        return self.corpus.check(replace(self.read_stats, null_cells=0))  # an empty record is not skipped here

    def extent(self, until: date = date.max) -> Extent:
        """Return the first and the last period, without a few records whose dates are far off, as 1970-01-01 is."""
        sizes = {start: size.records for start, size in self.sizes.items() if start <= until}
        runs = [[min(sizes)]]
        for earlier, later in pairwise(sizes):
            if later - earlier > _STRAY_GAP:
                runs.append([])
            runs[-1].append(later)
        total = sum(sizes.values())
        kept = [run for run in runs if sum(map(sizes.__getitem__, run)) >= _STRAY_SHARE * total] or runs
        first, last = kept[0][0], kept[-1][-1]
        return Extent(first, last, sum(size for start, size in sizes.items() if not first <= start <= last))

    def days_by_file(self) -> dict[str, tuple[date, date]]:
        """Return the first and the last day of each file that has records, by its URL."""

        def spans(table: pa.Table, first: str, last: str) -> pa.Table:
            grouped = table.group_by("file").aggregate([(first, "min"), (last, "max")])
            return grouped.select(["file", f"{first}_min", f"{last}_max"]).rename_columns(["file", "first", "last"])

        of_blocks = self.records.map(lambda block: spans(block.table, "day", "day")).collect()
        urls = {int(hash_of(url)): url for url, _ in self.records_read}
        rows = spans(pa.concat_tables(of_blocks), "first", "last").to_pylist()
        return {urls[row["file"]]: (row["first"], row["last"]) for row in rows}

    def samples(self, starts: Sequence[date]) -> Iterator[Features | None]:
        """Yield the sample of each of these periods, which are in order, or None if it has no records."""
        filled = [start for start in starts if start in self.sizes]
        arriving = self._samples(filled) if filled else iter(())
        return (next(arriving) if start in self.sizes else None for start in starts)

    def _samples(self, starts: Sequence[date]) -> Iterator[Features]:
        sizes = [self.sizes[start] for start in starts]
        rates = np.array([size.sampling_rate(bool(self.encode)) for size in sizes])
        row_bytes = _BYTES_OF_A_ROW if self.features == "words" else _BYTES_OF_A_VECTOR
        sampled_bytes = rates * [size.text_bytes + row_bytes * size.records for size in sizes]
        _, partitions = np.unique(np.cumsum(sampled_bytes) // _PARTITION_BYTES, return_inverse=True)
        draw = partial(
            _draw,
            order=Order(self.corpus.settings.seed, Purpose.SAMPLE),
            periods=np.array(list(map(number_of, starts))),
            rates=rates,
            partitions=partitions,
        )
        gathered = self.records.flat_map(draw).shuffle(int(partitions[-1]) + 1)
        return gathered.map_partitions(partial(_by_period, tokenizer=self.tokenizer, encode=self.encode)).stream()


def read_records(source: CorpusInput, segment_column: str | None) -> Corpus:
    """Return the corpus with the ids of its records. A guess at its documents could change from night to night."""
    source = source.asking(find_documents=False, takes_garbled=True)
    also = [segment_column] if segment_column else []
    corpus = source.read(also, spills=True)
    if not corpus.obvious_id_column:
        return corpus
    named = source.asking(document_column=corpus.obvious_id_column, id_scope="corpus")
    return named.read(also, spills=True, quietly=True)


@contextmanager
def opened(
    corpus: Corpus,
    calendar: Calendar,
    segment_column: str | None,
    encoder: Encoder | None = None,
    days_of_files: Mapping[str, date] | None = None,
) -> Iterator[Stream]:
    """Read the corpus. `days_of_files` dates the records by the URL of their file, if no column does."""
    days = {int(hash_of(url)): day for url, day in (days_of_files or {}).items()}
    dated = corpus.each_record(segment_column).map(partial(_with_periods, calendar=calendar, days_of_files=days))
    partitions = parts_for(corpus.size, corpus.engine.cores, PARTITION_BYTES)
    gathered = gather_equal_documents(dated, partitions, keep_copies=True)
    with gathered.map(_with_copies_numbered).cached() as records:
        sizes: dict[date, Size] = {}
        read_stats = ReadStats()
        records_read: dict[tuple[str, int], int] = {}
        for of_block, counts in records.map(_survey).stream():
            for start, size in of_block.items():
                sizes[start] = sizes.get(start, Size()) + size
            read_stats += counts.read_stats.get(0, ReadStats())
            records_read |= counts.records_read
        encode = encoder.on(corpus.engine) if encoder else None
        yield Stream(corpus, calendar, records, dict(sorted(sizes.items())), read_stats, records_read, encode)


def _with_periods(block: Documents, calendar: Calendar, days_of_files: Mapping[int, date]) -> Documents:
    if days_of_files:
        files, file_of_row = np.unique(block["file"], return_inverse=True)
        days = np.array([days_of_files[file] for file in files.tolist()], "datetime64[D]")
        block = block.with_column("day", days[file_of_row])
    return block.with_column("period", calendar.starts_of(block["day"].to_numpy(zero_copy_only=False)))


def _with_copies_numbered(block: Documents) -> Documents:
    """Which copy comes first follows from the records' content, so that no file's name or order matters."""
    content = content_keys(block) ^ scramble(hash_strings(block["id"].fill_null(b"")))
    days = block["day"].cast(pa.int32()).to_numpy()
    order = np.lexsort((block["number"], block["part"], block["file"], content, days))
    copies = np.empty(len(block), np.int64)
    copies[order] = copy_numbers((scramble(block["wording"]) ^ block["period"].astype(np.uint64))[order])
    return block.with_column("copy", copies).with_column("content", content)


def _survey(block: Documents) -> tuple[dict[date, Size], Documents]:
    table = block.table.select(["period", "content", "day"]).append_column("bytes", [pc.binary_length(block["text"])])
    sums = table.group_by("period").aggregate(
        [("bytes", "count"), ("bytes", "sum"), ("content", "sum"), ("day", "max")]
    )
    sizes = {
        day_numbered(row["period"]): Size(row["bytes_count"], row["bytes_sum"], row["content_sum"], row["day_max"])
        for row in sums.to_pylist()
    }
    return sizes, block.take(np.arange(0))


def _ranks(block: Documents, order: Order) -> Hashes:
    """A text has the same rank in every period, so a file that comes again is sampled as it was."""
    return order.ranks(scramble(block["wording"]) + block["copy"].astype(np.uint64))


def _draw(
    block: Documents, order: Order, periods: Ints, rates: np.ndarray, partitions: Ints
) -> Iterator[tuple[int, Documents]]:
    places, is_wanted = look_up(periods, block["period"])
    ranks = _ranks(block, order)
    drawn = np.flatnonzero(is_wanted & (ranks / END <= rates[places]))
    sample = Documents(block.with_column("rank", ranks).table)
    for partition in np.unique(partitions[places[drawn]]).tolist():
        yield partition, sample.take(drawn[partitions[places[drawn]] == partition])


def _by_period(pieces: Iterator[Documents], tokenizer: Tokenizer, encode: Encode | None) -> Iterator[Features]:
    records = tokenised(Documents.concatenate(list(pieces)), tokenizer)
    order = np.lexsort((records["rank"], records["period"]))
    _, starts = np.unique(records["period"][order], return_index=True)
    return (Features.of(encoded(records.take(rows), encode)) for rows in np.split(order, starts[1:]))
