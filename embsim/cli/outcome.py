import sys

import click

from embsim.errors import EmbsimError
from embsim.report.table import printable


@click.command("outcome")
@click.argument("study", metavar="STUDY.yaml")
@click.argument("run")
def command(study: str, run: str) -> None:
    """Print how the run with this EMBSIM_RUN ended, and exit as it did."""
    from embsim.io.stores.locations import Location
    from embsim.study.config import read_study
    from embsim.study.outcomes import outcome_of

    declared = read_study(Location.of(study))
    if not (outcome := outcome_of(declared, run)):
        raise EmbsimError(f"The run left no outcome in {declared.store}, so it did not finish. See its driver's log.")
    for message in outcome["messages"]:
        click.echo(printable(message))
    sys.exit(outcome["status"])
