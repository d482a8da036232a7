"""A study as its file declares it, whatever the date."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from embsim.io.stores.locations import Location
from embsim.options import AlertOptions, DriftOptions, ExplainingOptions, PermutationOptions, ScoringOptions, Settings

Days = Annotated[int, Field(ge=1, le=3660)]
Path = Annotated[str, Field(pattern=r"^[^\x00]+$")]
DRIFT_ALPHA = 0.01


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
    settings: Settings
    drift_tokenizer: str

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


@dataclass(frozen=True)
class PairEntry:
    a: str
    b: str
    days_ago: int
    """How much earlier `b` is taken."""
    given: Mapping[str, Any]
    route: tuple[Leg, ...] = ()
    """From the language of `a` to that of `b`."""

    @property
    def pivots(self) -> list[str]:
        return [leg.into for leg in self.route[:-1]]

    @cached_property
    def scoring(self) -> ScoringOptions:
        return ScoringOptions.of(self.given)

    @property
    def test(self) -> PermutationOptions | None:
        return PermutationOptions.of(self.given) if self.given.get("permutations") else None

    @cached_property
    def alerts(self) -> AlertOptions:
        return AlertOptions.of(self.given)

    @cached_property
    def drift(self) -> DriftOptions | None:
        explaining = ExplainingOptions.of(self.given)
        if self.alerts.alert_new_share is None and not explaining.group_by:
            return None
        return replace(DriftOptions(**vars(explaining)), alpha=DRIFT_ALPHA)

    @property
    def needs_halves(self) -> bool:
        return bool(self.scoring.relative or self.scoring.noise)

    @property
    def has_direction(self) -> bool:
        """Whether it matters which side is `a`, the new text."""
        return bool(self.drift or self.alerts.alert_volume)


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

    @property
    def folder(self) -> Location:
        """Relative paths start here."""
        return self.file.parent
