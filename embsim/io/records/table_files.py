"""Reading Parquet, ORC, Arrow, Avro and Excel files, each through its library."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import EmbsimError, InputError
from embsim.io.records.cells import matching_name, without_views
from embsim.io.records.csv_dialects import find_header
from embsim.io.records.csv_files import as_batch, padded
from embsim.io.records.records import Rows
from embsim.io.records.splits import Split
from embsim.settings import ReadSettings

_PARQUET_BUFFER_BYTES = 1 << 20
_AVRO_GROWTH = 4
"""A block's records are about this many times larger once they are unpacked."""
_SHEET_ROWS_AT_ONCE = 5000
_SHEET_ROWS_JUDGED = 200


def read_parquet(split: Split, wanted: Sequence[str] | None) -> Iterator[Rows]:
    with _opened(split, "Parquet") as stream:
        # Times in nanoseconds end in 2262.
        file = pq.ParquetFile(stream, buffer_size=_PARQUET_BUFFER_BYTES, coerce_int96_timestamp_unit="us")
        columns = _columns_to_read(file.schema_arrow, wanted)
        if not file.metadata.num_rows:
            yield Rows(pa.RecordBatch.from_pylist([], file.schema_arrow))
        for group in split.row_groups(file.metadata.num_row_groups):
            details = file.metadata.row_group(group)
            batch_size = _rows_per_chunk(details.num_rows, details.total_byte_size, split)
            for batch in file.iter_batches(batch_size, [group], columns, use_threads=False):
                yield from _in_chunks(batch, split)


def read_orc(split: Split, wanted: Sequence[str] | None) -> Iterator[Rows]:
    from pyarrow import orc

    with _opened(split, "ORC") as stream:
        file = orc.ORCFile(stream)
        columns = _columns_to_read(file.schema, wanted)
        if not file.nrows:
            yield Rows(pa.RecordBatch.from_pylist([], file.schema))
        for stripe in range(file.nstripes):
            yield from _in_chunks(file.read_stripe(stripe, columns), split)


def read_arrow(split: Split) -> Iterator[Rows]:
    """Read either form: Feather's file, or the stream that Hugging Face saves."""
    with _opened(split, "Arrow") as stream:
        head = stream.read(6)
        stream.seek(0)
        if head == b"ARROW1":
            file = pa.ipc.open_file(stream)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = pa.ipc.open_stream(stream)
        for batch in batches:
            batch.validate()
            yield from _in_chunks(batch, split)


def read_avro(split: Split) -> Iterator[Rows]:
    """Yield the records. A value that is no record, such as a bare string, is the field `text`."""
    from fastavro import block_reader

    records: list[dict[str, Any]] = []
    records_read = size = 0
    with split.open() as stream:
        try:
            for block in block_reader(stream):
                records += (value if isinstance(value, dict) else {"text": value} for value in block)
                records_read += block.num_records
                size += block.size
                if size >= split.chunk_bytes // _AVRO_GROWTH:
                    yield Rows(records)
                    records = []
                    size = 0
        except Exception as error:  # fastavro and its codecs fail in many ways
            if _is_ours_or_the_stores(error):
                raise
            raise InputError(
                f"{split.file.location} is damaged or cut short after record {records_read}, or is not Avro. "
                "Copy it again."
            ) from None
    yield Rows(records)


def read_workbook(split: Split, options: ReadSettings, first_rows_only: bool = False) -> Iterator[Rows]:
    """Yield the rows of every visible sheet. With `first_rows_only`, each sheet gives one batch."""
    from openpyxl import load_workbook

    location = split.file.location
    with _open_seekable(split) as stream:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and extensions, which hold no cells
                workbook = load_workbook(stream, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    batches = _read_sheet(f"{location}, sheet {sheet.title!r}", sheet, options)
                    yield from islice(batches, 1 if first_rows_only else None)
        except Exception as error:  # of zip, of XML and of openpyxl itself
            if _is_ours_or_the_stores(error):
                raise
            raise InputError(f"{location} is damaged or is not an Excel workbook. Save or copy it again.") from None


def _columns_to_read(schema: pa.Schema, wanted: Sequence[str] | None) -> list[str] | None:
    if wanted is None:
        return None
    present = [matching_name(schema.names, name) for name in wanted]
    # A part may be older than a column. It is then read by its first, to count its rows.
    return [name for name in dict.fromkeys(present) if name is not None] or schema.names[:1]


@contextmanager
def _open_seekable(split: Split) -> Iterator[IO[bytes]]:
    """Open a file of a format that is read from its end, which a web server may not allow."""
    with split.open() as stream:
        if not split.file.location.is_web:
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


@contextmanager
def _opened(split: Split, kind: str) -> Iterator[IO[bytes]]:
    """Open a file for Arrow, and turn Arrow's complaints about it into refusals."""
    location = split.file.location
    with _open_seekable(split) as stream:
        try:
            yield stream
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise  # from the store; Arrow's own complaints about a file carry no errno
            if isinstance(error, pa.ArrowNotImplementedError):
                raise InputError(f"{location} is {kind} that Arrow cannot read ({error}). Save it anew.") from None
            raise InputError(f"{location} is damaged or is not {kind}. Copy it again.") from None


def _in_chunks(batch: pa.RecordBatch, split: Split) -> Iterator[Rows]:
    plain = without_views(pa.struct(batch.schema))
    if plain != pa.struct(batch.schema):
        batch = batch.cast(pa.schema(plain, batch.schema.metadata))
    step = _rows_per_chunk(len(batch), batch.nbytes // 2, split)
    return (Rows(batch.slice(start, step)) for start in range(0, len(batch), step))


def _rows_per_chunk(rows: int, size: int, split: Split) -> int:
    return max(1, rows * split.chunk_bytes // max(size, split.chunk_bytes))


def _is_ours_or_the_stores(error: Exception) -> bool:
    return isinstance(error, EmbsimError | ConnectionError) or bool(getattr(error, "errno", None))


def _read_sheet(name: str, sheet: Any, options: ReadSettings) -> Iterator[Rows]:
    sheet.reset_dimensions()  # some programs state too few rows
    spelled = (list(map(_spelled, row)) for row in sheet.iter_rows(values_only=True))
    rows = (row for row in spelled if any(map(str.strip, row)))
    head = list(islice(rows, _SHEET_ROWS_JUDGED))
    if not head:
        return
    width = max(map(len, head))
    header = find_header(name, head, options)
    if header is None:
        names = [str(column + 1) for column in range(width)]
    else:
        names = [cell.strip() for cell in padded(head[header], width)]
        head = head[header + 1 :]
    body = chain(head, rows)
    while batch := [padded(row, width) for row in islice(body, _SHEET_ROWS_AT_ONCE)]:
        yield Rows(as_batch(names, batch, None))


def _spelled(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("_x000D_", "\r")  # as Excel stores a carriage return
    if isinstance(cell, date):
        return cell.isoformat()
    return "" if cell is None else str(cell)
