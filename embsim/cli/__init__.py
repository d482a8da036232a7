"""The command line: one small module a command. Heavy imports wait until a command runs."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from embsim.cli.stopping import stoppable
from embsim.engines.spark.submitted import submitted_job
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.permissions import restricted
from embsim.options import with_flags
from embsim.report.table import printable
from embsim.version import __version__

_COMMANDS = (
    "compare demo dictionary doctor drift embed export map outcome prune rank report run select test translate words"
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="embsim")
def commands() -> None:
    """How alike are two corpora or embedding spaces, is the difference real, and which words make it?"""


for name in _COMMANDS.split():
    commands.add_command(import_module(f"embsim.cli.{name}").command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a word's letters
    try:
        with restricted():
            stoppable(lambda: commands.main(arguments, prog_name="embsim"))
    except (EmbsimError, MemoryError) as error:
        from embsim.io.stores.locations import without_secrets

        if os.environ.get("EMBSIM_DEBUG"):
            traceback.print_exc()
        message = (
            str(error) if isinstance(error, EmbsimError) else "Memory ran out. Try `engine='spark'` or `sample_tokens`."
        )
        click.echo(f"embsim: {printable(without_secrets(with_flags(message)), lines=True)}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    sys.exit(0)


def job(command: str) -> NoReturn:
    """The body of a spark-submit entry point."""
    with submitted_job():
        main([command, *sys.argv[1:]])
