"""Reading a space from a table that has a key and a vector in each row."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.records.splits import Split
from embsim.io.records.table_files import read_parquet
from embsim.io.records.text_files import read_text
from embsim.io.stores.listing import File
from embsim.io.vectors.columns import (
    KeyChoice,
    choose_keys,
    columns_like_ids,
    dimension_columns,
    is_text,
    keys_in,
    list_columns,
    without_structs,
)
from embsim.io.vectors.rows import space_of_matrix
from embsim.io.vectors.text_tables import MINUS_SIGN, json_table, parse_csv_table
from embsim.settings import Settings
from embsim.spaces.space import Space

_CHUNK_BYTES = 1 << 20


def read_head(file: File, kind: str, encoding: str | None) -> pa.Table:
    """Return the first rows of a Parquet or CSV file, without any that are broken."""
    if kind == "parquet":
        return without_structs(next(_parquet_batches(file), pa.table({})))
    with closing(read_text(Split(file, chunk_bytes=_CHUNK_BYTES), encoding)) as chunks:
        chunk = next(chunks, None)
    return parse_csv_table(chunk.data, file, lenient=True) if chunk and chunk.data.strip() else pa.table({})


def read_table(name: str, files: Sequence[File], kind: str, encoding: str | None) -> pa.Table:
    """Read the files as one table. CSV's cells stay text, so that no key is taken for a number or for missing."""
    if kind == "jsonl":
        return json_table(name, files, encoding)
    parts = [_read_parquet(file) if kind == "parquet" else _read_csv(file, encoding) for file in files]
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException:
        raise InputError(f"{name} has columns that repeat, or differ in type between its files. Mend them.") from None


def with_range_index(table: pa.Table, name: object, labels: range) -> pa.Table:
    """Add a column for evenly spaced ids, which pandas keeps as a range."""
    column = str(name or "__index_level_0__")
    if len(labels) != len(table) or column in table.column_names:
        return table
    return table.append_column(column, pa.array(np.arange(labels.start, labels.stop, labels.step)))


def space_of_table(name: str, table: pa.Table, settings: Settings) -> Space:
    """Return the table's space. Columns that the settings do not name are inferred."""
    table = without_structs(table)
    columns = _vector_columns(name, table, settings)
    parts = {column: _as_matrix(f"{name}, column {column!r}", table[column], len(columns) == 1) for column in columns}
    matrix = np.hstack(list(parts.values()))
    if settings.key_column:
        choice = KeyChoice(settings.key_column)
    else:
        like_ids = columns_like_ids(table, columns)
        others = table.drop_columns([column for column in columns if column not in like_ids])
        choice = choose_keys(name, others, matrix, like_ids)
    if choice.column is None:
        return space_of_matrix(name, matrix, None, settings.max_vocab, choice.doubtful)
    if choice.column in parts:
        matrix = np.delete(matrix, columns.index(choice.column), axis=1)
    return space_of_matrix(name, matrix, keys_in(name, table[choice.column]), settings.max_vocab)


def with_stored_index(table: pa.Table) -> pa.Table:
    """Add a column for pandas' range of ids, which Arrow and Parquet keep in their metadata."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict):
            table = with_range_index(table, index["name"], range(index["start"], index["stop"], index["step"]))
    return table


def _read_csv(file: File, encoding: str | None) -> pa.Table:
    data = b"".join(chunk.data for chunk in read_text(Split(file), encoding))
    return parse_csv_table(data, file, lenient=False) if data.strip() else pa.table({})


def _parquet_batches(file: File) -> Iterator[pa.Table]:
    return (pa.table(rows.content) for rows in read_parquet(Split(file, chunk_bytes=_CHUNK_BYTES), None))


def _read_parquet(file: File) -> pa.Table:
    return with_stored_index(pa.concat_tables(list(_parquet_batches(file)) or [pa.table({})]))


def _vector_columns(name: str, table: pa.Table, settings: Settings) -> list[str]:
    names = table.column_names
    if len(set(names)) < len(names):
        raise InputError(f"{name} has two columns of one name. Rename one.")
    values = table.select([column for column in names if column != settings.key_column])
    lists = list_columns(values)
    columns = [column for column in values.column_names if column == settings.vector_column]
    columns = columns or lists or dimension_columns(values)
    if not columns or not len(table):  # its first line may be no header, so its columns are not listed
        raise InputError(
            f"{name} has no vectors that embsim can find. Give Parquet, CSV or JSON Lines with a key and a vector in "
            "each row, and name their column with `vector_column`."
        )
    for wanted in (settings.key_column, settings.vector_column):
        if wanted and wanted not in names:
            raise InputError(f"{name} has no column {wanted!r}. It has {', '.join(names):.200}.")
    if len(lists) > 1 and not settings.vector_column:
        raise InputError(f"{name} has {len(lists):,} columns of vectors. Name one with `vector_column`.")
    return columns


def _as_matrix(source: str, chunks: pa.ChunkedArray, of_lists: bool) -> Floats:
    """Convert a column of vectors, or of one dimension. What is missing becomes NaN, so that its row is dropped."""
    column = chunks.combine_chunks()
    try:
        if is_text(column):
            column = pc.utf8_trim(column, "[] \n")
            column = pc.replace_substring(column, MINUS_SIGN, "-")
            column = pc.if_else(pc.equal(column, ""), None, column)
            column = pc.replace_substring(column, ",", " " if of_lists else ".")
            column = pc.utf8_split_whitespace(column) if of_lists else column
        if of_lists:
            return _lists_as_matrix(source, column)
        return _as_floats(source, column, np.arange(len(column)))[:, None]
    except pa.ArrowException:
        raise InputError(f"{source} holds no vectors. Name the column that does with `vector_column`.") from None


def _lists_as_matrix(source: str, column: pa.Array) -> Floats:
    if pa.types.is_struct(column.type):  # Spark ML's vector
        if pc.any(pc.equal(pc.struct_field(column, "type"), 0)).as_py():
            raise InputError(f"{source} has sparse vectors. Make them dense.")
        column = pc.struct_field(column, "values")
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    rows = np.flatnonzero(lengths)
    width = int(np.bincount(lengths[rows], minlength=1).argmax())
    ragged = rows[lengths[rows] != width]
    if len(ragged):
        raise InputError(
            f"{source}, row {ragged[0] + 1:,}: {lengths[ragged[0]]:,} numbers where {width:,} are expected. Mend it."
        )
    matrix = np.full((len(column), width), np.nan, np.float32)
    values = _as_floats(source, column.flatten(), rows)
    matrix[rows] = values.reshape(len(rows), width)
    return matrix


def _as_floats(source: str, values: pa.Array, rows: np.ndarray) -> Floats:
    """Cast the values, or name the row of one that is no number. Each of `rows` has equally many."""
    try:
        return values.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        row = rows[_first_non_number(values) * len(rows) // len(values)]
        raise InputError(f"{source}, row {row + 1:,}: something else stands where a number should. Mend it.") from None


def _first_non_number(values: pa.Array) -> int:
    """Arrow quotes the value but does not say where it is, so it is found by halving."""
    start, stop = 0, len(values)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            values[start:middle].cast(pa.float32(), safe=False)
            start = middle
        except pa.ArrowInvalid:
            stop = middle
    return start
