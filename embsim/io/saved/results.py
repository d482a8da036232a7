"""What a run leaves in its `--out` folder: its results, and products such as records, spaces and mappings."""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from embsim.errors import InputError
from embsim.io.saved.bundles import SAVED_MAPPING, SAVED_SPACE, Bundle
from embsim.io.saved.formats import RESULTS
from embsim.io.saved.outputs import RESULTS_FILE, Outputs
from embsim.io.saved.selections import SELECTED, Parts, require_published, unpublished
from embsim.io.stores.locations import Location

JOINT, MAPPING, MAPPINGS, DICTIONARY = "joint", "mapping", "mappings", "dictionary.txt"
_DICTIONARY_RESULTS = b'"command": "dictionary"'
_ROWS_INDENTED = 2000


class Product(Enum):
    """The user's data among the results. Only a run that makes the same kind may replace it."""

    SELECTION = auto()
    SPACE = auto()
    JOINT_SPACES = auto()
    MAPPING = auto()
    """The folder itself is the saved mapping."""
    MAPPINGS = auto()
    """They lie in subfolders, beside a report."""
    DICTIONARY = auto()


def results_document(command: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return RESULTS.stamp({"command": command, **content, "versions": _versions()})


def as_json(document: Mapping[str, Any]) -> str:
    """Return JSON that is indented, unless it is too long to read: that takes five times as long."""
    rows = sum(len(value) for value in document.values() if isinstance(value, list))
    return json.dumps(document, indent=2 if rows <= _ROWS_INDENTED else None, allow_nan=False)


def find_results(location: Location) -> Location:
    """Return the results file that is, or lies in, this location. Of a study's store, that is the latest run's."""
    names = location.children()
    if RESULTS_FILE not in names:
        require_published(location)
    if "runs" in names:
        runs = location / "runs"
        dated = [(day, runs / study / day) for study in runs.children() for day in (runs / study).children()]
        finished = [(day, folder.url) for day, folder in dated if RESULTS_FILE in folder.children()]
        location = Location(max(finished)[1]) if finished else location
    return location / RESULTS_FILE if names else location


def require_no_other_products(folder: Location, product: Product | None) -> None:
    """Refuse a folder with another kind of product than this run makes. `overwrite` does not help."""
    for kind, place, description in _products_in(folder):
        if kind != product:
            raise InputError(
                f"{place} holds {description} of an earlier run, which this one would not replace. "
                "Move or remove that, or write elsewhere."
            )


def make_room(folder: Location, product: Product, bundle: Bundle, places: Sequence[Location], overwrite: bool) -> None:
    """Clear the earlier run from `folder`, so that a bundle can be saved in each of `places`.

    A lone bundle stays until its successor is whole. Several cannot be replaced at once, so they go first.
    """
    require_no_other_products(folder, product)
    for place in places:
        bundle.require_free(place, overwrite)
    earlier = [place for _, place, _ in _products_in(folder)]
    surplus = [place for place in earlier if place not in places]
    if surplus and not overwrite:
        raise InputError(
            f"{surplus[0]} is a {bundle.what} of an earlier run, and would be lost. "
            "Move it, write elsewhere, or add `overwrite=True`."
        )
    Outputs(folder).withdraw()
    for place in earlier if len(places) > 1 else surplus:
        bundle.remove(place)


def _products_in(folder: Location) -> Iterator[tuple[Product, Location, str]]:
    """Yield each product's kind, place and description."""
    names = folder.children()
    if unpublished(folder) or (SELECTED in names and Parts(folder / SELECTED).names()):
        yield Product.SELECTION, folder / SELECTED, "the selected records"
    if SAVED_SPACE.is_at(folder):
        yield Product.SPACE, folder, "the saved space"
    if SAVED_MAPPING.is_at(folder):
        yield Product.MAPPING, folder, "the saved mapping"
    if MAPPING in names and SAVED_MAPPING.is_at(folder / MAPPING):
        yield Product.MAPPINGS, folder / MAPPING, "the saved mapping"
    for kind, name, bundle in ((Product.JOINT_SPACES, JOINT, SAVED_SPACE), (Product.MAPPINGS, MAPPINGS, SAVED_MAPPING)):
        for child in (folder / name).children() if name in names else ():
            if bundle.is_at(folder / name / child):
                yield kind, folder / name / child, f"a {bundle.what}"
    results = folder / RESULTS_FILE
    if DICTIONARY in names and RESULTS.is_at(results) and _DICTIONARY_RESULTS in results.head(300):
        yield Product.DICTIONARY, folder / DICTIONARY, "the induced dictionary"


def _versions() -> dict[str, str]:
    """Return the versions of the libraries that can move a number."""
    versions = {"Python": platform.python_version()}
    for name in ("numpy", "scipy", "numba", "pyarrow", "gensim", "pyspark"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
