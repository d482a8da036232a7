"""Rows from any readers as Arrow tables with one schema. A column whose values share no type is kept as text."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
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
    """Its fields carry the notes that `merged_schema` and `storable` go by."""
    if isinstance(rows.content, list):
        names = dict.fromkeys(name for record in rows.content for name in record)
        columns = {name: _inferred(_values(rows.content, name)) for name in names}
        namesakes = _namesakes(rows.content) if _namesakes([names]) else set()
    else:
        columns = {
            # Strings that are all missing may be JSON's nulls, which say nothing of a type.
            name: pa.nulls(0) if values.type == pa.string() and values.null_count == len(values) else values
            for name, values in _columns_of(rows.content).items()
        }
        namesakes = _namesakes([columns])
    fields = []
    for name, values in columns.items():
        with _refusing(name):
            fields.append(column_types.field_of(name, values))
    return pa.schema(
        field.with_metadata(notes_on(field) | {_HAS_NAMESAKE: b""}) if field.name.lower() in namesakes else field
        for field in fields
    )


def joined_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Names stay as they are spelled, so this can join some schemas before the others are known."""
    fields = [field for schema in schemas for field in schema]
    return _joined(fields, [field.name for field in fields])


def merged_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Columns that differ only in case become one, under the first spelling, unless a record holds both."""
    fields = [field for schema in schemas for field in schema]
    apart = {field.name.lower() for field in fields if _HAS_NAMESAKE in notes_on(field)}
    return _joined(fields, [field.name if field.name.lower() in apart else field.name.lower() for field in fields])


def storable(schema: pa.Schema) -> pa.Schema:
    """Spark reads no times finer than microseconds, so a column that has some gains another for the last digits."""
    kinds = {}
    for field in schema:
        if pa.types.is_timestamp(field.type) and NANOSECONDS in notes_on(field):
            kinds[field.name] = column_types.in_microseconds(field.type)
            kinds[field.name + _NANOSECONDS_SUFFIX] = pa.int16()
        else:
            kinds[field.name] = column_types.storable_field(field).type
    return pa.schema(kinds)


def as_table(rows: Rows, schema: pa.Schema) -> pa.Table:
    content = rows.content
    if isinstance(content, list):
        names = dict.fromkeys(name for record in content for name in record)
        sources = {name: _values(content, name) for name in names}
    else:
        sources = _columns_of(content)
        sources |= _nanosecond_columns(sources, schema)
    wanted = set(schema.names)
    respelled = [name for name in sources if name not in wanted]

    def column(field: pa.Field) -> pa.Array:
        spellings = [field.name, *(name for name in respelled if name.lower() == field.name.lower())]
        with _refusing(field.name):
            parts = [_as_column(sources[name], field.type) for name in spellings if name in sources]
            if len(parts) > 1:
                return pc.coalesce(*parts)
        return parts[0] if parts else pa.nulls(len(rows), field.type)

    return pa.Table.from_arrays(list(map(column, schema)), schema=schema)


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


def _columns_of(batch: pa.RecordBatch) -> dict[str, Any]:
    columns = []
    for place, field in enumerate(batch.schema):
        with _refusing(field.name):  # pyarrow has no array for intervals of months
            columns.append(batch.column(place))
    return column_types.named_apart(batch.schema.names, columns)


def _namesakes(records: Iterable[Collection[str]]) -> set[str]:
    """These names, in lower case, have several spellings within one record."""
    return {name for record in records for name, count in Counter(map(str.lower, record)).items() if count > 1}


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
    """pandas writes what is missing as NaN."""
    return [value if (value := record.get(name)) == value else None for record in records]


def _inferred(values: list[Any]) -> pa.Array:
    """Values that share no type give an empty array of text."""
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
    """Arrow's own cast neither adds members to a struct nor spells every type as text."""
    values = column_types.decoded(values)
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if values.type == kind:
        return values
    if pa.types.is_struct(kind):
        members, missing = column_types.members_of(values), pa.nulls(len(values))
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
    """These are the offsets of the flattened items. A null one stands for a missing list."""
    offsets = offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
    return pa.array(offsets, pa.int32(), mask=np.append(lists.is_null().to_numpy(zero_copy_only=False), False))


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
    return pa.array(
        [None if value is None else _text_of(value).encode(errors="ignore") for value in values], pa.string()
    )


def _text_of(value: Any) -> str:
    if isinstance(value, pa.MonthDayNano):
        value = {"months": value.months, "days": value.days, "nanoseconds": value.nanoseconds}
    if isinstance(value, dict | list | tuple | int | float):
        return json.dumps(_as_integer_if_whole(value), ensure_ascii=False, default=str)
    return str(value)
