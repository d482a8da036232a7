"""The folder that `--out` names: checked before the work, and written after it."""

from collections.abc import Iterable

from embsim.report.findings import Record
from embsim.storage.saved.outputs import Outputs
from embsim.storage.saved.results import result_files
from embsim.storage.stores.locations import Location

_OF_PAIRS = ("pairs", "changed-words", "inputs")
_OF_DRIFTS = ("drifts", "examples", "segments", "inputs")
_TABLES = {
    "embed": ("inputs",),
    "dictionary": ("entries", "inputs"),
    "map": ("mappings",),
    "drift": _OF_DRIFTS,
    "words": ("words", "missing", "inputs"),
    "select": ("sources", "budgets", "inputs"),
    "run": (*_OF_PAIRS, *_OF_DRIFTS, "history"),
}


def require_free(command: str, folder: Location, overwrite: bool, others: Iterable[str] = ()) -> None:
    folder.require_writable()
    tables = (f"{table}.{kind}" for table in _TABLES.get(command, _OF_PAIRS) for kind in ("csv", "tex"))
    Outputs(folder, overwrite).require_free(["results.json", "report.html", *tables, *others])


def write_results(document: Record, folder: Location, overwrite: bool) -> Location:
    """Clears what an earlier result left there, and gives the report's page."""
    from embsim.report.page import report_files, stamp_of

    page = folder / "report.html"
    # Drawing is most of the cost of a rerun that changed nothing.
    drawn = page.kind() == "file" and stamp_of(document).encode() in page.head(1000)
    files = result_files(document) | ({} if drawn else report_files(document))
    Outputs(folder, overwrite).write(files, clear_others=not drawn)
    return page
