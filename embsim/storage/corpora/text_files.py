"""Text files as chunks of whole, clean lines."""

import io
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from typing import IO

from embsim.storage.corpora.splits import Split
from embsim.storage.decoding import CHUNK_BYTES, read_chunks, whole_lines, without_strays
from embsim.text.accounting import Accounting
from embsim.text.chunks import Text


def read_text(split: Split, asked_encoding: str | None) -> Generator[Text, None, None]:
    location = split.file.location
    with split.open() as stream:
        if split.stop is None:
            chunks = read_chunks(stream, asked_encoding, location, split.chunk_bytes)
        else:
            chunks = whole_lines(_lines_starting_in(stream, split.start, split.stop, split.chunk_bytes), location)
        for chunk in chunks:
            ended = chunk if chunk.endswith(b"\n") else chunk + b"\n"
            data, strays = without_strays(ended, asked_encoding or "utf-8", location, min(split.file.size, CHUNK_BYTES))
            yield Text(data, accounting=Accounting(stray_bytes=strays))


def _lines_starting_in(stream: IO[bytes], start: int, stop: int, size: int) -> Iterator[bytes]:
    if start:
        stream.seek(start - 1)
        while stream.tell() < stop and not (skipped := stream.readline(size)).endswith(b"\n"):
            if not skipped:
                return
    elif stream.read(len(BOM_UTF8)) != BOM_UTF8:
        stream.seek(0)
    piece = b"\n"
    while (left := stop - stream.tell()) > 0 and (piece := stream.read(min(left, size))):
        yield piece
    while piece and not piece.endswith(b"\n"):
        yield (piece := stream.readline(size))


def read_lines(split: Split, encoding: str | None, strays: list[Accounting]) -> Iterator[str]:
    """Each with its line feed. `strays` gains what was skipped."""
    for chunk in read_text(split, encoding):
        strays.append(chunk.accounting)
        yield from io.StringIO(chunk.data.decode(), newline="\n")
