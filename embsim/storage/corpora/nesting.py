"""Lists inside records: whether their items are documents, and the items as records of their own."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from embsim.arrays import Ints
from embsim.storage.corpora.arrow_cells import as_python
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.samples import Sample
from embsim.storage.corpora.values import Path, decode_json, field_of, label_at, shared_start, starts_like_json

_LISTS_OF_PARTS = ("parts", "sentences", "tokens", "words", "lines", "sections", "segments", "spans", "blocks")
_TYPES_OF_PARTS = (b"text", b"input_text", b"output_text", b"paragraph", b"plain", b"bold", b"italic", b"link")
_LISTS_OF_TURNS = ("messages", "turns", "utterances", "conversation", "dialog", "dialogue")
_SPEAKER_FIELDS = ("role", "from", "sender", "author", "type")
_ROLES = (b"user", b"assistant", b"system", b"tool", b"human", b"gpt", b"ai", b"model", b"bot", b"agent", b"customer")
_OWN_RECORD_WORDS = ("id", "ts", "date", "time", "timestamp", "created")
_LONG_LIST = 50
"""A file whose only record holds this many items is a collection of them, whatever they are."""
_RECORDS_JUDGED = 200


def path_to_documents(sample: Sample, texts: Sequence[Path], labels: Iterable[Path]) -> Path:
    """Return the path of the innermost list, on the way to the text, whose items are documents. It may be empty."""
    shared = shared_start(texts)
    label_paths, documents = list(labels), Path()
    parents = list(sample.records[:_RECORDS_JUDGED])
    for depth, name in enumerate(shared, 1):
        path = shared[:depth]
        values = [_child(parent, name, is_text=path in texts) for parent in parents]
        items = [item for value in values for item in _items(value)]
        if any(isinstance(value, list) for value in values):
            has_own_label = any(label[:depth] == path and len(label) > depth for label in label_paths)
            is_collection = not documents and _is_a_collection(sample, items)
            if not (has_own_label or is_collection) and _are_one_document(name, parents, items[:_RECORDS_JUDGED]):
                break
            documents = path
        parents = [item for item in items if isinstance(item, dict)][:_RECORDS_JUDGED]
    return documents


def unnested(rows: Rows, path: Path, is_text: bool) -> tuple[Rows, Rows, Ints]:
    """Return a row for each item at the path, in two forms, and the number of the row that held it.

    In the first form each list on the path holds that one item, so that paths lead where they did. The second is the
    item as a record of its own, with the plain fields of the records around it. `is_text` says that items are texts.
    """
    nested, flat, parents = [], [], []
    for number, record in enumerate(_as_records(rows)):
        for narrowed, item in _narrowed(record, path, is_text):
            nested.append(narrowed)
            flat.append(item)
            parents.append(number)
    return Rows(nested, rows.accounting), Rows(flat), np.array(parents, np.int64)


def _narrowed(record: dict[str, Any], path: Path, is_text: bool) -> Iterable[tuple[dict[str, Any], dict[str, Any]]]:
    name, rest = path[0], path[1:]
    value = _child(record, name, is_text and not rest)
    plain = {key: cell for key, cell in record.items() if key != name and not isinstance(cell, list | dict)}
    for item in _items(value):  # a record that lacks the list gives one item, which is counted as without text
        if not isinstance(item, dict):
            yield record | {name: item}, plain | {name: item}
            continue
        for narrowed, flat in _narrowed(item, rest, is_text) if rest else [(item, item)]:
            yield record | {name: narrowed}, flat | {key: cell for key, cell in plain.items() if key not in flat}


def _child(record: dict[str, Any], name: str, is_text: bool) -> Any:
    value = field_of(record, name)
    return (decode_json(value) or value) if not is_text and starts_like_json(value) else value


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_records(rows: Rows) -> list[dict[str, Any]]:
    if isinstance(rows.content, list):
        return rows.content
    return as_python(rows.content.to_struct_array(), decoded=True)


def _is_a_collection(sample: Sample, items: Sequence[Any]) -> bool:
    is_whole_corpus = sample.files == 1
    is_long = len(items) >= _LONG_LIST * sample.files > 0
    return is_whole_corpus or (is_long and not _have_roles(items[:_RECORDS_JUDGED]))


def _are_one_document(list_name: str, parents: Sequence[dict[str, Any]], items: Sequence[Any]) -> bool:
    """Tell whether the items are parts of one text, or turns of one conversation."""
    objects = [item for item in items if isinstance(item, dict)]
    if len(objects) < len([item for item in items if item is not None]) or not objects:
        return True  # bare strings
    if list_name.lower() in _LISTS_OF_PARTS or _have_roles(objects):
        return True
    are_records = _mostly(map(_has_id_or_time, objects))
    if list_name.lower() in _LISTS_OF_TURNS:
        # A conversation has an id or time of its own. A page of some channel's messages has none.
        return not are_records or _mostly(map(_has_id_or_time, parents))
    return not are_records and _mostly(label_at(item, ("type",)) in _TYPES_OF_PARTS for item in objects)


def _have_roles(items: Sequence[Any]) -> bool:
    def has_role(item: Any) -> bool:
        speakers = (label_at(item, (name,)) or b"" for name in _SPEAKER_FIELDS)
        return label_at(item, ("speaker",)) is not None or any(speaker.lower() in _ROLES for speaker in speakers)

    return _mostly(map(has_role, items))


def _has_id_or_time(record: dict[str, Any]) -> bool:
    names = (str(name).replace("Id", "_id").replace("At", "_at").lower() for name in record)
    return any(word in _OWN_RECORD_WORDS for name in names for word in name.split("_"))


def _mostly(verdicts: Iterable[bool]) -> bool:
    listed = list(verdicts)
    return 2 * sum(listed) > len(listed)
