"""Rows of a table as its reader gives them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, Mask
from embsim.storage.corpora.arrow_cells import cells_at
from embsim.storage.corpora.values import NOT_TEXT, Path, label_at, matching_name, text_at
from embsim.text.accounting import Accounting


@dataclass(frozen=True)
class Rows:
    content: pa.RecordBatch | list[dict[str, Any]]
    """JSON's records need not share a schema, so they stay Python's."""
    accounting: Accounting = field(default_factory=Accounting)
    lines: Ints | None = None
    """Where the reader knows it, the number of each row's line in its split, for messages."""

    def __len__(self) -> int:
        return len(self.content)

    def take(self, picks: Any) -> "Rows":
        taken = [self.content[row] for row in picks] if isinstance(self.content, list) else self.content.take(picks)
        return Rows(taken, self.accounting)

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
