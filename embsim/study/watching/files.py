"""The files of a watched corpus, each with the day that its path gives it, if that gives one."""

import glob
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import islice

from embsim.errors import InputError, NoText
from embsim.io.records.folders import input_files
from embsim.io.saved.formats import digest
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.study.model import DeclaredCorpus, path_on
from embsim.study.plan import version_of
from embsim.tasks.timeline.calendar import Calendar
from embsim.threads import side_by_side

_EARLIEST = date(1900, 1, 1)
_LONGEST_GAP = 400
"""The past ends with this many days that have no file."""
_DAYS_AT_ONCE = 32


@dataclass(frozen=True)
class WatchedFile:
    file: File
    day: date | None
    digest: str
    """Of its address and its version."""

    @property
    def url(self) -> str:
        return self.file.location.url


def files_between(
    corpus: DeclaredCorpus, folder: Location, calendar: Calendar, first: date | None, last: date
) -> list[WatchedFile]:
    """List the files of these days, or of all the past. Those of a table that is cut by time are all listed."""
    path = corpus.entry.path
    if "{date" not in path:
        return [WatchedFile(file, None, digest(version_of(file))) for file in input_files(Location.of(path, folder))]

    days = (last - timedelta(age) for age in range((last - (first or _EARLIEST)).days + 1))
    files: list[WatchedFile] = []
    period_of: dict[Location, date] = {}
    gap = 0
    while (first or gap <= _LONGEST_GAP) and (batch := list(islice(days, _DAYS_AT_ONCE))):
        day_of = {}
        for day in batch:
            location = Location.of(path_on(path, day), folder)
            if location not in period_of:
                day_of[location] = day
            spans_periods = period_of.setdefault(location, calendar.start_of(day)) != calendar.start_of(day)
            if spans_periods and not corpus.is_cut_by_time:
                raise InputError(f"{path} names the same files in more than one {calendar.unit}. Add `time_column`.")
        listings = side_by_side(partial(_listed, is_dated_by_path=not corpus.is_cut_by_time), day_of, day_of.values())
        found = [file for listing in listings for file in listing]
        gap = 0 if found else gap + len(batch)
        files += found
    return files


def _listed(location: Location, day: date, is_dated_by_path: bool) -> list[WatchedFile]:
    """A day without files is for the monitor to judge. Any other trouble with them is an error."""
    try:
        files = input_files(location) if location.kind() or glob.has_magic(location.url) else []
    except NoText:
        return []
    return [WatchedFile(file, day if is_dated_by_path else None, digest(version_of(file))) for file in files]
