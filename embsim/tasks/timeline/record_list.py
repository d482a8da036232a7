"""The table of incidents' records, by which a team pulls them from its own data."""

from collections.abc import Sequence

import pyarrow as pa

RECORDS_FILE = "incident-records.csv"
RECORDS = pa.schema([("incident", pa.string()), ("day", pa.date32()), ("id", pa.string()), ("place", pa.string())])


def in_order(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables([RECORDS.empty_table(), *tables]).sort_by([(name, "ascending") for name in RECORDS.names])
