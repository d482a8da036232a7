"""Choosing one type that holds all values of a column whose parts differ, and that Parquet's common readers take.

A field's metadata carries notes on what its values need, so that a type is chosen without seeing them again.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISFITS = (pa.ArrowException, OverflowError, TypeError, UnicodeError)
EXACT_IN_FLOATS = 2**53
# The notes are keys of a field's metadata.
NANOSECONDS = b"has times finer than a microsecond"
_LARGE_INTEGERS = b"has integers that a float would round"
_FRACTIONS = b"has floats that are not integers"

_MOST_DECIMAL_DIGITS = 38  # Spark's limit
_KEPT_AS_THEY_ARE = (
    *(pa.types.is_boolean, pa.types.is_integer, pa.types.is_floating, pa.types.is_date, pa.types.is_duration),
    *(pa.types.is_binary, pa.types.is_fixed_size_binary),
)
_PLAIN_TYPES = {
    "large_string": pa.string(),
    "string_view": pa.string(),
    "large_binary": pa.binary(),
    "binary_view": pa.binary(),
    "halffloat": pa.float32(),
    "date64[ms]": pa.date32(),
}
_LISTS = (
    *(pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list),
    *(pa.types.is_list_view, pa.types.is_large_list_view),
)
_ANY_INTEGER = pa.decimal128(len(str(2**64)), 0)
_zone_names = cache(available_timezones)


def is_list(kind: pa.DataType) -> bool:
    return any(test(kind) for test in _LISTS)


def is_uuid(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", None) == "arrow.uuid"


def decoded(values: pa.Array) -> pa.Array:
    """Return the values without the encoding or the extension type around them. UUIDs keep theirs."""
    if pa.types.is_dictionary(values.type):
        return decoded(values.dictionary_decode())
    if pa.types.is_run_end_encoded(values.type):
        return decoded(pc.run_end_decode(values))
    if isinstance(values.type, pa.BaseExtensionType) and not is_uuid(values.type):
        return decoded(values.storage)
    return values


def named_apart(names: Sequence[str], columns: Iterable[pa.Array]) -> dict[str, pa.Array]:
    """Return the columns by name. A name that is repeated gains a number, as in `id`, `id_2`."""
    named: dict[str, pa.Array] = {}
    for name, column in zip(names, columns, strict=True):
        free_name = name
        number = 1
        while free_name in named or (number > 1 and free_name in names):
            number += 1
            free_name = f"{name}_{number}"
        named[free_name] = column
    return named


def members_of(structs: pa.Array) -> dict[str, pa.Array]:
    """Return the members, each null where its struct is. Arrow's own `flatten` aborts the process on a union."""
    members = [structs.field(place) for place in range(structs.type.num_fields)]
    if structs.null_count:
        present = pa.array(np.arange(len(structs)), mask=structs.is_null().to_numpy(zero_copy_only=False))
        members = [member.take(present) for member in members]
    return named_apart([member.name for member in structs.type], members)


def entries_of(maps: pa.Array) -> pa.Array:
    """View each map as a list of structs with a key and a value."""
    return maps.view(pa.list_(pa.struct([maps.type.key_field, maps.type.item_field])))


def nanoseconds_of(times: pa.Array) -> pa.Array:
    """Return the three digits below the microsecond."""
    ticks = times.cast(pa.int64()).fill_null(0).to_numpy()
    return pa.array(ticks % 1000, pa.int16(), mask=times.is_null().to_numpy(zero_copy_only=False))


def notes_on(field: pa.Field) -> dict[bytes, bytes]:
    return dict(field.metadata or {})


def field_of(name: str, values: pa.Array) -> pa.Field:
    """Return a field of the values' plain type, with the notes on them."""
    values = decoded(values)
    kind = values.type
    if pa.types.is_struct(kind):
        return pa.field(name, pa.struct([field_of(*member) for member in members_of(values).items()]))
    if pa.types.is_map(kind):
        keys, items = members_of(entries_of(values).flatten()).values()
        return pa.field(name, _map_of(field_of("key", keys), field_of("value", items)))
    if is_list(kind):
        return pa.field(name, pa.list_(field_of("item", values.flatten())))
    note = _note_on(values)
    return pa.field(name, _PLAIN_TYPES.get(str(kind), kind), metadata={note: b""} if note else None)


