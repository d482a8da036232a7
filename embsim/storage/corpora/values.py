"""The text or label at a path through a record that is held as Python's dicts and lists."""

import json
from collections.abc import Sequence
from datetime import date
from itertools import takewhile
from typing import Any

Path = tuple[str, ...]
"""The names that lead from a record to one of its fields. Lists on the way take no name."""
NOT_TEXT = b"\xff"
"""Stands for a value that should be text and is not. No UTF-8 holds this byte."""
JSON_DECODER = json.JSONDecoder(strict=False)
_JSON_STARTS = ('{"', "[{")
# Kinds of parts that mark up a stretch of a line, as in Telegram's exports. Any other part starts a new line.
_INLINE_PARTS = ("plain", "bold", "italic", "link", "text_link", "mention", "hashtag", "code")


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
        labels = [label_at(item, path) for item in value]
        return _join([label for label in labels if label is not None], b"\n")
    if path:
        return label_at(decode_json(value), path) if starts_like_json(value) else None
    return None if is_missing(value) else _spelled(value)


def field_of(record: dict[str, Any], name: str) -> Any:
    """Return a record's field. Like Spark, this takes a name in another case where the exact one is absent."""
    if name in record:
        return record[name]
    own_name = matching_name(list(record), name)
    return None if own_name is None else record[own_name]


def matching_name(names: Sequence[str], wanted: str) -> str | None:
    """Return the name that is the wanted one, exactly or else in another case."""
    if wanted in names:
        return wanted
    folded = wanted.lower()
    return next((name for name in names if str(name).lower() == folded), None)


def shared_start(paths: Sequence[Path]) -> Path:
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


def _joined_parts(parts: list[Any], path: Path) -> bytes | None:
    # A part without text, such as an image in a chat, takes nothing from the others.
    worded = [part for part in parts if path or not isinstance(part, dict) or "text" in part]
    texts = [text for text in (text_at(part, path) for part in worded) if text is not None]
    if NOT_TEXT in texts:
        return NOT_TEXT
    return _join(texts, b"" if _is_one_line(parts) else b"\n")


def _is_one_line(parts: list[Any]) -> bool:
    kinds = [part.get("type") for part in parts if isinstance(part, dict) and "text" in part]
    kinds = [kind.decode(errors="replace") if isinstance(kind, bytes) else kind for kind in kinds]
    among_bare_strings = any(isinstance(part, str) for part in parts)
    return any(kind in _INLINE_PARTS or (among_bare_strings and kind != "text") for kind in kinds)


def _join(pieces: list[bytes], separator: bytes) -> bytes | None:
    return separator.join(pieces) if pieces else None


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
