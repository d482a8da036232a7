"""From a table's rows to the records that were asked for: their text and labels, and a count of what was lost."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, Mask
from embsim.options import ReadingOptions
from embsim.storage.corpora.columns import Columns
from embsim.storage.corpora.filters import on_days, with_values
from embsim.storage.corpora.nesting import unnested
from embsim.storage.corpora.origins import Origin
from embsim.storage.corpora.records import Records
from embsim.storage.corpora.rows import Rows
from embsim.storage.decoding import LONGEST_LINE, too_long, without_strays
from embsim.storage.stores.locations import Location
from embsim.text.accounting import Accounting

_NO_TIME = "is neither ISO 8601 nor another usual spelling of a time"
_LINE_FEED = pa.scalar(b"\n", pa.large_binary())


def extract_records(rows: Rows, columns: Columns, options: ReadingOptions, origin: Origin, before: int) -> Records:
    """`before` is the number of records that came earlier in the origin."""
    readable, own_rows = rows, rows
    holders: Ints = np.arange(len(rows))
    if columns.documents:
        readable, own_rows, holders = unnested(rows, columns.documents, is_text=columns.documents in columns.text)
    numbers = before + 1 + np.arange(len(readable))
    partition = {name: value for name, value in origin.partition if value is not None}

    text, is_not_text = _texts(readable, columns, origin.location)
    labels = _labels(readable, columns, partition)
    has_value, nearly_has_value = with_values(labels, options, columns.class_names, partition, len(readable))
    is_on_a_day, is_undated = on_days(labels, options, columns.day_first, len(readable))
    is_undated &= has_value & ~is_not_text
    is_broken = is_not_text | is_undated
    is_kept = has_value & is_on_a_day & ~is_broken

    first_fault = ""
    if is_broken.any():
        row = int(is_broken.argmax())
        cause = f"{options.time_column!r} {_NO_TIME}" if is_undated[row] else f"{str(columns)!r} is not text"
        first_fault = f"{_place(origin, rows.lines, holders[row], numbers[row])}, whose {cause}"
    if not is_kept.all():
        picks = np.flatnonzero(is_kept)
        text, numbers, own_rows = text.take(picks), numbers[picks], own_rows.take(picks)
        labels = {name: values.take(picks) for name, values in labels.items()}
    text, stray_bytes = _as_utf8(text, options.encoding, origin.location)
    accounting = rows.accounting + Accounting(
        records=len(readable),
        broken_records=int(is_broken.sum()),
        undated_records=int(is_undated.sum()),
        filtered_records=int((~is_kept & ~is_broken).sum()),
        nearly_wanted=int((nearly_has_value & ~is_not_text).sum()),
        null_cells=text.null_count,
        stray_bytes=stray_bytes,
        broken_example=first_fault,
    )
    last = before + len(readable)
    return Records(text, labels, origin.location, numbers, own_rows, accounting, last, origin.part, partition)


def _texts(rows: Rows, columns: Columns, source: Location) -> tuple[pa.Array, Mask]:
    """Return each row's text, from all its text columns, and which rows hold something else in one."""
    text, is_not_text = rows.texts(columns.text[0])
    for path in columns.text[1:]:
        more, more_is_not_text = rows.texts(path)
        text = pc.coalesce(pc.binary_join_element_wise(text, more, _LINE_FEED), text, more)
        is_not_text = is_not_text | more_is_not_text
    if columns.whole_text:
        whole, whole_is_not_text = rows.texts(columns.whole_text)
        is_whole = np.asarray(pc.binary_length(whole).fill_null(0)) > 0
        text = pc.if_else(is_whole & ~whole_is_not_text, whole, text)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > LONGEST_LINE:
        raise too_long(source)
    return text, is_not_text


def _labels(rows: Rows, columns: Columns, partition: Mapping[str, str]) -> dict[str, pa.Array]:
    labels = {name: rows.labels(path) for name, path in columns.labels.items()}
    for name, path in columns.labels.items():
        if path[0] in partition:
            labels[name] = labels[name].fill_null(partition[path[0]].encode())
        if name in columns.class_names:
            labels[name] = _by_name(labels[name], columns.class_names[name])
    return labels


def _by_name(numbers: pa.Array, class_names: Sequence[str]) -> pa.Array:
    known = pa.array([str(number) for number in range(len(class_names))], pa.large_binary())
    names = pa.array(class_names, pa.large_binary()).take(pc.index_in(numbers, known))
    return pc.coalesce(names, numbers)


def _place(origin: Origin, lines: Ints | None, row: int, number: int) -> str:
    return origin.place("record", number) if lines is None else origin.place("line", lines[row])


def _as_utf8(cells: pa.Array, encoding: str | None, source: Location) -> tuple[pa.Array, int]:
    """Parquet and Arrow promise UTF-8, so `encoding` applies only where they break that promise."""
    try:
        cells.cast(pa.large_string())
        return cells, 0
    except pa.ArrowInvalid:
        raw = cells.to_pylist()
    recoded = [
        cell and cell.decode(encoding or "utf-8", "surrogateescape").encode(errors="surrogateescape") for cell in raw
    ]
    strays = without_strays(b"\n".join(filter(None, recoded)), encoding or "utf-8", source, 0)[1]
    return pa.array([cell and cell.decode(errors="ignore").encode() for cell in recoded], pa.large_binary()), strays
