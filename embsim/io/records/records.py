"""What readers give: chunks of text, rows of a table, and the records that are taken from either."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask
from embsim.io.records.cells import NOT_TEXT, Path, cells_at, label_at, matching_name, text_at
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats
from embsim.threads import lazy

_FEW_BYTES, _BYTES_IN_CACHE = 1 << 14, 1 << 20
_NOTHING_READ = ReadStats()
# Exports write these where a record has no id. A blank one is null already.
_NO_ID = (b"NULL", b"null", b"None", b"NaN", b"nan", b"N/A", b"n/a", b"NA", b"<NA>")


@dataclass(frozen=True, eq=False)
class Text:
    data: bytes
    """Valid UTF-8 in which every line, the last too, ends with a line feed."""
    documents: Hashes | None = None
    """For each line, a hash of the document it belongs to."""
    read_stats: ReadStats = _NOTHING_READ
    places: Hashes | None = None
    """For each line, a number that grows along the corpus."""


def join_texts(texts: Sequence[Text]) -> Text:
    documents = [text.documents for text in texts if text.documents is not None]
    places = [text.places for text in texts if text.places is not None]
    return Text(
        b"".join(text.data for text in texts),
        np.concatenate(documents) if documents else None,
        ReadStats.total(text.read_stats for text in texts),
        np.concatenate(places) if places else None,
    )


def count_lines(data: bytes | bytearray) -> int:
    """On much text NumPy is quicker than `bytes.count`, and lets other threads run."""
    if len(data) < _FEW_BYTES:
        return data.count(b"\n")
    text = np.frombuffer(data, np.uint8)
    starts = range(0, len(text), _BYTES_IN_CACHE)
    return sum(int(np.count_nonzero(text[start : start + _BYTES_IN_CACHE] == ord("\n"))) for start in starts)


def as_lines(cells: pa.Array) -> bytes:
    """Return the cells, none of them null, each with a line feed after it."""
    nothing = pa.scalar(b"", pa.large_binary())
    line_feed = pa.scalar(b"\n", pa.large_binary())
    ended = pc.binary_join_element_wise(cells.cast(pa.large_binary()), nothing, line_feed)
    return pc.binary_join(pa.LargeListArray.from_arrays([0, len(ended)], ended), nothing)[0].as_py()


@dataclass(frozen=True)
class Rows:
    content: pa.RecordBatch | list[dict[str, Any]]
    """JSON's records need not share a schema, so they stay Python's."""
    read_stats: ReadStats = field(default_factory=ReadStats)
    lines: Ints | None = None
    """Where the reader knows it, the number of each row's line in its split, for messages."""

    def __len__(self) -> int:
        return len(self.content)

    def take(self, picks: Any) -> "Rows":
        taken = [self.content[row] for row in picks] if isinstance(self.content, list) else self.content.take(picks)
        return Rows(taken, self.read_stats)

    def labels(self, path: Path) -> pa.Array:
        """Return the values at a path as text in bytes. They are null where a row lacks the path."""
        labels = self._cells(path, label_at)
        # pandas writes the integers of a column that has gaps as 1001.0.
        if pc.any(pc.ends_with(labels, ".0")).as_py():
            labels = pc.replace_substring_regex(labels, r"^(-?\d+)\.0$", r"\1")
        return labels

    def texts(self, path: Path) -> tuple[pa.Array, Mask]:
        """Return the texts at a path as bytes, and which rows hold something other than text there."""
        texts = self._cells(path, text_at)
        return texts, np.asarray(pc.equal(texts, NOT_TEXT).fill_null(False))

    def _cells(self, path: Path, value_at: Callable[[Any, Path], bytes | None]) -> pa.Array:
        if isinstance(self.content, list):
            return pa.array([value_at(record, path) for record in self.content], pa.large_binary())
        names = self.content.schema.names
        name = matching_name(names, path[0])
        column = pa.nulls(len(self)) if name is None else self.content[names.index(name)]
        return cells_at(column, path[1:], value_at)


