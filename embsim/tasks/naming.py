"""How lists of records name each one, so that a team can find it in its own data."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa

from embsim.corpus.identity import shown_ids
from embsim.report.masking import Masker


@dataclass(frozen=True)
class Naming:
    records_read: Mapping[tuple[str, int], int]
    root: str
    masker: Masker

    def ids(self, records: pa.Table) -> list[str]:
        return list(map(self.masker.mask, shown_ids(records, self.records_read, self.root)))

    def places(self, records: pa.Table) -> list[str]:
        """Return each record's file and its number there, which find it even if its id had to be masked."""
        return self.ids(records.drop_columns("id").append_column("id", pa.nulls(len(records))))
