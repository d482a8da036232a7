"""Finding the text or label at a path through a record, whether Python or Arrow holds it."""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import offsets_of

Path = tuple[str, ...]
"""The names that lead from a record to one of its fields. Lists on the way take no name."""
NOT_TEXT = b"\xff"
"""This byte, which no UTF-8 holds, stands for a value that should be text and is not."""
JSON_DECODER = json.JSONDecoder(strict=False)
_JSON_STARTS = ('{"', "[{")
# Kinds of parts that mark up a stretch of a line, as in Telegram's exports. Any other part starts a new line.
_INLINE_PARTS = ("plain", "bold", "italic", "link", "text_link", "mention", "hashtag", "code")
_TEXT_TYPES = ("string", "large_string", "binary", "large_binary", "null")
_UUID = pa.binary(16)
_LARGEST_WHOLE_FLOAT = 2.0**63


def text_at(value: Any, path: Path) -> bytes | None:
    """Return the text at a path, with the parts of a list joined. It is None if missing, or else NOT_TEXT."""
    while path and isinstance(value, dict):
        value, path = field_of(value, path[0]), path[1:]
    if isinstance(value, str | bytes):
        if path and starts_like_json(value):
            decoded = decode_json(value)
            return NOT_TEXT if decoded is None else text_at(decoded, path)
        # Where some records hold a text in parts, others hold it whole, so the path may end early.
        return _as_bytes(value)
    if isinstance(value, list):
        return _joined_parts(value, path)
    if isinstance(value, dict) and "text" in value:
        return text_at(value["text"], ())
    return None if is_missing(value) else NOT_TEXT


def label_at(value: Any, path: Path) -> bytes | None:
    """Return the value at a path as text, with the items of a list on lines of their own."""
    while path and isinstance(value, dict):
        value, path = field_of(value, path[0]), path[1:]
    if isinstance(value, list):
        return _join([label_at(item, path) for item in value], b"\n")
    if path:
        return label_at(decode_json(value), path) if starts_like_json(value) else None
    return None if is_missing(value) else _spelled(value)


def field_of(record: dict[str, Any], name: str) -> Any:
    """Return a record's field. Like Spark, this takes a name in another case where the exact one is absent."""
    if name in record:
        return record[name]
    spelling = matching_name(list(record), name)
    return None if spelling is None else record[spelling]


def matching_name(names: Sequence[str], wanted: str) -> str | None:
    """Return the name that is the wanted one, exactly or else in another case."""
    if wanted in names:
        return wanted
    folded = wanted.lower()
    return next((name for name in names if str(name).lower() == folded), None)


def common_prefix(paths: Sequence[Path]) -> Path:
    """Return the longest common prefix of the paths."""
    steps = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in steps)


def is_missing(value: Any) -> bool:
    return value is None or value != value  # pandas writes a missing string as NaN


def starts_like_json(value: Any) -> bool:
    """Tell whether a cell seems to hold a JSON object, or a list of them, as text."""
    if not isinstance(value, str | bytes):
        return False
    start = value[:40] if isinstance(value, str) else value[:40].decode(errors="ignore")
    return "".join(start.split()).startswith(_JSON_STARTS)


def decode_json(cell: str | bytes) -> Any:
    """Return the value that a cell spells in JSON, or None if it spells none."""
    try:
        return JSON_DECODER.decode(cell if isinstance(cell, str) else cell.decode())
    except (ValueError, RecursionError):
        return None


def cells_at(array: pa.Array, path: Path, in_python: Callable[[Any, Path], bytes | None]) -> pa.Array:
    """Return each cell as bytes, with a list's items on lines of their own.

    `in_python` reads the values that Arrow has no function for, such as JSON in a string.
    """
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return cells_at(array.storage, path, in_python)
    if pa.types.is_dictionary(kind):
        return cells_at(array.dictionary_decode(), path, in_python)
    if _is_list(kind) and not _holds_typed_parts(kind):
        return _joined_items(array, cells_at(array.flatten(), path, in_python))
    if path and pa.types.is_struct(kind):
        name = matching_name([child.name for child in kind], path[0])
        child = pa.nulls(len(array)) if name is None else pc.struct_field(array, [name])
        return cells_at(child, path[1:], in_python)
    if pa.types.is_nested(kind) or (path and holds_text(kind)):
        return pa.array([in_python(value, path) for value in as_python(array)], pa.large_binary())
    return pa.nulls(len(array), pa.large_binary()) if path else _spelled_column(array).cast(pa.large_binary())


