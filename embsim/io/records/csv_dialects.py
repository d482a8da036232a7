"""Inferring the delimiter, quoting and header of delimited files. What they leave in doubt is asked for.

The csv module reads a file's head in each dialect, and the best fit wins. The sniffers of the csv module, CleverCSV
and DuckDB guess where a file leaves doubt, and misread long cells, single columns or stray quotation marks.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from embsim.errors import InputError
from embsim.io.records.columns import USUAL_NAMES, words_in
from embsim.io.records.csv_files import EXCEL_HINT, HEADER_WITHIN, Dialect, Record, names_in, padded, parse
from embsim.settings import ReadSettings

_DELIMITERS = "\x01\t;,|"
"""Of two that fit equally well, the earlier is the likelier."""
_FEW_LINES = 1_000
_MANY_LINES = 10_000
_FEW_RECORDS = 50
_ESCAPED_SHARE = 0.02
"""At least this share of the records, and at least two, must show escapes."""
_UNESCAPED_SHARE = 0.1
"""Records that cannot have been escaped may number this share of those."""
_CHARACTERS_JUDGED = 10_000
_STRING_FORMULA_OR_PATH = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'(?!\w)|\$[^$]*\$| /\S*""", re.DOTALL)
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d.,:/ TZ+-]*")
_HEADING_WORDS = 3
_SAY_IF_HEADER = "Name the `text_column` in it, or add `no_header=True`."


@dataclass(frozen=True)
class Head:
    """A head holds the first lines of a file. It is complete if the file has no more."""

    lines: Sequence[str]
    complete: bool


class Trial:
    """A trial reads the heads of some files in one dialect, and counts the records that do not fit."""

    def __init__(self, heads: Sequence[Head], delimiter: str, quoting: str) -> None:
        self.dialect = Dialect(delimiter, quoting)
        self.files: list[list[Record]] = []
        for head in heads:
            records = list(parse(head.lines, self.dialect))
            self.files.append(records if head.complete else records[:-1] or records)  # the last may be cut short
        self.rows = [record.cells for records in self.files for record in records]
        lengths = Counter(len(row) for row in self.rows if row)
        usual_length = max(lengths, key=lambda length: (lengths[length], length), default=1)
        self.width = max((len(names_in(row)) for row in self.rows if len(row) == usual_length), default=1)
        self.bodies = [_below_titles(records, self.width) for records in self.files]
        self.misfits = sum(record.records_lost for record in chain(*self.bodies) if not record.fits(self.width))
        titles = len(self.files[0]) - len(self.bodies[0])
        self.score = (-self.misfits, -titles)
        self.is_table = self.width > 1 and 2 * self.misfits < len(self.rows)


def infer_dialect(source: object, heads: Sequence[Head], options: ReadSettings, tabs: bool) -> Dialect:
    """Return the dialect and column names of a corpus's files. `tabs` says that they are named as TSV."""
    asked = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    best, *others = sniff(heads, asked or _DELIMITERS, options.quoting, asked or ("\t" if tabs else ","))
    if others and others[0].is_table and others[0].score == best.score:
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
    is_header = _is_header(top, below, options)
    if is_header is None:
        raise InputError(f"{source}: line {top.line} may or may not be a header. {_SAY_IF_HEADER}")
    names = names_in(top.cells) if is_header else tuple(str(column + 1) for column in range(best.width))
    return replace(best.dialect, names=names, header=is_header)


def find_header(source: object, rows: Sequence[Sequence[str]], options: ReadSettings) -> int | None:
    """Return the index of a sheet's header, which is its first row below any titles, unless that row is data."""
    width = max((len(names_in(row)) for row in rows), default=0)
    records = [Record(line, 1, padded(row, width)[:width]) for line, row in enumerate(rows, 1) if names_in(row)]
    if not records:
        return None
    top, *below = _below_titles(records, width)
    is_header = _is_header(top, [record.cells for record in below], options)
    # A sheet of notes may lie beside those that have the named column. Its rows are counted as without text.
    is_column_named = options.text_column and not options.text_column.replace(",", "").isdigit()
    if is_header is None and not is_column_named:
        raise InputError(
            f"{source}: line {top.line} may or may not be a header. {_SAY_IF_HEADER} If the sheet is no data, hide it."
        )
    return top.line - 1 if is_header else None


def sniff(heads: Sequence[Head], delimiters: str = _DELIMITERS, quoting: str = "auto", usual: str = ",") -> list[Trial]:
    """Return a trial for each delimiter, the best first. Where none makes a table, that is the `usual` one."""
    hint = EXCEL_HINT.match("".join(heads[0].lines[:1]))
    if hint and len(delimiters) > 1:
        delimiters = usual = hint[1]
    first_head = "".join(heads[0].lines)
    present = [delimiter for delimiter in delimiters if delimiter == usual or delimiter in first_head]
    trials = _try_delimiters(heads, _FEW_LINES, present, quoting)
    all_lines = max(len(head.lines) for head in heads) * len(heads)
    if all_lines > _FEW_LINES:
        # Quotation marks may first show further down, and a few long cells may have filled all those lines.
        with_long_cells = [trial for trial in trials if len(trial.rows) < _FEW_RECORDS]
        likely = [trial.dialect.delimiter for trial in trials if trial.is_table or trial in with_long_cells]
        trials = _try_delimiters(heads, all_lines if with_long_cells else _MANY_LINES, likely or [usual], quoting)
    tables = sorted((trial for trial in trials if trial.is_table), key=lambda trial: trial.score, reverse=True)
    others = [trial for trial in trials if not trial.is_table]
    return tables + sorted(others, key=lambda trial: trial.dialect.delimiter != usual)


