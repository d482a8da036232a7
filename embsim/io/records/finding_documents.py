"""Finding a corpus's documents where nobody named them: by an id column, by its files, or by its records.

This is judged once, on the heads of some files, and only what is obvious is taken. The filters `where` and `days` are
left off meanwhile, so that all parts of one table get the same answer.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby, islice
from statistics import median
from typing import Any

import numpy as np

from embsim.io.records.document_files import are_documents
from embsim.io.records.id_columns import says_id_of_what
from embsim.io.records.origins import Origin
from embsim.io.records.reading import extract_records, read_records
from embsim.io.records.records import Records, Rows, ids_in
from embsim.io.records.schema import CorpusSchema
from embsim.io.records.splits import Split, text_bytes
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.progress import log
from embsim.settings import ALL_DAYS, ReadSettings, Settings
from embsim.threads import side_by_side

_RECORDS_JUDGED = 20_000
_FEWEST_DOCUMENTS = 10
"""Fewer values are a category, and fewer documents could not be tested."""
_FILES_JUDGED = 32
_BYTES_JUDGED = 8 << 20
_CHUNKS_OF_A_HEAD = 8
_BYTES_A_TOKEN = 6

_SHARE_IN_DOCUMENTS = 0.3
"""Of the records, at least this share must have an id in common with another text."""
_RUNS_AN_ID = 1.2
"""Ids stand in runs if each has at most this many on average."""
_FEWEST_SCATTERED = 50
"""A column with a vague name, whose values are scattered, is a category unless it has this many."""
_LONGEST_ID = 500
_MOST_SPACES_IN_ID = 12
_TIMES_THE_LARGEST = 8
_SHARE_OF_FURTHER_LINES = 0.05


@dataclass(frozen=True)
class _Seen:
    """A record of a head that has text."""

    file: int
    part: tuple[object, ...]
    """Its day, and its values of the columns in `where`. A run may read only one such part."""
    text: bytes
    ids: dict[str, bytes | None]


def find_in_files(name: str, schema: CorpusSchema, files: Sequence[File]) -> CorpusSchema:
    """Return the schema with the documents that are obvious, if it asks for them."""
    if not _is_asked(schema.settings):
        return schema
    if seem_to_be_documents(schema, files):
        return _announced(name, schema, "each file", document_per_file=True, found_documents="file")
    if _is_plain_text(schema):
        return schema

    def heads(probe: CorpusSchema) -> list[list[Records]]:
        by_size = sorted(files, key=lambda file: -file.size)  # so that their names do not matter
        picked = by_size[:: -(-len(files) // _FILES_JUDGED)]
        return side_by_side(partial(_head_of, schema=probe, files=len(picked)), picked)

    return _find_in_records(name, schema, heads)


def find_in_table(name: str, schema: CorpusSchema, head: Callable[[list[str]], Iterable[Rows]]) -> CorpusSchema:
    """Do so for a table that a caller holds. `head` gives its first rows, with at least the named columns."""

    def heads(probe: CorpusSchema) -> list[list[Records]]:
        columns = probe.layouts[None].columns
        assert columns
        origin = Origin(Location(name))
        chunks = (extract_records(rows, columns, probe.settings, origin, 0) for rows in head(columns.top_level))
        return [_share_of(chunks, files=1)]

    return _find_in_records(name, schema, heads) if _is_asked(schema.settings) else schema


def seem_to_be_documents(schema: CorpusSchema, files: Sequence[File]) -> bool:
    """Tell whether these are files of plain text, each of which is obviously one document."""
    filled = [file for file in files if file.size]
    if not (_is_plain_text(schema) and _can_be_tested(len(filled), text_bytes(filled), schema.settings)):
        return False
    return are_documents(filled)


def _is_plain_text(schema: CorpusSchema) -> bool:
    return all(layout.format == "text" for layout in schema.layouts.values())


def _is_asked(settings: ReadSettings) -> bool:
    return settings.find_documents and not settings.by_document


def _announced(name: str, schema: CorpusSchema, what: str, **found: Any) -> CorpusSchema:
    log.info("%s: a document is %s; `find_documents=False` turns this off", name, what)
    return replace(schema, settings=replace(schema.settings, **found))


def _find_in_records(
    name: str, schema: CorpusSchema, heads: Callable[[CorpusSchema], list[list[Records]]]
) -> CorpusSchema:
    settings = schema.settings
    tables = [layout.columns for layout in schema.layouts.values() if layout.columns]
    candidates = {column: path for columns in tables for column, path in columns.id_candidates.items()}
    # The copies of a record would be one document, and so a flood of them would count once.
    keeps_copies = isinstance(settings, Settings) and settings.keep_duplicates
    may_be_records = any(columns.has_line_breaks for columns in tables) and not keeps_copies
    if not (candidates or may_be_records):
        return schema

    unfiltered = replace(settings, where=None, days=settings.days and ALL_DAYS, id_scope="corpus")
    probe = replace(_reading_also(schema, candidates), settings=unfiltered)
    seen = list(_seen_in(heads(probe), settings, list(candidates)))
    for column, path in candidates.items():
        scope = _scope_of(seen, column) if settings.id_scope == "auto" else settings.id_scope
        documents = _grouped(seen, partial(_document_of, column=column, scope=scope))
        if _are_enough(documents, settings) and _are_ids(seen, documents, column, says_id_of_what(path)):
            schema = replace(_reading_also(schema, [column]), most_records=_most_records(documents))
            what = f"all records{' of a file' * (scope == 'file')} with one value of {column!r}"
            return _announced(name, schema, what, document_column=column, id_scope=scope, found_documents="column")
    if may_be_records and _have_several_lines(seen) and _are_enough([[record] for record in seen], settings):
        return _announced(name, schema, "each record, with all its lines", found_documents="record")
    return schema


def _reading_also(schema: CorpusSchema, candidates: Collection[str]) -> CorpusSchema:
    layouts = dict(schema.layouts)
    for claimed, layout in layouts.items():
        if layout.columns:
            ids = {column: path for column, path in layout.columns.id_candidates.items() if column in candidates}
            layouts[claimed] = replace(layout, columns=replace(layout.columns, labels={**layout.columns.labels, **ids}))
    return replace(schema, layouts=layouts)


def _head_of(file: File, schema: CorpusSchema, files: int) -> list[Records]:
    split = Split(file, chunk_bytes=_BYTES_JUDGED // _CHUNKS_OF_A_HEAD)
    return _share_of(islice(filter(len, read_records(split, schema)), _CHUNKS_OF_A_HEAD), files)


def _share_of(chunks: Iterable[Records], files: int) -> list[Records]:
    """Read one file's share of what is judged."""
    head: list[Records] = []
    for records in chunks:
        head.append(records)
        size = sum(chunk.text.nbytes for chunk in head)
        if sum(map(len, head)) > _RECORDS_JUDGED / files or size > _BYTES_JUDGED / files:
            break
    return head


