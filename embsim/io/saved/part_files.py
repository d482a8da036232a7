"""One table of selected records as Parquet, JSON Lines or CSV."""

import json
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

# These records are training data, so a text that merely starts with a dash or a handle stays as it is.
_RUNS_IN_A_SPREADSHEET = r"(?s)^(\s*(?:=|[+@-].*(?:\w\(|\|.*!)))"
_ROWS_AT_ONCE = 10_000


def schema_in(file_format: str, schema: pa.Schema) -> pa.Schema:
    """Return the schema with text in place of each type that the format lacks."""
    if file_format == "parquet":
        return schema
    return pa.schema((column.name, _plain(column.type, may_nest=file_format == "jsonl")) for column in schema)


def write_part(file_format: str, table: pa.Table, stream: IO[bytes]) -> None:
    if file_format == "parquet":
        pq.write_table(table, stream, compression="zstd")
    elif file_format == "csv":
        columns = [_defused(column) if column.type == pa.string() else column for column in table.columns]
        pyarrow.csv.write_csv(pa.table(columns, table.column_names), stream)
    else:
        from pydantic import TypeAdapter

        as_json = TypeAdapter(dict[str, Any]).dump_json  # which writes null for NaN, as JSON requires
        for batch in table.to_batches(_ROWS_AT_ONCE):
            stream.write(b"".join(as_json(record) + b"\n" for record in batch.to_pylist()))


def read_part(file_format: str, data: bytes, schema: pa.Schema | None) -> pa.Table:
    if file_format == "parquet":
        return pq.ParquetFile(pa.BufferReader(data)).read()
    if file_format == "jsonl":
        return pa.Table.from_pylist(list(map(json.loads, data.splitlines())), schema)
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(block_size=min(len(data) + 1, 2**31 - 1)),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )


def count_formulas(table: pa.Table) -> int:
    """Count the cells that gain an apostrophe in CSV."""
    texts = (column for column in table.columns if column.type == pa.string())
    return sum(pc.sum(pc.match_substring_regex(column, _RUNS_IN_A_SPREADSHEET)).as_py() or 0 for column in texts)


def _defused(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(texts, _RUNS_IN_A_SPREADSHEET, r"'\1")


def _plain(kind: pa.DataType, may_nest: bool) -> pa.DataType:
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return kind
    if may_nest and pa.types.is_struct(kind):
        return pa.struct([(member.name, _plain(member.type, may_nest)) for member in kind])
    if may_nest and pa.types.is_list(kind):
        return pa.list_(_plain(kind.value_type, may_nest))
    return pa.string()
