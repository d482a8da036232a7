"""A folder with one Parquet table and a JSON manifest.

The manifest is written last and holds the table's checksum, so a half-written bundle is never taken for
whole. The table is named by its checksum, so saving over a bundle leaves it intact until that moment.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import InputError
from embsim.storage.saved.formats import Format
from embsim.storage.stores.locations import Location

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Bundle:
    format: Format
    what: str
    table_name: str

    def is_at(self, folder: Location) -> bool:
        """True for a half-written one too, so that it is refused rather than read as something else."""
        names = folder.children()
        if any(map(self._is_table, names)):
            return True
        return MANIFEST in names and self.format.is_at(folder / MANIFEST)

    def require_free(self, folder: Location, overwrite: bool = False) -> None:
        folder.require_writable()
        names = [name for name in folder.children() if not (name.startswith(".") or name.endswith("_$folder$"))]
        ours = self.format.is_at(folder / MANIFEST) if MANIFEST in names else self._own_tables(folder)
        if names and not (ours or overwrite):
            raise InputError(
                f"{folder} already holds something that is not a {self.what}. Name another, or add `overwrite=True`."
            )

    def write(self, folder: Location, table: pa.Table, manifest: Mapping[str, Any], tidy: bool = True) -> None:
        """Without `tidy`, earlier tables stay, for another writer may be about to point the manifest at one."""
        older = self._own_tables(folder) if tidy else set()
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="none", use_dictionary=False)
        data = sink.getvalue()
        checksum = hashlib.sha256(data).hexdigest()
        name = f"{self.table_name}-{checksum[:16]}.parquet"
        (folder / name).write(data)
        self.format.write(folder / MANIFEST, {"data": {"file": name, "sha256": checksum}, **manifest})
        for stale in older - {name}:
            (folder / stale).remove()

    def remove(self, folder: Location) -> None:
        """Other files stay, and the folder with them."""
        for name in [MANIFEST, *self._own_tables(folder)]:
            (folder / name).remove()
        if not folder.children():
            folder.remove()

    def read(self, folder: Location) -> tuple[pa.Table, dict[str, Any]]:
        present = folder.children()
        if not any(map(self._is_table, present)) and MANIFEST not in present:
            raise InputError(f"{folder} is not a {self.what}. Check the path.")
        if MANIFEST not in present:
            raise self.damaged(folder, f"was never finished (it has no {MANIFEST})")
        manifest = self.format.read(folder / MANIFEST)
        described = manifest.get("data")
        if not isinstance(described, dict) or (file := described.get("file")) not in present:
            raise self.damaged(folder, "has lost its Parquet file")
        (folder / file).note_as_input()
        data = (folder / file).read()
        if hashlib.sha256(data).hexdigest() != described.get("sha256"):
            raise self.damaged(folder, f"is damaged ({file} fails its checksum)")
        return pq.ParquetFile(pa.BufferReader(data)).read(), manifest

    def damaged(self, folder: Location, cause: str = f"has a damaged {MANIFEST}") -> InputError:
        return InputError(f"{folder}: this {self.what} {cause}. Make it again.")

    def _own_tables(self, folder: Location) -> set[str]:
        tables = filter(self._is_table, folder.children())
        return {name for name in tables if hashlib.sha256((folder / name).read()).hexdigest()[:16] in name}

    def _is_table(self, name: str) -> bool:
        return bool(re.fullmatch(rf"{self.table_name}-[0-9a-f]{{16}}\.parquet", name))
