"""Running a study for a date or a range of them, and the commands that look after its store."""

import datetime
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import click
from typing_extensions import Unpack

from embsim.engines.choice import adopt_spark_settings
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.locations import Location, PathLike
from embsim.options import RunOptions
from embsim.progress import log
from embsim.report.table import Table, printable
from embsim.report.view import View
from embsim.settings import EngineSettings, from_options
from embsim.study import COMMANDS
from embsim.study.cache import Pruned, prune_store
from embsim.study.config import read_study
from embsim.study.day import StudyRun, run_day
from embsim.study.encoders import with_encoders
from embsim.study.model import Study
from embsim.study.outcomes import outcome_of, record_outcome
from embsim.study.pins import with_pins
from embsim.study.plan import make_plan
from embsim.study.preview import Preview
from embsim.study.shared_tables import SharedTables
from embsim.study.view import StudyView
from embsim.study.watching.watch import note_as_raised, with_watches
from embsim.study.webhook import announce
from embsim.tasks.command import out_flag, task, task_command
from embsim.tasks.results import Result, check_out, saved
from embsim.tasks.timeline.record_list import RECORDS_FILE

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
        with _announcing_failure(declared, days[0]):
            declared = with_encoders(declared)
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


@contextmanager
def _announcing_failure(study: Study, day: datetime.date) -> Iterator[None]:
    try:
        yield
    except EmbsimError as error:
        for warning in announce(study, day, f"embsim: {study.name}, {day}", [], [f"failed: {error}"]):
            log.warning("%s", warning)
        raise


def _run(study: Study, day: datetime.date, engine: EngineSettings, tables: SharedTables, overwrite: bool) -> StudyRun:
    folder = study.store / "runs" / study.name / str(day)
    log.info("%s, %s", study.name, day)
    with _announcing_failure(study, day):
        plan = make_plan(with_pins(study), day)
        check_out(StudyRun, folder.url, {"overwrite": overwrite}, None, RECORDS_FILE)
        run = run_day(plan, engine, tables, overwrite)
    run = _saved(with_watches(run, study, day, engine), folder, overwrite)
    heading = f"embsim: {study.name}, {day}. Report: {folder / 'report.html'}"
    # An incident is recorded as posted under the date when it began, since a later night may raise it again.
    warnings = []
    for began in sorted({alert.date for alert in run.alerts} | {str(day)}):
        alerts = [alert for alert in run.alerts if alert.date == began]
        failures = list(run.troubles()) if began == str(day) else []
        warnings += announce(study, datetime.date.fromisoformat(began), heading, alerts, failures)
    if warnings:
        run = _saved(replace(run, warnings=[*dict.fromkeys(warnings), *run.warnings]), folder, overwrite)
    has_told = run.report and not any(warning.code == "webhook-failed" for warning in warnings)
    return note_as_raised(run, study) if has_told else run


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
        incidents=list({(one["corpus"], one["id"]): one for run in runs for one in run.incidents}.values()),
        failed=list(dict.fromkeys(name for run in runs for name in run.failed)),
        failures=failures,
        status=min((run.status for run in runs if run.status), default=0),
        runs=[replace(run, history=[], watches=[]) for run in runs],
    )


class _NoOptions(TypedDict):
    pass


class PruningView(View):
    def terminal(self) -> list[str]:
        entries = self.result["entries"]
        verb = "Would remove" if self.result["dry_run"] else "Removed"
        total = f"{verb} {len(entries):,} entries, {sum(entry['bytes'] for entry in entries):,} bytes."
        return [Table.of(entries).to_text(header=False), total]


@dataclass(frozen=True)
class Pruning(Result):
    command = "prune"
    view_type = PruningView

    dry_run: bool
    entries: list[Pruned]


@task_command(RunOptions, StudyView, summary=COMMANDS["run"])
@click.argument("study", metavar="STUDY.yaml")
@click.option("--date", metavar="YYYY-MM-DD|yesterday", help="[default: today, in UTC]")
@click.option("--until", metavar="YYYY-MM-DD|yesterday", help="Run every date from --date to this one, in order.")
@click.option("--dry-run", is_flag=True, help="Check the study and print its plan. Nothing is written.")
@out_flag()
def run(study: str, date: str | None, until: str | None, dry_run: bool, out: str | None, **options: Any) -> Result:
    if dry_run:
        return Preview.of(make_plan(with_pins(read_study(Location.of(study))), days_between(date, until)[0]))
    check_out(StudyRun, out, options, None, RECORDS_FILE)
    return saved(run_study(study, date, until, **options), out, options)


@task_command(_NoOptions, summary=COMMANDS["prune"])
@click.argument("store", metavar="STORE|STUDY.yaml")
@click.option("--older-than", type=click.FloatRange(0), default=30, show_default=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="List the entries and remove nothing.")
def prune(store: str, older_than: float, dry_run: bool) -> Pruning:
    location = Location.of(store)
    folder = read_study(location).store if location.kind() == "file" else location
    return Pruning(dry_run, prune_store(folder, older_than, dry_run))


@click.command(help=COMMANDS["outcome"])
@click.argument("study", metavar="STUDY.yaml")
@click.argument("run")
def outcome(study: str, run: str) -> None:
    declared = read_study(Location.of(study))
    recorded = outcome_of(declared, run)
    if not recorded:
        raise EmbsimError(f"The run left no outcome in {declared.store}, so it did not finish. See its driver's log.")
    for message in recorded["messages"]:
        click.echo(printable(message))
    sys.exit(recorded["status"])
