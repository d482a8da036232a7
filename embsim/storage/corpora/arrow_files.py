"""Parquet and Arrow files, of which only the wanted columns are read."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import InputError
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.splits import Split


def read_parquet(split: Split, wanted: Sequence[str] | None) -> Iterator[Rows]:
    with _opened(split, "Parquet") as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 20)
        schema, metadata = file.schema_arrow, file.metadata
        # A part may be older than a column. It is then read by its first, to count its rows.
        columns = wanted and ([name for name in wanted if name in schema.names] or schema.names[:1])
        if not metadata.num_rows:
            yield Rows(pa.RecordBatch.from_pylist([], schema))
        for group in _row_groups(split, metadata.num_row_groups):
            details = metadata.row_group(group)
            rows = max(1, details.num_rows * split.chunk_bytes // max(details.total_byte_size, split.chunk_bytes))
            for batch in file.iter_batches(rows, [group], columns, use_threads=False):
                yield from _in_chunks(batch, split)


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
def _opened(split: Split, kind: str) -> Iterator[IO[bytes]]:
    location = split.file.location
    with split.open() as stream, ExitStack() as copies:
        if location.is_web:  # these formats are read from their end
            shutil.copyfileobj(stream, stream := copies.enter_context(tempfile.TemporaryFile()))
            stream.seek(0)
        try:
            yield stream
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise  # from the store; Arrow's own complaints about a file carry no errno
            raise InputError(f"{location} is damaged or is not {kind} ({error}). Copy it again.") from None


def _in_chunks(batch: pa.RecordBatch, split: Split) -> Iterator[Rows]:
    if (plain := without_views(pa.struct(batch.schema))) != pa.struct(batch.schema):
        batch = batch.cast(pa.schema(plain))
    step = max(1, len(batch) * split.chunk_bytes // max(batch.nbytes // 2, split.chunk_bytes))
    return (Rows(batch.slice(start, step)) for start in range(0, len(batch), step))


def without_views(kind: pa.DataType) -> pa.DataType:
    """Polars and Delta write strings as views, which most of Arrow's functions do not take."""
    if pa.types.is_struct(kind):
        return pa.struct([child.with_type(without_views(child.type)) for child in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        item = kind.value_field.with_type(without_views(kind.value_type))
        return pa.list_(item) if pa.types.is_list(kind) else pa.large_list(item)
    return {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(kind), kind)


def _row_groups(split: Split, groups: int) -> list[int]:
    """Groups are spread evenly over the file's bytes, so each falls in exactly one split."""
    stop = split.file.size if split.stop is None else split.stop
    return [group for group in range(groups) if split.start <= split.file.size * group // groups < stop]
