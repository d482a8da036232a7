"""Times in each usual spelling fall on the day that Python's own calendar gives."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest

from embsim import InputError
from embsim.io.records.times import days_of
from tests.io.tables import TEXTS, read
from tests.samples import write_records

TIMES = [datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(minutes=431 * step) for step in range(120)]
EAST, WEST = timezone(timedelta(hours=8)), timezone(timedelta(hours=-5))
IN_UTC = (
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S,%f", "%Y/%m/%d %H:%M"),
    *("%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%dT%H%M%S", "%Y.%m.%d"),
    *("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y %H:%M", "%d.%m.%y", "%m/%d/%y %I:%M %p", "%d-%m-%Y", " %m-%d-%Y %H:%M:%S "),
    *("%d/%b/%y %I:%M %p", "%B %d, %Y", "%d %B %Y", "%d-%b-%Y", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"),
    *("%b %d, %Y at %I:%M %p", "%Y-%m-%dT%H"),
)
WITH_ZONE = (
    *("%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y", "%a, %d %b %Y %H:%M:%S %z"),
    *("%d/%b/%Y:%H:%M:%S %z", "%a %b %d %Y %H:%M:%S GMT%z (Some Standard Time)", "%d/%m/%Y %H:%M %z"),
    *(
        "%Y-%m-%dT%H:%M:%S+08:00",
        "%Y-%m-%d %H:%M:%S.%f+08",
        "%Y/%m/%d %H:%M +08:00",
        "%Y-%m-%dT%H:%M+08:00[Asia/Taipei]",
    ),
)
SPELLINGS = {
    **{form: lambda time, form=form: time.strftime(form) for form in IN_UTC},
    **{form: lambda time, form=form: time.astimezone(EAST).strftime(form) for form in WITH_ZONE},
    "EST": lambda time: time.astimezone(WEST).strftime("%Y-%m-%d %H:%M EST"),
    "with and without a zone": lambda time: str(
        time.astimezone(WEST) if time.minute % 2 else time.replace(tzinfo=None)
    ),
    "seconds": lambda time: int(time.timestamp()),
    "seconds with a fraction": lambda time: time.timestamp() + 0.25,
    "milliseconds as a float": lambda time: time.timestamp() * 1000,
    "milliseconds with an exponent": lambda time: f"{time.timestamp() * 1000:.9E}",
    "microseconds": lambda time: int(time.timestamp()) * 10**6,
    "nanoseconds": lambda time: str(int(time.timestamp()) * 10**9),
    "an hourly key as a number": lambda time: int(time.strftime("%Y%m%d%H")),
}


def saved(path, times):
    return write_records(path, [{"text": text, "at": time} for text, time in zip(TEXTS, times, strict=False)])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling(tmp_path, spelling):
    path = saved(tmp_path / "a.jsonl", map(SPELLINGS[spelling], TIMES))
    texts, _, read_stats = read(path, time_column="at", days="2026-03-04")
    expected = [text for text, time in zip(TEXTS, TIMES, strict=True) if (time.month, time.day) == (3, 4)]
    assert (texts, read_stats.broken_records) == (expected, 0)


@pytest.mark.parametrize(
    "time", ["", "soon", "March", "10:30", "45365", "4 March", "2026-02-30", "2026-03-04 10:00 IST"]
)
def test_what_names_no_certain_day_is_no_time(time):
    assert np.isnat(days_of(pa.array([time], pa.large_binary()), None)).all()


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    options = {"time_column": "at", "days": "2026-04-03"}
    saved(tmp_path / "1.jsonl", ["03/04/2026"] * 100)
    with pytest.raises(InputError, match="could name the day or the month first"):
        read(tmp_path, **options)
    saved(tmp_path / "2.jsonl", ["13/04/2026"] * 2)
    assert read(tmp_path, **options)[0] == TEXTS[:100]
    saved(tmp_path / "3.jsonl", ["04/14/2026"])
    assert read(tmp_path, **options)[2].broken_records == 1


def test_unix_times_of_the_2030s_are_not_taken_for_hourly_keys():
    seconds = np.arange(2026030200, 2026030300)
    days = days_of(pa.array(map(str, seconds), pa.large_binary()), None)
    assert set(days.astype(str)) == {"2034-03-15"}
