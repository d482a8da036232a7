"""Text files as chunks of whole, clean lines."""

import html
import io
import re
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from typing import IO

from embsim.errors import InputError
from embsim.io.decoding import CHUNK_BYTES, LONGEST_LINE, read_chunks, whole_lines, without_strays
from embsim.io.records.records import Rows, Text
from embsim.io.records.splits import Split
from embsim.read_stats import ReadStats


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
            yield Text(data, read_stats=ReadStats(stray_bytes=strays))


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


def read_lines(split: Split, encoding: str | None, strays: list[ReadStats]) -> Iterator[str]:
    """Each with its line feed. `strays` gains what was skipped."""
    for chunk in read_text(split, encoding):
        strays.append(chunk.read_stats)
        yield from io.StringIO(chunk.data.decode(), newline="\n")


_END = "</doc>\n"
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def read_articles(split: Split, encoding: str | None) -> Iterator[Rows]:
    rest = ""
    for chunk in read_text(split, encoding):
        *articles, rest = (rest + chunk.data.decode()).split("\n" + _END)
        parts = [article.lstrip().partition("\n") for article in articles]
        if len(rest) > LONGEST_LINE or any(
            not tag.startswith("<doc ") or "\n<doc id=" in text for tag, _, text in parts
        ):
            break
        yield Rows(
            [{**dict(_ATTRIBUTE.findall(tag)), "text": html.unescape(text.strip())} for tag, _, text in parts],
            chunk.read_stats,
        )
    else:
        if not rest.strip():
            return
    raise InputError(f"{split.file.location} is cut short, or has text outside <doc> and </doc>. Extract it again.")
