"""Real and generated streams, and topics planted in their periods."""

import gzip
import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from embsim.encoders.encoder import Encoder
from embsim.option import validated
from embsim.report.masking import Masker
from embsim.settings import ALL_DAYS
from embsim.tasks.inputs import resolve
from embsim.tasks.timeline import FALSE_ALERTS, TimelineOptions
from embsim.tasks.timeline.calendar import CALENDARS
from embsim.tasks.timeline.features import Features
from embsim.tasks.timeline.monitor import Judged, Monitor
from embsim.tasks.timeline.stream import opened, read_records
from embsim.tasks.timeline.summary import Past, Summary

STREAMS = {"health": ("health.en", "week"), "curl": ("curl.en", "month"), "weibo": ("weibo.zh", "day")}
PLANTED = "planted"


def read_json_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def by_label(path: Path) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for record in read_json_lines(path):
        texts.setdefault(record["label"], []).append(record["text"])
    return dict(sorted(texts.items()))


def by_period(records: list[dict], every: str) -> dict[date, list[str]]:
    calendar = CALENDARS[every]
    texts: dict[date, list[str]] = {}
    for record in records:
        texts.setdefault(calendar.start_of(date.fromisoformat(record["created"][:10])), []).append(record["text"])
    return dict(sorted(texts.items()))


def samples_of(
    periods: list[tuple[list[str], list[str]]], encoder: Encoder | None = None
) -> tuple[list[Features], Monitor]:
    """Read each period's own texts and its planted ones as `timeline` does. The planted are in a segment of theirs."""
    days = [date(2000, 1, 1) + timedelta(number) for number in range(len(periods))]
    rows = [
        {"text": text, "day": str(day), "origin": origin}
        for day, period in zip(days, periods, strict=True)
        for origin, texts in zip(("own", PLANTED), period, strict=True)
        for text in texts
    ]
    options = validated(TimelineOptions, {"time_column": "day", "text_column": "text", "days": ALL_DAYS})
    [source] = resolve([pa.Table.from_pylist(rows)], options)
    with opened(read_records(source, "origin"), CALENDARS["day"], "origin", encoder) as stream:
        return list(stream.samples(days)), Monitor(stream.tokenizer, Masker(), FALSE_ALERTS)


@dataclass(frozen=True)
class Watched:
    """A stream that has been judged. A period can be judged again with other records, since its past stays."""

    every: str
    monitor: Monitor
    summaries: list[Summary]

    @classmethod
    def of(cls, every: str, starts: list[date], samples: list[Features], monitor: Monitor) -> "Watched":
        watched = cls(every, monitor, [])
        for start, sample in zip(starts, samples, strict=True):
            watched.summaries.append(watched.judge(start, sample).summary)
        return watched

    def judge(self, start: date, sample: Features) -> Judged:
        earlier = [summary for summary in self.summaries if summary.start < start]
        return self.monitor.judge(Past.of(CALENDARS[self.every], start, earlier), len(sample), sample)

    def trial(self, start: date, sample: Features) -> list[tuple[float, float]]:
        """Return the precision and recall of each topic that begins and is mostly planted."""
        judged = self.judge(start, sample)
        is_planted = np.array(sample.table["segment"].to_pylist()) == PLANTED.encode()
        begun = [f.id for f in judged.summary.findings if f.cause == "topic" and f.since == start]
        hits = [(judged.members[name] & is_planted).sum() for name in begun]
        found = [
            (hit / judged.members[name].sum(), hit / is_planted.sum()) for name, hit in zip(begun, hits, strict=True)
        ]
        return [(precision, recall) for precision, recall in found if precision > 0.5]