def as_python(array: pa.Array, decoded: bool = False) -> list[Any]:
    """Return the values with maps as dicts. Strings need not be valid UTF-8, so they are bytes unless `decoded`."""

    def fit_for_python(leaf: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(leaf):  # Python does not know every zone that Spark does
            return pa.timestamp("us", leaf.tz and "UTC")
        return pa.large_binary() if leaf in (pa.string(), pa.large_string()) and not decoded else leaf

    values = array.cast(_with_leaves(array.type, fit_for_python), safe=False).to_pylist()
    return list(map(_with_dicts, values)) if "map<" in str(array.type) else values


def fields_of(kind: pa.DataType, path: Path) -> Iterator[tuple[Path, bool]]:
    """Yield the path of each field below a type, and whether it holds text."""
    if _is_list(kind) or pa.types.is_dictionary(kind):
        yield from fields_of(kind.value_type, path)
    elif pa.types.is_struct(kind):
        for child in kind:
            yield from fields_of(child.type, (*path, child.name))
    else:
        yield path, holds_text(kind)


def holds_text(kind: pa.DataType) -> bool:
    return str(getattr(kind, "storage_type", kind)) in _TEXT_TYPES


def without_views(kind: pa.DataType) -> pa.DataType:
    """Return the type with plain strings. Polars and Delta write views, which most of Arrow's functions refuse."""
    plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    return _with_leaves(kind, lambda leaf: plain.get(str(leaf), leaf))


def _joined_parts(parts: list[Any], path: Path) -> bytes | None:
    # A part without text, such as an image in a chat, takes nothing from the others.
    texts = [text_at(part, path) for part in parts if path or not isinstance(part, dict) or "text" in part]
    if NOT_TEXT in texts:
        return NOT_TEXT
    return _join(texts, b"" if _is_one_line(parts) else b"\n")


def _is_one_line(parts: list[Any]) -> bool:
    kinds = [part.get("type") for part in parts if isinstance(part, dict) and "text" in part]
    kinds = [kind.decode(errors="replace") if isinstance(kind, bytes) else kind for kind in kinds]
    among_bare_strings = any(isinstance(part, str) for part in parts)
    return any(kind in _INLINE_PARTS or (among_bare_strings and kind != "text") for kind in kinds)


def _join(pieces: list[bytes | None], separator: bytes) -> bytes | None:
    present = [piece for piece in pieces if piece is not None]
    return separator.join(present) if present else None


def _as_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="ignore")  # JSON may escape half a surrogate pair


def _spelled(value: Any) -> bytes:
    if isinstance(value, str | bytes):
        return _as_bytes(value)
    if isinstance(value, date):
        return value.isoformat().encode()
    if isinstance(value, float) and value.is_integer():  # as it was before pandas met a gap in its column
        value = int(value)
    return (json.dumps(value, default=str) if isinstance(value, bool | dict) else str(value)).encode()


def _with_leaves(kind: pa.DataType, convert: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    def converted(child: pa.Field) -> pa.Field:
        return child.with_type(_with_leaves(child.type, convert))

    if pa.types.is_struct(kind):
        return pa.struct(list(map(converted, kind)))
    if pa.types.is_map(kind):
        keys = kind.key_field.with_type(without_views(kind.key_type))
        return pa.map_(keys, converted(kind.item_field), kind.keys_sorted)
    if pa.types.is_list(kind):
        return pa.list_(converted(kind.value_field))
    if pa.types.is_large_list(kind):
        return pa.large_list(converted(kind.value_field))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _with_leaves(kind.value_type, convert), kind.ordered)
    return convert(kind)


def _with_dicts(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_dicts(item) for name, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], tuple):  # Arrow gives a map as pairs
        return {str(key): _with_dicts(item) for key, item in value}
    return list(map(_with_dicts, value)) if isinstance(value, list) else value


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _holds_typed_parts(kind: pa.DataType) -> bool:
    """Such parts are joined by their types, which is done in Python."""
    item = kind.value_type
    return pa.types.is_struct(item) and {"type", "text"} <= {child.name for child in item}


def _joined_items(lists: pa.Array, items: pa.Array) -> pa.Array:
    """Join the items of each list with line feeds, leaving out the null ones."""
    offsets = offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
    present_before = offsets_of(items.is_valid().to_numpy(zero_copy_only=False))
    bounds = present_before[offsets]
    is_empty = pa.array(bounds[1:] == bounds[:-1])
    present = pa.LargeListArray.from_arrays(bounds, items.drop_null(), mask=is_empty)
    return pc.binary_join(present, pa.scalar(b"\n", pa.large_binary()))


def _spelled_column(array: pa.Array) -> pa.Array:
    kind = array.type
    if holds_text(kind):
        return array
    if kind == _UUID:
        return pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in array.to_pylist()], pa.large_string())
    if pa.types.is_floating(kind):
        return _spelled_floats(array.cast(pa.float32()) if kind == pa.float16() else array)
    if pa.types.is_timestamp(kind) and kind.tz:
        return array.cast(pa.timestamp(kind.unit, "UTC")).cast(pa.large_string())
    if pa.types.is_fixed_size_binary(kind) or pa.types.is_interval(kind):
        return pa.array([None if cell is None else repr(cell) for cell in array.to_pylist()], pa.large_string())
    return array.cast(pa.large_string())


def _spelled_floats(floats: pa.Array) -> pa.Array:
    """Spell whole floats as the integers that they were before pandas met a gap. NaN is that gap."""
    floats = pc.if_else(pc.is_nan(floats), None, floats)
    is_whole = pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), _LARGEST_WHOLE_FLOAT))
    integers = pc.if_else(is_whole, floats, None).cast(pa.int64(), safe=False)
    return pc.coalesce(integers.cast(pa.large_string()), floats.cast(pa.large_string()))
