"""Progress and warnings on standard error: a spinner on a terminal, plain dated lines elsewhere."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from embsim.io.stores.locations import without_secrets
from embsim.progress import log
from embsim.report.table import printable


class _Spinner(logging.Handler):
    def __init__(self, cleanup: ExitStack) -> None:
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        super().__init__(logging.DEBUG)
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        self._progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self._progress.add_task("Working")
        cleanup.enter_context(self._progress)

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "status"):
            self._progress.update(self._task, description=printable(record.getMessage()))
        else:
            style = "yellow" if record.levelno >= logging.WARNING else "dim"
            self._progress.console.print(
                printable(record.getMessage(), lines=True), style=style, markup=False, highlight=False
            )


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(without_secrets(super().format(record)), lines=True)


def _plain() -> logging.Handler:
    handler = logging.StreamHandler(sys.stderr)
    handler.setLevel(logging.INFO)
    handler.setFormatter(_Printable("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    return handler


@contextmanager
def showing_progress(reword: Callable[[str], str]) -> Iterator[None]:
    def reworded(record: logging.LogRecord) -> bool:
        record.msg = reword(str(record.msg))
        return True

    with ExitStack() as cleanup:
        handler = _Spinner(cleanup) if sys.stderr.isatty() else _plain()
        cleanup.callback(log.setLevel, log.level)
        cleanup.callback(log.removeHandler, handler)
        log.setLevel(logging.DEBUG)
        handler.addFilter(reworded)
        log.addHandler(handler)
        yield
