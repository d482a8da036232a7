"""Converting rows from any readers to Arrow tables of one schema. A column whose values share no type is text."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import offsets_of
from embsim.errors import InputError
from embsim.io.records import column_types
from embsim.io.records.column_types import EXACT_IN_FLOATS, MISFITS, NANOSECONDS, notes_on
from embsim.io.records.records import Rows

_HAS_NAMESAKE = b"shares a record with a column whose name differs only in case"
_NANOSECONDS_SUFFIX = "_embsim_nanoseconds"


def schema_of(rows: Rows) -> pa.Schema:
    """Infer a schema, whose fields carry the notes that `merged_schema` and `storable` go by."""
    columns = _columns_of(rows)
    namesakes = _namesakes([columns])
    if namesakes and isinstance(rows.content, list):
        namesakes = _namesakes(rows.content)
    fields = []
    for name, values in columns.items():
        if isinstance(values, list):
            values = _inferred(values)
        elif values.type == pa.string() and values.null_count == len(values):
            values = pa.nulls(0)  # these may be JSON's nulls, which say nothing of a type
        with _refusing(name):
            field = column_types.field_of(name, values)
        if name.lower() in namesakes:
            field = field.with_metadata(notes_on(field) | {_HAS_NAMESAKE: b""})
        fields.append(field)
    return pa.schema(fields)


def joined_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Join schemas by the exact names of their columns, which can be done before the other schemas are known."""
    fields = [field for schema in schemas for field in schema]
    return _joined(fields, [field.name for field in fields])


def merged_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Join all schemas. Names that differ only in case take the first spelling, unless a record holds both."""
    fields = [field for schema in schemas for field in schema]
    apart = {field.name.lower() for field in fields if _HAS_NAMESAKE in notes_on(field)}
    return _joined(fields, [field.name if field.name.lower() in apart else field.name.lower() for field in fields])


def storable_schema(schema: pa.Schema) -> pa.Schema:
    """Return the schema to write. Spark reads no nanoseconds, so these digits get a column of their own."""
    kinds = {}
    for field in schema:
        if pa.types.is_timestamp(field.type) and NANOSECONDS in notes_on(field):
            kinds[field.name] = column_types.in_microseconds(field.type)
            kinds[field.name + _NANOSECONDS_SUFFIX] = pa.int16()
        else:
            kinds[field.name] = column_types.storable_field(field).type
    return pa.schema(kinds)


def as_table(rows: Rows, schema: pa.Schema) -> pa.Table:
    """Convert the rows to a schema from `storable`. Columns that they lack are null."""
    sources = _columns_of(rows)
    if not isinstance(rows.content, list):
        sources |= _nanosecond_columns(sources, schema)
    wanted = set(schema.names)
    respelled = [name for name in sources if name not in wanted]
    columns = []
    for field in schema:
        spellings = [field.name, *(name for name in respelled if name.lower() == field.name.lower())]
        with _refusing(field.name):
            parts = [_as_column(sources[name], field.type) for name in spellings if name in sources]
            parts = parts or [pa.nulls(len(rows), field.type)]
            columns.append(pc.coalesce(*parts) if len(parts) > 1 else parts[0])
    return pa.Table.from_arrays(columns, schema=schema)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (*MISFITS, KeyError, ValueError):  # the libraries' messages may quote a cell
        raise InputError(
            f"The column {name!r} has values that can be written neither in Parquet nor as text. "
            "Convert it, or leave it out of the input."
        ) from None


def _joined(fields: Sequence[pa.Field], keys: Sequence[str]) -> pa.Schema:
    joined: dict[str, pa.Field] = {}
    for key, field in zip(keys, fields, strict=True):
        joined[key] = column_types.common_field(joined[key], field) if key in joined else field
    return pa.schema(joined.values())


def _columns_of(rows: Rows) -> dict[str, Any]:
    """Return the columns by name: lists if Python holds the rows, and otherwise arrays."""
    if isinstance(rows.content, list):
        names = dict.fromkeys(chain.from_iterable(rows.content))
        return {name: _values(rows.content, name) for name in names}
    columns = []
    for index, field in enumerate(rows.content.schema):
        with _refusing(field.name):  # pyarrow has no array for intervals of months
            columns.append(rows.content.column(index))
    return column_types.named_apart(rows.content.schema.names, columns)


def _namesakes(records: Iterable[Collection[str]]) -> set[str]:
    """Return, in lower case, the names that have several spellings within one record."""
    spellings = (Counter(map(str.lower, record)) for record in records)
    return {name for counts in spellings for name in counts if counts[name] > 1}


def _nanosecond_columns(columns: dict[str, pa.Array], schema: pa.Schema) -> dict[str, pa.Array]:
    wanted = {name.lower() for name in schema.names}
    plain = {
        name + _NANOSECONDS_SUFFIX: column_types.decoded(values)
        for name, values in columns.items()
        if name.lower() + _NANOSECONDS_SUFFIX in wanted
    }
    return {name: column_types.nanoseconds_of(times) for name, times in plain.items() if _in_nanoseconds(times)}


def _in_nanoseconds(values: pa.Array) -> bool:
    return pa.types.is_timestamp(values.type) and values.type.unit == "ns"


def _values(records: Sequence[dict[str, Any]], name: str) -> list[Any]:
    """Return a field's values, with None for the NaN that pandas writes where one is missing."""
    return [value if (value := record.get(name)) == value else None for record in records]


