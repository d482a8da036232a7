"""What is kept of a period: counts by hash, its largest segments, and what was found in it. Later ones go by these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.measures.streams.tally import Tally, counts_by_period
from embsim.measures.streams.topics import usual_rates
from embsim.tasks.timeline.calendar import MEMORY, Calendar

TOPIC, CREEP, UNREADABLE, SILENT = "topic", "creep", "unreadable", "silent"
CAUSES_OF_THE_WHOLE = ("missing", "stopped", "fall", "jump")
VOLUME_CAUSES = (*CAUSES_OF_THE_WHOLE, SILENT)


@dataclass(frozen=True)
class Example:
    id: str
    text: str | None


@dataclass(frozen=True)
class Segment:
    """The sampled records with one value of `group_by`."""

    key: int
    """A hash of that value, since its name may be masked."""
    name: str
    sampled: int


@dataclass(frozen=True)
class Finding:
    """An incident or a creep, as one period shows it."""

    id: str
    cause: str
    since: date
    documents: int = 0
    words: tuple[str, ...] = ()
    key_words: Mapping[int, float] = field(default_factory=dict)
    """By these hashes a topic is known again."""
    sampled_share: float = 0
    has_risen: bool = False
    is_lasting: bool = False
    """Whether this is the period in which it became the normal."""
    segments: Mapping[str, int] = field(default_factory=dict)
    """The segment with most of its records, if there are segments."""
    examples: tuple[Example, ...] = ()
    silent_segment: int | None = None
    """The key of the segment whose silence this is."""
    expected: float | None = None
    """The documents that this segment should have had."""
    last_seen: date | None = None
    """The start of the last period in which it had any."""
    overdue: float = 0
    """The documents that it should have had between then and this period."""


@dataclass(frozen=True)
class Summary:
    start: date
    documents: int
    sampled: int = 0
    expected: float | None = None
    """The number of documents that the past foretold."""
    quiet_days: int = 0
    """The days at the end of a week or month that have no records."""
    surprise: float | None = None
    """Of the most unusual topic, where 1 is just enough to alert. It is None until there is enough past."""
    new_strength: float | None = None
    """Of the strongest topic that was no incident yet, allowing for the period's size."""
    findings: tuple[Finding, ...] = ()
    faulty: Mapping[str, int] = field(default_factory=dict)
    """By cause, the sampled records that look so, whether or not they were too many."""
    series: tuple[int, ...] = ()
    """The hashtags that have ever named a topic."""
    centre: tuple[float, ...] = ()
    """Of the first vectors that the stream had."""
    tallies: Mapping[str, Tally] = field(default_factory=dict)
    """Of the sample's `words`, repeated `messages`, `wordings` and `lengths`."""
    worded: int = 0
    """The records whose words were tallied."""
    is_learning: bool = True
    checksum: int = 0
    """Of the period's records."""
    group_by: str | None = None
    segments: tuple[Segment, ...] = ()
    """The largest ones."""

    @property
    def lists_records(self) -> bool:
        return any(finding.cause not in (*VOLUME_CAUSES, CREEP, UNREADABLE) for finding in self.findings)

    def has(self, *causes: str) -> bool:
        return any(finding.cause in causes for finding in self.findings)

    def sampled_in(self, segment_key: int) -> int:
        return next((segment.sampled for segment in self.segments if segment.key == segment_key), 0)

    def without_tallies(self) -> "Summary":
        return replace(self, tallies={})


def sightings_in(
    periods: Sequence[Summary], is_wanted: Callable[[Finding], bool]
) -> list[list[tuple[Summary, Finding]]]:
    """Return, for each incident, the periods that showed it so."""
    by_id: dict[str, list[tuple[Summary, Finding]]] = {}
    for period in periods:
        for finding in filter(is_wanted, period.findings):
            by_id.setdefault(finding.id, []).append((period, finding))
    return list(by_id.values())


@dataclass(frozen=True, eq=False)
class Past:
    """The periods before the one that starts `today`, oldest first, and empty ones too."""

    calendar: Calendar
    today: date
    periods: Sequence[Summary]

    @classmethod
    def of(cls, calendar: Calendar, today: date, earlier: Sequence[Summary]) -> "Past":
        """Keep as many of the earlier periods as a monitor remembers."""
        first, filled = len(earlier), 0
        while first and filled < MEMORY:
            first -= 1
            filled += bool(earlier[first].sampled)
        return cls(calendar, today, earlier[first:])

    @cached_property
    def filled(self) -> list[Summary]:
        return [period for period in self.periods if period.sampled]

    @cached_property
    def worded(self) -> list[Summary]:
        return [period for period in self.periods if period.worded]

    @cached_property
    def accepted(self) -> set[str]:
        """The ids of the incidents that have become the normal."""
        return {finding.id for period in self.periods for finding in period.findings if finding.is_lasting}

    @property
    def is_learning(self) -> bool:
        return len(self.filled) < self.calendar.learning

    def age_of(self, start: date) -> int:
        return self.calendar.between(start, self.today)

    def normal(self, *causes: str) -> list[Summary]:
        """Return the periods with documents that show what is normal today, as to faults with these causes."""
        lasting = [f for period in self.periods for f in period.findings if f.is_lasting and f.cause in causes]
        since = lasting[-1].since if lasting else date.min

        def is_sound(period: Summary) -> bool:
            return all(finding.id in self.accepted for finding in period.findings if finding.cause in causes)

        return [period for period in self.filled if period.start >= since and is_sound(period)] or self.filled


@dataclass(frozen=True, eq=False)
class WordHistory:
    """The past counts of some words, with a row for each period that had words."""

    past: Past
    counts: Floats
    totals: Floats
    records: Floats

    @classmethod
    def of(cls, past: Past, words: Ints) -> "WordHistory":
        tallies = [period.tallies["words"] for period in past.worded]
        totals = np.array([tally.total for tally in tallies], np.float32)
        records = np.array([period.worded for period in past.worded], np.float32)
        return cls(past, counts_by_period(tallies, words), totals, records)

    def rows_before(self, start: date) -> int:
        return sum(period.start < start for period in self.past.worded)

    def usual_rates(self, rows: int, lengths: Ints) -> Floats:
        """Return the words' rates by the first rows, for records with so many distinct words."""
        rates = usual_rates(self.counts[:rows], self.totals[:rows], self.past.calendar.apart, lengths.sum())
        # In texts that were cut short, the words that open them would seem to burst.
        usual_length = self.totals[:rows].sum() / self.records[:rows].sum()
        return rates * max(1, usual_length / lengths.mean())
