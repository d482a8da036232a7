from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import DictionaryOptions, OutputOptions
from embsim.report import dictionary
from embsim.report.table import printable


@click.command("dictionary")
@click.argument("a")
@click.argument("b")
@click.option("--out", "file", metavar="FILE", required=True, help="Write the pairs here, one a line, surest first.")
@options.flags(DictionaryOptions, OutputOptions)
@options.building
@options.output(None)
def command(a: str, b: str, file: str, output: Output, **settings: Any) -> None:
    """Induce a dictionary from two corpora on the same subjects, and say how far to trust it."""
    from embsim.io.stores.locations import Location

    with showing_progress():
        content = embsim.induce_dictionary(a, b, file, overwrite=output.overwrite, **settings).to_dict()
    verdict = "\n".join(map(printable, dictionary.verdict(content)))
    output.publish(content, [verdict, dictionary.sample(content).to_text(), printable(f"Pairs: {Location.of(file)}")])
