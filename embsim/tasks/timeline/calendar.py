"""Days, weeks and months, and how many of each a monitor waits for and remembers."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from embsim.arrays import Ints

MEMORY = 64
"""A period is judged by this many earlier ones that have documents. In days, that holds two turns of a month."""
_EPOCH = date(1970, 1, 1)
_EPOCH_IS_A_THURSDAY = 3


@dataclass(frozen=True)
class Calendar:
    """All spans count periods."""

    unit: str
    learning: int
    """Nothing is judged until so many have had documents."""
    apart: int
    """A topic that comes back within so many is the same incident. One that comes back later has recurred."""
    lasting: int
    """An incident that lasts so long is a change, and then the normal."""

    def starts_of(self, days: np.ndarray) -> Ints:
        """Return the first day of each day's period, as its number from 1970 on."""
        if self.unit == "month":
            days = days.astype("datetime64[M]")
        numbers = days.astype("datetime64[D]").astype(np.int64)
        return numbers - (numbers + _EPOCH_IS_A_THURSDAY) % 7 if self.unit == "week" else numbers

    def start_of(self, day: date) -> date:
        return day_numbered(self.starts_of(np.array([day], "datetime64[D]"))[0])

    def after(self, start: date) -> date:
        return self.start_of(start + timedelta({"day": 1, "week": 7, "month": 31}[self.unit]))

    def last_day(self, start: date) -> date:
        return self.after(start) - timedelta(1)

    def last_complete(self, day: date) -> date:
        """Return the start of the latest period that is over when this day ends."""
        return self.start_of(self.start_of(day + timedelta(1)) - timedelta(1))

    def span(self, first: date, last: date) -> Iterator[date]:
        """Yield the start of each period from that of one day to that of another."""
        start = self.start_of(first)
        while start <= last:
            yield start
            start = self.after(start)

    def between(self, earlier: date, later: date) -> int:
        """Count the periods from one start to another."""
        if self.unit == "month":
            return 12 * (later.year - earlier.year) + later.month - earlier.month
        return (later - earlier).days // (7 if self.unit == "week" else 1)


CALENDARS = {
    "day": Calendar("day", learning=28, apart=7, lasting=14),
    "week": Calendar("week", learning=16, apart=3, lasting=8),
    "month": Calendar("month", learning=16, apart=2, lasting=4),
}


def number_of(day: date) -> int:
    return (day - _EPOCH).days


def day_numbered(number: int) -> date:
    return _EPOCH + timedelta(int(number))
