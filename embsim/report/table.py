"""A table, and the same as CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from embsim.results import shown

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


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, records: Iterable[Mapping[str, Any]]) -> "Table":
        """Columns without any value are left out."""
        records = list(records)
        header = list(dict.fromkeys(key for record in records for key in record))
        header = [key for key in header if any(record.get(key) is not None for record in records)]
        return cls(header, [[record.get(key) for key in header] for record in records])

    def only(self, *columns: str) -> "Table":
        """These columns, and the rows that have a value in the last."""
        records = (dict(zip(self.header, row, strict=True)) for row in self.rows)
        return Table.of(
            {key: each.get(key) for key in columns} for each in records if each.get(columns[-1]) is not None
        )

    def is_text(self, column: int) -> bool:
        return any(isinstance(row[column], str) for row in self.rows)

    def to_csv(self) -> str:
        """An apostrophe keeps a spreadsheet from running text as a formula."""
        stream = io.StringIO()
        csv.writer(stream).writerows(
            [f"'{cell}" if isinstance(cell, str) and re.match(r"[\t\r]|\s*[=+@-]", cell) else cell for cell in row]
            for row in (self.header, *self.rows)
        )
        return stream.getvalue()

    def to_latex(self) -> str:
        header, *rows = (
            " & ".join(shown(cell).translate(str.maketrans(_LATEX)) for cell in row) + r" \\"
            for row in (self.header, *self.rows)
        )
        alignment = "".join("l" if self.is_text(column) else "r" for column in range(len(self.header)))
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        return "\n".join(lines) + "\n"
