"""Parquet, ORC and Arrow files. Of the first two, only the wanted columns are read."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import InputError
from embsim.storage.corpora.arrow_cells import without_views
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.values import matching_name


def read_parquet(split: Split, wanted: Sequence[str] | None) -> Iterator[Rows]:
    with _opened(split, "Parquet") as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, coerce_int96_timestamp_unit="us")  # nanoseconds end in 2262
        schema, metadata = file.schema_arrow, file.metadata
        columns = _columns_to_read(schema, wanted)
        if not metadata.num_rows:
            yield Rows(pa.RecordBatch.from_pylist([], schema))
        for group in _row_groups(split, metadata.num_row_groups):
            details = metadata.row_group(group)
            rows = max(1, details.num_rows * split.chunk_bytes // max(details.total_byte_size, split.chunk_bytes))
            for batch in file.iter_batches(rows, [group], columns, use_threads=False):
                yield from _in_chunks(batch, split)


def parquet_rows_before(split: Split) -> int:
    with _opened(split, "Parquet") as stream:
        metadata = pq.read_metadata(stream)
    first_group = min(_row_groups(split, metadata.num_row_groups), default=0)
    return sum(metadata.row_group(group).num_rows for group in range(first_group))


def read_orc(split: Split, wanted: Sequence[str] | None) -> Iterator[Rows]:
    from pyarrow import orc

    with _opened(split, "ORC") as stream:
        file = orc.ORCFile(stream)
        columns = _columns_to_read(file.schema, wanted)
        if not file.nrows:
            yield Rows(pa.RecordBatch.from_pylist([], file.schema))
        for stripe in range(file.nstripes):
            yield from _in_chunks(file.read_stripe(stripe, columns), split)


def _columns_to_read(schema: pa.Schema, wanted: Sequence[str] | None) -> list[str] | None:
    if wanted is None:
        return None
    present = [matching_name(schema.names, name) for name in wanted]
    # A part may be older than a column. It is then read by its first, to count its rows.
    return [name for name in dict.fromkeys(present) if name is not None] or schema.names[:1]


def read_arrow(split: Split) -> Iterator[Rows]:
    """Both forms: Feather's file, and the stream that Hugging Face saves."""
    with _opened(split, "Arrow") as stream:
        if stream.peek(6).startswith(b"ARROW1"):  # type: ignore[attr-defined]
            file = pa.ipc.open_file(stream)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = pa.ipc.open_stream(stream)
        for batch in batches:
            batch.validate()
            yield from _in_chunks(batch, split)


@contextmanager
def open_seekable(split: Split) -> Iterator[IO[bytes]]:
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
    location = split.file.location
    with open_seekable(split) as stream:
        try:
            yield stream
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise  # from the store; Arrow's own complaints about a file carry no errno
            if isinstance(error, pa.ArrowNotImplementedError):
                raise InputError(f"{location} is {kind} that Arrow cannot read ({error}). Save it anew.") from None
            raise InputError(f"{location} is damaged or is not {kind}. Copy it again.") from None


def _in_chunks(batch: pa.RecordBatch, split: Split) -> Iterator[Rows]:
    if (plain := without_views(pa.struct(batch.schema))) != pa.struct(batch.schema):
        batch = batch.cast(pa.schema(plain, batch.schema.metadata))
    step = max(1, len(batch) * split.chunk_bytes // max(batch.nbytes // 2, split.chunk_bytes))
    return (Rows(batch.slice(start, step)) for start in range(0, len(batch), step))


def _row_groups(split: Split, groups: int) -> list[int]:
    """Groups are spread evenly over the file's bytes, so each falls in exactly one split."""
    stop = split.file.size if split.stop is None else split.stop
    return [group for group in range(groups) if split.start <= split.file.size * group // groups < stop]
