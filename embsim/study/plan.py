"""What a study comes to on one date: the files of each corpus, and the cache keys that follow from them."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from embsim.api.inputs import Input, input_from_files
from embsim.errors import EmbsimError, InputError
from embsim.settings import Settings
from embsim.storage.documents import fingerprint
from embsim.storage.listing import File, list_files
from embsim.storage.locations import Location
from embsim.study.comparisons import PairEntry
from embsim.study.config import Study
from embsim.study.schema import CorpusEntry

_LISTINGS_AT_ONCE = 8


@dataclass(frozen=True)
class Listing:
    locations: tuple[Location, ...]
    files: tuple[File, ...]
    missing: tuple[str, ...]
    """Why some of the locations gave no files."""

    @classmethod
    def of(cls, locations: Sequence[Location]) -> "Listing":
        files: list[File] = []
        missing = []
        for location in locations:
            try:
                files += list_files(location)
            except InputError as error:
                missing.append(str(error))
            except EmbsimError as error:  # the store failed, so nothing is known
                return cls(tuple(locations), (), (str(error),))
        return cls(tuple(locations), tuple(dict.fromkeys(files)), tuple(missing))

    @property
    def versions(self) -> list[tuple[str, int, str]]:
        return [(str(file.location), file.size, file.version) for file in self.files]

    def require_files(self) -> None:
        if not self.files:
            raise InputError(self.missing[-1])

    def require_unchanged(self) -> None:
        """Or what was read would be cached under the key of what was listed."""
        if changed := set(self.files) - set(Listing.of(self.locations).files):
            raise EmbsimError(f"{changed.pop().location} changed during the run. Run the study again.")


@dataclass(frozen=True)
class PlannedCorpus:
    name: str
    entry: CorpusEntry
    settings: Settings
    listing: Listing
    halves: bool

    @cached_property
    def key(self) -> str:
        return fingerprint(self.listing.versions, self.settings)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.listing.files)

    def input(self, master: str | None) -> Input:
        self.listing.require_files()
        return input_from_files(self.listing.locations[-1], self.listing.files, self.name, self.settings, master)


@dataclass(frozen=True)
class PlannedPair:
    a: PlannedCorpus
    b: PlannedCorpus
    entry: PairEntry
    dictionary: Listing | None
    dictionary_encoding: str | None

    @property
    def scoring_options(self) -> dict[str, object]:
        return self.entry.options.model_dump(exclude={"alert_below", "alert_drop", "recent_runs", "score_on"})

    @cached_property
    def key(self) -> str:
        sides = [(side.name, side.key) for side in (self.a, self.b)]
        dictionary = self.dictionary and (self.dictionary.versions, self.dictionary_encoding)
        return fingerprint(sides, dictionary, self.entry.reverse, self.scoring_options)

    @property
    def method(self) -> str:
        """Scores from different days can be compared only if this is the same."""
        return fingerprint(self.a.settings, self.b.settings, self.entry.options.sample_words)


@dataclass(frozen=True)
class Plan:
    study: Study
    date: date
    corpora: Mapping[str, PlannedCorpus]
    pairs: tuple[PlannedPair, ...]


def make_plan(study: Study, day: date) -> Plan:
    """Lists files and reads none. Corpora that no comparison names are left alone."""

    def locate(path: str, days_ago: int = 0) -> Location:
        when = day - timedelta(days_ago)
        dated = re.sub(r"\{date(?::([^}]+))?\}", lambda found: when.strftime(found[1] or "%Y-%m-%d"), path)
        return Location.of(dated, study.folder)

    def plan_corpus(name: str, days_ago: int) -> PlannedCorpus:
        entry, settings = study.corpora[name]
        locations = dict.fromkeys(locate(entry.path, days_ago + back) for back in reversed(range(entry.last_days)))
        halves = any(pair.options.relative for pair in study.pairs if (name, days_ago) in _sides(pair))
        return PlannedCorpus(
            f"{name}@-{days_ago}d" if days_ago else name, entry, settings, Listing.of([*locations]), halves
        )

    order = list(study.corpora)
    needed = sorted({side for pair in study.pairs for side in _sides(pair)}, key=lambda s: (order.index(s[0]), s[1]))
    with ThreadPoolExecutor(_LISTINGS_AT_ONCE) as pool:
        corpora = dict(zip(needed, pool.map(lambda side: plan_corpus(*side), needed), strict=True))
    dictionaries = {path: Listing.of([locate(path)]) for path in {pair.dictionary for pair in study.pairs} if path}
    pairs = tuple(
        PlannedPair(
            corpora[pair.a, 0],
            corpora[pair.b, pair.days_ago],
            pair,
            dictionaries.get(pair.dictionary or ""),
            study.dictionary_encoding,
        )
        for pair in study.pairs
    )
    return Plan(study, day, {corpus.name: corpus for corpus in corpora.values()}, pairs)


def _sides(pair: PairEntry) -> tuple[tuple[str, int], tuple[str, int]]:
    return (pair.a, 0), (pair.b, pair.days_ago)
