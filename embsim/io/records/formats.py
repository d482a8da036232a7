"""Telling the format of a corpus's file, and refusing by name the formats that are not read."""

import re
from functools import lru_cache

from embsim.errors import InputError
from embsim.io import decoding
from embsim.io.decoding import encoding_of
from embsim.io.stores.locations import Location
from embsim.settings import ReadSettings

HEAD_BYTES = 4096
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".arrow", ".feather"), "arrow"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    ".parquet": "parquet",
    ".orc": "orc",
    ".avro": "avro",
    ".csv": "csv",
    ".tsv": "tsv",
}
_BY_CONTENT = {
    rb"PAR1\x15": "parquet",
    rb"ARROW1\x00|\xff{4}..\x00\x00": "arrow",
    rb"ORC.{0,100}[\x00-\x08]": "orc",
    rb"Obj\x01": "avro",
    rb"PK\x03\x04(.*PK\x03\x04)?.{26}xl/": "xlsx",
}
_CONVERT = "Turn it into text, JSON Lines, CSV or Parquet, or leave it out with a pattern such as 'folder/*.txt'."
# how it starts: (what it is, the cure)
_NOT_READ = {
    rb"version https://git-lfs": ("a Git LFS pointer, and not the data", "Run `git lfs pull`."),
    rb"PK[\x03\x05][\x04\x06]": ("a zip archive or an Office document", "Unzip it, or save it as text or CSV."),
    rb"%PDF-": ("a PDF", _CONVERT),
    rb".{257}ustar(\x00| )": ("a tar archive", "Unpack it."),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", "Unpack it."),
    rb"\xd0\xcf\x11\xe0|\{\\rtf": ("an old or locked Office document", "Save it as text, or as plain xlsx."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("an image", _CONVERT),
    rb"SEQ[\x01-\x06]|SQLite format 3\x00": ("a SequenceFile or an SQLite database", _CONVERT),
    rb"\x04\x22\x4d\x18|\xff\x06\x00\x00sNaPpY": ("compressed with LZ4 or Snappy", "Unpack it."),
}
_MARKED_UP = {
    r"\A\s*(<[?!][^>]*>\s*)*<tmx\b": (
        "TMX",
        "Take out one language, as in `xmlstarlet sel -t -m '//tuv[@xml:lang=\"en\"]' -v seg -n`.",
    ),
    r"\A\s*(<[?!][^>]*>\s*)*<mediawiki\b": ("a MediaWiki dump", "Run wikiextractor on it, and give that output."),
    r"\AWARC/\d": ("a WARC or WET crawl", "Write its records' text as JSON Lines, with warcio or datatrove."),
}
_ONE_TOKEN_A_LINE = {
    r"(?m)^\d+\t(?:[^\t\n]*\t){8}[^\t\n]*\n\d+(-\d+)?\t[^\t \n]*\t(?:[^\t\n]*\t){7}": (
        "CoNLL-U",
        "Take out its sentences with `sed -n 's/^# text = //p'`.",
    ),
    r"(?m)^(?:(?:<[^\n]*>\r?\n|\r?\n)*[^\s<]+(?:\t[^\s]+)+\r?\n){12}|^<s\b.*>\r?\n(?:[^\s<]+\r?\n){5}": (
        "in vertical format, with one token a line",
        "Join the first cells of each sentence into one line.",
    ),
}
_kind_by_content, _kind_not_read = decoding.by_start(_BY_CONTENT), decoding.by_start(_NOT_READ)
_CODECS_NOT_READ = (".snappy", ".lz4", ".lzo", ".deflate", ".br")
_CONTROLS = bytes([0, *range(0x02, 0x09), *range(0x0E, 0x1B)])  # Hive separates cells with \x01
_BYTES_PER_CONTROL = 100
"""Text has at most one control character in this many bytes, and one more."""
_LINES_JUDGED = 5
_ARRAY_OR_INDENTED = re.compile(r'\s*(\[\s*\{\s*"|\{\s*\n\s*")')


def format_by_name(location: Location) -> str | None:
    return _BY_SUFFIX.get(_last_suffix(location))


def format_of(location: Location, head: bytes, options: ReadSettings) -> str:
    """Return the format of a file that starts with `head` once it is decompressed."""
    kind_by_content = _kind_by_content(head)
    if kind_by_content:
        return kind_by_content
    if head.startswith(b"PK\x03\x04") and "xlsx" in (format_by_name(location), options.format):
        return "xlsx"
    text = head.decode(encoding_of(head, options.encoding), "ignore").removeprefix("\ufeff")
    _refuse_other_formats(location, head, text)
    kind = format_by_name(location) if options.format == "auto" else options.format
    if kind in (None, "jsonl", "json") and _is_one_run_of_json(text):
        return "json"
    first_line, _, below = text.lstrip().partition("\n")
    if kind in ("jsonl", "json") and first_line.startswith(("```", "//", "#")) and _is_one_run_of_json(below):
        raise InputError(f"{location} starts with a comment or a Markdown fence, which is not JSON. Remove it.")
    if kind == "jsonl" and first_line.startswith("[") and _last_suffix(location) == ".json":
        return "json"
    return kind or _format_of_text(location, text)


def _format_of_text(location: Location, text: str) -> str:
    lines = text.strip().splitlines()[:_LINES_JUDGED] if text.lstrip().startswith("{") else []
    if lines and all(line.startswith(('{"', '{ "')) for line in lines[:-1] or lines):
        return "jsonl"
    if not (text.startswith("WARC") or "<" in text or "\t" in text):  # as every format below has
        return "text"
    annotated = _MARKED_UP | _ONE_TOKEN_A_LINE if _mostly_single_tokens(text) else _MARKED_UP
    for pattern, (what, cure) in annotated.items():
        if re.search(pattern, text):
            raise InputError(f"{location} is {what}, whose annotation would be counted as words. {cure}")
    return "wikiextractor" if re.match(r'\s*<doc id="[^"]*" [^>]*title="', text) else "text"


def _is_one_run_of_json(text: str) -> bool:
    """Tell an array, an indented object, or objects with nothing between them from JSON Lines."""
    is_concatenated = text.startswith('{"') and '}{"' in text and "\n" not in text.rstrip()
    return is_concatenated or bool(_ARRAY_OR_INDENTED.match(text))


def _mostly_single_tokens(text: str) -> bool:
    lines = [line for line in text.splitlines() if line and not line.startswith(("#", "<"))]
    return 2 * sum(" " not in line for line in lines) > len(lines)


def _last_suffix(location: Location) -> str:
    return _last_of_endings(location.name.lstrip(".").partition(".")[2])


@lru_cache(64)  # a corpus's files end alike
def _last_of_endings(endings: str) -> str:
    suffixes = [f".{ending}" for ending in endings.lower().split(".") if endings]
    return next((suffix for suffix in reversed(suffixes) if suffix not in decoding.SUFFIXES), "")


def _refuse_other_formats(location: Location, head: bytes, text: str) -> None:
    not_read = _kind_not_read(head)
    if not_read:
        raise InputError("{} is {}. {}".format(location, *not_read))
    suffix = _last_suffix(location)
    if suffix in _CODECS_NOT_READ or decoding.opener_for(head):
        raise InputError(f"{location} is compressed twice, or not with gzip, bzip2, xz or zstd. Unpack it.")
    encoded = text.encode()
    if len(encoded) - len(encoded.translate(None, _CONTROLS)) <= 1 + len(head) // _BYTES_PER_CONTROL:
        return
    even_zeros, odd_zeros = head[0::2].count(0), head[1::2].count(0)
    if 3 * max(even_zeros, odd_zeros) > len(head) and b"\0\0" not in head:
        order = "le" if odd_zeros > even_zeros else "be"
        raise InputError(f"{location} looks like UTF-16 without a byte order mark. Add `encoding='utf-16-{order}'`.")
    if suffix == ".bin":
        raise InputError(
            f"{location} is a binary file without a known header. For a fastText model from before 2017, add "
            "`format='fasttext'`. GloVe's binary file holds no words: use its vectors.txt."
        )
    raise InputError(f"{location} is a binary file, which embsim does not read. {_CONVERT}")
