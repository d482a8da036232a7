"""What readers give: chunks of text, rows of a table, and the records that are taken from either."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask
from embsim.corpus.hashing import hash_strings
from embsim.io.records.cells import NOT_TEXT, Path, cells_at, label_at, matching_name, text_at
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats


@dataclass(frozen=True, eq=False)
class Text:
    data: bytes
    """Valid UTF-8 in which every line, the last too, ends with a line feed."""
    documents: Hashes | None = None
    """For each line, a hash of the document it belongs to."""
    read_stats: ReadStats = field(default_factory=ReadStats)


def join(texts: Sequence[Text]) -> Text:
    documents = [text.documents for text in texts if text.documents is not None]
    return Text(
        b"".join(text.data for text in texts),
        np.concatenate(documents) if documents else None,
        sum((text.read_stats for text in texts), ReadStats()),
    )


def as_lines(cells: pa.Array) -> bytes:
    """The cells, none of them null, each with a line feed after it."""
    nothing, line_feed = (pa.scalar(each, pa.large_binary()) for each in (b"", b"\n"))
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


_NOTHING = pa.scalar(b"", pa.large_binary())


@dataclass(frozen=True, eq=False)
class Records:
    text: pa.Array
    """Valid UTF-8 as bytes, or null."""
    labels: Mapping[str, pa.Array]
    source: Location
    numbers: Ints
    """From 1, among the records of the split. For plain text these are lines."""
    rows: Rows | None
    read_stats: ReadStats
    last: int = 0
    """The highest number so far, which may be of a record that was dropped."""
    part: int = 0
    """Where in the source its split starts."""
    partition: Mapping[str, str] = field(default_factory=dict)
    """The values of the columns that its file does not hold itself."""

    @classmethod
    def of_lines(cls, text: Text, source: Location, before: int) -> "Records":
        lines = pc.split_pattern(pa.array([text.data], pa.large_binary()), b"\n").values[:-1]
        rows = Rows(pa.RecordBatch.from_pydict({"text": lines.view(pa.large_string())}))
        return cls(lines, {}, source, before + 1 + np.arange(len(lines)), rows, text.read_stats, before + len(lines))

    def __len__(self) -> int:
        return len(self.text)

    def take(self, picks: Ints) -> "Records":
        labels = {name: values.take(picks) for name, values in self.labels.items()}
        rows = None if self.rows is None else self.rows.take(picks)
        return replace(self, text=self.text.take(picks), labels=labels, numbers=self.numbers[picks], rows=rows)

    def documents(self, column: str) -> Hashes:
        """A record without an id is a document of its own."""
        return hash_strings(pc.coalesce(self.labels[column], self.text, _NOTHING))

    def as_text(self, documents: Hashes | None = None) -> Text:
        """A line break inside a cell ends a line. `documents` has one hash for each record."""
        present = pc.replace_substring(pc.replace_substring(self.text.drop_null(), "\r\n", "\n"), "\r", "\n")
        if documents is not None:
            documents = np.repeat(
                documents[np.asarray(self.text.is_valid())], np.asarray(pc.count_substring(present, "\n")) + 1
            )
        return Text(as_lines(present), documents, self.read_stats)
