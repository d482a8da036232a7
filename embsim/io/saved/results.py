"""The files that a command leaves in its `--out` folder."""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from embsim.errors import InputError
from embsim.io.saved.bundles import SAVED_MAPPING, SAVED_SPACE, Bundle
from embsim.io.saved.formats import RESULTS
from embsim.io.saved.outputs import RESULTS_FILE, Outputs
from embsim.io.saved.selections import SELECTED, Parts
from embsim.io.saved.staging import require_published, unpublished
from embsim.io.stores.locations import Location
from embsim.io.word_lists import as_dictionary

_ROWS_INDENTED = 2000


def results_document(command: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return RESULTS.stamp({"command": command, **content, "versions": _versions()})


def as_json(document: Mapping[str, Any]) -> str:
    """Indented, unless it is too long for anyone to read: that takes five times as long, and twice the bytes."""
    rows = sum(len(value) for value in document.values() if isinstance(value, list))
    return json.dumps(document, indent=2 if rows <= _ROWS_INDENTED else None, allow_nan=False)


def result_files(document: Mapping[str, Any]) -> dict[str, bytes]:
    files, pairs = {"results.json": f"{as_json(RESULTS.stamp(document))}\n".encode()}, document.get("pairs", [document])
    for pair in pairs:
        prefix = f"{pair['a']}--{pair['b']}.".replace("/", "_") if len(pairs) > 1 else ""
        for kind in ("kept", "rejected"):
            if f"{kind}_pairs" in pair:
                files[f"{prefix}{kind}-pairs.txt"] = as_dictionary(pair[f"{kind}_pairs"])
    return files


def find_results(location: Location) -> Location:
    names = location.children()
    if "results.json" not in names:
        require_published(location)
    if "runs" in names:
        runs = location / "runs"
        dated = [(day, runs / study / day) for study in runs.children() for day in (runs / study).children()]
        finished = [(day, folder.url) for day, folder in dated if "results.json" in folder.children()]
        location = Location(max(finished)[1]) if finished else location
    return location / "results.json" if names else location


def _versions() -> dict[str, str]:
    """Of the libraries that can move a number."""
    found = {"Python": platform.python_version()}
    for name in ("numpy", "scipy", "numba", "pyarrow", "gensim", "pyspark"):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


JOINT, MAPPING, MAPPINGS = "joint", "mapping", "mappings"
_DICTIONARY = "dictionary.txt"
_DICTIONARY_RESULTS = b'"command": "dictionary"'


def require_no_other_products(command: str | None, folder: Location, document: Mapping[str, Any] | None = None) -> None:
    """Only a run that makes the same kind may replace them. `overwrite` does not help, as they are the user's data.

    `command` is None for a run that makes none. Once the run's `document` is known, it tells what was made.
    """
    for maker, place, what in _products_in(folder):
        if maker != command or (document is not None and not _has_made(document, folder, place)):
            raise InputError(
                f"{place} holds {what} of an earlier run, which this one would not replace. "
                "Move or remove that, or write elsewhere."
            )


def make_room(command: str, folder: Location, bundle: Bundle, homes: Sequence[Location], overwrite: bool) -> None:
    """This clears the earlier run from `folder`, so that a bundle can be saved in each of `homes`.

    A lone bundle stays until its successor is whole. Several cannot be replaced at once, so they go first.
    """
    require_no_other_products(command, folder)
    for home in homes:
        bundle.require_free(home, overwrite)
    earlier = [place for _, place, _ in _products_in(folder)]
    surplus = [place for place in earlier if place not in homes]
    if surplus and not overwrite:
        raise InputError(
            f"{surplus[0]} is a {bundle.what} of an earlier run, and would be lost. "
            "Move it, write elsewhere, or add `overwrite=True`."
        )
    Outputs(folder).withdraw()
    for place in earlier if len(homes) > 1 else surplus:
        bundle.remove(place)


def _has_made(document: Mapping[str, Any], folder: Location, place: Location) -> bool:
    """`compare` makes joint spaces only if it is asked to, and can."""
    return place.parent != folder / JOINT or bool(document.get("joint"))


def _products_in(folder: Location) -> Iterator[tuple[str, Location, str]]:
    """Each comes as the command that made it, its place, and what it is."""
    names = folder.children()
    if unpublished(folder) or (SELECTED in names and Parts(folder / SELECTED).names()):
        yield "select", folder / SELECTED, "the selected records"
    if SAVED_SPACE.is_at(folder):
        yield "embed", folder, "the saved space"
    if SAVED_MAPPING.is_at(folder):
        yield "fit_mapping", folder, "the saved mapping"
    if MAPPING in names and SAVED_MAPPING.is_at(folder / MAPPING):
        yield "map", folder / MAPPING, "the saved mapping"
    for command, name, bundle in (("compare", JOINT, SAVED_SPACE), ("map", MAPPINGS, SAVED_MAPPING)):
        homes = [folder / name / child for child in (folder / name).children()] if name in names else []
        yield from ((command, home, f"a {bundle.what}") for home in homes if bundle.is_at(home))
    results = folder / RESULTS_FILE
    if _DICTIONARY in names and RESULTS.is_at(results) and _DICTIONARY_RESULTS in results.head(300):
        yield "dictionary", folder / _DICTIONARY, "the induced dictionary"
