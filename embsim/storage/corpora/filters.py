"""Reading only some records: those with a column's value, or of some days."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from embsim.options import ReadingOptions
from embsim.storage.corpora.records import Records
from embsim.text.accounting import Accounting


def filtered(records: Records, options: ReadingOptions) -> Records:
    wanted, undated, days = np.ones(len(records), bool), np.zeros(len(records), bool), options.day_range
    if not (records.labels and (options.conditions or days)):
        return records
    nearly = wanted.copy()
    for column, values in options.conditions.items():
        cells = records.labels[column].fill_null(b"").dictionary_encode()
        names, codes = (
            [each.decode(errors="replace") for each in cells.dictionary.to_pylist()],
            cells.indices.to_numpy(),
        )
        wanted &= np.array([name in values for name in names], bool)[codes]
        loose = {value.strip().casefold() for value in values}
        nearly &= np.array([name.strip().casefold() in loose for name in names], bool)[codes]
    nearly &= ~wanted
    example = ""
    if days and options.time_column:
        when = _days_of(times := records.labels[options.time_column])
        undated = wanted & np.isnat(when)
        wanted &= (when >= np.datetime64(days[0])) & (when <= np.datetime64(days[1]))
        if undated.any():
            time = (times[int(undated.argmax())].as_py() or b"").decode(errors="replace")
            example = f"the time {time[:40]!r} in {records.source}, which is neither ISO 8601 nor Unix time"
    kept = records.take(np.flatnonzero(wanted))
    counted = Accounting(
        filtered_records=int((~wanted & ~undated).sum()),
        nearly_wanted=int(nearly.sum()),
        null_cells=kept.text.null_count - records.text.null_count,
        broken_records=int(undated.sum()),
        broken_example=example,
    )
    return replace(kept, accounting=records.accounting + counted)


def _days_of(times: pa.Array) -> np.ndarray:
    """In UTC, which a time without a zone is taken to be in. Ten digits are seconds, and thirteen milliseconds."""
    import pandas as pd

    text = pd.Series(times.to_pylist(), dtype=object).str.decode("utf-8", "replace").astype(object).fillna("")
    unix = text.str.extract(r"^(\d{10})(?:\d{3})*(?:\.\d*)?$", expand=False)
    written = pd.to_datetime(text.where(unix.isna()), utc=True, format="ISO8601", errors="coerce")
    # Not through pandas: where a number is missing, version 2.2 rounds memory that it never set, and may overflow.
    seconds = unix.to_numpy(object, na_value="0").astype(np.int64).astype("datetime64[s]")
    days = (each.astype("datetime64[D]") for each in (seconds, written.dt.tz_localize(None).to_numpy()))
    return np.where(unix.notna(), *days)
