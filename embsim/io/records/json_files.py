"""Reading JSON Lines, and JSON that is an array or another run of objects."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from embsim.errors import InputError
from embsim.io.decoding import LONGEST_LINE, read_pieces, wrong_encoding_error
from embsim.io.records.arrow_tables import schema_of, storable_schema
from embsim.io.records.cells import JSON_DECODER, Path, decode_json, fields_of
from embsim.io.records.origins import FileOrigin
from embsim.io.records.records import Rows
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.read_stats import ReadStats

_HEAD_BYTES = 1 << 17
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_NEXT_OBJECT = re.compile(r'\}\s*\{"')


def read_json_lines(split: Split, encoding: str | None, text: Sequence[Path] | None = None) -> Iterator[Rows]:
    """Yield the records and count the broken lines. `text` has the fields that hold the text, once they are known."""
    origin = FileOrigin.of(split, "jsonl")
    lines_before = 0
    for chunk in read_text(split, encoding):
        regular = None if text is None else _regular_rows(chunk.data, text)
        if regular is not None:
            yield Rows(regular, chunk.read_stats, lines_before + 1 + np.arange(len(regular)))
            lines_before += len(regular)
            continue
        lines = chunk.data.decode().split("\n")[:-1]
        records, line_numbers, broken_lines = [], [], []
        for number, line in enumerate(lines, lines_before + 1):
            objects, lost = _objects_in(line)
            records += objects
            line_numbers += [number] * len(objects)
            broken_lines += [number] * lost
        first_fault = f"{origin.place('line', broken_lines[0])}, which is no whole JSON object" if broken_lines else ""
        read_stats = chunk.read_stats + ReadStats.of_broken(len(broken_lines), first_fault)
        yield Rows(records, read_stats, np.array(line_numbers, np.int64))
        lines_before += len(lines)


def read_json(split: Split, encoding: str | None) -> Iterator[Rows]:
    """Read an element at a time, so that an array need not fit in memory. A bare string is the field `text`."""
    location = split.file.location
    rest = ""
    in_array = False
    records_read = unparsed = 0
    with split.open() as stream:
        pieces = codecs.iterdecode(read_pieces(stream, encoding, location, split.chunk_bytes), "utf-8")
        try:
            for piece in chain(pieces, [""]):
                rest += piece
                # A long value is tried again only when there is twice as much of it, or the time would be quadratic.
                if piece and len(rest) < min(2 * unparsed, LONGEST_LINE):
                    continue
                values, rest, in_array = _whole_values(rest, in_array)
                unparsed = len(rest)
                records_read += len(values)
                if unparsed > LONGEST_LINE:
                    raise InputError(
                        f"{location}: record {records_read + 1} is not valid JSON, or is over the "
                        f"{LONGEST_LINE >> 20} MiB that embsim takes. "
                        "Put each of its items on a line, as `jq -c '.data[]'` does."
                    )
                yield Rows([value if isinstance(value, dict) else {"text": value} for value in values])
        except UnicodeDecodeError:
            raise wrong_encoding_error(location, encoding or "utf-8") from None
    if rest or in_array:
        raise InputError(
            f"{location} is not valid JSON, or is cut short, from record {records_read + 1} on. "
            "Mend it or copy it again."
        )


def _objects_in(line: str) -> tuple[list[dict[str, Any]], int]:
    """Return a line's objects, and how many records it loses. Streams write objects with nothing between them."""
    record = decode_json(line)
    if isinstance(record, dict):
        return [record], 0
    if not line.lstrip("\ufeff \t").startswith("{"):
        return [], int(bool(line.strip()))
    values, rest, _ = _whole_values(line, in_array=False)
    objects = [value for value in values if isinstance(value, dict)]
    lost = 1 + len(_NEXT_OBJECT.findall(rest)) if rest else 0
    return objects, lost + len(values) - len(objects)


def _regular_rows(data: bytes, text: Sequence[Path]) -> pa.RecordBatch | None:
    """Parse the lines with Arrow, or return None unless all records are like the first few.

    Arrow is many times quicker and frees the GIL. It is given the types, or it would turn strings into timestamps.
    """
    end_of_head = data.rfind(b"\n", 0, _HEAD_BYTES) + 1
    head = [decode_json(line) for line in data[:end_of_head].decode().split("\n")[:-1]]
    if not head or not all(isinstance(record, dict) for record in head):
        return None
    try:
        schema = storable_schema(schema_of(Rows(head)))
        read_options = pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        parse_options = pa.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = pa.json.read_json(pa.BufferReader(data), read_options, parse_options).combine_chunks()
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    holds_text = dict(fields_of(pa.struct(schema), ()))
    one_a_line = len(table) == data.count(b"\n") == data.count(b"}\n")
    return table.to_batches()[0] if one_a_line and all(map(holds_text.get, text)) else None


def _whole_values(text: str, in_array: bool) -> tuple[list[Any], str, bool]:
    """Return the values that are complete, the text that follows them, and whether that is inside the array."""
    values = []
    position = 0
    while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if text[position] == ("]" if in_array else "["):
            position += 1
            in_array = not in_array
            continue
        try:
            value, position = JSON_DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values, text[position:], in_array
