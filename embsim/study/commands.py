"""The commands that run a study and look after its store."""

import gc
import sys
from dataclasses import dataclass
from typing import Any, TypedDict

import click

from embsim.errors import EmbsimError
from embsim.io.stores.locations import Location
from embsim.options import RunOptions
from embsim.report.table import Table, printable
from embsim.report.view import View
from embsim.study import COMMANDS
from embsim.study.config import read_study
from embsim.study.day import StudyRun
from embsim.study.outcomes import outcome_of
from embsim.study.plan import Preview, make_plan
from embsim.study.run import days_between, run_study
from embsim.study.store import Pruned, prune_store
from embsim.study.view import StudyView
from embsim.tasks.command import out_flag, task_command
from embsim.tasks.results import Result, check_out, saved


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
        return Preview.of(make_plan(read_study(Location.of(study)), days_between(date, until)[0]))
    check_out(StudyRun, out, options)
    gc.set_threshold(20_000)  # thousands of pairs are millions of small objects, none of them garbage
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
