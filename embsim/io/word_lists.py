"""Reading lists of keys and bilingual dictionaries as people keep them, and writing dictionaries."""

import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from embsim.errors import CodedWarning, InputError
from embsim.io.decoding import drop_invalid_bytes, open_decompressed, read_chunks
from embsim.io.records.csv_dialects import Head, Trial, sniff
from embsim.io.records.csv_files import TOTAL, Dialect, Record, ends_in_sums, padded, parse, without_fence
from embsim.io.records.formats import format_by_name
from embsim.io.records.splits import Split
from embsim.io.records.text_files import read_text
from embsim.io.saved.outputs import notes_on_export, write_export
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping.lexicon import Lexicon, Origin

_KEY_HEADINGS = ("key", "keys", "word", "words", "lemma", "term", "token", "id", "item", "name", "label")
"""The likeliest to head the wanted column come first."""
_LANGUAGES = (
    "en eng english de deu ger german deutsch es spa spanish español cs ces cze czech čeština fr fra french français "
    "it ita italian pt por portuguese nl dutch pl polish ru rus russian zh chinese ja japanese ar arabic hi hindi "
    "tr turkish sv swedish fi finnish ko korean"
)
_DICTIONARY_HEADINGS = (
    set(_LANGUAGES.split()),
    {"source", "src", "target", "tgt", "trg", "word", "term", "translation", "from", "to"},
)
_COUNT = re.compile(r"-?\d[\d,]*(\.\d+)?")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?%?", re.IGNORECASE)
_LINES_SAMPLED = 500
_HEADER_WITHIN = 4
_MOST_SKIPPED_PER_PAIR = 4
_WHITE_SPACE_WEIGHT = 0.9
"""White space also splits a title or a lone phrase in two, so it must give clearly more pairs than a delimiter."""


def read_keys(location: Location, encoding: str | None, count: int | None = None) -> list[str]:
    """Return the keys of a list or table. `count`, the number expected, tells whether the first line is a header."""
    [file, *others] = list_files(location)
    if others:
        raise InputError(f"{location} holds several files. Name the one with the list.")
    data = without_fence(b"".join(chunk.data for chunk in read_text(Split(file), encoding)))
    lines = list(io.StringIO(data.decode(), newline="\n"))
    kind = format_by_name(location)
    trial = _sniff_keys(lines, kind)
    if not trial.rows:
        return []
    top = _top_row(trial.bodies[0])
    column = _key_column(top)
    keys = [""] * len(lines)
    records = list(parse(lines, trial.dialect))
    for record in records:
        if not record.cells:
            raise InputError(f"There is a broken row in {record.fault(location, trial.width)}. Mend it.")
        if (column or 0) < len(record.cells):
            keys[record.line - 1] = record.cells[column or 0].strip()
    last = records[-1].line - 1
    if TOTAL.fullmatch(keys[last]) and ends_in_sums(_counts_in(records)):
        del keys[last:]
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


def words_of_interest(given: PathLike | Iterable[str], encoding: str | None) -> list[str]:
    """Return the distinct words of a list, or of the file that holds one."""
    listed = read_keys(Location.of(given), encoding) if isinstance(given, str | os.PathLike) else given
    if len(getattr(listed, "shape", ())) > 1:
        raise InputError("`words` is a table. Give the column that holds them.")
    stripped = (str(word).strip() for word in listed if isinstance(word, str | int | np.integer))
    distinct = list(dict.fromkeys(unicodedata.normalize("NFC", word) for word in stripped if word))
    if not distinct:
        raise InputError("`words` lists none. Put one on each line.")
    return distinct


def read_dictionary(location: Location, encoding: str | None = None) -> Lexicon:
    """Read a word and its translations from each line, and warn of the lines that hold something else."""
    lines = _numbered_lines(location, encoding)
    dialect = _sniff_dictionary(list(lines.values())[:_LINES_SAMPLED])
    entries = list(zip(lines, _entries(lines.values(), dialect), strict=True))
    # The last heading near the top ends the header, and any title above it.
    header = max((line for line, entry in entries[:_HEADER_WITHIN] if _is_header(entry)), default=0)
    skipped = {line for line, entry in entries if line > header and not _is_pair(entry)}
    usable = [entry for line, entry in entries if line > header and line not in skipped]
    pairs = [(entry[0], target) for entry in usable for target in _translations(entry[1])]
    example = f", such as line {min(skipped)}" if skipped else ""
    if len(skipped) >= _MOST_SKIPPED_PER_PAIR * len(pairs):
        raise InputError(
            f"{location} is not a dictionary: {len(pairs):,} lines hold a pair of words and {len(skipped):,} "
            f"do not{example}. Put a word and its translation on each line."
        )
    notes = {}
    if header:
        notes["dictionary-header"] = f"line {header} was taken for a header. Only the pairs below it are used."
    if skipped:
        notes["entries-skipped"] = (
            f"{len(skipped):,} multi-word or incomplete entries were skipped{example}. "
            "Only single words are paired; rewrite any entry that you need as one word on each side."
        )
    wide = sum(len(entry) > 2 for entry in usable)
    if wide:
        notes["further-columns"] = (
            f"{wide:,} entries have further columns of text; the first two were used. "
            "If the others are translations too, give each its own line."
        )
    warnings = tuple(CodedWarning(code, f"{location.name}: {note}") for code, note in notes.items())
    origin = notes_on_export(location).get("induced")
    if origin:
        warnings += Origin(**origin).warnings(location.name)
    return Lexicon(location.name, tuple(dict.fromkeys(pairs)), warnings)


