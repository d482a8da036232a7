"""The store's cache. An entry is named by what it was made from, so it is never stale, only unused.

Two runs that make the same entry write equivalent files, each of which appears whole or not at all.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from embsim.api.building import Built
from embsim.errors import InputError
from embsim.progress import log
from embsim.spaces.space import Space
from embsim.storage.documents import Format, fingerprint
from embsim.storage.locations import Location
from embsim.storage.saved_space import load_space, save_space

PAIR = Format("embsim pair", 1)
USES = Format("embsim cache uses", 1)
KINDS = ("spaces", "pairs", "reshuffles")
_HALVES = ("-half-1", "-half-2")


@dataclass(frozen=True)
class Cache:
    store: Location

    def load(self, key: str, name: str, halves: bool) -> Built | None:
        """None if the entry is missing, unfinished or damaged."""
        if not (space := self._space(key, name)):
            return None
        if not halves or Built(space).cannot_be_halved:
            return Built(space)
        first, second = (self._space(key + suffix, name) for suffix in _HALVES)
        return Built(space, (first, second)) if first and second else None

    def save(self, key: str, built: Built) -> None:
        for suffix, space in (*zip(_HALVES, built.halves or (), strict=False), ("", built.space)):
            save_space(space, self.store / "spaces" / (key + suffix), tidy=False)

    def load_pair(self, key: str) -> dict[str, Any] | None:
        try:
            stored = PAIR.read(self.store / "pairs" / f"{key}.json")
        except InputError:
            return None
        return stored["pair"] if "pair" in stored and stored.get("checksum") == fingerprint(stored["pair"]) else None

    def save_pair(self, key: str, pair: Mapping[str, Any]) -> None:
        PAIR.write(self.store / "pairs" / f"{key}.json", {"checksum": fingerprint(pair), "pair": pair})

    def reshuffles(self, key: str) -> Location:
        return self.store / "reshuffles" / key

    def record_use(self, study: str, day: date, keys: Iterable[str]) -> None:
        """Object stores keep no access times, so pruning goes by these records."""
        USES.write(self.store / "uses" / f"{study}-{day}.json", {"keys": sorted(set(keys))})

    def _space(self, key: str, name: str) -> Space | None:
        folder = self.store / "spaces" / key
        try:
            return load_space(folder, name)
        except InputError as error:
            if folder.children():
                log.warning("%s: the cached space will be rebuilt. %s", name, error)
            return None
