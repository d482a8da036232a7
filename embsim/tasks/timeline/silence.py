"""Segments that fall silent. One source of several may stop, and the stream as a whole hardly shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile

import numpy as np
import pyarrow as pa

from embsim.corpus.documents import NO_SEGMENT
from embsim.corpus.hashing import hash_strings
from embsim.measures.streams.surges import SURELY_MISSING, volume_surprise
from embsim.report.masking import Masker
from embsim.tasks.timeline.summary import SILENT, Finding, Past, Segment, Summary

_MOST_SEGMENTS = 50
_FEWEST_APPEARANCES = 4
_DUE_IN_A_PAUSE = 5
"""Where fewer records are due, chance alone leaves none now and then."""


def segments_in(labels: pa.ChunkedArray) -> list[Segment]:
    """Return the segments of a sample's records, the largest first."""
    names, counts = labels.combine_chunks().value_counts().flatten()
    keys = hash_strings(names).astype(np.uint32)
    segments = (
        Segment(key, name.decode(errors="replace"), count)
        for key, name, count in zip(keys.tolist(), names.to_pylist(), counts.to_pylist(), strict=True)
    )
    return sorted(segments, key=lambda segment: (-segment.sampled, segment.key))


def remembered(segments: Sequence[Segment], masker: Masker) -> tuple[Segment, ...]:
    """Return the segments that later periods will look for."""
    named = [segment for segment in segments[:_MOST_SEGMENTS] if segment.name != NO_SEGMENT]
    return tuple(replace(segment, name=masker.mask(segment.name)) for segment in named)


def silences(period: Summary, present: Sequence[Segment], past: Past) -> Iterator[Finding]:
    """Yield a finding for each segment that has no record in the period's sample, and could be relied on for many."""
    comparable = [earlier for earlier in past.filled if earlier.group_by == period.group_by]
    if len(comparable) < past.calendar.learning or period.expected is None:
        return
    names = _recurring_segments(comparable)
    for key in sorted(names.keys() - {segment.key for segment in present}):
        usual = _without_outages(key, comparable)[-past.calendar.learning :]
        share = _usual_share(key, past.today, usual, past)
        # The other segments may be quiet too, and it is the smaller volume that must make the silence telling.
        due = share * period.sampled * min(1, period.expected / period.documents)
        expected = share * period.expected
        finding = Finding("", SILENT, past.today, segments={names[key]: 0}, silent_segment=key, expected=expected)
        last = _open_finding(key, past)
        if last:
            is_lasting = past.age_of(last.since) + 1 >= past.calendar.lasting
            yield replace(finding, id=last.id, since=last.since, is_lasting=is_lasting)
        elif due >= SURELY_MISSING and _is_beyond_its_habits(key, due, usual, past):
            yield finding


def _recurring_segments(periods: Sequence[Summary]) -> dict[int, str]:
    """Return their names by key. A column such as a conversation's id has thousands of others."""
    segments = [segment for period in periods for segment in period.segments]
    appearances = Counter(segment.key for segment in segments)
    return {segment.key: segment.name for segment in segments if appearances[segment.key] >= _FEWEST_APPEARANCES}


def _without_outages(key: int, periods: Sequence[Summary]) -> list[Summary]:
    """Leave out the periods in which the segment's silence alerted, unless that has become its normal."""
    accepted = {finding.id for period in periods for finding in period.findings if finding.is_lasting}

    def is_outage(finding: Finding) -> bool:
        return finding.silent_segment == key and finding.id not in accepted

    return [period for period in periods if not any(map(is_outage, period.findings))]


def _usual_share(key: int, start: date, periods: Sequence[Summary], past: Past) -> float:
    """A source may rest at weekends, so a day goes by its weekday."""
    alike = [period for period in periods if past.calendar.unit != "day" or period.start.weekday() == start.weekday()]
    return float(np.median([period.sampled_in(key) / period.sampled for period in alike] or [0]))


def _is_beyond_its_habits(key: int, due: float, periods: Sequence[Summary], past: Past) -> bool:
    """A segment that comes in bursts has been silent before when many of its records were due, or varies widely."""
    earlier = [
        (period.sampled_in(key), period.sampled * _usual_share(key, period.start, periods, past)) for period in periods
    ]
    has_paused = any(not count and was_due >= _DUE_IN_A_PAUSE for count, was_due in earlier)
    return not has_paused and volume_surprise(0, due, earlier) >= 1


def _open_finding(key: int, past: Past) -> Finding | None:
    """Return the latest finding of a silence that no record has ended, and that has not become the normal."""
    since_its_last_record = takewhile(lambda period: not period.sampled_in(key), reversed(past.filled))
    findings = (finding for period in since_its_last_record for finding in period.findings)
    latest = next((finding for finding in findings if finding.silent_segment == key), None)
    return None if latest and latest.is_lasting else latest
