"""Excel's workbooks, through openpyxl. Each visible sheet is a table, whose cells are read as text."""

import warnings
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.options import ReadingOptions
from embsim.storage.corpora.arrow_files import open_seekable
from embsim.storage.corpora.csv_dialects import find_header
from embsim.storage.corpora.csv_files import as_batch
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.splits import Split

_ROWS_AT_ONCE = 5000
_ROWS_JUDGED = 200


def read_workbook(split: Split, options: ReadingOptions, first_rows_only: bool = False) -> Iterator[Rows]:
    """With `first_rows_only`, each sheet gives one batch."""
    from openpyxl import load_workbook

    location = split.file.location
    with open_seekable(split) as stream:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and extensions, which hold no cells
                workbook = load_workbook(stream, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    batches = _read_sheet(f"{location}, sheet {sheet.title!r}", sheet, options)
                    yield from islice(batches, 1 if first_rows_only else None)
        except Exception as error:  # of zip, of XML and of openpyxl itself
            if isinstance(error, EmbsimError | ConnectionError) or getattr(error, "errno", None):
                raise
            raise InputError(f"{location} is damaged or is not an Excel workbook. Save or copy it again.") from None


def _read_sheet(name: str, sheet: Any, options: ReadingOptions) -> Iterator[Rows]:
    sheet.reset_dimensions()  # some programs state too few rows
    spelled = ([_spelled(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
    rows = (row for row in spelled if any(map(str.strip, row)))
    head = list(islice(rows, _ROWS_JUDGED))
    if not head:
        return
    width = max(map(len, head))
    head = [_padded(row, width) for row in head]
    header = find_header(name, head, options)
    names = [str(column + 1) for column in range(width)] if header is None else [cell.strip() for cell in head[header]]
    below = chain(head if header is None else head[header + 1 :], rows)
    while batch := [_padded(row, width) for row in islice(below, _ROWS_AT_ONCE)]:
        yield Rows(as_batch(names, batch, None))


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _spelled(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("_x000D_", "\r")  # as Excel stores a carriage return
    return "" if cell is None else cell.isoformat() if isinstance(cell, date) else str(cell)
