"""Where rows came from, so that a message can name the line or record that is at fault."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow.parquet as pq

from embsim.io.decoding import CHUNK_BYTES
from embsim.io.records.splits import Split
from embsim.io.stores.listing import Partition
from embsim.io.stores.locations import Location

_MOST_BYTES_RECOUNTED = 256 << 20
"""Every split with a broken line reads its file's start again to number it, so that has a limit."""


@dataclass(frozen=True)
class Origin:
    """A table in memory, or a partition of a DataFrame."""

    location: Location
    part: int = 0
    """Orders the parts of one source."""
    first_row: int | None = 0
    """None if that is not known."""
    partition: Partition = ()

    def place(self, unit: str, number: int) -> str:
        """Name a line or record, whose number counts from the start of this part."""
        if self.first_row is None:
            return f"{unit} {number} in partition {self.part} of {self.location}"
        return f"{unit} {self.first_row + number} of {self.location}"


@dataclass(frozen=True, kw_only=True)
class FileOrigin(Origin):
    split: Split
    format: str

    @classmethod
    def of(cls, split: Split, format: str) -> "FileOrigin":
        return cls(split.file.location, split.start, partition=split.file.partition, split=split, format=format)

    def place(self, unit: str, number: int) -> str:
        if self.format != "parquet" and self.split.start > _MOST_BYTES_RECOUNTED:
            return f"{unit} {number} after byte {self.split.start} of {self.location}"
        return f"{unit} {self._before + number} of {self.location}"

    @cached_property
    def _before(self) -> int:
        if not self.split.start:
            return 0
        if self.format == "parquet":
            with self.split.open() as stream:
                metadata = pq.read_metadata(stream)
            first_group = min(self.split.row_groups(metadata.num_row_groups), default=0)
            return sum(metadata.row_group(group).num_rows for group in range(first_group))
        # The line that the split's start falls in belongs to the split before.
        lines, end = 1, self.split.start - 1
        with self.split.open() as stream:
            for position in range(0, end, CHUNK_BYTES):
                lines += stream.read(min(CHUNK_BYTES, end - position)).count(b"\n")
        return lines
