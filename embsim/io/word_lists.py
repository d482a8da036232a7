"""Lists of words or keys, and bilingual dictionaries, as people keep them."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from embsim.errors import CodedWarning, InputError
from embsim.io.decoding import open_decompressed, read_chunks, without_strays
from embsim.io.records.csv_dialects import Head, sniff
from embsim.io.records.csv_files import Dialect, Record, ends_in_total, parse, without_fence
from embsim.io.records.formats import format_by_name
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.io.saved.outputs import notes_on_export, write_export
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.mapping.lexicon import Lexicon, Origin

_HEADERS = ("key", "keys", "word", "words", "lemma", "term", "token", "id", "item", "name", "label")
"""The likeliest to head the wanted column come first."""


def read_keys(location: Location, encoding: str | None, count: int | None = None) -> list[str]:
    """`count` is how many are expected, which tells whether the first line is a header."""
    [file, *others] = list_files(location)
    if others:
        raise InputError(f"{location} holds several files. Name the one with the list.")
    data = without_fence(b"".join(chunk.data for chunk in read_text(Split(file), encoding)))
    lines = list(io.StringIO(data.decode(), newline="\n"))
    kind = format_by_name(location)
    # Bars are common inside keys. In a plain list, so are commas and quotation marks.
    is_one_column = "".join(lines[:1]).strip('"\n ').lower() in _HEADERS
    delimiters = "\t" if kind != "csv" else "," if is_one_column else "\t;,"
    quoting = "auto" if kind in ("csv", "tsv") else "none"
    trial = sniff([Head(lines, complete=True)], delimiters, quoting, usual=delimiters[-1])[0]
    if not trial.rows:
        return []
    top = _top_row(trial.bodies[0])
    column = _key_column(top)
    keys = [""] * len(lines)
    records = list(parse(lines, trial.dialect))
    for record in records:
        if not record.cells:
            raise InputError(f"There is a broken row in {record.fault(location, trial.width)}. Mend it.")
        keys[record.line - 1] = "".join(record.cells[column or 0 :][:1]).strip()
    if _has_total_row(keys[records[-1].line - 1], records):
        del keys[records[-1].line - 1 :]
    has_header = column is not None and (kind == "csv" or len(top.cells) > 1)
    if has_header:
        keys = keys[top.line - 1 :]
    filled = list(filter(None, keys))
    if count is None:
        return filled[1:] if has_header else filled
    # A blank line stands for a row of the matrix only if the numbers say so.
    for listed in (keys, filled):
        if len(listed) == count + 1 and listed[-1] and (column is not None or len(top.cells) > 1):
            return listed[1:]
        if len(listed) == count:
            return listed
    return filled


def _has_total_row(last_key: str, records: Sequence[Record]) -> bool:
    columns = [column for column, cell in enumerate(records[-1].cells) if _COUNT.fullmatch(cell)]
    numbers = np.zeros((len(records), len(columns)))
    for row, record in enumerate(records):
        for place, column in enumerate(columns):
            if column < len(record.cells) and _COUNT.fullmatch(record.cells[column]):
                numbers[row, place] = float(record.cells[column].replace(",", ""))
    return ends_in_total(last_key, numbers)


def _key_column(header: Record) -> int | None:
    headings = [cell.strip().lower() for cell in header.cells]
    return next((headings.index(name) for name in _HEADERS if name in headings), None)


def _top_row(records: Sequence[Record]) -> Record:
    """A spreadsheet may have a row of group names above its header. Neither holds numbers, as the rows below do."""
    has_numbers = [any(re.fullmatch(r"[-+\d.,]+", cell) for cell in record.cells) for record in records[:3]]
    if has_numbers == [False, False, True] and len(records[1].cells) > 1 and _key_column(records[1]) is not None:
        return records[1]
    return records[0]


_LINES_SAMPLED = 500
_HEADER_WITHIN = 4
_COUNT = re.compile(r"-?\d[\d,]*(\.\d+)?")
_WHITE_SPACE_WEIGHT = 0.9
"""White space also splits a title or a lone phrase in two, so it must give clearly more pairs than a delimiter."""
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
    lines = _numbered_lines(location, encoding)
    sample = list(lines.values())[:_LINES_SAMPLED]
    # Rows may be ragged, so pairs of words count for more than an even width. None stands for any white space.
    dialects = [*(trial.dialect for trial in sniff([Head(sample, complete=True)])), None]
    pair_counts = [float(sum(map(_is_pair, _entries(sample, dialect)))) for dialect in dialects]
    pair_counts[-1] *= _WHITE_SPACE_WEIGHT
    dialect = dialects[np.argmax(pair_counts)]
    entries = list(zip(lines, _entries(lines.values(), dialect), strict=True))
    # The last heading near the top ends the header, and any title above it.
    header = max((line for line, entry in entries[:_HEADER_WITHIN] if _is_header(entry)), default=0)
    usable = [entry for line, entry in entries if line > header and _is_pair(entry)]
    skipped = [line for line, entry in entries if line > header and not _is_pair(entry)]
    pairs = [(entry[0], target) for entry in usable for target in _translations(entry[1])]
    example = f", such as line {skipped[0]}" if skipped else ""
    if len(pairs) <= len(skipped) / 4:
        raise InputError(
            f"{location} is not a dictionary: {len(pairs):,} lines hold a pair of words and {len(skipped):,} "
            f"do not{example}. Put a word and its translation on each line."
        )
    notes = {}
    if header:
        notes["dictionary-header"] = f"line {header} was taken for a header."
    if skipped:
        notes["entries-skipped"] = f"{len(skipped):,} multi-word or incomplete entries were skipped{example}."
    if wide := sum(len(entry) > 2 for entry in usable):
        notes["further-columns"] = f"{wide:,} entries have further columns of text; the first two were used."
    warnings = tuple(CodedWarning(code, f"{location.name}: {note}") for code, note in notes.items())
    if origin := notes_on_export(location).get("induced"):
        warnings += Origin(**origin).warnings(location.name)
    return Lexicon(location.name, tuple(dict.fromkeys(pairs)), warnings)


def _numbered_lines(location: Location, encoding: str | None) -> dict[int, str]:
    """Blank lines and comments are left out."""
    with open_decompressed(location) as stream:
        data = without_fence(b"".join(read_chunks(stream, encoding, location)))
    if b"\0" in data:
        raise InputError(f"{location} is not a text file. Save the dictionary as text or CSV in UTF-8.")
    text = unicodedata.normalize("NFC", without_strays(data, encoding or "utf-8", location, 0)[0].decode())
    return {
        number: line.strip(" ") + "\n"
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(' \t,;"') and not line.lstrip(" ").startswith(("#", "//", "sep="))
    }


def _entries(lines: Iterable[str], dialect: Dialect | None) -> Iterator[list[str]]:
    """This yields the text fields of each line, without scores and row numbers."""
    rows = [_fields(line, dialect) for line in lines]
    sample = rows[:_LINES_SAMPLED]
    filled = Counter(column for row in sample for column, field in enumerate(row) if field)
    numeric = Counter(column for row in sample for column, field in enumerate(row) if _NUMBER.fullmatch(field))
    words = [column for column in filled if 2 * numeric[column] <= filled[column]]
    first = min(words, default=0)
    for row in rows:
        fields = row[first:]
        while len(fields) > 2 and (not fields[-1] or _NUMBER.fullmatch(fields[-1]) or fields[-1].lower() == "score"):
            fields.pop()
        if dialect:
            yield [field for column, field in enumerate(fields, first) if column in words or not filled[column]]
        else:
            yield fields if len(fields) == 2 else []  # with spaces alone, a third word makes a phrase


def _fields(line: str, dialect: Dialect | None) -> list[str]:
    """Each line is parsed alone, so that a stray quotation mark cannot swallow the rest of the file."""
    return [cell.strip() for record in parse([line], dialect) for cell in record.cells] if dialect else line.split()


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
