"""The command line. It finds a command in each folder of `embsim.tasks`, and imports only the one that is run."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from embsim import study, tasks
from embsim.engines.spark.submitted import submitted_job
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.permissions import restricted
from embsim.report.table import printable
from embsim.scratch import remove_leftovers
from embsim.version import __version__

_RENAMED = {"permutation": "test"}
_FOLDERS = {_RENAMED.get(name, name): name for _, name, is_folder in pkgutil.iter_modules(tasks.__path__) if is_folder}
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 1.5
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_STACK_BYTES = 16 << 20
_CLEAR_SPINNER = b"\r\x1b[K\x1b[?25h"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_FOLDERS, *study.COMMANDS])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _FOLDERS:
            return import_module(f"embsim.tasks.{_FOLDERS[cmd_name]}.run").command
        if cmd_name in study.COMMANDS:
            return getattr(import_module("embsim.study.run"), cmd_name)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summaries = {name: import_module(f"embsim.tasks.{folder}").__doc__ for name, folder in _FOLDERS.items()}
        summaries |= study.COMMANDS | {name: command.help for name, command in self.commands.items()}
        with formatter.section("Commands"):
            formatter.write_dl([(name, str(summaries[name]).splitlines()[0]) for name in sorted(summaries)])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="embsim")
def commands() -> None:
    """How alike are two corpora or embedding spaces, is the difference real, and which words make it?"""


@commands.command()
@click.argument("results")
@click.option("--out", metavar="DIR", help="[default: beside the results]")
@click.option("--figures", type=click.Choice(["svg", "png"]), help="Also save each figure as a file.")
@click.option("--overwrite", is_flag=True, help="Replace files that embsim did not write.")
@click.pass_context
def report(context: click.Context, results: str, out: str | None, figures: str | None, overwrite: bool) -> None:
    """Draw a report again from its results.

    RESULTS is a results.json, its folder, or a study's store for its latest run.
    """
    from embsim.io.saved.formats import RESULTS
    from embsim.io.saved.results import find_results
    from embsim.io.stores.locations import Location
    from embsim.report.page import report_files, write_report
    from embsim.tasks.command import naming_flags

    file = find_results(Location.of(results))
    file.note_as_input()
    document = RESULTS.read(file)
    try:
        view = commands.get_command(context, document["command"]).view(document)  # type: ignore[union-attr]
        files = report_files(view, figures)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file} lacks what a report needs ({error!r}). Run the command that made it again."
        ) from error
    with naming_flags(context.command):
        page = write_report(view, files, Location.of(out) if out else file.parent, overwrite)
    click.echo(printable(str(page)))


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a word's letters
    # Imports make a million objects that live to the end. Looking for garbage among them took 0.6 s of each command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        with restricted():
            _run_stoppably(lambda: commands.main(arguments, prog_name="embsim"))
    except (EmbsimError, MemoryError) as error:
        from embsim.io.stores.locations import without_secrets

        if os.environ.get("EMBSIM_DEBUG"):
            traceback.print_exc()
        is_ours = isinstance(error, EmbsimError)
        message = str(error) if is_ours else "Memory ran out. Try --engine spark or --sample-tokens."
        click.echo(f"embsim: {printable(without_secrets(message), lines=True)}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    sys.exit(0)


def job(command: str) -> NoReturn:
    """Run a command as the body of a spark-submit entry point."""
    with submitted_job():
        main([command, *sys.argv[1:]])


def _run_stoppably(work: Callable[[], Any]) -> None:
    """Work on another thread. Only the main one hears signals, and not while it is in a kernel or in LAPACK."""
    if threading.current_thread() is not threading.main_thread():
        work()
        return
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    earlier_handlers = {number: signal.signal(number, _stop) for number in heeded}
    threading.stack_size(_STACK_BYTES)  # macOS gives a thread far less than the main one
    worker = threading.Thread(target=run, name="embsim")
    worker.start()
    try:
        while worker.is_alive():
            worker.join(0.2)  # a signal that another thread took is noticed only on waking
        outcome.result()
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


def _stop(number: int, _: Any) -> NoReturn:
    """End at once, in one line, and leave no process or temporary file behind."""
    import psutil

    for other in _SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    with suppress(OSError):
        os.write(2, (_CLEAR_SPINNER if os.isatty(2) else b"") + b"embsim: stopped.\n")
    # The work goes on for a moment, and would report the loss of its Spark.
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for descriptor in (1, 2):
        os.dup2(sys.stderr.fileno(), descriptor)
    children = psutil.Process().children(recursive=True)
    for end, seconds in ((psutil.Process.terminate, _GRACE_SECONDS), (psutil.Process.kill, 0.2)):
        for child in children:
            with suppress(psutil.Error):
                end(child)
        _, children = psutil.wait_procs(children, seconds)
    remove_leftovers()
    os._exit(128 + number)
