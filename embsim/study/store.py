"""What a study keeps beside its history: its cache, the claim to its name, and how each run ended.

A cache entry is named by what it was made from, so it is never stale, only unused. Two runs that make the same entry
write equivalent files, each of which appears whole or not at all.
"""

import os
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any

from embsim.errors import EmbsimError, InputError, NoText
from embsim.io.saved.bundles import MANIFEST, SAVED_SPACE, load_with_manifest, save_space
from embsim.io.saved.formats import USES, Format, digest, fingerprint
from embsim.io.saved.outputs import in_the_way_error
from embsim.io.stores.listing import File, list_files
from embsim.io.stores.locations import Location, without_secrets
from embsim.progress import log
from embsim.study.config import read_study
from embsim.study.model import Study
from embsim.tasks.embed.embedding import Embedding

PAIR = Format("embsim pair", 2)
_FIRST_SOUND_SPACE = 3
"""Spaces of earlier versions, and pairs of version 1, may come from misread tables and may quote personal data."""
_KINDS = ("spaces", "pairs", "reshuffles", "vectors")
_HALVES = ("-half-1", "-half-2")
_ENTRY = re.compile(r"/([0-9a-f]{24})(-half-[12]|\.json|\.npz)?(/[^/]+)?")
IDENTITY = Format("embsim study", 1)
OUTCOME = Format("embsim outcome", 1)


@dataclass(frozen=True)
class Cache:
    store: Location

    def load(self, key: str, name: str, halves: bool) -> Embedding | None:
        """Return None if the entry is missing, unfinished or damaged. It may lack the halves that are asked for."""
        whole = self._embedding(key, name)
        if not whole or not halves or whole.why_no_halves:
            return whole
        first, second = (self._embedding(key + suffix, name) for suffix in _HALVES)
        if not (first and second):
            return whole
        # A space that was built again without halves leaves the older ones behind.
        if not self.is_outdated(key) and any(self.is_outdated(key + suffix) for suffix in _HALVES):
            return whole
        return Embedding(whole.space, (first.space, second.space))

    def is_outdated(self, key: str) -> bool:
        """Tell whether this space was built by readers that have been mended since."""
        manifest = SAVED_SPACE.format.read(self.store / "spaces" / key / MANIFEST)
        return int(manifest["format_version"]) < _FIRST_SOUND_SPACE

    def save(self, key: str, embedding: Embedding) -> None:
        for suffix, half in zip(_HALVES, embedding.halves or (), strict=False):
            save_space(half, self.store / "spaces" / (key + suffix), tidy=False)
        save_space(embedding.space, self.store / "spaces" / key, tidy=False, why_no_halves=embedding.why_no_halves)

    def load_pair(self, key: str, accept_outdated: bool = False) -> dict[str, Any] | None:
        """Return None if the entry is missing, damaged or of an earlier version."""
        try:
            stored = PAIR.read(self.store / "pairs" / f"{key}.json")
        except InputError:
            return None
        if int(stored["format_version"]) < PAIR.version and not accept_outdated:
            return None
        return stored["pair"] if "pair" in stored and stored.get("checksum") == fingerprint(stored["pair"]) else None

    def save_pair(self, key: str, pair: Mapping[str, Any]) -> None:
        PAIR.write(self.store / "pairs" / f"{key}.json", {"checksum": fingerprint(pair), "pair": pair})

    def reshuffles(self, key: str) -> Location:
        return self.store / "reshuffles" / key

    def record_use(self, study: str, day: date, keys: Iterable[str], overwrite: bool) -> None:
        """Object stores keep no access times, so pruning goes by these records."""
        file = self.store / "uses" / f"{study}-{day}.json"
        if file.kind() and not (overwrite or USES.is_at(file)):
            raise in_the_way_error(file)
        USES.write(file, {"keys": sorted(set(keys))})

    def _embedding(self, key: str, name: str) -> Embedding | None:
        folder = self.store / "spaces" / key
        try:
            space, manifest = load_with_manifest(folder, name)
            return Embedding(space, why_no_halves=manifest.get("why_no_halves"))
        except InputError as error:
            if folder.children():
                log.warning("%s: the cached space will be rebuilt. %s", name, error)
            return None


@dataclass(frozen=True)
class Pruned:
    entry: str
    bytes: int


def prune_store(store: Location, days: float, dry_run: bool) -> list[Pruned]:
    """Remove the entries that no run has used lately. History and results are never touched."""
    if "uses" not in store.children():
        raise InputError(f"{store} is not a study's store. Give the `store` of a study that has run.")
    cutoff = time.time() - days * 86400
    records = {file: _keys_used_since(file, cutoff) for file in _files(store / "uses")}
    in_use = set().union(*records.values())
    pruned = []
    for kind in _KINDS:
        entries = defaultdict(list)
        folder = store / kind
        for file in _files(folder):
            match = _ENTRY.fullmatch(file.location.url.removeprefix(folder.url))
            if match:
                entries[match[1]].append(file)
        for key, files in entries.items():
            if key not in in_use and all(file.modified < cutoff for file in files):
                pruned.append(Pruned(f"{kind}/{key}", sum(file.size for file in files)))
                if not dry_run:
                    _remove(files, folder)
    return pruned


def _files(folder: Location) -> list[File]:
    try:
        return list_files(folder)
    except NoText:
        return []


def _keys_used_since(record: File, cutoff: float) -> set[str]:
    if record.modified < cutoff:
        return set()
    return set(USES.read(record.location)["keys"])


def _remove(files: list[File], kind_folder: Location) -> None:
    # Manifests first, so that an interrupted removal leaves an entry that is plainly unfinished.
    for file in sorted(files, key=lambda file: file.location.name != MANIFEST):
        file.location.remove()
    for folder in {file.location.parent for file in files} - {kind_folder}:
        if folder.kind() and not folder.children():
            folder.remove()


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


def record_outcome(study: Study, status: int, messages: Sequence[str]) -> None:
    run = os.environ.get("EMBSIM_RUN") or uuid.uuid4().hex
    finished = datetime.now(timezone.utc).isoformat(timespec="seconds")
    content = {"study": study.name, "run": run, "finished": finished, "status": status}
    OUTCOME.write(_file(study, run), content | {"messages": list(map(without_secrets, messages))})


def outcome_of(study: Study, run: str) -> dict[str, Any] | None:
    return OUTCOME.read(file) if (file := _file(study, run)).kind() else None


def _file(study: Study, run: str) -> Location:
    return study.store / "outcomes" / f"{study.name}-{digest(run)}.json"
