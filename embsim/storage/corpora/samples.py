"""A sample of a table's records, and the fields that they have."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from embsim.storage.corpora.arrow_cells import as_python, fields_of
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.values import Path, decode_json, is_missing, starts_like_json, text_at

Fields = dict[Path, list[str] | None]
"""Some values of each field, or None for a field that does not hold text."""
JSON_SHARE = 0.2
"""A field holds JSON if this share of its cells are each one whole JSON object, or a list of them."""
_VALUES_KEPT = 500
_ITEMS_SEEN = 20
"""Of each list, and more in a sample of few records."""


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
        """`other_columns` exist too, hold no text, and were not sampled."""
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
        """The fields inside JSON that cells hold as text are among them. Names that differ in case are one."""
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


def _json_in(cells: Sequence[Any]) -> list[Any]:
    """Return what the cells spell in JSON, if enough of them do."""
    decoded = (decode_json(cell) for cell in cells if starts_like_json(cell))
    objects = [value for value in decoded if value is not None]
    return objects if len(objects) >= JSON_SHARE * len(cells) else []


def _leaves(value: Any, path: Path, most_items: int) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _leaves(item, (*path, str(name)), most_items)
    elif isinstance(value, list) and value and all(isinstance(item, str | bytes) for item in value):
        yield path, "\n".join(map(_as_text, value[: 10 * most_items]))  # the tokens or sentences of one text
    elif isinstance(value, list) and value:
        for item in value[:most_items]:
            yield from _leaves(item, path, _ITEMS_SEEN)
    elif path:
        yield path, _as_text(value) if isinstance(value, bytes) else None if isinstance(value, list | dict) else value


def _as_text(cell: str | bytes) -> str:
    return cell if isinstance(cell, str) else cell.decode(errors="replace")


def _with_cases_merged(values: Mapping[Path, list[Any]]) -> dict[Path, list[Any]]:
    """Spark takes `id` in one file and `ID` in another for one column."""
    spellings = Counter(map(_folded, values))
    first_spelling: dict[Path, Path] = {}
    merged: dict[Path, list[Any]] = {}
    for path, cells in values.items():
        if spellings[_folded(path)] > 1:
            path = first_spelling.setdefault(_folded(path), path)
        merged.setdefault(path, []).extend(cells)
    return merged


def _folded(path: Path) -> Path:
    return tuple(name.lower() for name in path)


def _thinned(values: list[Any]) -> list[Any]:
    return values[:: 1 + len(values) // _VALUES_KEPT]


def _as_records(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    """Only text, ids and times say how a table is laid out. Other columns, such as embeddings, can be large."""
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
