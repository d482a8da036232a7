"""Learning the shape of a table from a sample: its fields, and which nested lists hold documents to unnest."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.arrays import Ints
from embsim.io.records.cells import (
    Path,
    as_python,
    common_prefix,
    decode_json,
    field_of,
    fields_of,
    is_missing,
    label_at,
    starts_like_json,
    text_at,
)
from embsim.io.records.records import Rows

Fields = dict[Path, list[str] | None]
"""Some values of each field, or None for a field that does not hold text."""
_JSON_SHARE = 0.2
"""A field holds JSON if this share of its cells are each one whole JSON object, or a list of them."""
_VALUES_KEPT = 500
_ITEMS_SEEN = 20
"""This many items of each list are seen, and more in a sample of few records."""
_STRINGS_PER_ITEM = 10
_LISTS_OF_PARTS = ("parts", "sentences", "tokens", "words", "lines", "sections", "segments", "spans", "blocks")
_TYPES_OF_PARTS = (b"text", b"input_text", b"output_text", b"paragraph", b"plain", b"bold", b"italic", b"link")
_LISTS_OF_TURNS = ("messages", "turns", "utterances", "conversation", "dialog", "dialogue")
_SPEAKER_FIELDS = ("role", "from", "sender", "author", "type")
_ROLES = (b"user", b"assistant", b"system", b"tool", b"human", b"gpt", b"ai", b"model", b"bot", b"agent", b"customer")
_ID_OR_TIME_WORDS = ("id", "ts", "date", "time", "timestamp", "created")
_LONG_LIST = 50
"""A file whose only record holds this many items is a collection of them, whatever they are."""
_RECORDS_JUDGED = 200


@dataclass(frozen=True)
class Sample:
    records: Sequence[dict[str, Any]]
    declared: Mapping[Path, bool] = field(default_factory=dict)
    """The fields that a schema names, and whether each holds text."""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, the names that Hugging Face keeps for the numbers of a `ClassLabel`."""
    files: int = 0
    """How many files the records are from, if each file holds just one."""

    @classmethod
    def of(cls, parts: Iterable[Rows], other_columns: Iterable[str] = (), files: int = 0) -> "Sample":
        """Gather the parts into one sample. `other_columns` exist too, hold no text, and were not sampled."""
        records: list[dict[str, Any]] = []
        declared: dict[Path, bool] = {(name,): False for name in other_columns}
        class_names: dict[str, Sequence[str]] = {}
        for rows in parts:
            if isinstance(rows.content, list):
                records += rows.content
                continue
            records += _as_records(rows.content)
            declared |= fields_of(pa.struct(rows.content.schema), ())
            class_names |= _class_names(rows.content.schema)
        return cls(records, declared, class_names, files if files == len(records) else 0)

    @cached_property
    def fields(self) -> Fields:
        """Return all fields, with those inside cells that hold JSON. Names that differ in case are one."""
        values = self._values_below((), self.records)
        declared = {_folded(path): (path, is_text) for path, is_text in self.declared.items()}
        fields: Fields = {}
        for path, cells in values.items():
            declared_as_text = declared.pop(_folded(path), (path, True))[1]
            texts = _thinned([cell for cell in cells if isinstance(cell, str)])
            fields[path] = texts if texts or (declared_as_text and not cells) else None
        fields |= {path: [] if is_text else None for path, is_text in declared.values()}
        # A field that is null in some records, or JSON in all, is only the way to the fields below it.
        parents = {path[:depth] for path in fields for depth in range(1, len(path))}
        return {path: texts for path, texts in fields.items() if texts or path not in parents}

    def holds_json(self, path: Path) -> bool:
        texts = [text_at(record, path) for record in self.records]
        return bool(_json_in([text for text in texts if text]))

    def _values_below(self, prefix: Path, records: Sequence[Any]) -> dict[Path, list[Any]]:
        most_items = max(_ITEMS_SEEN, _VALUES_KEPT // max(len(records), 1))
        values: dict[Path, list[Any]] = defaultdict(list)
        for record in records:
            for path, value in _leaves(record, prefix, most_items):
                values[path] += [] if is_missing(value) else [value]
        values = _with_cases_merged(values)
        for path, cells in list(values.items()):
            objects = _json_in(cells)
            if objects:
                values[path] = [cell for cell in cells if not starts_like_json(cell)]
                for inner_path, inner_cells in self._values_below(path, _thinned(objects)).items():
                    values.setdefault(inner_path, []).extend(inner_cells)
        return values


def path_to_documents(sample: Sample, texts: Sequence[Path], labels: Iterable[Path]) -> Path:
    """Return the path of the innermost list, on the way to the text, whose items are documents. It may be empty."""
    shared = common_prefix(texts)
    label_paths = list(labels)
    documents = Path()
    parents = list(sample.records[:_RECORDS_JUDGED])
    for depth, name in enumerate(shared, 1):
        path = shared[:depth]
        values = [_child(parent, name, is_text=path in texts) for parent in parents]
        items = [item for value in values for item in _items(value)]
        if any(isinstance(value, list) for value in values):
            are_labelled = any(label[:depth] == path and len(label) > depth for label in label_paths)
            is_collection = not documents and _is_a_collection(sample, items)
            if not (are_labelled or is_collection) and _are_one_document(name, parents, items[:_RECORDS_JUDGED]):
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
    records = rows.content
    if not isinstance(records, list):
        records = as_python(records.to_struct_array(), decoded=True)
    for number, record in enumerate(records):
        for narrowed, item in _narrowed(record, path, is_text):
            nested.append(narrowed)
            flat.append(item)
            parents.append(number)
    return Rows(nested, rows.read_stats), Rows(flat), np.array(parents, np.int64)


def _json_in(cells: Sequence[Any]) -> list[Any]:
    """Return what the cells spell in JSON, if enough of them do."""
    decoded = (decode_json(cell) for cell in cells if starts_like_json(cell))
    objects = [value for value in decoded if value is not None]
    return objects if len(objects) >= _JSON_SHARE * len(cells) else []


def _leaves(value: Any, path: Path, most_items: int) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _leaves(item, (*path, str(name)), most_items)
    elif isinstance(value, list) and value and all(isinstance(item, str | bytes) for item in value):
        strings = value[: _STRINGS_PER_ITEM * most_items]  # the tokens or sentences of one text
        yield path, "\n".join(map(_as_text, strings))
    elif isinstance(value, list) and value:
        for item in value[:most_items]:
            yield from _leaves(item, path, _ITEMS_SEEN)
    elif path and isinstance(value, list | dict):
        yield path, None
    elif path:
        yield path, _as_text(value) if isinstance(value, bytes) else value


def _as_text(cell: str | bytes) -> str:
    return cell if isinstance(cell, str) else cell.decode(errors="replace")


def _with_cases_merged(values: Mapping[Path, list[Any]]) -> dict[Path, list[Any]]:
    """Spark takes `id` in one file and `ID` in another for one column."""
    first_spelling: dict[Path, Path] = {}
    merged: dict[Path, list[Any]] = {}
    for path, cells in values.items():
        spelling = first_spelling.setdefault(_folded(path), path)
        merged.setdefault(spelling, []).extend(cells)
    return merged


def _folded(path: Path) -> Path:
    return tuple(name.lower() for name in path)


def _thinned(values: list[Any]) -> list[Any]:
    return values[:: 1 + len(values) // _VALUES_KEPT]


def _as_records(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    """Keep only text, ids and times, which say how a table is laid out. Embeddings and the like can be large."""
    columns = {
        column.name: as_python(batch[place])
        for place, column in enumerate(batch.schema)
        if pa.types.is_integer(column.type) or re.search("string|binary|json|timestamp", str(column.type))
    }
    return [{name: cells[row] for name, cells in columns.items()} for row in range(len(batch))]


def _class_names(schema: pa.Schema) -> dict[str, Sequence[str]]:
    description = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = description.get("info", {}).get("features", {})
    return {name: feature["names"] for name, feature in features.items() if "names" in feature}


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


def _is_a_collection(sample: Sample, items: Sequence[Any]) -> bool:
    is_whole_corpus = sample.files == 1
    is_long = len(items) >= _LONG_LIST * sample.files > 0
    return is_whole_corpus or (is_long and not _mostly(map(_has_role, items[:_RECORDS_JUDGED])))


def _are_one_document(list_name: str, parents: Sequence[dict[str, Any]], items: Sequence[Any]) -> bool:
    """Tell whether the items are parts of one text, or turns of one conversation."""
    objects = [item for item in items if isinstance(item, dict)]
    if len(objects) < len([item for item in items if item is not None]) or not objects:
        return True  # bare strings
    if list_name.lower() in _LISTS_OF_PARTS or _mostly(map(_has_role, objects)):
        return True
    are_records = _mostly(map(_has_id_or_time, objects))
    if list_name.lower() in _LISTS_OF_TURNS:
        # A conversation has an id or time of its own. A page of some channel's messages has none.
        return not are_records or _mostly(map(_has_id_or_time, parents))
    return not are_records and _mostly(label_at(item, ("type",)) in _TYPES_OF_PARTS for item in objects)


def _has_role(item: Any) -> bool:
    speakers = (label_at(item, (name,)) or b"" for name in _SPEAKER_FIELDS)
    return label_at(item, ("speaker",)) is not None or any(speaker.lower() in _ROLES for speaker in speakers)


def _has_id_or_time(record: dict[str, Any]) -> bool:
    names = (str(name).replace("Id", "_id").replace("At", "_at").lower() for name in record)
    return any(word in _ID_OR_TIME_WORDS for name in names for word in name.split("_"))


def _mostly(verdicts: Iterable[bool]) -> bool:
    listed = list(verdicts)
    return 2 * sum(listed) > len(listed)
