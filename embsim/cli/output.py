"""Results on standard output, warnings on standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

from embsim.errors import EmbsimError, few_of_each, warnings_in
from embsim.options import with_flags
from embsim.report.table import printable
from embsim.results import plain

_MESSAGES = ("warnings", "notes", "reason")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"warning: {printable(warning, lines=True)}", err=True)


@dataclass(frozen=True)
class Output:
    """Where a command's result goes."""

    command: str
    as_json: bool
    folders: tuple[str, ...] = ()
    overwrite: bool = False

    @property
    def folder(self) -> str | None:
        return self.folders[0] if self.folders else None

    def require_free(self, *other_files: str) -> None:
        """Before the work starts, so that no night is spent on a result that cannot be kept."""
        for folder in self.folders:
            from embsim.io.stores.locations import Location
            from embsim.report.folder import require_free

            require_free(self.command, Location.of(folder), self.overwrite, other_files)

    def publish(
        self,
        content: Mapping[str, Any],
        parts: Sequence[str],
        kept: str | None = None,
        save_first: Callable[[str, bool], None] | None = None,
    ) -> None:
        """Written and then printed. If either fails the other is still done, and then the failure is raised.

        `kept` is a report that has been written already. `save_first` saves the run's spaces or mappings, given the
        folder and `overwrite`; if it fails, the results are not written beside those of an earlier run.
        """
        from embsim.io.saved.results import as_json, results_document
        from embsim.io.stores.locations import Location

        # A study's keys are keywords.
        content = content if self.command == "run" else _naming_flags(plain(content))
        document = results_document(self.command, content)
        pages, failures = [kept] if kept else [], []
        for folder in self.folders:
            from embsim.report.folder import write_results

            try:
                if save_first:
                    save_first(folder, self.overwrite)
                pages.append(str(write_results(document, Location.of(folder), self.overwrite)))
            except EmbsimError as error:
                failures.append(error)
        warn(few_of_each(warnings_in(content)))
        notes = map(printable, content.get("notes", ()))
        try:
            click.echo(as_json(document) if self.as_json else "\n\n".join(filter(None, [*parts, *notes])))
            for page in pages:
                click.echo("\n" + printable(f"Report: {page}"), err=self.as_json)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again when it exits
            if not isinstance(error, BrokenPipeError):  # a reader that has seen enough must not hide an alert
                failures.append(EmbsimError(f"Standard output cannot be written: {error.strerror}."))
        if failures:
            raise failures[0]


def _naming_flags(value: Any, is_message: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _naming_flags(item, key in _MESSAGES) for key, item in value.items()}
    if isinstance(value, list):
        return [_naming_flags(item, is_message) for item in value]
    return with_flags(value) if is_message and isinstance(value, str) else value
