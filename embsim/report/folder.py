"""The folder that `--out` names: checked before the work, and written after it."""

from collections.abc import Iterable, Mapping

from embsim.errors import InputError
from embsim.io.saved.formats import RESULTS
from embsim.io.saved.outputs import PAGE, RESULTS_FILE, Outputs
from embsim.io.saved.results import require_no_other_products, result_files
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import is_too_readable
from embsim.report.findings import Record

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
    require_no_other_products(command, folder)
    tables = (f"{table}.{kind}" for table in _TABLES.get(command, _OF_PAIRS) for kind in ("csv", "tex"))
    Outputs(folder, overwrite).require_free(["results.json", "report.html", *tables, *others])


def write_results(document: Record, folder: Location, overwrite: bool) -> Location:
    """Clears what an earlier result left there, and gives the report's page."""
    from embsim.report.page import report_files

    require_no_other_products(document["command"], folder, document)
    page = folder / PAGE
    # Drawing is most of the cost of a rerun that changed nothing.
    drawn = _shows(page, document) and not (page.is_local and is_too_readable(page.url))
    files = result_files(document) | ({} if drawn else report_files(document))
    Outputs(folder, overwrite).write(files, clear_others=not drawn)
    return page


def write_report(document: Record, files: Mapping[str, bytes], folder: Location, overwrite: bool) -> Location:
    """This puts a report that was drawn again beside its own results, or in a folder that holds no other run's."""
    results, page = folder / RESULTS_FILE, folder / PAGE
    has_results = RESULTS.is_at(results)
    if has_results and RESULTS.read(results) != document:
        raise InputError(f"{folder} holds the results of another run. Write this report elsewhere.")
    if not has_results:
        require_no_other_products(None, folder)
    is_same_run = has_results or _shows(page, document)
    Outputs(folder, overwrite).write(files, clear_others=not is_same_run)
    return page


def _shows(page: Location, document: Record) -> bool:
    from embsim.report.page import stamp_of

    return page.kind() == "file" and stamp_of(document).encode() in page.head(1000)
