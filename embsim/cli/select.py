from dataclasses import replace
from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import DocumentOptions, EngineOptions, SelectOptions
from embsim.report import selection
from embsim.report.table import printable


@click.command("select")
@click.argument("target")
@click.argument("pool", metavar="POOL ...", nargs=-1, required=True)
@options.flags(SelectOptions)
@options.dictionary
@options.flags(DocumentOptions, EngineOptions)
@options.output("Write the report here, and the records to selected/ in it.", required=True)
def command(target: str, pool: tuple[str, ...], output: Output, **settings: Any) -> None:
    """Choose the documents of a pool that are most like a target."""
    from embsim.io.stores.locations import Location

    with showing_progress():
        content = embsim.select(target, *pool, out=output.folder, overwrite=output.overwrite, **settings).to_dict()
    folder = Location.of(str(output.folder))
    lines = "\n".join(map(printable, [*selection.verdict(content), f"Records: {folder / 'selected'}"]))
    parts = [lines, selection.sources_table(content).to_text()]
    replace(output, folders=()).publish(content, parts, kept=str(folder / "report.html"))
