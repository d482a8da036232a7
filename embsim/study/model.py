"""A study as its file declares it, whatever the date."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Annotated, Any, TypedDict

from annotated_types import Interval
from pydantic import BaseModel, ConfigDict, Field

from embsim.io.stores.locations import Location
from embsim.measures.evidence import Scoring
from embsim.option import SHARE, Help, declared, defaults_of
from embsim.options import DocumentOptions, EmbeddingOptions, EncoderOptions, SpaceOptions, asked_for, completed
from embsim.settings import Options, Settings, from_options
from embsim.tasks.compare import ScoringOptions
from embsim.tasks.compare.pairs import scoring_from
from embsim.tasks.drift import DriftTestOptions, SegmentOptions
from embsim.tasks.permutation import SignificanceOptions

Days = Annotated[int, Field(ge=1, le=3660)]
Path = Annotated[str, Field(pattern=r"^[^\x00]+$")]
DRIFT_ALPHA = 0.01


class AlertOptions(TypedDict, total=False):
    alert_on: Annotated[str, Help("The measure that alerts watch.", "heldout")]
    alert_below: Annotated[float | None, Interval(ge=-1, le=10**9), Help("Alert if the measure is below this.")]
    alert_drop: Annotated[float | None, Interval(ge=1e-12, le=1), Help("Alert if it is this far below its median.")]
    alert_different: Annotated[bool, Help("Alert if the same-domain test calls the pair different.")]
    alert_new_share: Annotated[float | None, SHARE, Help("Alert on drift in which this share is new or shifted.")]
    alert_volume: Annotated[
        float | None, Interval(ge=1e-9, le=5), Help("Alert if the number of documents is off its median by this share.")
    ]
    recent_runs: Annotated[int, Interval(ge=1, le=90), Help("The earlier dates in those medians.", 7)]


class CorpusOptions(SpaceOptions, EmbeddingOptions, total=False):
    pass


class SharedOptions(CorpusOptions, EncoderOptions, total=False):
    """A study's `settings`. Its `encoder` serves every comparison and watch that names none."""


class ComparisonOptions(ScoringOptions, EncoderOptions, SignificanceOptions, SegmentOptions, AlertOptions, total=False):
    permutations: Annotated[int, Interval(ge=0, le=1_000_000), Help("Reshuffles of the same-domain test, if any.", 0)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CorpusEntry(Keys):
    path: Path
    language: str | None = None
    domain: str | None = None
    last_days: Days = 1


class Induced(Keys):
    induce: tuple[str, str]
    """Two corpora, in the order of the dictionary's key."""


@dataclass(frozen=True)
class DeclaredCorpus:
    entry: CorpusEntry
    asked: Options
    pins: Options = field(default_factory=dict)
    """What the study's first run took from the data."""

    @property
    def options(self) -> Options:
        """Those of its space."""
        pins = {name: value for name, value in self.pins.items() if name in declared(SpaceOptions)}
        return completed(pins | asked_for(self.asked))

    @property
    def document_options(self) -> Options:
        """Those of its drift tests, which neither a preset nor the options of a space bear on."""
        names = declared(DocumentOptions) | declared(EmbeddingOptions)
        asked = {name: value for name, value in self.asked.items() if name in names}
        return completed({"tokenizer": self.pins.get("drift_tokenizer"), **asked})

    @property
    def settings(self) -> Settings:
        return from_options(Settings, self.options)

    @property
    def is_cut_by_time(self) -> bool:
        return self.settings.time_column is not None and self.settings.days is None

    @property
    def is_dated(self) -> bool:
        return "{date" in self.entry.path or self.is_cut_by_time


@dataclass(frozen=True)
class Leg:
    """One dictionary on the way from a language to another."""

    key: str
    reverse: bool
    into: str


class Routes:
    """The ways from one language to another, through the dictionaries that a study names."""

    def __init__(self, keys: Iterable[str]) -> None:
        """A language may hold a hyphen, as pt-BR does, so a key is cut at each. A wrong cut leads nowhere."""
        cuts = [(key, key[:cut], key[cut + 1 :]) for key in keys for cut, char in enumerate(key) if char == "-"]
        self._legs: dict[str, list[Leg]] = {}
        for reverse in (False, True):
            for key, first, second in cuts:
                start, end = (second, first) if reverse else (first, second)
                self._legs.setdefault(start, []).append(Leg(key, reverse, end))
        self._from: dict[str, dict[str, tuple[Leg, ...]]] = {}

    def between(self, source: str, target: str) -> tuple[Leg, ...] | None:
        """Return the one with the fewest pivots."""
        if source not in self._from:
            self._from[source] = reached = {source: tuple[Leg, ...]()}
            waiting = deque([source])
            while waiting:
                language = waiting.popleft()
                for leg in self._legs.get(language, ()):
                    if leg.into not in reached:
                        reached[leg.into] = (*reached[language], leg)
                        waiting.append(leg.into)
        return self._from[source].get(target)


@dataclass(frozen=True)
class PairEntry:
    a: str
    b: str
    days_ago: int
    """How much earlier `b` is taken."""
    given: Mapping[str, Any]
    route: tuple[Leg, ...] = ()
    """From the language of `a` to that of `b`."""
    is_bridged: bool = False
    """Whether they are declared to be in two languages, which only the encoder joins."""

    @property
    def pivots(self) -> list[str]:
        return [leg.into for leg in self.route[:-1]]

    @cached_property
    def options(self) -> Options:
        """Those that were given, and the defaults of the others. Only a test cleans a dictionary unasked."""
        return defaults_of(ComparisonOptions) | {"clean_dictionary": None} | dict(self.given)

    @cached_property
    def scoring(self) -> Scoring:
        return scoring_from(self.options)

    @property
    def revision(self) -> str | None:
        """That of its encoder, once `with_encoders` has opened it."""
        return getattr(self.options["encoder"], "revision", None)

    @property
    def has_test(self) -> bool:
        return bool(self.options["permutations"])

    @cached_property
    def drift(self) -> Options | None:
        """The options of the drift test, if the pair has one."""
        if self.options["alert_new_share"] is None and not self.options["group_by"]:
            return None
        given = {name: self.options[name] for name in defaults_of(SegmentOptions)}
        return defaults_of(DriftTestOptions) | given | {"alpha": DRIFT_ALPHA}

    @property
    def needs_halves(self) -> bool:
        """Across languages, the verdict rests on them."""
        is_across = self.route or self.is_bridged
        return bool(self.scoring.relative or (is_across if self.scoring.noise is None else self.scoring.noise))

    @property
    def has_direction(self) -> bool:
        """Whether it matters which side is `a`, the new text."""
        return bool(self.drift or self.options["alert_volume"])


@dataclass(frozen=True)
class Study:
    name: str
    file: Location
    store: Location
    corpora: Mapping[str, DeclaredCorpus]
    pairs: tuple[PairEntry, ...]
    dictionaries: Mapping[str, str | Induced]
    dictionary_encoding: str | None
    webhook: str | None = field(default=None, repr=False)
    watches: Mapping[str, Options] = field(default_factory=dict)
    """By the name of a corpus."""

    @property
    def folder(self) -> Location:
        """Relative paths start here."""
        return self.file.parent


def path_on(path: str, day: date) -> str:
    """Return a corpus's path with this day in place of {date} or {date:FORMAT}."""
    return re.sub(r"\{date(?::([^}]+))?\}", lambda match: day.strftime(match[1] or "%Y-%m-%d"), path)
