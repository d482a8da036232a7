"""The way from one language to another, through the dictionaries that a study names."""

from collections import deque
from collections.abc import Iterable

from embsim.study.model import Leg


class Routes:
    def __init__(self, keys: Iterable[str]) -> None:
        """A language may hold a hyphen, as pt-BR does, so a key is cut at each. A wrong cut leads nowhere."""
        cuts = [(key, key[:at], key[at + 1 :]) for key in keys for at, char in enumerate(key) if char == "-"]
        self._legs: dict[str, list[Leg]] = {}
        for reverse in (False, True):
            for key, first, second in cuts:
                start, end = (second, first) if reverse else (first, second)
                self._legs.setdefault(start, []).append(Leg(key, reverse, end))
        self._from: dict[str, dict[str, tuple[Leg, ...]]] = {}

    def between(self, source: str, target: str) -> tuple[Leg, ...] | None:
        """The one with the fewest pivots."""
        if source not in self._from:
            self._from[source] = reached = {source: tuple[Leg, ...]()}
            waiting = deque([source])
            while waiting:
                for leg in self._legs.get(language := waiting.popleft(), ()):
                    if leg.into not in reached:
                        reached[leg.into] = (*reached[language], leg)
                        waiting.append(leg.into)
        return self._from[source].get(target)