@dataclass(frozen=True, eq=False)
class Records:
    """Records of one file, each with its text, its labels and its place."""

    cells: pa.Array | bytes
    """The texts, or plain text as it was read. That is cut into records only if `text` is asked for."""
    source: Location
    numbers: Ints
    """From 1, among the records of the split. For plain text these are lines."""
    read_stats: ReadStats
    labels: Mapping[str, pa.Array] = field(default_factory=dict)
    """By column, the values as text in bytes. A blank one is null."""
    rows: Rows | None = None
    """The records as their table has them."""
    days: np.ndarray | None = None
    """Each record's day in UTC, if only some days were asked for."""
    last: int = 0
    """The highest number so far, which may be of a record that was dropped."""
    part: int = 0
    """Where in the source its split starts."""
    partition: Mapping[str, str] = field(default_factory=dict)
    """The values of the columns that its file does not hold itself."""
    file_digest: int = 0
    """A hash of its file's whole text, if documents end with their file."""
    file_bytes: int | None = None
    """The size of its file. A table that a caller holds has none."""
    vectors: pa.Array | None = None
    """Each record's own embedding, if one was asked for."""

    def __len__(self) -> int:
        return len(self.numbers)

    @lazy
    def text(self) -> pa.Array:
        """Valid UTF-8 as bytes, or null for a record without text."""
        if not isinstance(self.cells, bytes):
            return self.cells
        lines = pc.split_pattern(pa.array([self.cells], pa.large_binary()), b"\n").values[:-1]
        return blank_as_null(lines)

    def whole_rows(self) -> Rows:
        """Return the records with all their columns. A line of plain text is the column `text`."""
        if self.rows is not None:
            return self.rows
        return Rows(pa.RecordBatch.from_pydict({"text": self.text.view(pa.large_string())}))

    def on_days(self, first: date, last: date) -> "Records":
        """Return the records of some days, counted as if only those had been read. They lose their rows."""
        if self.days is None:
            return self
        kept = np.flatnonzero((self.days >= np.datetime64(first)) & (self.days <= np.datetime64(last)))
        text = self.text.take(kept)
        labels = {name: values.take(kept) for name, values in self.labels.items()}
        change = ReadStats(filtered_records=len(self) - len(kept), null_cells=text.null_count - self.text.null_count)
        taken = replace(self, cells=text, labels=labels, numbers=self.numbers[kept], days=self.days[kept], rows=None)
        vectors = None if self.vectors is None else self.vectors.take(kept)
        return replace(taken, vectors=vectors, read_stats=self.read_stats + change)

    def as_text(self, documents: Hashes | None = None) -> Text:
        """Return the texts as lines. A line break inside a cell ends one. `documents` has a hash for each record."""
        if isinstance(self.cells, bytes):
            return Text(self.cells, documents, self.read_stats)
        texts = pc.replace_substring(self.text.drop_null(), "\r\n", "\n")
        texts = pc.replace_substring(texts, "\r", "\n")
        if documents is not None:
            line_counts = np.asarray(pc.count_substring(texts, "\n")) + 1
            documents = np.repeat(documents[np.asarray(self.text.is_valid())], line_counts)
        return Text(as_lines(texts), documents, self.read_stats)


def ids_in(records: Records, column: str | None) -> pa.Array:
    """Return each record's value of the column, or null where it has none."""
    ids = records.labels.get(column or "")
    if ids is None:
        return pa.nulls(len(records), pa.large_binary())
    return pc.if_else(pc.is_in(ids, pa.array(_NO_ID, pa.large_binary())), pa.scalar(None, ids.type), ids)


def blank_as_null(cells: pa.Array) -> pa.Array:
    """Return the cells, which are bytes, with null for those that are empty or all white space."""
    is_blank = pc.equal(pc.binary_length(cells), 0)
    try:
        is_blank = pc.or_(is_blank, pc.utf8_is_space(cells.view(pa.large_string())))
    except pa.ArrowInvalid:  # a label need not be UTF-8
        is_blank = pc.match_substring_regex(cells, r"^\s*$")
    if not pc.any(is_blank).as_py():
        return cells
    return pc.if_else(is_blank, pa.scalar(None, cells.type), cells)
