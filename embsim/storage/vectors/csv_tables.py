"""A table of vectors in CSV, as an Arrow table of text."""

import io
import re

import pyarrow as pa
import pyarrow.csv

from embsim.errors import InputError
from embsim.storage.corpora.csv_files import parse
from embsim.storage.corpora.csv_sniffer import Head, sniff
from embsim.storage.stores.listing import File

NUMBER_IN_A_CELL = r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|[nN]a[nN]|-?inf"
_HEAD_BYTES = 1 << 19
_BLOCK_BYTES = 1 << 24


def parse_csv_table(data: bytes, file: File, lenient: bool) -> pa.Table:
    """Arrow reads the cells, since there may be many millions. With `lenient`, it skips rows that do not fit."""
    lines = [line.decode() for line in io.BytesIO(data).readlines(_HEAD_BYTES)]
    trial = sniff([Head(lines, complete=len(data) <= _HEAD_BYTES)])[0]
    top = next((record for record in trial.bodies[0] if record.cells), None)
    if not top:
        raise InputError(f"{file.location} holds no rows of vectors. Check the file.")
    first = trial.files[0][0]  # a header with a gap in it passes for a title
    header = next((row for row in (top, first) if len(row.cells) == len(top.cells) and _is_header(row.cells)), None)
    if header:
        names = [cell.strip() or f"unnamed {at}." for at, cell in enumerate(header.cells)]
    else:
        names = [f"column {at}." for at in range(len(top.cells))]
    lines_above = header.line + header.line_count - 1 if header else first.line - 1
    try:
        return pa.csv.read_csv(
            io.BytesIO(data),
            pa.csv.ReadOptions(column_names=names, skip_rows=lines_above, block_size=_BLOCK_BYTES),
            pa.csv.ParseOptions(
                delimiter=trial.dialect.delimiter,
                quote_char=False if trial.dialect.quoting in ("none", "escaped") else '"',
                escape_char=False if trial.dialect.quoting in ("none", "doubled") else "\\",
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if lenient or not row.text.strip() else "error",
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        # Arrow's message quotes the row, and has no line number.
        records = parse(map(bytes.decode, io.BytesIO(data)), trial.dialect)
        misfits = (record for record in records if record.line > lines_above and len(record.cells) != len(names))
        fault = next((record.fault(file.location, len(names)) for record in misfits), file.location)
        raise InputError(f"There is a broken row in {fault}. Mend it, or copy the file again.") from None


def _is_header(cells: list[str]) -> bool:
    """A header holds no vector, and no numbers but those that count the dimensions."""
    numbers = [cell.strip() for cell in cells if re.fullmatch(NUMBER_IN_A_CELL, cell.strip())]
    counting = any(numbers == [str(start + at) for at in range(len(numbers))] for start in (0, 1))
    return counting and not any(cell.lstrip().startswith("[") for cell in cells)
