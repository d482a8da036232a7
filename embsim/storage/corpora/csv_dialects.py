"""The delimiter, quoting and header of a corpus's CSV files. What the files leave in doubt is asked for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from embsim.errors import InputError
from embsim.options import ReadingOptions
from embsim.storage.corpora.columns import USUAL_NAMES, words_in
from embsim.storage.corpora.csv_files import HEADER_WITHIN, Broken, Dialect, Row, fits, names_in, parse

_DELIMITERS = ",;\t|\x01"
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ TZ+-]*")
"""Or a date."""


@dataclass(frozen=True)
class Head:
    lines: Sequence[str]
    complete: bool


@dataclass(frozen=True)
class _Trial:
    """The heads of some files, as one dialect reads them."""

    dialect: Dialect
    heads: Sequence[Head]

    @cached_property
    def files(self) -> list[list[Row | Broken]]:
        parsed = [[row for _, row in parse(head.lines, self.dialect)] for head in self.heads]
        return [rows if head.complete else rows[:-1] or rows for head, rows in zip(self.heads, parsed, strict=True)]

    @cached_property
    def width(self) -> int:
        widths = Counter(len(row) for rows in self.files for row in rows if isinstance(row, list))
        usual = max(widths, key=lambda width: (widths[width], width), default=1)
        return max(
            (len(names_in(row)) for rows in self.files for row in rows if isinstance(row, list) and len(row) == usual),
            default=1,
        )

    def titles(self, rows: Sequence[Row | Broken]) -> int:
        """A title leaves cells empty, and a header does not, but for the first above pandas's row numbers."""
        full = (fits(row, self.width) and all(map(str.strip, row[1 : self.width])) for row in rows[:HEADER_WITHIN])  # type: ignore[index]
        return next((at for at, is_full in enumerate(full) if is_full), 0)

    @cached_property
    def misfits(self) -> int:
        below = (row for rows in self.files for row in rows[self.titles(rows) :])
        return sum(row.lines if isinstance(row, Broken) else not fits(row, self.width) for row in below)

    @property
    def records(self) -> int:
        return sum(map(len, self.files))

    @property
    def merit(self) -> tuple[int, int]:
        return -self.misfits, -self.titles(self.files[0])


def settle_dialect(source: object, heads: Sequence[Head], options: ReadingOptions, tabs: bool) -> Dialect:
    asked = {"tab": "\t", r"\t": "\t"}.get(options.delimiter or "", options.delimiter)
    text = "".join(line for head in heads for line in head.lines)
    if hint := re.match(r"sep=(.)\n", text):
        asked = asked or hint[1]
    delimiters = asked or [each for each in _DELIMITERS if each in text]
    trials = [_best_quoting(each, heads, text, options.quoting) for each in delimiters]
    tables = [each for each in trials if asked or (each.width > 1 and 2 * each.misfits < each.records)]
    tables.sort(key=lambda each: each.merit, reverse=True)
    if len(tables) > 1 and tables[0].merit == tables[1].merit:
        raise InputError(
            f"{source} fits both {tables[0].dialect.delimiter!r} and {tables[1].dialect.delimiter!r} between its "
            "cells. Name its `delimiter`."
        )
    trial = tables[0] if tables else _best_quoting("\t" if tabs else ",", heads, text, options.quoting)
    rows = [row for row in trial.files[0] if isinstance(row, list)]
    if not rows or not (tables or (trial.width == 1 and _is_one_column(rows[0], heads[0], options))):
        raise InputError(
            f"{source} has no delimiter that gives rows of one width; it starts {text[:60]!r}. "
            "Name its `delimiter` or `quoting`, or use `format='text'`."
        )
    top = trial.files[0][trial.titles(trial.files[0]) :]
    first, *below = [row for row in top if isinstance(row, list) and fits(row, trial.width)] or rows
    below += [row for others in trial.files[1:] for row in others[trial.titles(others) + 1 :] if isinstance(row, list)]
    if not options.no_header and _is_header(
        source, first, [row for row in below if fits(row, trial.width) and row != first], options
    ):
        names = names_in(first)
        return replace(trial.dialect, names=names, header=True)
    return replace(trial.dialect, names=tuple(str(column + 1) for column in range(trial.width)))


def find_header(source: object, rows: Sequence[Sequence[str]], options: ReadingOptions) -> int | None:
    """The header is the first row below any titles, unless that row is data. This returns its index."""
    filled = {index: list(row) for index, row in enumerate(rows) if any(map(str.strip, row))}
    if options.no_header or not filled:
        return None
    width = max(len(names_in(row)) for row in filled.values())
    table = [(row + [""] * width)[:width] for row in filled.values()]
    titles = next((at for at, row in enumerate(table[:HEADER_WITHIN]) if all(map(str.strip, row[1:]))), 0)
    first, *below = table[titles:]
    return list(filled)[titles] if _is_header(source, first, below, options) else None


def _best_quoting(delimiter: str, heads: Sequence[Head], text: str, asked: str) -> _Trial:
    doubled, backslash, none = (_Trial(Dialect(delimiter, each), heads) for each in ("doubled", "backslash", "none"))
    if asked != "auto":
        return _Trial(Dialect(delimiter, asked), heads)
    quoted = backslash if '\\"' in text and backslash.misfits < doubled.misfits else doubled
    if delimiter not in "\t\x01" or quoted.merit > none.merit or (none.width < quoted.width and not quoted.misfits):
        return quoted
    # Two stray quotation marks would merge all rows between them, so TSV is quoted only if it plainly is.
    plainly = (
        '"' in text and not quoted.misfits and (quoted.records == none.records or re.search(r'[^\t\n"]""[^\t\n]', text))
    )
    return quoted if plainly else none


def _is_one_column(first: Row, head: Head, options: ReadingOptions) -> bool:
    """Or else the delimiter is one that was not tried, and the whole row would be taken for text."""
    wholly_quoted = head.lines[0].startswith('"') and head.lines[0].rstrip().endswith('"')
    return (
        options.no_header
        or first[0].strip() == options.text_column
        or wholly_quoted
        or bool(re.fullmatch(r"[a-zA-Z_]+", first[0].strip()))
    )


def _is_header(source: object, first: Row, below: Sequence[Row], options: ReadingOptions) -> bool:
    names = names_in(first)
    asked = [options.text_column or "", *(options.text_column or "").split(","), *options.label_columns]
    if any(name in names for name in asked if name and not name.isdigit()):
        return True
    columns = [[row[at] for row in below if row[at]] for at in range(len(names))]
    over_numbers = [
        name
        for name, cells in zip(names, columns, strict=True)
        if name and cells and all(map(_NUMBER.fullmatch, cells))
    ]
    if over_numbers:
        return not all(map(_NUMBER.fullmatch, over_numbers))
    # A word alone is dropped as too short a line, so it does no harm to take it for a heading.
    wordy = [name for name, cells in zip(names, columns, strict=True) if any(words_in(cell) > 1 for cell in cells)]
    if all(re.fullmatch(r"[a-zA-Z_\d]*", name) for name in wordy) and not any(map(_NUMBER.fullmatch, names)):
        return True
    if any(name in cells or _NUMBER.fullmatch(name) for name, cells in zip(names, columns, strict=True)):
        return False
    if any(name.lower() in USUAL_NAMES for name in wordy) and max(map(words_in, names)) <= 3:
        return True
    raise InputError(
        f"{source}: its first row, {', '.join(first)[:80]!r}, may or may not be a header. "
        "Name the `text_column` in it, or add `no_header=True`."
    )
