from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.report.table import Table, printable


@click.command("embed")
@click.argument("corpus")
@options.keys
@options.building
@options.output("The folder to save the space in.", required=True)
def command(corpus: str, output: Output, **settings: Any) -> None:
    """Build a space from a corpus (a file, folder or glob) and save it."""
    from embsim.io.stores.locations import without_secrets

    with showing_progress():
        summary = embsim.embed(corpus, output.folder, overwrite=output.overwrite, **settings).summary()
    figures = {**summary.get("input", {}), **summary}
    rows = ({"what": key.replace("_", " "), "count": n} for key, n in figures.items() if isinstance(n, int) and n)
    output.publish(
        summary, [Table.of(rows).to_text(header=False), printable(f"Saved in {without_secrets(str(output.folder))}")]
    )
