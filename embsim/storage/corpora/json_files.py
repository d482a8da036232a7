"""JSON: one object a line, or an array or other run of objects that span lines."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from embsim.errors import InputError
from embsim.storage.corpora.rows import Path, Rows, fields_of
from embsim.storage.corpora.schemas import schema_of, storable
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_text
from embsim.storage.decoding import LONGEST_LINE, read_pieces, too_long, wrong_encoding
from embsim.text.accounting import Accounting

_decoder = json.JSONDecoder(strict=False)
_HEAD_BYTES = 1 << 17
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def read_json_lines(split: Split, encoding: str | None, text: Sequence[Path] = ()) -> Iterator[Rows]:
    """`text` has the fields that hold the text, once that is settled."""
    for chunk in read_text(split, encoding):
        if text and (regular := _regular_rows(chunk.data, text)):
            yield Rows(regular, chunk.accounting)
            continue
        lines = [line for line in chunk.data.decode().split("\n") if line and not line.isspace()]
        parsed = list(map(_parse, lines))
        broken = [line for line, record in zip(lines, parsed, strict=True) if record is None]
        faults = Accounting.of_broken(
            len(broken), f"the line {broken[0][:40]!r} of {split.file.location}" if broken else ""
        )
        yield Rows([record for record in parsed if record is not None], chunk.accounting + faults)


def _regular_rows(data: bytes, text: Sequence[Path]) -> pa.RecordBatch | None:
    """Arrow is many times quicker and frees the GIL, but takes only records that are all like the first few.

    It is given their types, or it would turn strings into timestamps.
    """
    head = list(map(_parse, data[: data.rfind(b"\n", 0, _HEAD_BYTES) + 1].decode().split("\n")[:-1]))
    if not head or None in head:
        return None
    try:
        schema = storable(schema_of(Rows([each for each in head if each is not None])))
        options = pa.json.ReadOptions(False, len(data) + 1), pa.json.ParseOptions(schema, False, "error")
        table = pa.json.read_json(pa.BufferReader(data), *options).combine_chunks()
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    holds_text = dict(fields_of(pa.struct(schema), ()))
    one_a_line = len(table) == data.count(b"\n") == data.count(b"}\n")
    return table.to_batches()[0] if one_a_line and all(map(holds_text.get, text)) else None


def read_json(split: Split, encoding: str | None) -> Iterator[Rows]:
    """An element at a time, so that an array need not fit in memory. A bare string is the field `text`."""
    location, rest, depth = split.file.location, "", 0
    with split.open() as stream:
        try:
            for piece in codecs.iterdecode(read_pieces(stream, encoding, location, split.chunk_bytes), "utf-8"):
                values, rest, depth = _whole_values(rest + piece, depth)
                if len(rest) > LONGEST_LINE:
                    raise too_long(location)
                yield Rows([value if isinstance(value, dict) else {"text": value} for value in values])
        except UnicodeDecodeError:
            raise wrong_encoding(location, encoding or "utf-8", "") from None
    if rest or depth:
        raise InputError(
            f"{location} is not valid JSON, or is cut short, from {rest[:40]!r} on. Mend it or copy it again."
        )


def _whole_values(text: str, depth: int) -> tuple[list[Any], str, int]:
    """The values that are complete, the text that follows them, and whether that is inside the array."""
    values, at = [], 0
    while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if text[at] == "[]"[depth]:
            at, depth = at + 1, 1 - depth
            continue
        try:
            value, at = _decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values, text[at:], depth


def _parse(line: str) -> dict[str, Any] | None:
    try:
        record = _decoder.decode(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
