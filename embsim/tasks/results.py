"""What the tasks return: frozen dataclasses that turn into JSON, show themselves and save themselves."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from embsim.errors import EmbsimError, InputError, suggestion, with_codes
from embsim.io.saved.results import Product, results_document
from embsim.io.stores.locations import Location, PathLike
from embsim.io.stores.permissions import restricted, restrictions_of
from embsim.report.page import require_free, write_results
from embsim.report.table import Table
from embsim.report.view import View
from embsim.settings import Options

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

OPTIONAL = {"json": "unless None"}
"""Marks a field that JSON holds only where it was asked for."""
INLINE = {"json": "inline"}
"""Marks a mapping whose keys stand beside the other fields."""
NOT_JSON = {"json": "never"}
rewording: ContextVar[Callable[[str], str] | None] = ContextVar("rewording", default=None)
"""The command line sets this, so that the messages in results name its flags."""
_SCALARS = frozenset({str, int, float, bool, type(None)})
_MESSAGE_KEYS = ("warnings", "notes", "reason", "verdict_reason")


class Result:
    command: ClassVar[str]
    """The command that gives the same result."""
    view_type: ClassVar[type[View]]

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return plain(self)

    def to_pandas(self, table: str | None = None) -> "DataFrame":
        """Return the main table, or by its name another of those that `save` writes as CSV."""
        import pandas as pd

        tables = {name: filled for name, filled in self._view().tables().items() if filled.rows}
        chosen = _chosen("table", tables, table) if tables or table else Table.of(())
        return pd.DataFrame(list(chosen.rows), columns=chosen.keys)

    def plot(self, chart: str | None = None) -> "Figure":
        """Return the report's first chart, or another by its name."""
        return _chosen("chart", {drawn.name: drawn for drawn in self._view().charts()}, chart).figure()

    def save(self, folder: PathLike, *, overwrite: bool = False) -> str:
        """Write what `--out` writes, and return the path of the report."""
        with restricted(restrictions_of(self)):
            return str(self._save(Location.of(folder), overwrite))

    def _save(self, folder: Location, overwrite: bool) -> Location:
        """A result that has a product, such as a mapping, saves that first."""
        return self._save_report(folder, overwrite, None)

    def _save_report(self, folder: Location, overwrite: bool, product: Product | None) -> Location:
        return write_results(self._view(), folder, overwrite, product, self._files())

    def _files(self) -> dict[str, bytes]:
        """Return the files that go beside the report and cannot be drawn again from the JSON."""
        return {}

    def _view(self) -> View:
        reword = rewording.get()
        content = _reworded(self.to_dict(), reword) if reword else self.to_dict()
        return self.view_type(results_document(self.command, content))

    def _places(self) -> list[str]:
        """Return lines that say where the task has written the result, besides in `--out`."""
        return []

    def _afterword(self) -> list[str]:
        """Return the lines that the command ends with on standard error."""
        return []

    def _exit_status(self) -> int:
        return 0

    def _repr_html_(self) -> str:
        return self._view().in_notebook()


Saved = TypeVar("Saved", bound=Result)


def check_out(
    result: type[Result], out: PathLike | None, options: Options, product: Product | None = None, *others: str
) -> None:
    """Refuse, before the work starts, a folder that the result could not be saved in."""
    if out is not None:
        require_free(result.view_type, Location.of(out), bool(options.get("overwrite")), product, others)


def saved(result: Saved, out: PathLike | None, options: Options) -> Saved:
    try:
        if out is not None:
            result.save(out, overwrite=bool(options.get("overwrite")))
    except EmbsimError as error:
        error.result = result
        raise
    return result


def plain(value: Any) -> Any:
    """Return a value as JSON holds it."""
    if type(value) in _SCALARS:
        return value
    if is_dataclass(value):
        content: dict[str, Any] = {}
        for field in fields(value):
            item = getattr(value, field.name)
            if field.name == "warnings":
                content |= with_codes(item)
            elif field.metadata == INLINE:
                content |= plain(item)
            elif field.metadata != NOT_JSON and (item is not None or field.metadata != OPTIONAL):
                content[field.name] = plain(item)
        return content
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def _chosen(kind: str, by_name: Mapping[str, Any], name: str | None) -> Any:
    if not by_name:
        raise InputError(f"This result has no {kind}.")
    if name and name not in by_name:
        raise InputError(f"This result has no {kind} {name!r}. {suggestion(name, by_name)}")
    return by_name[name or next(iter(by_name))]


def _reworded(content: dict[str, Any], reword: Callable[[str], str], depth: int = 1) -> dict[str, Any]:
    """Reword the messages of a result and of the records that it lists. Users' text stays as it is."""

    def change(key: str, value: Any) -> Any:
        if isinstance(value, list) and (depth or key in _MESSAGE_KEYS):
            return [change(key, item) for item in value]
        if isinstance(value, dict) and depth:
            return _reworded(value, reword, depth - 1)
        return reword(value) if key in _MESSAGE_KEYS and isinstance(value, str) else value

    return {key: change(key, value) for key, value in content.items()}
