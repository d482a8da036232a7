"""Results as plain data."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from embsim.errors import with_codes

if TYPE_CHECKING:
    from os import PathLike

    from matplotlib.figure import Figure
    from pandas import DataFrame

OPTIONAL = {"json": "unless None"}
"""Marks a field that JSON holds only where it was asked for."""
INLINE = {"json": "inline"}
"""Marks a mapping whose keys stand beside the other fields."""
NOT_JSON = {"json": "never"}
_SCALARS = frozenset({str, int, float, bool, type(None)})


def _as_private_as_its_inputs(save: Callable[..., str]) -> Any:
    @wraps(save)
    def restricted_save(result: Any, *arguments: Any, **keywords: Any) -> str:
        with showing().restricted_like(result):
            return save(result, *arguments, **keywords)

    return restricted_save


class Result:
    """Base of the frozen dataclasses that the public functions return."""

    command: ClassVar[str]
    """The command that gives the same result."""

    def __init_subclass__(cls) -> None:
        """Whatever a result's own `save` writes is no more readable than the inputs were."""
        cls.save = _as_private_as_its_inputs(inspect.unwrap(cls.save))  # type: ignore[method-assign]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain(self)

    def save(self, folder: "str | PathLike[str]", *, overwrite: bool = False) -> str:
        """Write what `--out` writes, and give the path of the report."""
        return showing().save(self.command, self.to_dict(), folder, overwrite)

    def to_pandas(self, table: str | None = None) -> "DataFrame":
        """The main table, or another of those that `save` writes as CSV, by its name."""
        return showing().as_frame(self.command, self.to_dict(), table)

    def plot(self, chart: str | None = None) -> "Figure":
        """The report's first chart, or another by its name."""
        return showing().as_figure(self.command, self.to_dict(), chart)

    def _repr_html_(self) -> str:
        return showing().as_html(self.to_dict())


Saved = TypeVar("Saved", bound=Result)


def require_free(command: str, out: "str | PathLike[str] | None", settings: Mapping[str, Any]) -> None:
    """Before the work starts."""
    if out is not None:
        showing().require_free(command, out, bool(settings.get("overwrite")))


def saved(result: Saved, out: "str | PathLike[str] | None", settings: Mapping[str, Any]) -> Saved:
    if out is not None:
        result.save(out, overwrite=bool(settings.get("overwrite")))
    return result


def plain(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if is_dataclass(value):
        content: dict[str, Any] = {}
        for each in fields(value):
            item = getattr(value, each.name)
            if each.name == "warnings":
                content |= with_codes(item)
            elif each.metadata == INLINE:
                content |= plain(item)
            elif each.compare and each.metadata != NOT_JSON and (item is not None or each.metadata != OPTIONAL):
                content[each.name] = plain(item)
        return content
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def showing() -> Any:
    from embsim.report import notebook  # the one import that points upwards

    return notebook
