"""A table of vectors in JSON Lines, as an Arrow table. As in CSV, keys stay text, so none loses a digit."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.errors import InputError
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_text
from embsim.storage.stores.listing import File

Record = dict[str, Any]
"""Its values are texts, or arrays of numbers, under dotted names."""

_CHUNK_BYTES = 1 << 20
_MOST_FIELDS = 10_000
_FLOAT_THEN_NUMBER = re.compile(rb'[.e]-?\d+\s*,\s*("[^"]{0,40}"\s*:\s*)?-?\d')


def is_json_lines(head: bytes) -> bool:
    return bool(re.match(rb'\s*\{\s*"', head))


def may_hold_vectors(head: bytes) -> bool:
    """This spares most corpora any parsing."""
    return bool(_FLOAT_THEN_NUMBER.search(head))


def read_records(files: Sequence[File], encoding: str | None, head_only: bool = False) -> Iterator[Record]:
    """With `head_only`, broken lines are passed over, since the file may be a corpus."""
    for file in files:
        for number, line in enumerate(_lines(file, encoding, head_only), 1):
            if not line.strip():
                continue
            record = _parse(line)
            if record is not None:
                yield record
            elif not head_only:
                raise InputError(
                    f"{file.location}, line {number}: this is not one whole JSON object. "
                    "Mend the line, or copy the file again if it was cut short."
                )


def table_of_records(name: str, records: Iterable[Record]) -> pa.Table:
    records = list(records)
    fields = dict.fromkeys(field for record in records for field in record)
    if len(fields) > _MOST_FIELDS:
        raise InputError(f"{name} has over {_MOST_FIELDS:,} fields. Write one key and one vector on each line.")
    return pa.table({field: _column([record.get(field) for record in records]) for field in fields})


def _lines(file: File, encoding: str | None, head_only: bool) -> Iterator[bytes]:
    with closing(read_text(Split(file, chunk_bytes=_CHUNK_BYTES), encoding)) as chunks:
        for chunk in chunks:
            yield from chunk.data.splitlines()
            if head_only:
                return


def _parse(line: bytes) -> Record | None:
    try:
        value = json.loads(line.decode(), strict=False)
        return dict(_fields(value, ())) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def _fields(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict | list):
        yield from _fields(value[0], path)  # a batch of one, as embedding services answer
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _fields(inner, (*path, field))
    elif value is not None and value != []:
        yield _valid_text(".".join(path)), _cell(value)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        types = set(map(type, value))
        if types <= {int, float, type(None)}:
            try:
                with np.errstate(over="ignore"):  # an infinite row is dropped and counted
                    return np.array(value, np.int64 if types == {int} else np.float32)
            except OverflowError:
                pass
    return _valid_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _valid_text(text: str) -> str:
    """JSON can spell half of a surrogate pair, which Arrow does not take."""
    return text.encode(errors="backslashreplace").decode()


def _column(cells: list[Any]) -> pa.Array:
    """A text among lists makes all of them text, so that its row is named if they are the vectors."""
    arrays = [cell for cell in cells if isinstance(cell, np.ndarray)]
    if not arrays or any(isinstance(cell, str) for cell in cells):
        texts = [str(cell.tolist()) if isinstance(cell, np.ndarray) else cell for cell in cells]
        return pa.array(texts, pa.large_string())
    dtype = np.float32 if any(array.dtype == np.float32 for array in arrays) else np.int64
    lists = [None if cell is None else cell.astype(dtype, copy=False) for cell in cells]
    return pa.array(lists, pa.large_list(pa.from_numpy_dtype(dtype)))