def as_dictionary(pairs: Iterable[Sequence[str]]) -> bytes:
    return "".join(f"{source}\t{target}\n" for source, target in pairs).encode()


def write_induced(file: Location, pairs: Sequence[tuple[str, str]], origin: Origin | None, overwrite: bool) -> None:
    """Write only the pairs, since other programs read the file too. Its ledger says where they came from."""
    write_export(file, lambda: (f"{a} {b}\n".encode() for a, b in pairs), overwrite, induced=origin and vars(origin))


def _sniff_keys(lines: list[str], kind: str | None) -> Trial:
    """Bars are common inside keys. In a plain list, so are commas and quotation marks."""
    delimiters = "\t"
    if kind == "csv":
        is_one_column = "".join(lines[:1]).strip('"\n ').lower() in _KEY_HEADINGS
        delimiters = "," if is_one_column else "\t;,"
    quoting = "auto" if kind in ("csv", "tsv") else "none"
    return sniff([Head(lines, complete=True)], delimiters, quoting, usual=delimiters[-1])[0]


def _key_column(header: Record) -> int | None:
    headings = [cell.strip().lower() for cell in header.cells]
    return next((headings.index(name) for name in _KEY_HEADINGS if name in headings), None)


def _top_row(records: Sequence[Record]) -> Record:
    """A spreadsheet may have a row of group names above its header. Neither holds numbers, as the rows below do."""
    has_numbers = [any(re.fullmatch(r"[-+\d.,]+", cell) for cell in record.cells) for record in records[:3]]
    if has_numbers == [False, False, True] and len(records[1].cells) > 1 and _key_column(records[1]) is not None:
        return records[1]
    return records[0]


def _counts_in(records: Sequence[Record]) -> np.ndarray:
    """Return the numbers in the columns where the last record has one. Any other cell there is 0."""
    columns = [column for column, cell in enumerate(records[-1].cells) if _COUNT.fullmatch(cell)]
    cells = [padded(record.cells, column + 1)[column] for record in records for column in columns]
    counts = [float(cell.replace(",", "")) if _COUNT.fullmatch(cell) else 0 for cell in cells]
    return np.reshape(counts, (len(records), len(columns)))


def _sniff_dictionary(lines: list[str]) -> Dialect | None:
    """Return the dialect that gives most pairs, since rows may be ragged. None stands for any white space."""
    dialects = [*(trial.dialect for trial in sniff([Head(lines, complete=True)])), None]
    pair_counts = [float(sum(map(_is_pair, _entries(lines, dialect)))) for dialect in dialects]
    pair_counts[-1] *= _WHITE_SPACE_WEIGHT
    return dialects[np.argmax(pair_counts)]


def _numbered_lines(location: Location, encoding: str | None) -> dict[int, str]:
    """Return the lines by their numbers, without blank lines and comments."""
    with open_decompressed(location) as stream:
        data = without_fence(b"".join(read_chunks(stream, encoding, location)))
    if b"\0" in data:
        raise InputError(f"{location} is not a text file. Save the dictionary as text or CSV in UTF-8.")
    data, _ = drop_invalid_bytes(data, encoding or "utf-8", location, 0)
    text = unicodedata.normalize("NFC", data.decode())
    return {
        number: line.strip(" ") + "\n"
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(' \t,;"') and not line.lstrip(" ").startswith(("#", "//", "sep="))
    }


def _entries(lines: Iterable[str], dialect: Dialect | None) -> Iterator[list[str]]:
    """Yield the text fields of each line, without scores and row numbers."""
    rows = [_fields(line, dialect) for line in lines]
    sample = rows[:_LINES_SAMPLED]
    filled = Counter(column for row in sample for column, field in enumerate(row) if field)
    numeric = Counter(column for row in sample for column, field in enumerate(row) if _NUMBER.fullmatch(field))
    text_columns = [column for column in filled if 2 * numeric[column] <= filled[column]]
    first = min(text_columns, default=0)
    for row in rows:
        fields = row[first:]
        while len(fields) > 2 and (not fields[-1] or _NUMBER.fullmatch(fields[-1]) or fields[-1].lower() == "score"):
            fields.pop()
        if dialect:
            yield [field for column, field in enumerate(fields, first) if column in text_columns or not filled[column]]
        else:
            yield fields if len(fields) == 2 else []  # with spaces alone, a third word makes a phrase


def _fields(line: str, dialect: Dialect | None) -> list[str]:
    """Each line is parsed alone, so that a stray quotation mark cannot swallow the rest of the file."""
    return [cell.strip() for record in parse([line], dialect) for cell in record.cells] if dialect else line.split()


def _translations(cell: str) -> list[str]:
    """Split a cell that lists several translations."""
    return re.split(r"(?<=[^\W\d])\s*[,;|]\s*(?=[^\W\d])", cell)


def _is_pair(entry: list[str]) -> bool:
    return len(entry) >= 2 and all(len(word.split()) == 1 for word in (entry[0], *_translations(entry[1])))


def _is_header(entry: list[str]) -> bool:
    """A header has two different headings of one kind, so "de de" and "from de" are entries."""
    if len(entry) < 2:
        return False
    source, target = (set(re.findall(r"[^\W\d_]+", field.lower())) for field in entry[:2])
    if source == target or not source | target <= set().union(*_DICTIONARY_HEADINGS):
        return False
    return any(source & kind and target & kind for kind in _DICTIONARY_HEADINGS)
