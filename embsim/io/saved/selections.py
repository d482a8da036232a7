"""A folder of Parquet parts that executors write. It is whole only once it has its marker."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import EmbsimError, InputError
from embsim.io.saved.formats import Format
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import Restriction, current_restrictions, restricted

SELECTION = Format("embsim selection", 2)
SELECTED = "selected"
MARKER = "_SUCCESS"
"""It is empty, since Polars takes any other file in the folder for data. In version 1 it held the list of parts."""
PART_LIST = ".embsim-selection.json"
"""It lies beside the folder."""
PART = re.compile(r"part-\d{5,}\.embsim\.parquet")


@dataclass(frozen=True)
class Parts:
    """The parts in a folder. `restrictions` are those of the driver's inputs, which travel to the executors."""

    folder: Location
    restrictions: frozenset[Restriction] = field(default_factory=current_restrictions)

    def names(self) -> list[str]:
        return list(filter(PART.fullmatch, self.folder.children()))

    def require_free(self) -> None:
        """Refuse any other file here, even with `overwrite`: it would have to be removed, or be read as selected."""
        for name in self.folder.children():
            file = self.folder / name
            is_marker = name == MARKER and file.kind() == "file" and (not file.head(1) or SELECTION.is_at(file))
            if not (name.startswith(".") or PART.fullmatch(name) or is_marker):
                raise InputError(f"{file} is in the way of the selection. Move it, or write elsewhere.")

    def write(self, number: int, table: pa.Table) -> tuple[str, int]:
        """Return the part's name and rows. It appears whole or not at all, and a retried task writes the same one."""
        file = self.folder / f"part-{number:05}.embsim.parquet"
        with restricted(self.restrictions), file.create() as stream:
            pq.write_table(table, stream, compression="zstd")
        return file.name, len(table)

    def finish(self, written: Mapping[str, int]) -> None:
        self.require_all(written)
        SELECTION.write(self.folder.parent / PART_LIST, {"parts": dict(sorted(written.items()))})
        (self.folder / MARKER).write(b"")

    def require_all(self, written: Mapping[str, int]) -> None:
        if set(self.names()) != set(written):
            raise EmbsimError(
                f"{self.folder} does not hold just the parts that the executors wrote. Name a place that every "
                "machine shares, and that no other run is writing to."
            )

    def listed(self) -> dict[str, int]:
        """Return each part's number of rows, as the list of parts has it."""
        marker = self.folder / MARKER
        return SELECTION.read(marker if marker.head(1) else self.folder.parent / PART_LIST)["parts"]

    def read(self) -> list[pa.Table]:
        return [pq.ParquetFile(pa.BufferReader((self.folder / name).read())).read() for name in self.listed()]


def require_finished(files: Sequence[Location]) -> None:
    for folder in {file.parent for file in files if PART.fullmatch(file.name)}:
        if not (folder / MARKER).kind():
            raise InputError(f"{folder} is a selection that was never finished. Run `embsim select` again.")
