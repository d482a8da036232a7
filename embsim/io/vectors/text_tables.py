"""Parsing vectors in CSV and JSON into Arrow tables. Keys stay text, so that none loses a digit."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from embsim.errors import InputError
from embsim.io.records.cells import JSON_DECODER
from embsim.io.records.csv_dialects import Head, sniff
from embsim.io.records.csv_files import parse, without_fence
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.io.stores.listing import File
from embsim.io.vectors.formats import NUMBER

Record = dict[str, Any]
"""A record's values are texts, or arrays of numbers, under dotted names."""
HEAD_ROWS = 200
MINUS_SIGN = "\N{MINUS SIGN}"
"""Spreadsheets write it for a hyphen in Swedish, Finnish and some other locales."""
NUMBER_IN_A_CELL = r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|[nN]a[nN]|-?inf"
_HEAD_BYTES = 1 << 19
_BLOCK_BYTES = 1 << 24
_MOST_FIELDS = 10_000
_FLOAT_THEN_NUMBER = re.compile(rb'(\.\d+([eE][-+]?\d+)?|\d[eE][-+]?\d+)"?\s*,\s*("[^"]{0,40}"\s*:\s*)?"?-?\d')
_START_OF_RECORD = re.compile(r'\{\s*"')


def parse_csv_table(data: bytes, file: File, lenient: bool) -> pa.Table:
    """Parse with Arrow, since there may be many millions of cells. With `lenient`, skip rows that do not fit."""
    data = without_fence(data)
    lines = [line.decode() for line in io.BytesIO(data).readlines(_HEAD_BYTES)]
    trial = sniff([Head(lines, complete=len(data) <= _HEAD_BYTES)])[0]
    top = next((record for record in trial.bodies[0] if record.cells), None)
    if not top:
        raise InputError(f"{file.location} holds no rows of vectors. Check the file.")
    first = trial.files[0][0]  # a header with a gap in it passes for a title
    header = next((row for row in (top, first) if len(row.cells) == len(top.cells) and _is_header(row.cells)), None)
    if header:
        names = [cell.strip() or f"unnamed {index}." for index, cell in enumerate(header.cells)]
        lines_above = header.line + header.line_count - 1
    else:
        names = [f"column {index}." for index in range(len(top.cells))]
        lines_above = first.line - 1
    try:
        return pa.csv.read_csv(
            io.BytesIO(data),
            pa.csv.ReadOptions(column_names=names, skip_rows=lines_above, block_size=_BLOCK_BYTES),
            pa.csv.ParseOptions(
                delimiter=trial.dialect.delimiter,
                quote_char=False if trial.dialect.quoting in ("none", "escaped") else '"',
                escape_char=False if trial.dialect.quoting in ("none", "doubled") else "\\",
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if lenient or not row.text.strip() else "error",
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        # Arrow's message quotes the row, and has no line number.
        records = parse(map(bytes.decode, io.BytesIO(data)), trial.dialect)
        misfits = (record for record in records if record.line > lines_above and len(record.cells) != len(names))
        fault = next((record.fault(file.location, len(names)) for record in misfits), file.location)
        raise InputError(f"There is a broken row in {fault}. Mend it, or copy the file again.") from None


def is_json(head: bytes) -> bool:
    return bool(re.match(rb'\s*(\[\s*)?\{\s*"', head))


def may_hold_vectors(head: bytes) -> bool:
    """Tell whether a float is followed by a number anywhere, which spares most corpora any parsing."""
    return bool(_FLOAT_THEN_NUMBER.search(head))


def json_head(name: str, head: bytes) -> pa.Table:
    """Return a table of the whole records among a file's first bytes."""
    return _table(name, islice(_whole_records(head.decode(errors="replace")), HEAD_ROWS))


def json_table(name: str, files: Sequence[File], encoding: str | None) -> pa.Table:
    return _table(name, (record for file in files for record in _records(file, encoding)))


def _is_header(cells: list[str]) -> bool:
    """A header holds no vector, and no numbers but those that count the dimensions."""
    cells = [cell.strip().replace(MINUS_SIGN, "-") for cell in cells]
    numbers = [cell for cell in cells if re.fullmatch(NUMBER_IN_A_CELL, cell)]
    if len(numbers) > 2:  # the columns may be in any order, but "1,0" is as likely a vector
        numbers.sort(key=lambda number: (len(number), number))
    is_counting = any(numbers == list(map(str, range(start, start + len(numbers)))) for start in (0, 1))
    return is_counting and not any(cell.startswith("[") for cell in cells)


def _whole_records(text: str) -> Iterator[Record]:
    position = 0
    while start := _START_OF_RECORD.search(text, position):
        try:
            value, position = JSON_DECODER.raw_decode(text, start.start())
            yield dict(_fields(value, ()))
        except (ValueError, RecursionError):
            position = text.find("\n", start.end()) + 1 or len(text)


def _records(file: File, encoding: str | None) -> Iterator[Record]:
    lines = (line for chunk in read_text(Split(file), encoding) for line in chunk.data.splitlines())
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        is_array = line.lstrip().startswith(b"[")
        try:
            text = b"\n".join([line, *lines]) if is_array else line  # an array takes the rest of the file
            value = JSON_DECODER.decode(text.decode())
            values = value if is_array else [value]
            if not all(isinstance(item, dict) for item in values):
                raise ValueError
            yield from (dict(_fields(item, ())) for item in values)
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            broken_line = number + getattr(error, "lineno", 1) - 1
            raise InputError(
                f"{file.location}, line {broken_line}: this is not a whole JSON object. "
                "Mend the line, or copy the file again if it was cut short."
            ) from None


def _table(name: str, records: Iterable[Record]) -> pa.Table:
    records = list(records)
    fields = dict.fromkeys(field for record in records for field in record)
    if len(fields) > _MOST_FIELDS:
        raise InputError(f"{name} has over {_MOST_FIELDS:,} fields. Write one key and one vector on each line.")
    return pa.table({field: _column([record.get(field) for record in records]) for field in fields})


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
        if types <= {int, float, type(None)} or _are_quoted_floats(value):
            with suppress(OverflowError), np.errstate(over="ignore"):  # an infinite row is dropped and counted
                return np.array(value, np.int64 if types == {int} else np.float32)
    return _valid_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _are_quoted_floats(values: list[Any]) -> bool:
    return all(NUMBER.fullmatch(ascii(value).strip("'").encode()) for value in values) and "." in str(values)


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
