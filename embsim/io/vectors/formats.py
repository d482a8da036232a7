"""Telling vector files from corpora, and from each other, by their first bytes."""

import re
import struct
from codecs import BOM_UTF8

from embsim.io.decoding import encoding_of, open_decompressed
from embsim.io.stores.locations import Location

LINES_JUDGED = 50
NPY_MAGIC = b"\x93NUMPY"
FASTTEXT_MAGIC = struct.pack("<i", 793712314)
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\r|\Z)")
NUMBER = re.compile(rb"[-+]?(\d+\.?\d*(e[-+]?\d+)?|\.\d+(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_HEAD_BYTES = 1 << 18
_DECODABLE_SHARE_OF_TEXT = 0.8
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d)")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def first_bytes(location: Location) -> bytes:
    with open_decompressed(location) as stream:
        return stream.read(_HEAD_BYTES)


def as_utf8(head: bytes) -> bytes:
    """Transcode by the byte order mark, if there is one, and drop the mark."""
    encoding = encoding_of(head, None)
    return head.removeprefix(BOM_UTF8) if encoding == "utf-8" else head.decode(encoding, "ignore").encode()


def sniff(head: bytes) -> str | None:
    """Return the vector format of a file that starts so, or None. Tables are not told here."""
    if head.startswith(FASTTEXT_MAGIC):
        return "fasttext"
    if head.startswith(NPY_MAGIC) or re.match(rb"(?s)PK\x03\x04.{26}[^/]{1,200}?\.npy", head):
        return "numpy"
    if re.match(rb"\x80[\x02-\x05]", head):
        return "gensim"
    head = as_utf8(head)
    header = HEADER.match(head)
    body = head[header.end() :] if header else head
    lines = [line for line in _DECIMAL_COMMA.sub(b".", body).splitlines()[:LINES_JUDGED] if line.strip()]
    if 2 * sum(map(_looks_like_a_row, lines)) >= len(lines) > 0 and (header or b"." in b"".join(lines)):
        return "word2vec"
    if header and (_CONTROL_BYTES.search(body) or _is_mostly_undecodable(body)):
        return "word2vec-binary"
    return None


def trailing_numbers(line: bytes) -> int:
    """Count the numbers that end a line. The first field is the word even if it is a number."""
    fields = line.partition(b"\t")[2].split() if b"\t" in line.rstrip() else line.split()[1:]
    return next((count for count, field in enumerate(reversed(fields)) if not NUMBER.fullmatch(field)), len(fields))


def _looks_like_a_row(line: bytes) -> bool:
    numbers = trailing_numbers(line)
    return numbers >= 2 and 3 * numbers >= 2 * len(line.split())


def _is_mostly_undecodable(data: bytes) -> bool:
    return len(data.decode("utf-8", "ignore").encode()) < _DECODABLE_SHARE_OF_TEXT * len(data)
