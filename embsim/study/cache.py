"""A study's cache of spaces, scores and reshuffles.

An entry is named by what it was made from, so it is never stale, only unused. Two runs that make the same entry
write equivalent files, each of which appears whole or not at all.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from embsim.errors import InputError
from embsim.io.saved.bundles import MANIFEST, SAVED_SPACE, load_with_manifest, save_space
from embsim.io.saved.formats import USES, Format, fingerprint
from embsim.io.saved.outputs import in_the_way_error
from embsim.io.stores.listing import File, files_in
from embsim.io.stores.locations import Location
from embsim.progress import log
from embsim.tasks.embed.embedding import Embedding

PAIR = Format("embsim pair", 2)
_FIRST_SOUND_SPACE = 3
"""Spaces of earlier versions, and pairs of version 1, may come from misread tables and may quote personal data."""
_KINDS = ("spaces", "pairs", "reshuffles", "vectors")
_HALVES = ("-half-1", "-half-2")
_ENTRY = re.compile(r"/([0-9a-f]{24})(-half-[12]|\.json|\.npz)?(/[^/]+)?")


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
    records = {file: _keys_used_since(file, cutoff) for file in files_in(store / "uses")}
    in_use = set().union(*records.values())
    pruned = []
    for kind in _KINDS:
        entries = defaultdict(list)
        folder = store / kind
        for file in files_in(folder):
            match = _ENTRY.fullmatch(file.location.url.removeprefix(folder.url))
            if match:
                entries[match[1]].append(file)
        for key, files in entries.items():
            if key not in in_use and all(file.modified < cutoff for file in files):
                pruned.append(Pruned(f"{kind}/{key}", sum(file.size for file in files)))
                if not dry_run:
                    _remove(files, folder)
    return pruned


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
