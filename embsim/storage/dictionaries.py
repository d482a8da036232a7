"""Bilingual dictionaries as people keep them: a word and its translation on each line."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from embsim.errors import Caution, InputError
from embsim.mapping.lexicon import Lexicon, Origin
from embsim.storage.compression import open_decompressed
from embsim.storage.decoding import read_chunks, without_strays
from embsim.storage.saved.outputs import notes_on_export, write_export
from embsim.storage.stores.locations import Location

_DELIMITERS = ("\t", ";", ",", "|", None)
_LINES_SAMPLED = 500
_HEADER_WITHIN = 4
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?", re.IGNORECASE)
_LANGUAGES = (
    "en eng english de deu ger german deutsch es spa spanish español cs ces cze czech čeština fr fra french français "
    "it ita italian pt por portuguese nl dutch pl polish ru rus russian zh chinese ja japanese ar arabic hi hindi "
    "tr turkish sv swedish fi finnish ko korean"
)
_HEADINGS = (
    set(_LANGUAGES.split()),
    {"source", "src", "target", "tgt", "trg", "word", "term", "translation", "from", "to"},
)


def read_dictionary(location: Location, encoding: str | None = None) -> Lexicon:
    lines = [line for line in _lines(location, encoding) if line and not line.startswith(("#", "//", "sep="))]
    sample = lines[:_LINES_SAMPLED]
    delimiter = max(_DELIMITERS, key=lambda each: sum(map(_is_pair, _entries(sample, each))))
    entries = list(_entries(lines, delimiter))
    # The last heading near the top ends the header, and any title above it.
    header = max((row + 1 for row, entry in enumerate(entries[:_HEADER_WITHIN]) if _is_header(entry)), default=0)
    pairs = [(entry[0], target) for entry in entries[header:] if _is_pair(entry) for target in _translations(entry[1])]
    skipped = [line for line, entry in zip(lines[header:], entries[header:], strict=True) if not _is_pair(entry)]
    if len(pairs) <= len(skipped) / 4:
        example = f", such as {skipped[0][:40]!r}" if skipped else ""
        raise InputError(
            f"{location} is not a dictionary: {len(pairs):,} lines hold a pair of words and {len(skipped):,} "
            f"do not{example}. Put a word and its translation on each line."
        )
    notes = {}
    if header:
        notes["dictionary-header"] = f"{lines[header - 1][:60]!r} was taken for a header."
    if skipped:
        notes["entries-skipped"] = (
            f"{len(skipped):,} multi-word or incomplete entries were skipped, such as {skipped[0][:40]!r}."
        )
    if wide := sum(len(entry) > 2 for entry in entries[header:] if _is_pair(entry)):
        notes["further-columns"] = f"{wide:,} entries have further columns of text; the first two were used."
    warnings = tuple(Caution(code, f"{location.name}: {note}") for code, note in notes.items())
    if origin := notes_on_export(location).get("induced"):
        warnings += Origin(**origin).warnings(location.name)
    return Lexicon(location.name, tuple(dict.fromkeys(pairs)), warnings)


def _lines(location: Location, encoding: str | None) -> Iterator[str]:
    with open_decompressed(location) as stream:
        for chunk in read_chunks(stream, encoding, location):
            if b"\0" in chunk:
                raise InputError(f"{location} is not a text file. Save the dictionary as text or CSV in UTF-8.")
            text = without_strays(chunk, encoding or "utf-8", location, 0)[0].decode()
            for line in unicodedata.normalize("NFC", text).split("\n"):
                yield line.strip(" ") if line.strip(' \t,;"') else ""


def _entries(lines: Sequence[str], delimiter: str | None) -> Iterator[list[str]]:
    """The text fields of each line, without scores and row numbers."""
    rows = [_fields(line, delimiter) for line in lines]
    sample = rows[:_LINES_SAMPLED]
    filled = Counter(column for row in sample for column, field in enumerate(row) if field)
    numeric = Counter(column for row in sample for column, field in enumerate(row) if _NUMBER.fullmatch(field))
    words = [column for column in filled if 2 * numeric[column] <= filled[column]]
    first = min(words, default=0)
    for row in rows:
        fields = row[first:]
        while len(fields) > 2 and (not fields[-1] or _NUMBER.fullmatch(fields[-1]) or fields[-1].lower() == "score"):
            fields.pop()
        if delimiter is not None:
            yield [field for column, field in enumerate(fields, first) if column in words or not filled[column]]
        else:
            yield fields if len(fields) == 2 else []  # with spaces alone, a third word makes a phrase


def _fields(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    try:
        # Line by line, so that a stray quotation mark cannot swallow the rest of the file.
        quoted = '"' in line and next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        quoted = False
    return [field.strip() for field in quoted or line.split(delimiter)]


def _translations(cell: str) -> list[str]:
    """A cell may list several."""
    return re.split(r"(?<=[^\W\d])\s*[,;|]\s*(?=[^\W\d])", cell)


def _is_pair(entry: list[str]) -> bool:
    return len(entry) >= 2 and all(len(word.split()) == 1 for word in (entry[0], *_translations(entry[1])))


def _is_header(entry: list[str]) -> bool:
    """Two different headings of one kind: "de de" or "from de" is an entry."""
    names = [set(re.findall(r"[^\W\d_]+", field.lower())) for field in entry[:2]]
    if len(names) < 2 or names[0] == names[1] or not names[0] | names[1] <= set().union(*_HEADINGS):
        return False
    return any(names[0] & kind and names[1] & kind for kind in _HEADINGS)


def as_dictionary(pairs: Iterable[Sequence[str]]) -> bytes:
    return "".join(f"{source}\t{target}\n" for source, target in pairs).encode()


def write_induced(file: Location, pairs: Sequence[tuple[str, str]], origin: Origin, overwrite: bool) -> None:
    """Other programs read the file too, so it holds only the pairs, and its ledger says where they came from."""
    write_export(file, lambda: (f"{a} {b}\n".encode() for a, b in pairs), overwrite, induced=vars(origin))
