"""One table, as text for a terminal, HTML, CSV and LaTeX. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from rich.cells import cell_len

MOST_ROWS = 200
"""Of a table that people read. Files have them all."""
_STARTS_A_FORMULA = r"[\t\r]|\s*[=+@-]"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}


def printable(text: str, lines: bool = False) -> str:
    """Escape control characters, so that users' words cannot move the cursor."""
    return _UNPRINTABLE.sub(lambda match: match[0] if lines and match[0] == "\n" else ascii(match[0])[1:-1], text)


def shown(value: Any, number_format: str | None = None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return format(value, number_format or (",d" if isinstance(value, int) else ".3f"))
    if isinstance(value, list | tuple):
        return " to ".join(shown(end, number_format) for end in value)
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Column:
    key: str
    """Its name in CSV."""
    label: str
    format: str | None = None


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    rows: tuple[Mapping[str, Any], ...]

    @classmethod
    def of(cls, records: Iterable[Mapping[str, Any]], *styled: Column) -> "Table":
        """Make a column for each key that has a value somewhere. Unless it is `styled`, its key is its label."""
        rows = tuple(records)
        known = {column.key: column for column in styled}
        keys = dict.fromkeys(key for row in rows for key in row)
        filled = (key for key in keys if any(row.get(key) is not None for row in rows))
        return cls(tuple(known.get(key) or Column(key, key.replace("_", " ")) for key in filled), rows)

    @property
    def keys(self) -> list[str]:
        return [column.key for column in self.columns]

    def only(self, *keys: str, leading: tuple[str, ...] = ()) -> "Table":
        """Return these columns, and the rows that have a value in one of `keys`."""
        rows = (row for row in self.rows if any(row.get(key) is not None for key in keys))
        return Table.of(({key: row.get(key) for key in (*leading, *keys)} for row in rows), *self.columns)

    def head(self, rows: int = MOST_ROWS) -> "Table":
        return Table(self.columns, self.rows[:rows])

    def to_text(self, header: bool = True) -> str:
        """Return aligned columns, in which nothing is cut off."""
        lines = [list(map(printable, line)) for line in self._lines()][0 if header else 1 :]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

        def padded(cell: str, width: int, is_text: bool) -> str:
            gap = " " * (width - cell_len(cell))
            return cell + gap if is_text else gap + cell

        is_text = self._is_text()
        return "\n".join("  ".join(map(padded, line, widths, is_text)).rstrip() for line in lines)

    def to_html(self) -> str:
        styles = ["" if is_text else ' class="number"' for is_text in self._is_text()]

        def row(line: list[str], tag: str) -> str:
            cells = (f"<{tag}{style}>{escape(cell)}</{tag}>" for cell, style in zip(line, styles, strict=True))
            return f"<tr>{''.join(cells)}</tr>\n"

        header, *lines = self._lines()
        body = "".join(row(line, "td") for line in lines)
        return f"<table>\n<thead>{row(header, 'th')}</thead><tbody>\n{body}</tbody></table>"

    def to_csv(self) -> str:
        """An apostrophe keeps a spreadsheet from running text as a formula."""
        stream = io.StringIO()
        csv.writer(stream).writerows(
            [f"'{cell}" if isinstance(cell, str) and re.match(_STARTS_A_FORMULA, cell) else cell for cell in row]
            for row in (self.keys, *(map(row.get, self.keys) for row in self.rows))
        )
        return stream.getvalue()

    def to_latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        header, *rows = (" & ".join(cell.translate(escapes) for cell in line) + r" \\" for line in self._lines())
        alignment = "".join("l" if is_text else "r" for is_text in self._is_text())
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        return "\n".join(lines) + "\n"

    def _lines(self) -> Iterator[list[str]]:
        yield [column.label for column in self.columns]
        for row in self.rows:
            yield [shown(row.get(column.key), column.format) for column in self.columns]

    def _is_text(self) -> list[bool]:
        return [any(isinstance(row.get(key), str) for row in self.rows) for key in self.keys]


def arrow_as_csv(table: Any, with_header: bool = True) -> bytes:
    """Return an Arrow table as CSV, for lists that are too long for a `Table`."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    for place, column in enumerate(table.schema):
        if pa.types.is_string(column.type):
            defused = pc.replace_substring_regex(table[place], f"^({_STARTS_A_FORMULA})", r"'\1")
            table = table.set_column(place, column.name, defused)
    stream = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=with_header))
    return bytes(stream.getvalue())
