"""A study's claim to its name in a store, so that no two studies share a history."""

from collections.abc import Mapping
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.io.saved.formats import Format
from embsim.io.saved.outputs import in_the_way_error
from embsim.io.stores.locations import Location, without_secrets
from embsim.study.config import read_study
from embsim.study.model import Study

IDENTITY = Format("embsim study", 1)


def claim_name(study: Study, overwrite: bool) -> None:
    record, identity = study.store / "studies" / f"{study.name}.json", _identity(study)
    if record.kind() and not overwrite:
        if not IDENTITY.is_at(record):
            raise in_the_way_error(record)
        holder = IDENTITY.read(record)
        if holder.items() >= identity.items():
            return
        if holder["file"] != identity["file"] and not _continues(study, holder):
            raise InputError(
                f"{study.store} holds the history of another study called {study.name!r}, from {holder['file']}. "
                "Give this one a `name` of its own; if it is the same study, run it once with `overwrite=True`."
            )
    IDENTITY.write(record, identity)


def _identity(study: Study) -> dict[str, Any]:
    paths = {name: corpus.entry.path for name, corpus in study.corpora.items()}
    return {
        "file": str(study.file),
        "written": {name: without_secrets(path) for name, path in paths.items()},
        "resolved": {name: str(Location.of(path, study.folder)) for name, path in paths.items()},
        "pairs": [*([pair.a, pair.b] for pair in study.pairs), *([name, name] for name in study.watches)],
    }


def _continues(study: Study, holder: Mapping[str, Any]) -> bool:
    """For a study file in a new place. It must still make one of the holder's comparisons, on the same files."""
    own = _identity(study)
    shared = own["resolved"].keys() & holder["resolved"].keys()
    still_there = _still_runs(holder["file"], study)
    # Relative paths move along with a study, but mean other files in a copy of it.
    forms = ["resolved"] if still_there else ["resolved", "written"]
    same = {name for name in shared if any(own[form][name] == holder[form][name] for form in forms)}
    held = set(map(tuple, holder["pairs"]))
    return any((a, b) in held and {a, b} <= same for a, b in own["pairs"]) and (same == shared or not still_there)


def _still_runs(file: str, study: Study) -> bool:
    try:
        other = read_study(Location.of(file))
    except EmbsimError:
        return False
    return (other.name, other.store) == (study.name, study.store)
