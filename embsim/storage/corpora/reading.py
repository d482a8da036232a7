"""What one task reads: its splits, in whatever format, as records or as chunks of text."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np

from embsim.storage.corpora.extraction import extract_records
from embsim.storage.corpora.layouts import Reading
from embsim.storage.corpora.origins import FileOrigin
from embsim.storage.corpora.records import Records
from embsim.storage.corpora.splits import Split
from embsim.storage.corpora.text_files import read_text
from embsim.storage.decoding import CHUNK_BYTES
from embsim.text.accounting import Accounting
from embsim.text.chunks import Text, join

T = TypeVar("T")
_SMALL_FILE_BYTES = 1 << 20
_FILES_AT_ONCE = 16


def read_texts(splits: Sequence[Split], reading: Reading) -> Iterator[Text]:
    return coalesced(read_each(splits, partial(_texts, reading=reading)))


def read_records(split: Split, reading: Reading, all_columns: bool = False) -> Iterator[Records]:
    layout, options, location = reading.layout_of(split.file), reading.options, split.file.location
    yield Records.of_lines(Text(b"", accounting=Accounting(files=int(split.start == 0))), location, 0)
    if not (kind := layout.format_of(split.file, options)):
        return
    before = 0
    if not layout.columns:
        for text in read_text(split, options.encoding):
            yield (lines := Records.of_lines(text, location, before))
            before += len(lines)
        return
    origin = FileOrigin.of(split, kind)
    for rows in layout.rows(split, kind, options, all_columns):
        records = extract_records(rows, layout.columns, options, origin, before)
        before = records.last
        yield records


def read_each(splits: Sequence[Split], read: Callable[[Split], Iterable[T]]) -> Iterator[T]:
    """A small remote file costs mostly waiting, and a task's share of them fits in memory."""
    is_small = [not split.file.location.is_local and split.file.size < _SMALL_FILE_BYTES for split in splits]
    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        for results in pool.map(lambda split: list(read(split)), compress(splits, is_small)):
            yield from results
    for split, small in zip(splits, is_small, strict=True):
        yield from () if small else read(split)


def coalesced(texts: Iterable[Text]) -> Iterator[Text]:
    waiting: list[Text] = []
    size = 0
    for text in texts:
        waiting.append(text)
        size += len(text.data)
        if size >= CHUNK_BYTES * 3 // 4:
            yield join(waiting)
            waiting, size = [], 0
    if waiting:
        yield join(waiting)


def _texts(split: Split, reading: Reading) -> Iterator[Text]:
    options, layout = reading.options, reading.layout_of(split.file)
    column = options.document_column if layout.columns else None

    def read() -> Iterator[Text]:
        if layout.columns:
            for records in read_records(split, reading):
                yield records.as_text(records.documents(column) if column and records.labels else None)
        else:  # plain text need not be cut into records
            yield Text(b"", accounting=Accounting(files=int(split.start == 0)))
            if layout.format_of(split.file, options):
                yield from read_text(split, options.encoding)

    return _as_one_document(read) if options.document_per_file and column is None else read()


def _as_one_document(read: Callable[[], Iterator[Text]]) -> Iterator[Text]:
    """A file is known by its text, so that neither its name nor its place among the others moves a result."""
    digest, size, kept = hashlib.blake2b(digest_size=8), 0, []
    for text in read():
        digest.update(text.data)
        if (size := size + len(text.data)) <= CHUNK_BYTES:
            kept.append(text)
    document = int.from_bytes(digest.digest(), "little")
    for text in kept if size <= CHUNK_BYTES else read():
        yield replace(text, documents=np.full(text.data.count(b"\n"), document, np.uint64))