def common_field(first: pa.Field, second: pa.Field) -> pa.Field:
    """Return a field, named as the first, that holds the values of both. It is text if no other type does."""
    try:
        return _common_field(first, second)
    except MISFITS:
        return pa.field(first.name, pa.string(), metadata=notes_on(first) | notes_on(second))


def storable_field(field: pa.Field) -> pa.Field:
    """Turn into text what Parquet cannot hold, or Spark, Polars, DuckDB or pandas cannot read from it."""
    kind = field.type
    if pa.types.is_timestamp(kind) and NANOSECONDS not in notes_on(field):
        kind = in_microseconds(kind)
    elif pa.types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= _MOST_DECIMAL_DIGITS:
        kind = pa.decimal128(kind.precision, kind.scale)
    elif pa.types.is_struct(kind) and kind.num_fields:
        kind = pa.struct(list(map(storable_field, kind)))
    elif pa.types.is_map(kind):
        kind = _map_of(storable_field(kind.key_field), storable_field(kind.item_field))
    elif is_list(kind):
        kind = pa.list_(storable_field(kind.value_field))
    elif not any(test(kind) for test in _KEPT_AS_THEY_ARE):
        kind = pa.string()
    return pa.field(field.name, kind)


def in_microseconds(kind: pa.DataType) -> pa.DataType:
    """Return the timestamp type to write. Readers disagree on offsets such as GMT+8, so those become UTC."""
    return pa.timestamp("us", kind.tz if kind.tz is None or kind.tz in _zone_names() else "UTC")


def _map_of(key: pa.Field, item: pa.Field) -> pa.DataType:
    return pa.map_(key.with_nullable(False), item)


def _note_on(values: pa.Array) -> bytes | None:
    kind = values.type
    if values.null_count == len(values):
        return None
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        return NANOSECONDS if pc.max(nanoseconds_of(values)).as_py() else None
    if pa.types.is_integer(kind):
        largest = max(map(abs, pc.min_max(values).as_py().values()))
        return _LARGE_INTEGERS if largest > EXACT_IN_FLOATS else None
    if pa.types.is_floating(kind):
        floats = values.drop_null().to_numpy().astype(np.float64)
        return None if np.all((np.abs(floats) <= EXACT_IN_FLOATS) & (floats == np.floor(floats))) else _FRACTIONS
    return None


def _common_field(first: pa.Field, second: pa.Field) -> pa.Field:
    notes = notes_on(first) | notes_on(second)
    return pa.field(first.name, _common_type(first.type, second.type, notes), metadata=notes or None)


def _common_type(first: pa.DataType, second: pa.DataType, notes: dict[bytes, bytes]) -> pa.DataType:
    """Return a type that holds the values of both, or raise one of `MISFITS`."""

    def both(test: Callable[[pa.DataType], bool]) -> bool:
        return test(first) and test(second)

    if pa.types.is_null(first) or pa.types.is_null(second):
        return second if pa.types.is_null(first) else first
    if both(pa.types.is_struct):
        members = {member.name: member for member in first}
        for member in second:
            members[member.name] = _common_field(members.get(member.name, member), member)
        return pa.struct(list(members.values()))
    if both(pa.types.is_map):
        key = _common_field(first.key_field, second.key_field)
        return _map_of(key, _common_field(first.item_field, second.item_field))
    if both(is_list):
        return pa.list_(_common_field(first.value_field, second.value_field))
    if first == second:
        return first
    if both(pa.types.is_timestamp) and first.tz and second.tz and first.tz != second.tz:
        first, second = pa.timestamp(first.unit, "UTC"), pa.timestamp(second.unit, "UTC")
    if both(_is_number):
        return _common_number(first, second, notes)
    return _promoted(first, second)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _common_number(first: pa.DataType, second: pa.DataType, notes: dict[bytes, bytes]) -> pa.DataType:
    kinds = (first, second)
    if any(map(pa.types.is_decimal, kinds)):
        if any(map(pa.types.is_floating, kinds)):
            raise TypeError("A float would round a decimal.")
        return _promoted(*(kind if pa.types.is_decimal(kind) else _ANY_INTEGER for kind in kinds))
    if _LARGE_INTEGERS in notes and (_FRACTIONS in notes or pa.uint64() in kinds):
        raise TypeError("No type of number holds these integers and the other values.")
    if all(map(pa.types.is_floating, kinds)) or _FRACTIONS in notes:
        return pa.float64()
    return pa.int64()  # floats among them are whole, as when pandas met a gap in integers


def _promoted(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    schemas = [pa.schema({"": first}), pa.schema({"": second})]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
