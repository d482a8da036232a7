"""JSON: one object a line, or an array or other run of objects."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from embsim.errors import InputError
from embsim.io.decoding import LONGEST_LINE, read_pieces, wrong_encoding
from embsim.io.records.arrow_tables import schema_of, storable
from embsim.io.records.cells import JSON_DECODER, Path, decode_json, fields_of
from embsim.io.records.records import Rows
from embsim.io.records.splits import FileOrigin, Split
from embsim.io.records.text_files import read_text
from embsim.read_stats import ReadStats

_HEAD_BYTES = 1 << 17
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_NEXT_OBJECT = re.compile(r'\}\s*\{"')


def read_json_lines(split: Split, encoding: str | None, text: Sequence[Path] = ()) -> Iterator[Rows]:
    """`text` has the fields that hold the text, once they are known."""
    origin, lines_before = FileOrigin.of(split, "jsonl"), 0
    for chunk in read_text(split, encoding):
        regular = _regular_rows(chunk.data, text) if text else None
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


def _objects_in(line: str) -> tuple[list[dict[str, Any]], int]:
    """Return a line's objects, and how many records it loses. Streams write objects with nothing between them."""
    record = decode_json(line)
    if isinstance(record, dict):
        return [record], 0
    if not line.lstrip("\ufeff \t").startswith("{"):
        return [], int(bool(line.strip()))
    values, rest, _ = _whole_values(line, 0)
    objects = [value for value in values if isinstance(value, dict)]
    lost = 1 + len(_NEXT_OBJECT.findall(rest)) if rest else 0
    return objects, lost + len(values) - len(objects)


def _regular_rows(data: bytes, text: Sequence[Path]) -> pa.RecordBatch | None:
    """Arrow is many times quicker and frees the GIL, but takes only records that are all like the first few.

    It is given their types, or it would turn strings into timestamps.
    """
    head = list(map(decode_json, data[: data.rfind(b"\n", 0, _HEAD_BYTES) + 1].decode().split("\n")[:-1]))
    if not head or not all(isinstance(record, dict) for record in head):
        return None
    try:
        schema = storable(schema_of(Rows(head)))
        options = pa.json.ReadOptions(False, len(data) + 1), pa.json.ParseOptions(schema, False, "error")
        table = pa.json.read_json(pa.BufferReader(data), *options).combine_chunks()
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    holds_text = dict(fields_of(pa.struct(schema), ()))
    one_a_line = len(table) == data.count(b"\n") == data.count(b"}\n")
    return table.to_batches()[0] if one_a_line and all(map(holds_text.get, text)) else None


def read_json(split: Split, encoding: str | None) -> Iterator[Rows]:
    """Read an element at a time, so that an array need not fit in memory. A bare string is the field `text`."""
    location, rest, depth, records_read = split.file.location, "", 0, 0
    unparsed = 0
    with split.open() as stream:
        pieces = codecs.iterdecode(read_pieces(stream, encoding, location, split.chunk_bytes), "utf-8")
        try:
            for piece in chain(pieces, [""]):
                rest += piece
                # A long value is tried again only when there is twice as much of it, or the time would be quadratic.
                if piece and len(rest) < min(2 * unparsed, LONGEST_LINE):
                    continue
                values, rest, depth = _whole_values(rest, depth)
                unparsed, records_read = len(rest), records_read + len(values)
                if unparsed > LONGEST_LINE:
                    raise InputError(
                        f"{location}: record {records_read + 1} is not valid JSON, or is over the "
                        f"{LONGEST_LINE >> 20} MiB that embsim takes. "
                        "Put each of its items on a line, as `jq -c '.data[]'` does."
                    )
                yield Rows([value if isinstance(value, dict) else {"text": value} for value in values])
        except UnicodeDecodeError:
            raise wrong_encoding(location, encoding or "utf-8") from None
    if rest or depth:
        raise InputError(
            f"{location} is not valid JSON, or is cut short, from record {records_read + 1} on. "
            "Mend it or copy it again."
        )


def _whole_values(text: str, depth: int) -> tuple[list[Any], str, int]:
    """The values that are complete, the text that follows them, and whether that is inside the array."""
    values, at = [], 0
    while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if text[at] == "[]"[depth]:
            at, depth = at + 1, 1 - depth
            continue
        try:
            value, at = JSON_DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values, text[at:], depth
