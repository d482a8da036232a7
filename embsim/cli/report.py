import click

from embsim.cli import options
from embsim.errors import InputError
from embsim.options import OutputOptions
from embsim.report.table import printable


@click.command("report")
@click.argument("results")
@click.option("--out", metavar="DIR", help="[default: beside the results]")
@click.option("--figures", type=click.Choice(["svg", "png"]), help="Also save each figure as a file.")
@options.flags(OutputOptions)
def command(results: str, out: str | None, figures: str | None, overwrite: bool = False) -> None:
    """Draw the report again from RESULTS: a results.json, its folder, or a study's store for its latest run."""
    from embsim.io.saved.formats import RESULTS
    from embsim.io.saved.results import find_results
    from embsim.io.stores.locations import Location
    from embsim.report.folder import write_report
    from embsim.report.page import report_files

    file = find_results(Location.of(results))
    file.note_as_input()
    document = RESULTS.read(file)
    try:
        files = report_files(document, figures)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{file} lacks what a report needs ({error!r}). Run the command that made it again."
        ) from error
    folder = Location.of(out) if out else file.parent
    click.echo(printable(str(write_report(document, files, folder, overwrite))))
