"""The files that a command leaves in its `--out` folder."""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from embsim.storage.dictionaries import as_dictionary
from embsim.storage.saved.formats import RESULTS
from embsim.storage.saved.staging import require_published
from embsim.storage.stores.locations import Location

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
