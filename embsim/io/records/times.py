"""Parsing times, in the spellings that exports use, into days."""

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from embsim.errors import InputError

_NO_DAY = np.datetime64("NaT", "D")
_CLOCK_IN_UTC = r"(?i)[T ,:]+(at )?\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([AP]M)?\s*(UTC|GMT|Z)?$"
_ISO_WITHOUT_ZONE = r"^\d{4}(-\d\d){0,2}$|^\d{8}T[\d.]+$"
_ISO_WITH_ZONE = r"^\d{4}-?\d\d-?\d\d[T ][\d:.,]+ ?([-+]\d\d(:?\d\d)?|Z)$"
_NUMBER = r"^\d{8,}(\.\d*)?$|^\d(\.\d+)?[eE]\+?\d\d?$"
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?$"
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_UNIX_SECONDS = (1e8, 1e11)
"""The range starts in 1973. Milliseconds, microseconds and nanoseconds follow at steps of a thousand."""
_LONGEST_TIME = 80
_DEFAULTS = (datetime(2001, 1, 1), datetime(2003, 3, 3))
_CURE = "Write them as YYYY-MM-DD."
# Hours ahead of UTC. A name that stands for several zones, such as IST or BST, is left out.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}


def infer_day_first(source: object, column: str, batches: Iterable[Iterable[str]]) -> bool | None:
    """Tell whether dates such as 03/04/2024 name the day first, or return None if no date is spelled so.

    The batches of times are read only until one settles it.
    """
    in_doubt = False
    for times in batches:
        dates = [date for date in map(_DAY_AND_MONTH.match, times) if date]
        day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
        month_first = any(int(date[3]) > 12 for date in dates)
        if day_first != month_first:
            return day_first
        if day_first:
            raise InputError(f"{source}: {column!r} has some dates with the day first and some with the month. {_CURE}")
        in_doubt |= any(int(date[1]) != int(date[3]) for date in dates)
        if not (dates or in_doubt):
            break
    if in_doubt:
        raise InputError(f"{source}: the dates in {column!r} could name the day or the month first. {_CURE}")
    return None


def days_of(times: pa.Array, day_first: bool | None) -> np.ndarray:
    """Return each time's day in UTC, or NaT. A time without a zone is taken to be in UTC."""
    # Without their clocks most times are alike, so that few have to be parsed.
    shortened = pc.replace_substring_regex(times.fill_null(b""), rf"^\s+|{_CLOCK_IN_UTC}|\s+$", "")
    coded = shortened.dictionary_encode()
    distinct = pa.array([time.decode(errors="replace") for time in coded.dictionary.to_pylist()], pa.string())
    days = np.full(len(distinct), _NO_DAY)
    unparsed = np.ones(len(distinct), bool)
    # pandas 2.2 gives a time without a zone the offset of the one before it, so the two kinds are parsed apart.
    for pattern, parse in ((_NUMBER, _numeric_days), (_ISO_WITHOUT_ZONE, _iso_days), (_ISO_WITH_ZONE, _iso_days)):
        fits = np.asarray(pc.match_substring_regex(distinct, pattern))
        if fits.any():
            days[fits] = parse(distinct.filter(fits))
        unparsed &= ~fits
    days[unparsed] = [_written_day(time, day_first) for time in distinct.filter(unparsed).to_pylist()]
    return days[coded.indices.to_numpy()]


def _iso_days(times: pa.Array) -> np.ndarray:
    import pandas as pd

    parsed = pd.to_datetime(times.to_pylist(), utc=True, format="ISO8601", errors="coerce")
    return parsed.tz_localize(None).to_numpy().astype("datetime64[D]")


def _numeric_days(times: pa.Array) -> np.ndarray:
    """Parse Unix times, and dates without separators such as 20240314 and the hourly key 2024031409."""
    numbers = times.cast(pa.float64()).to_numpy()
    seconds = numbers.copy()
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        seconds[seconds >= _UNIX_SECONDS[1]] /= 1000
    is_unix = (seconds >= _UNIX_SECONDS[0]) & (seconds < _UNIX_SECONDS[1])
    days = np.full(len(times), _NO_DAY)
    days[is_unix] = seconds[is_unix].astype("datetime64[s]")

    is_date = np.array(pc.match_substring_regex(times, _COMPACT_DATE))
    # One in a hundred Unix times after 2030 looks like an hourly key, and the times beside it give it away.
    has_ten_digits = np.asarray(pc.equal(pc.utf8_length(times), 10))
    if 2 * is_date[has_ten_digits].sum() <= has_ten_digits.sum():
        is_date &= ~has_ten_digits
    if is_date.any():
        days[is_date] = _iso_days(pc.utf8_slice_codeunits(times.filter(is_date), 0, 8))
    return days


@lru_cache(1 << 16)
def _written_day(time: str, day_first: bool | None) -> np.datetime64:
    """Parse any other spelling with dateutil, which is slow."""
    numeric = _DAY_AND_MONTH.match(time)
    if len(time) > _LONGEST_TIME or time.isdigit() or (numeric and not _keeps_order(numeric, day_first)):
        return _NO_DAY
    # dateutil reads GMT+8 as POSIX does, which is eight hours behind. JavaScript and Java add a name in brackets.
    time = re.sub(r"(GMT|UTC)(?=[-+]\d)| \(.*\)$|\[.*\]$", "", time)
    time = re.sub(r"(?<=/\d{4}):", " ", time)  # as web servers log it
    options: dict[str, Any] = {"dayfirst": bool(numeric and day_first), "tzinfos": _offset_in_seconds}
    try:
        # dateutil fills in what is missing from a default, so only a whole date gives the same with two.
        first, second = (parser.parse(time, default=default, **options) for default in _DEFAULTS)
        in_utc = first.astimezone(timezone.utc)
    except (ValueError, OverflowError):
        return _NO_DAY
    return np.datetime64(in_utc.date()) if first == second else _NO_DAY


def _keeps_order(date: re.Match[str], day_first: bool | None) -> bool:
    first, second = int(date[1]), int(date[3])
    if day_first is None:
        return first == second or max(first, second) > 12
    return (second if day_first else first) <= 12


def _offset_in_seconds(zone: str | None, offset: int | None) -> int:
    if offset is not None:
        return offset
    if zone and zone not in _ZONES:
        raise ValueError("an unknown time zone")
    return 3600 * _ZONES.get(zone or "UTC", 0)
