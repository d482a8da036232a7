"""Records: each with its text, its place in its file, its labels and, on request, all its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints
from embsim.storage.corpora.rows import Rows
from embsim.storage.stores.locations import Location
from embsim.text.accounting import Accounting
from embsim.text.chunks import Text, as_lines
from embsim.text.hashing import hash_strings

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
    accounting: Accounting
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
        return cls(lines, {}, source, before + 1 + np.arange(len(lines)), rows, text.accounting, before + len(lines))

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
        return Text(as_lines(present), documents, self.accounting)
