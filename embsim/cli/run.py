import sys
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

import click

from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import printable, publish, table

if TYPE_CHECKING:
    from embsim.study.run import StudyRun


@click.command("run")
@click.argument("study", metavar="STUDY.yaml")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="[default: today, in UTC]")
@click.option("--dry-run", is_flag=True, help="Check the study and print its plan. Nothing is written.")
@options.master
@options.results
def command(
    study: str, date: datetime | None, dry_run: bool, master: str | None, out: str | None, as_json: bool
) -> None:
    """Run a study: build what the cache lacks, score its pairs, keep the history and raise alerts."""
    from embsim.storage.locations import Location
    from embsim.study.config import read_study
    from embsim.study.plan import make_plan
    from embsim.study.preview import preview
    from embsim.study.run import results_folder, run_study

    with showing_progress():
        plan = make_plan(read_study(Location.of(study)), (date or datetime.now(timezone.utc)).date())
        result = None if dry_run else run_study(plan, master)
    if result is None:
        return _print_plan(preview(plan), as_json)
    publish("run", result.to_dict(), _describe(result), as_json, results_folder(plan).url, out)
    for name, reason in result.failures.items():
        click.echo(printable(f"failed: {name}: {reason}"), err=True)
    for pair in result.unscored:
        click.echo(printable(f"not scored: {pair.a} and {pair.b}: {pair.reason}"), err=True)
    sys.exit(1 if result.unscored else 3 if result.alerts else 0)


def _describe(result: "StudyRun") -> list[str]:
    rows = [
        (
            pair["a"],
            pair["b"],
            *(
                f"{pair[key]:.3f}" if key in pair else "-"
                for key in ("heldout", "relative", "cca", "chance", "p_value")
            ),
            f"{pair['shared']:,}",
        )
        for pair in result.pairs
    ]
    counts = f"{len(result.built)} built, {len(result.reused)} reused, {len(result.failed)} failed"
    return [
        printable(f"{result.study}, {result.date}: {counts}."),
        table(("a", "b", "heldout", "relative", "cca", "chance", "p", "shared"), rows, "llrrrrrr"),
        "\n".join(printable(f"ALERT {alert.message}") for alert in result.alerts),
    ]


def _print_plan(planned: dict[str, Any], as_json: bool) -> None:
    tables = [
        table(list(rows[0]), (list(row.values()) for row in rows), align)
        for rows, align in ((planned["corpora"], "llrr"), (planned["pairs"], "lllr"))
    ]
    publish("plan", planned, tables, as_json)