def _inferred(values: list[Any]) -> pa.Array:
    """Return the values as an array, or an empty array of text if they share no type."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        values = list(map(_as_integer_if_whole, values))
    # Arrow would take true for 1.0, and a string for a list of letters.
    if kinds <= {int, float} or (len(kinds) == 1 and kinds != {str}):
        with suppress(*MISFITS):
            return pa.array(values)
    return pa.array([], pa.string())


def _as_integer_if_whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= EXACT_IN_FLOATS else value


def _as_column(values: list[Any] | pa.Array, kind: pa.DataType) -> pa.Array:
    if not isinstance(values, list):
        return _converted(values, kind)
    return _as_text(values) if kind == pa.string() else _converted(_inferred(values), kind)


def _converted(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """Cast the values. Arrow's own cast neither adds members to a struct nor spells every type as text."""
    values = column_types.decoded(values)
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if values.type == kind:
        return values
    if pa.types.is_struct(kind):
        members = column_types.members_of(values)
        missing = pa.nulls(len(values))
        arrays = [_converted(members.get(member.name, missing), member.type) for member in kind]
        return pa.StructArray.from_arrays(arrays, fields=list(kind), mask=values.is_null())
    if pa.types.is_map(kind):
        entries = column_types.entries_of(values)
        keys, items = column_types.members_of(entries.flatten()).values()
        keys, items = _converted(keys, kind.key_type), _converted(items, kind.item_type)
        return pa.MapArray.from_arrays(_bounds(entries), keys, items, kind)
    if column_types.is_list(kind):
        return pa.ListArray.from_arrays(_bounds(values), _converted(values.flatten(), kind.value_type), kind)
    if kind == pa.string():
        return _spelled(values)
    if _in_nanoseconds(values) and pa.types.is_timestamp(kind):
        ticks = pc.subtract(values.cast(pa.int64()), column_types.nanoseconds_of(values))
        values = ticks.cast(values.type)
    return values.cast(kind)


def _bounds(lists: pa.Array) -> pa.Array:
    """Return the offsets of the flattened items. A null one stands for a missing list."""
    offsets = offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
    is_missing = lists.is_null().to_numpy(zero_copy_only=False)
    return pa.array(offsets, pa.int32(), mask=np.append(is_missing, False))


def _spelled(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_timestamp(kind) and kind.tz:
        values = values.cast(pa.timestamp(kind.unit, column_types.in_microseconds(kind).tz))
    # Arrow would give a UUID's bytes, and a large whole float with an exponent.
    if not (column_types.is_uuid(kind) or pa.types.is_floating(kind) or pa.types.is_duration(kind)):
        with suppress(*MISFITS):
            return values.cast(pa.string())
    return _as_text(values.to_pylist())


def _as_text(values: list[Any]) -> pa.Array:
    # JSON may escape half of a surrogate pair.
    texts = [None if value is None else _text_of(value).encode(errors="ignore") for value in values]
    return pa.array(texts, pa.string())


def _text_of(value: Any) -> str:
    if isinstance(value, pa.MonthDayNano):
        value = {"months": value.months, "days": value.days, "nanoseconds": value.nanoseconds}
    if isinstance(value, dict | list | tuple | int | float):
        return json.dumps(_as_integer_if_whole(value), ensure_ascii=False, default=str)
    return str(value)
