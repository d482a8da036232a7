"""A table of vectors in CSV, as an Arrow table of text."""

import csv
import io
import re

import pyarrow as pa
import pyarrow.csv

from embsim.errors import InputError
from embsim.storage.stores.listing import File

NUMBER_IN_A_CELL = r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|[nN]a[nN]|-?inf"


def parse_csv_table(data: bytes, file: File, lenient: bool) -> pa.Table:
    text = data[: 1 << 20].decode(errors="ignore").lstrip("\n")
    line = text.partition("\n")[0]
    delimiter = next((each for each in "\t;," if each in line), ",")
    first = next(csv.reader([line], delimiter=delimiter))
    numbers = [cell.strip() for cell in first if re.fullmatch(NUMBER_IN_A_CELL, cell.strip())]
    counting = any(numbers == [str(start + at) for at in range(len(numbers))] for start in (0, 1))
    has_header = counting and not any(cell.lstrip().startswith("[") for cell in first)
    names = [f"{cell.strip()}" or f"unnamed {at}." for at, cell in enumerate(first)] if has_header else None
    names = names or [f"column {at}." for at in range(len(first))]
    try:
        return pa.csv.read_csv(
            io.BytesIO(data.lstrip(b"\n")),
            pa.csv.ReadOptions(column_names=names, skip_rows=int(has_header), block_size=1 << 24),
            pa.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if delimiter != "\t" or b'\t"[' in data[:9999] else False,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if lenient or not row.text.strip() else "error",
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.location} has a broken row ({error!s:.160}). Mend it, or copy it again.") from None
