"""Reading plain text as chunks of whole lines, and wikiextractor's output as articles."""

import html
import re
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from typing import IO

from embsim.errors import InputError
from embsim.io.decoding import CHUNK_BYTES, LONGEST_LINE, drop_invalid_bytes, read_chunks, whole_lines
from embsim.io.records.records import Rows, Text
from embsim.io.records.splits import Split
from embsim.read_stats import ReadStats

_END_OF_ARTICLE = "\n</doc>\n"
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def read_text(split: Split, asked_encoding: str | None) -> Generator[Text, None, None]:
    """Yield the lines that start in the split, as valid UTF-8."""
    location = split.file.location
    with split.open() as stream:
        if split.stop is None:
            chunks = read_chunks(stream, asked_encoding, location, split.chunk_bytes)
        else:
            chunks = whole_lines(_lines_starting_in(stream, split.start, split.stop, split.chunk_bytes), location)
        for chunk in chunks:
            ended = chunk if chunk.endswith(b"\n") else chunk + b"\n"
            data, strays = drop_invalid_bytes(
                ended, asked_encoding or "utf-8", location, min(split.file.size, CHUNK_BYTES)
            )
            yield Text(data, read_stats=ReadStats(stray_bytes=strays)) if strays else Text(data)


def read_articles(split: Split, encoding: str | None) -> Iterator[Rows]:
    """Yield a record for each <doc> element, with its attributes and its text."""
    damaged = InputError(f"{split.file.location} is cut short, or has text outside <doc> and </doc>. Extract it again.")
    rest = ""
    for chunk in read_text(split, encoding):
        *articles, rest = (rest + chunk.data.decode()).split(_END_OF_ARTICLE)
        if len(rest) > LONGEST_LINE:
            raise damaged
        records = []
        for article in articles:
            tag, _, text = article.lstrip().partition("\n")
            if not tag.startswith("<doc ") or "\n<doc id=" in text:
                raise damaged
            records.append(dict(_ATTRIBUTE.findall(tag), text=html.unescape(text.strip())))
        yield Rows(records, chunk.read_stats)
    if rest.strip():
        raise damaged


def _lines_starting_in(stream: IO[bytes], start: int, stop: int, size: int) -> Iterator[bytes]:
    """Yield these lines in pieces. A line that crosses `start` belongs to the split before."""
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
        piece = stream.readline(size)
        yield piece