def _seen_in(heads: Sequence[Sequence[Records]], settings: ReadSettings, candidates: Sequence[str]) -> Iterator[_Seen]:
    for file, head in enumerate(heads):
        left = _RECORDS_JUDGED // len(heads)
        for records in head:
            rows = np.flatnonzero(records.text.is_valid())[:left]
            left -= len(rows)
            ids = {column: ids_in(records, column).take(rows).to_pylist() for column in candidates}
            parts = [ids_in(records, column).take(rows).to_pylist() for column in settings.conditions]
            parts += [] if records.days is None else [records.days[rows].tolist()]
            for row, text in enumerate(records.text.take(rows).to_pylist()):
                part = tuple(values[row] for values in parts)
                yield _Seen(file, part, text, {column: values[row] for column, values in ids.items()})


def _grouped(seen: Iterable[_Seen], key: Callable[[_Seen], Hashable]) -> list[list[_Seen]]:
    """Records whose key is None are left out."""
    groups = defaultdict(list)
    for record in seen:
        groups[key(record)].append(record)
    return [records for value, records in groups.items() if value is not None]


def _document_of(record: _Seen, column: str, scope: str) -> Hashable:
    return record.ids[column] and (record.part, record.ids[column], record.file if scope == "file" else None)


def _stand_in_runs(seen: Sequence[_Seen], column: str) -> bool:
    runs = [key for key, _ in groupby((record.file, record.ids[column]) for record in seen if record.ids[column])]
    return len(runs) <= _RUNS_AN_ID * len(set(runs))


def _scope_of(seen: Sequence[_Seen], column: str) -> str:
    """Ids restart in each file if they are numbers that stand in runs, and two files have mostly the same."""
    by_file = [{record.ids[column] or b"" for record in records} - {b""} for records in _grouped(seen, _file_of)]
    are_numbered = len({re.sub(rb"\d{1,12}$", b"", value) for ids in by_file for value in ids}) == 1
    overlap = any(len(a & b) > max(1, min(len(a), len(b)) / 2) for a, b in combinations(by_file, 2))
    return "file" if are_numbered and overlap and _stand_in_runs(seen, column) else "corpus"


def _file_of(record: _Seen) -> int:
    return record.file


def _are_enough(documents: Sequence[Sequence[_Seen]], settings: ReadSettings) -> bool:
    """Judge by the part that a typical record is in."""
    if not documents:
        return False
    counts = Counter(records[0].part for records in documents)
    count = median(counts[record.part] for records in documents for record in records)
    mean_bytes = sum(len(record.text) for records in documents for record in records) / len(documents)
    return _can_be_tested(count, count * mean_bytes, settings)


def _can_be_tested(documents: float, size: float, settings: ReadSettings) -> bool:
    """Tell whether there are enough documents in these bytes, and would be in a sample of `sample_tokens`."""
    if documents and isinstance(settings, Settings) and settings.sample_tokens:
        documents *= min(1, settings.sample_tokens * _BYTES_A_TOKEN / size)
    return documents >= _FEWEST_DOCUMENTS


def _are_ids(seen: Sequence[_Seen], documents: Sequence[Sequence[_Seen]], column: str, is_plainly_named: bool) -> bool:
    values = [records[0].ids[column] or b"" for records in documents]
    if any(len(value) > _LONGEST_ID or b"\n" in value or value.count(b" ") > _MOST_SPACES_IN_ID for value in values):
        return False
    # Neither copies of one text nor one flood make a column of documents.
    *sizes, largest = sorted(len({record.text for record in records}) for records in documents)
    joined = [size for size in sizes if size > 1]
    if 2 * len(joined) < _FEWEST_DOCUMENTS or sum(joined) < _SHARE_IN_DOCUMENTS * (len(seen) - largest):
        return False
    may_be_scattered = len(documents) >= _FEWEST_SCATTERED and not column.lower().endswith(("id", "page"))
    return is_plainly_named or may_be_scattered or _stand_in_runs(seen, column)


def _most_records(documents: Sequence[Sequence[_Seen]]) -> int:
    """Return a size far beyond these documents', and the farther the more they vary, as a manual's pages do."""
    *sizes, _ = sorted(map(len, documents))  # the largest may be a flood
    return round(_TIMES_THE_LARGEST * sizes[-1] * math.sqrt(sizes[-1] / median(sizes)))


def _have_several_lines(seen: Sequence[_Seen]) -> bool:
    lines = sum(bool(line.strip()) for record in seen for line in record.text.splitlines())
    return lines - len(seen) >= _SHARE_OF_FURTHER_LINES * lines
