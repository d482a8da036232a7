"""The table of incidents' records, by which a team pulls them from its own data."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from embsim.report.table import STARTS_A_FORMULA

RECORDS_FILE = "incident-records.csv"
RECORDS = pa.schema([("incident", pa.string()), ("day", pa.date32()), ("id", pa.string()), ("place", pa.string())])


def in_order(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables([RECORDS.empty_table(), *tables]).sort_by([(name, "ascending") for name in RECORDS.names])


def as_csv(records: pa.Table) -> bytes:
    for name in set(records.column_names) - {"incident", "day"}:
        defused = pc.replace_substring_regex(records[name], f"^({STARTS_A_FORMULA})", r"'\1")
        records = records.set_column(records.schema.get_field_index(name), name, defused)
    stream = pa.BufferOutputStream()
    pyarrow.csv.write_csv(records, stream)
    return bytes(stream.getvalue())
