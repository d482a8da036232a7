"""The dialect and header of a corpus's tables. What the files leave in doubt is asked for."""

import re
from collections.abc import Sequence
from dataclasses import replace

from embsim.errors import InputError
from embsim.options import ReadingOptions
from embsim.storage.corpora.columns import USUAL_NAMES, words_in
from embsim.storage.corpora.csv_files import Dialect, Record, names_in
from embsim.storage.corpora.csv_sniffer import DELIMITERS, Trial, count_titles, sniff
from embsim.storage.corpora.csv_sniffer import Head as Head

_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d.,:/ TZ+-]*")
_HEADING_WORDS = 3


def settle_dialect(source: object, heads: Sequence[Head], options: ReadingOptions, tabs: bool) -> Dialect:
    asked = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    best, *others = sniff(heads, asked or DELIMITERS, options.quoting, asked or ("\t" if tabs else ","))
    if others and others[0].is_table and others[0].merit == best.merit:
        raise InputError(
            f"{source} fits both {best.dialect.delimiter!r} and {others[0].dialect.delimiter!r} between its cells. "
            "Name its `delimiter`."
        )
    top = next((record for record in best.bodies[0] if record.fits(best.width)), None)
    if not top or not (asked or best.is_table or _is_one_column(best, heads[0], options)):
        raise InputError(
            f"{source} has no delimiter that gives rows of one width. "
            "Name its `delimiter` or `quoting`, or use `format='text'`."
        )
    below = [record.cells for body in best.bodies for record in body[1:] if record.fits(best.width)]
    if _is_header(source, top, below, options):
        return replace(best.dialect, names=names_in(top.cells), header=True)
    return replace(best.dialect, names=tuple(str(column + 1) for column in range(best.width)))


def find_header(source: object, rows: Sequence[Sequence[str]], options: ReadingOptions) -> int | None:
    """The header of a sheet is its first row below any titles, unless that row is data. This returns its index."""
    width = max((len(names_in(row)) for row in rows), default=0)
    records = [Record(at + 1, 1, [*row, *[""] * width][:width]) for at, row in enumerate(rows) if names_in(row)]
    if not records:
        return None
    top, *below = records[count_titles(records, width) :]
    return top.line - 1 if _is_header(source, top, [record.cells for record in below], options) else None


def _is_one_column(trial: Trial, head: Head, options: ReadingOptions) -> bool:
    """Otherwise the delimiter is one that was not tried, and the whole row would be taken for text."""
    line = head.lines[trial.files[0][0].line - 1].strip()
    is_one_cell = line == options.text_column or re.fullmatch(r'[a-zA-Z_]+|".*"', line)
    return trial.width == 1 and bool(options.no_header or is_one_cell)


def _is_header(source: object, top: Record, below: Sequence[Sequence[str]], options: ReadingOptions) -> bool:
    if options.no_header:
        return False
    names = names_in(top.cells)
    asked = [options.text_column or "", *(options.text_column or "").split(","), *options.label_columns]
    if any(name in names for name in asked if name and not name.isdigit()):
        return True
    is_number = _NUMBER_OR_DATE.fullmatch
    columns = [(name, [row[at] for row in below if row[at] and row != top.cells]) for at, name in enumerate(names)]
    over_numbers = [name for name, cells in columns if name and cells and all(map(is_number, cells))]
    if over_numbers:
        return not all(map(is_number, over_numbers))
    # A word alone is dropped as too short a line, so it does no harm to take it for a heading.
    over_prose = [name for name, cells in columns if any(words_in(cell) > 1 for cell in cells)]
    if all(re.fullmatch(r"[a-zA-Z_\d]*", name) for name in over_prose) and not any(map(is_number, names)):
        return True
    if any(name in cells or is_number(name) for name, cells in columns):
        return False
    if any(name.lower() in USUAL_NAMES for name in over_prose) and max(map(words_in, names)) <= _HEADING_WORDS:
        return True
    raise InputError(
        f"{source}: line {top.line} may or may not be a header. Name the `text_column` in it, or add `no_header=True`."
    )
