"""Running a study for a date or a range of them, keeping each date's results and announcing its alerts."""

import datetime
from contextlib import suppress
from dataclasses import replace
from typing import Any

from typing_extensions import Unpack

from embsim.engines.choice import adopt_spark_settings
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.locations import Location, PathLike
from embsim.options import RunOptions
from embsim.progress import log
from embsim.settings import EngineSettings, from_options
from embsim.study.announcements import announce
from embsim.study.config import read_study
from embsim.study.day import StudyRun, run_day
from embsim.study.model import Study
from embsim.study.outcomes import record_outcome
from embsim.study.plan import make_plan
from embsim.study.shared_tables import SharedTables
from embsim.tasks.command import task
from embsim.tasks.results import check_out

Day = datetime.date | str | None


@task
def run_study(study: PathLike, date: Day = None, until: Day = None, **options: Unpack[RunOptions]) -> StudyRun:
    """Run a study file. Its results and report go to its store.

    Parameters
    ----------
    study : path or URL
        The YAML file.
    date : date, "YYYY-MM-DD" or "yesterday", optional
        By default today, in UTC.
    until : like `date`, optional
        Run every date up to this one, in order. The result is the last date's, with the alerts and failures of all.

    Examples
    --------
    >>> corpora = "{a: scipy-1.txt, b: scipy-2.txt}"
    >>> _ = Path("halves.yaml").write_text(f"{{store: kept, corpora: {corpora}, comparisons: [{{a: a, b: b}}]}}")
    >>> embsim.run_study("halves.yaml", "yesterday").alerts
    []
    """
    adopt_spark_settings()
    declared = read_study(Location.of(study))
    days = days_between(date, until)
    engine = from_options(EngineSettings, options)
    try:
        with SharedTables(declared, days) as tables:
            runs = [_run(declared, day, engine, tables, options["overwrite"]) for day in days]
    except EmbsimError as error:
        with suppress(EmbsimError):  # the store may be what failed
            record_outcome(declared, 2 if isinstance(error, InputError) else 1, [str(error)])
        raise
    result = runs[0] if until is None else _together(runs)
    try:
        record_outcome(declared, result.status, [*(alert.message for alert in result.alerts), *result.troubles()])
    except EmbsimError as error:
        return replace(result, failures=result.failures | {"outcome": str(error)}, status=1)
    return result


def days_between(date: Day, until: Day) -> list[datetime.date]:
    if until is not None and date is None:
        raise InputError("`until` needs `date`, the first date to run.")
    first = _day(date)
    last = first if until is None else _day(until)
    if last < first:
        raise InputError(f"`until` is {last}, which is before {first}.")
    return [first + datetime.timedelta(passed) for passed in range((last - first).days + 1)]


def _day(given: Day) -> datetime.date:
    if given in (None, "today", "yesterday"):
        return datetime.datetime.now(datetime.timezone.utc).date() - datetime.timedelta(given == "yesterday")
    try:
        text = given.strftime("%Y-%m-%d") if isinstance(given, datetime.date) else str(given)
        return datetime.datetime.strptime(text, "%Y-%m-%d").date()
    except ValueError:
        raise InputError(f"{given!r} is not a date. Write YYYY-MM-DD, today or yesterday.") from None


def _run(study: Study, day: datetime.date, engine: EngineSettings, tables: SharedTables, overwrite: bool) -> StudyRun:
    folder = study.store / "runs" / study.name / str(day)
    log.info("%s, %s", study.name, day)
    try:
        plan = make_plan(study, day)
        check_out(StudyRun, folder.url, {"overwrite": overwrite})
        run = run_day(plan, engine, tables, overwrite)
    except EmbsimError as error:
        for warning in announce(study, day, f"embsim: {study.name}, {day}", [], [f"failed: {error}"]):
            log.warning("%s", warning)
        raise
    run = _saved(run, folder, overwrite)
    heading = f"embsim: {study.name}, {day}. Report: {folder / 'report.html'}"
    warnings = announce(study, day, heading, run.alerts, list(run.troubles()))
    if warnings:
        run = _saved(replace(run, warnings=[*warnings, *run.warnings]), folder, overwrite)
    return run


def _saved(run: StudyRun, folder: Location, overwrite: bool) -> StudyRun:
    """A result that cannot be kept is still announced and given back."""
    try:
        return replace(run, report=run.save(folder.url, overwrite=overwrite))
    except EmbsimError as error:
        return replace(run, failures=run.failures | {"results": str(error)}, status=1)


def _together(runs: list[StudyRun]) -> StudyRun:
    failures = {f"{name} on {run.date}": reason for run in runs for name, reason in run.failures.items()}
    joined: dict[str, Any] = {
        key: list(dict.fromkeys(item for run in runs for item in vars(run)[key]))
        for key in ("alerts", "unscored", "untested", "warnings", "notes")
    }
    return replace(
        runs[-1],
        **joined,
        failed=list(dict.fromkeys(name for run in runs for name in run.failed)),
        failures=failures,
        status=min((run.status for run in runs if run.status), default=0),
        runs=[replace(run, history=[]) for run in runs],
    )
