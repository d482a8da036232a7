import gc
import sys
from typing import TYPE_CHECKING, Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import EngineOptions
from embsim.report import terminal
from embsim.report.table import Table, printable

if TYPE_CHECKING:
    from embsim.study.day import StudyRun


@click.command("run")
@click.argument("study", metavar="STUDY.yaml")
@click.option("--date", metavar="YYYY-MM-DD|yesterday", help="[default: today, in UTC]")
@click.option("--until", metavar="YYYY-MM-DD|yesterday", help="Run every date from --date to this one, in order.")
@click.option("--dry-run", is_flag=True, help="Check the study and print its plan. Nothing is written.")
@options.flags(EngineOptions)
@options.output()
def command(study: str, date: str | None, until: str | None, dry_run: bool, output: Output, **engine: Any) -> None:
    """Run a study: build what the cache lacks, score its pairs, keep the history and raise alerts."""
    from embsim.io.stores.locations import Location
    from embsim.study.config import read_study
    from embsim.study.plan import make_plan, preview
    from embsim.study.run import days_between

    if dry_run:
        with showing_progress():
            planned = preview(make_plan(read_study(Location.of(study)), days_between(date, until)[0]))
        tables = [Table.of(planned[part]).to_text() for part in ("corpora", "pairs")]
        return Output("plan", output.as_json).publish(planned, tables)
    gc.set_threshold(20_000)  # thousands of pairs are millions of small objects, none of them garbage
    with showing_progress():
        result = embsim.run_study(study, date, until, overwrite=output.overwrite, **engine)
    output.publish(result.to_dict(), _describe(result), kept=result.report)
    for trouble in result.troubles():
        click.echo(printable(trouble), err=True)
    sys.exit(result.status)


def _describe(result: "StudyRun") -> list[str]:
    runs, drifts = result.runs or [result], [] if result.runs else result.drifts
    counts = (f"{len(run.built)} built, {len(run.reused)} reused, {len(run.failed)} failed" for run in runs)
    return [
        "\n".join(printable(f"{run.study}, {run.date}: {count}.") for run, count in zip(runs, counts, strict=True)),
        *(part for drift in drifts for part in terminal.drift(drift)),
        "" if result.runs else terminal.scores(result.pairs),
        "\n".join(printable(f"ALERT {f'{a.date} ' * bool(result.runs)}{a.message}") for a in result.alerts),
    ]
