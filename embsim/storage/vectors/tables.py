"""Tables with a key and a vector in each row: in one column of lists, or in a column for each dimension."""

import re
from collections.abc import Sequence
from contextlib import closing, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.options import Settings
from embsim.spaces.space import Space
from embsim.storage.corpora.arrow_files import read_parquet
from embsim.storage.corpora.columns import words_in
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_text
from embsim.storage.stores.listing import File
from embsim.storage.vectors.arrays import space_of_matrix
from embsim.storage.vectors.csv_tables import NUMBER_IN_A_CELL, parse_csv_table

_KEY_NAMES = ("key", "word", "token", "id", "item", "name")
_PROSE_WORDS = 3
_HEAD_ROWS = 200


def holds_vectors(table: pa.Table) -> bool:
    """One that has prose too is a corpus, unless the user says otherwise."""
    head = table.slice(0, _HEAD_ROWS)
    vector = _vector_columns(head, None) if len(head) else []
    others = (each for n, each in zip(head.column_names, head.columns, strict=True) if n not in vector)
    return bool(vector) and not any(
        cells and np.mean(list(map(words_in, cells))) >= _PROSE_WORDS for cells in map(_texts, others)
    )


def space_of_table(name: str, table: pa.Table, settings: Settings) -> Space:
    for wanted in (settings.key_column, settings.vector_column):
        if wanted and wanted not in table.column_names:
            raise InputError(f"{name} has no column {wanted!r}. It has {', '.join(table.column_names):.200}.")
    if not (columns := _vector_columns(table.slice(0, _HEAD_ROWS), settings.vector_column)):
        raise InputError(f"{name} has no vectors, or several columns of them. Name one with `vector_column`.")
    parts = []
    for each in columns:
        try:
            parts.append(_as_matrix(table[each].combine_chunks(), len(columns) == 1))
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{name}: {each!r} holds something other than whole vectors ({error}). Mend it.") from None
    column = settings.key_column or _key_column(name, table.drop_columns(columns))
    keys = pc.utf8_trim(table[column].cast(pa.string()).fill_null(""), " ").to_pylist() if column else None
    return space_of_matrix(name, np.hstack(parts), keys, settings.max_vocab)


def read_table(files: Sequence[File], kind: str, encoding: str | None, head_only: bool = False) -> pa.Table:
    """The cells of CSV stay text, so that no key is taken for a number or for a missing value."""
    tables = []
    for file in files[:1] if head_only else files:
        if kind == "parquet":
            for rows in read_parquet(Split(file, chunk_bytes=1 << 20), None):
                tables.append(pa.table(rows.content))
                if head_only:
                    break
        else:
            with closing(read_text(Split(file, chunk_bytes=1 << 20), encoding)) as chunks:
                data = next(chunks).data if head_only else b"".join(each.data for each in chunks)
            tables.append(parse_csv_table(data, file, head_only))
    return pa.concat_tables(tables, promote_options="permissive")


def _vector_columns(head: pa.Table, named: str | None) -> list[str]:
    if named:
        return [named]
    if len(set(head.column_names)) < head.num_columns:
        return []
    lists = [name for name in head.column_names if _is_list_of_numbers(head[name])]
    if lists:
        return lists if len(lists) == 1 else []
    kinds = {name: _kind_of_number(head[name]) for name in head.column_names}
    numbered = [name for name, kind in kinds.items() if kind and re.fullmatch(r"\D*\d+", name)]
    found = numbered if len(numbered) > 1 else [name for name, kind in kinds.items() if kind is float]
    return found if len(found) > 1 and 2 * len(found) > head.num_columns else []


def _is_list_of_numbers(column: pa.ChunkedArray) -> bool:
    if re.match(r"\w*list<\w+: (half)?(float|double)|struct<type: int8.*values: list", str(column.type)):
        return True
    cells = _texts(column)
    return bool(cells) and all(re.match(r"\[\s*-?\d+(\.\d*|e[-+]?\d+)(e[-+]?\d+)?[,\s]", cell) for cell in cells)


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _texts(column: pa.ChunkedArray) -> list[str]:
    """The cells that hold any. A corpus's may not be UTF-8."""
    cells = column.cast(pa.large_binary()).to_pylist() if _is_text(column) else []
    return [cell.decode(errors="replace") for cell in cells if cell]


def _kind_of_number(column: pa.ChunkedArray) -> type | None:
    if not _is_text(column):
        return float if pa.types.is_floating(column.type) else int if pa.types.is_integer(column.type) else None
    cells = [cell.strip() for cell in _texts(column)]
    if cells and all(re.fullmatch(r"-?\d+", cell) for cell in cells):
        return int
    # One spoilt cell must not cost every vector a dimension.
    numbers = [cell for cell in cells if re.fullmatch(NUMBER_IN_A_CELL, cell.replace("\N{MINUS SIGN}", "-"))]
    return float if 2 * len(numbers) > len(cells) and not all(map(str.isdigit, numbers)) else None


def _as_matrix(column: pa.Array, of_lists: bool) -> Floats:
    """A missing vector or number becomes NaN, and its row is then dropped and counted."""
    is_text = _is_text(column)
    if is_text:
        column = pc.utf8_trim(column, "[] \n")
        column = pc.if_else(pc.equal(column, ""), None, column)
    if not of_lists:
        column = pc.replace_substring(column, ",", ".") if is_text else column
        return column.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)[:, None]
    if is_text:
        column = pc.utf8_split_whitespace(pc.replace_substring(column, ",", " "))
    elif pa.types.is_struct(column.type):  # Spark ML's vector
        if pc.any(pc.equal(pc.struct_field(column, "type"), 0)).as_py():
            raise ValueError("some are sparse")
        column = pc.struct_field(column, "values")
    if len(widths := pc.unique(pc.list_value_length(column).drop_null()).to_pylist()) != 1:
        raise ValueError(f"their lengths are {sorted(widths)[:5]}")
    matrix = np.full((len(column), widths[0]), np.nan, np.float32)
    values = column.flatten().cast(pa.float32()).to_numpy(zero_copy_only=False)
    matrix[np.asarray(column.is_valid())] = values.reshape(-1, widths[0])
    return matrix


def _key_column(name: str, others: pa.Table) -> str | None:
    """None if there are only the rows' numbers."""
    usable = {}
    for called in others.column_names:
        with suppress(pa.ArrowException):
            cells = others[called].cast(pa.string())
            is_index = called.startswith(("unnamed", "__index")) and cells[:3].to_pylist() == ["0", "1", "2"]
            if not is_index and _kind_of_number(others[called][:_HEAD_ROWS]) is not float:
                usable[called] = len(cells.unique()) > len(cells) / 2
    distinct = [called for called, is_distinct in usable.items() if is_distinct]
    named = [called for called in distinct if called.lower() in _KEY_NAMES]
    if len(found := named or distinct) > 1:
        raise InputError(f"{name}: say which of {', '.join(found)} holds the keys, with `key_column`.")
    return found[0] if found else None