def _below_titles(records: list[Record], width: int) -> list[Record]:
    """A title leaves cells empty, and a header does not, but for the first above pandas's row numbers."""
    for index, record in enumerate(records[:HEADER_WITHIN]):
        if record.fits(width) and all(map(str.strip, record.cells[1:width])):
            return records[index:]
    return records


def _try_delimiters(heads: Sequence[Head], lines: int, delimiters: Sequence[str], quoting: str) -> list[Trial]:
    per_head = lines // len(heads)
    heads = [Head(head.lines[:per_head], head.complete and len(head.lines) <= per_head) for head in heads]
    text = "".join(line for head in heads for line in head.lines)
    return [_best_quoting(heads, text, delimiter, quoting) for delimiter in delimiters]


def _best_quoting(heads: Sequence[Head], text: str, delimiter: str, asked: str) -> Trial:
    if asked != "auto":
        return _escaped(heads, delimiter) if asked == "escaped" else Trial(heads, delimiter, asked)
    best = Trial(heads, delimiter, "doubled")
    if '\\"' in text:
        best = min(best, Trial(heads, delimiter, "backslash"), key=lambda trial: trial.misfits)
    if delimiter in "\t\x01":
        unquoted = Trial(heads, delimiter, "none")
        best = best if _is_plainly_quoted(best, unquoted, text) else unquoted
    escapes = sum(text.count("\\" + sign) for sign in f"nrtN\n{delimiter}")
    if escapes >= _ESCAPED_SHARE * len(best.rows):
        escaped = _escaped(heads, delimiter)
        if escaped.score >= best.score and _shows_escapes(escaped, heads):
            return escaped
    return best


def _is_plainly_quoted(quoted: Trial, unquoted: Trial, text: str) -> bool:
    """Two stray quotation marks would merge all rows between them, so TSV needs more than a tie."""
    if quoted.score > unquoted.score:
        return True
    if quoted.misfits or '"' not in text:
        return False
    merges_no_rows = len(quoted.rows) == len(unquoted.rows)
    return merges_no_rows or quoted.width > unquoted.width or bool(re.search(r'[^\t\n"]""[^\t\n]', text))


def _escaped(heads: Sequence[Head], delimiter: str) -> Trial:
    """A database puts quotation marks around all cells of text, or around none."""
    bare = Trial(heads, delimiter, "escaped")
    quoted_rows = [row for row in bare.rows if any(cell.startswith('"') for cell in row)]
    if 2 * len(quoted_rows) <= len(bare.rows):
        return bare
    return min(Trial(heads, delimiter, "escaped+quoted"), bare, key=lambda trial: trial.misfits)


def _shows_escapes(trial: Trial, heads: Sequence[Head]) -> bool:
    """A writer that escapes doubles every backslash of the text. Paths, LaTeX and code leave single ones."""
    delimiter = re.escape(trial.dialect.delimiter)
    unescaped = re.compile(rf"""\\[^nrtN"'\t\n{delimiter}]|\b[C-PR-Zc-h]:\\|[^\\]\n.""")  # or a drive, or a bare break
    protected = re.compile(rf"\S\\[\n{delimiter}]|(^|{delimiter})\\N({delimiter}|$)")
    control = re.compile(r"[^\s({\[=^_]\\[nrt]")
    showing = contradicting = 0
    for head, records in zip(heads, trial.files, strict=True):
        for record in records:
            written = "".join(head.lines[record.line - 1 : record.line - 1 + record.line_count])
            written = written[:_CHARACTERS_JUDGED].replace("\\\\", "/")
            if unescaped.search(written):
                contradicting += 1
            elif "\\" in written:
                showing += bool(protected.search(written) or control.search(_STRING_FORMULA_OR_PATH.sub("x", written)))
    return showing >= max(2, _ESCAPED_SHARE * len(trial.rows)) and contradicting <= _UNESCAPED_SHARE * showing


def _is_one_column(trial: Trial, head: Head, options: ReadSettings) -> bool:
    """Tell one column from a table whose delimiter was not tried, and whose whole rows would be taken for text."""
    line = head.lines[trial.files[0][0].line - 1].strip()
    is_one_cell = line == options.text_column or re.fullmatch(r'[a-zA-Z_]+|".*"', line)
    return trial.width == 1 and bool(options.no_header or is_one_cell)


def _is_header(top: Record, below: Sequence[Sequence[str]], options: ReadSettings) -> bool | None:
    """Tell whether the top record is a header, or return None if that is in doubt."""
    if options.no_header:
        return False
    names = names_in(top.cells)
    asked = [options.text_column or "", *(options.text_column or "").split(","), *options.label_columns]
    if any(name in names for name in asked if name and not name.isdigit()):
        return True
    is_number = _NUMBER_OR_DATE.fullmatch
    rows = [row for row in below if row != top.cells]
    columns = []
    for index, name in enumerate(names):
        columns.append((name, [row[index] for row in rows if row[index]]))
    over_numbers = [name for name, cells in columns if name and cells and all(map(is_number, cells))]
    if over_numbers:
        return not all(map(is_number, over_numbers))
    # A word alone is dropped as too short a line, so it does no harm to take it for a heading.
    over_prose = [name for name, cells in columns if any(words_in(cell) > 1 for cell in cells)]
    if all(re.fullmatch(r"[a-zA-Z_\d]*", name) for name in over_prose) and not any(map(is_number, names)):
        return True
    if any(name in cells or is_number(name) for name, cells in columns):
        return False
    has_usual_name = any(name.lower() in USUAL_NAMES for name in over_prose)
    return True if has_usual_name and max(map(words_in, names)) <= _HEADING_WORDS else None
