"""Turning a file's bytes into whole lines of valid UTF-8, whatever its compression and encoding."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa
from backports import zstd

from embsim.errors import InputError
from embsim.io.stores.locations import Location
from embsim.io.stores.versions import Version

T = TypeVar("T")
CHUNK_BYTES = 16 << 20
LONGEST_LINE = 128 << 20
"""This limits a record too. Tokenising takes up to 20 times its size in memory."""
_BYTES_PER_STRAY = 10_000
"""One undecodable byte in this many is dirt; more means the encoding is wrong."""
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Archives made with `--long=31`, as Reddit's dumps are, need a larger window than is allowed by default.
_ZSTD_READING: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def _open_zstd(stream: IO[bytes], mode: str) -> Any:
    return zstd.open(stream, "rb", options=_ZSTD_READING) if mode == "rb" else zstd.open(stream, "wb")


# suffixes: (how the file starts, how to open it)
_CODECS: dict[tuple[str, ...], tuple[bytes, Callable[..., Any]]] = {
    (".gz", ".gzip"): (rb"\x1f\x8b", gzip.open),
    (".bz2", ".bzip2"): (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    (".xz",): (rb"\xfd7zXZ\x00", lzma.open),
    (".zst", ".zstd"): (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
}
SUFFIXES = tuple(suffix for suffixes in _CODECS for suffix in suffixes)


def by_start(meanings: Mapping[bytes, T]) -> Callable[[bytes], T | None]:
    """Return a function that gives the meaning of the first pattern that a file's head starts with."""
    any_start = re.compile(b"|".join(meanings), re.DOTALL)

    def meaning_of(head: bytes) -> T | None:
        if not any_start.match(head):  # as for nearly every file
            return None
        return next(meaning for start, meaning in meanings.items() if re.match(start, head, re.DOTALL))

    return meaning_of


opener_for = by_start(dict(_CODECS.values()))
_marked_encoding = by_start(dict(_BYTE_ORDER_MARKS))


@contextmanager
def open_decompressed(location: Location, listed_size: int = 0, version: Version | None = None) -> Iterator[IO[bytes]]:
    with location.open(listed_size, version) as raw:
        opener = opener_for(raw.peek(10))
        if opener is None:
            yield raw
            return
        try:
            with opener(raw, "rb") as stream:
                yield stream
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            # bzip2 reports damage as a bare OSError; any other comes from the store, not the archive.
            if isinstance(error, OSError) and not re.search("Invalid data stream|BadGzipFile", repr(error)):
                raise
            cause = "is cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
            raise InputError(f"{location}: the archive {cause}. Copy or download it again.") from None


@contextmanager
def create_compressed(location: Location) -> Iterator[IO[bytes]]:
    """Create the file, compressed if its suffix asks for that."""
    opener = next((opener for suffixes, (_, opener) in _CODECS.items() if location.name.endswith(suffixes)), None)
    with location.create() as raw:
        if opener is None:
            yield raw
        else:
            with opener(raw, "wb") as stream:
                yield stream


def encoding_of(head: bytes, asked: str | None) -> str:
    """A byte order mark is certain, so it wins over the option, which may be meant for other files."""
    return _marked_encoding(head) or codecs.lookup(asked or "utf-8").name.removesuffix("-sig")


def drop_invalid_bytes(data: bytes, encoding: str, location: Location, size: int) -> tuple[bytes, int]:
    """Return valid UTF-8, and the number of bytes skipped. `size` is how much text these bytes are judged against."""
    try:
        if not data.isascii():
            bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
            pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        clean = data.decode("utf-8", "ignore").encode()
        strays = len(data) - len(clean)
        if strays * _BYTES_PER_STRAY <= max(size, len(data)):
            return clean, strays
        raise wrong_encoding_error(location, encoding) from None
    return data, 0


def read_chunks(
    stream: IO[bytes], asked_encoding: str | None, location: Location, size: int = CHUNK_BYTES
) -> Iterator[bytes]:
    """Yield whole lines in unchecked UTF-8. Only the very last may lack its line feed."""
    for chunk in whole_lines(read_pieces(stream, asked_encoding, location, size), location):
        yield chunk.removeprefix(codecs.BOM_UTF8)


def read_pieces(stream: IO[bytes], asked_encoding: str | None, location: Location, size: int) -> Iterator[bytes]:
    """Yield unchecked UTF-8, cut anywhere."""
    head = stream.read(max(size, len(codecs.BOM_UTF32)))
    pieces = chain([head], iter(lambda: stream.read(size), b""))
    return _to_utf8(pieces, encoding_of(head, asked_encoding), location)


def whole_lines(pieces: Iterable[bytes], location: Location) -> Iterator[bytes]:
    """Cut the pieces anew at the ends of lines, and turn every kind of line ending into a line feed."""
    unfinished: list[bytes] = []
    for piece in pieces:
        # A carriage return at the very end may be half of a CRLF.
        end = max(piece.rfind(b"\n"), piece.rfind(b"\r", 0, -1)) + 1
        if sum(map(len, unfinished)) + (0 if end else len(piece)) > LONGEST_LINE:
            raise too_long_error(location)
        if end:
            yield _with_line_feeds(b"".join([*unfinished, memoryview(piece)[:end]]))
            unfinished = []
        unfinished.append(piece[end:])
    rest = b"".join(unfinished)
    if rest:
        yield _with_line_feeds(rest)


def wrong_encoding_error(location: Location, encoding: str) -> InputError:
    return InputError(
        f"{location} is not {encoding.upper()} text. Save it as UTF-8; or, if all the files are in one other "
        "encoding, name that, such as `encoding='cp1252'`."
    )


def too_long_error(location: Location) -> InputError:
    return InputError(
        f"{location} has a line or record of over {LONGEST_LINE >> 20} MiB, the most that embsim takes. "
        "Break it up, as `fold -s -w 10000` does for text."
    )


def _to_utf8(pieces: Iterable[bytes], encoding: str, location: Location) -> Iterator[bytes]:
    """Transcode a stream. UTF-8 passes unchecked: `drop_invalid_bytes` checks it a whole line at a time."""
    if encoding == "utf-8":
        yield from pieces
        return
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    try:
        for piece in pieces:
            yield decoder.decode(piece).encode("utf-8", "surrogateescape")
        yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise wrong_encoding_error(location, encoding) from None


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
