"""Compression, told by a file's first bytes rather than its name."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from backports import zstd

from embsim.errors import InputError
from embsim.storage.stores.locations import Location
from embsim.storage.stores.versions import Version


def _open_zstd(stream: IO[bytes], mode: str) -> Any:
    """Archives made with `--long=31`, as Reddit's dumps are, need a larger window than is allowed by default."""
    return (
        zstd.open(stream, "rb", options={zstd.DecompressionParameter.window_log_max: 31})
        if mode == "rb"
        else zstd.open(stream, "wb")
    )


# suffixes: (how the file starts, how to open it)
_CODECS: dict[tuple[str, ...], tuple[bytes, Callable[..., Any]]] = {
    (".gz", ".gzip"): (rb"\x1f\x8b", gzip.open),
    (".bz2", ".bzip2"): (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    (".xz",): (rb"\xfd7zXZ\x00", lzma.open),
    (".zst", ".zstd"): (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
}
SUFFIXES = tuple(suffix for suffixes in _CODECS for suffix in suffixes)


def opener_for(head: bytes) -> Callable[..., Any] | None:
    return next((opener for magic, opener in _CODECS.values() if re.match(magic, head)), None)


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
    """Compressed if the name's suffix asks for it."""
    opener = next((opener for suffix, (_, opener) in _CODECS.items() if location.name.endswith(suffix)), None)
    with location.create() as raw:
        if opener is None:
            yield raw
        else:
            with opener(raw, "wb") as stream:
                yield stream
