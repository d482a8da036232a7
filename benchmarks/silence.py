"""How soon `timeline` finds a source that stops, and how often it takes a pause for that. DATA holds streams/.

Only the daily counts of the health stream's outlets are used. The rule was settled on the first half of its days.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from embsim.tasks.timeline.calendar import CALENDARS
from embsim.tasks.timeline.segments import silences
from embsim.tasks.timeline.summary import Past, Segment, Summary
from embsim.tasks.timeline.volume import expected_volume

_DAYS = CALENDARS["day"]
_TRIALS = 200
_FEWEST_A_DAY = 3
_DAYS_WAITED = 14
_DAYS_AROUND = 3
_WEEKDAYS = [1, 1, 1, 1, 1, 0.3, 0.3]


def judged(counts: pd.DataFrame, known: Sequence[Summary] = ()) -> list[Summary]:
    """Judge each day after the known ones. `counts` has a row for each day and a column for each source."""
    summaries = list(known)
    for day, row in zip(counts.index[len(known) :], counts.to_numpy()[len(known) :].tolist(), strict=True):
        past = Past.of(_DAYS, day, summaries)
        segments = tuple(Segment(key, str(key), count) for key, count in enumerate(row) if count)
        summary = Summary(day, sum(row), sum(row), expected_volume(past), segments=segments)
        findings = silences(summary, segments, past) if segments else ()
        named = (replace(finding, id=f"{finding.since} {finding.silent_segment}") for finding in findings)
        summaries.append(replace(summary, findings=tuple(named)))
    return summaries


def alerts_in(summaries: Sequence[Summary]) -> list[tuple[int, int]]:
    """Return the day and the source of each alert, both by number."""
    return [
        (day, finding.silent_segment)
        for day, summary in enumerate(summaries)
        for finding in summary.findings
        if finding.since == summary.start
    ]


def days_to_alert(counts: pd.DataFrame, summaries: Sequence[Summary], first_day: int) -> np.ndarray:
    """Stop a source that is sending, on a random day. A stop that is missed takes infinitely long."""
    rng = np.random.default_rng(0)
    delays = []
    while len(delays) < _TRIALS:
        day, source = rng.integers([first_day, 0], [len(counts) - _DAYS_WAITED, counts.shape[1]])
        before, after = np.split(counts.iloc[:, source].to_numpy(), [day])
        is_sending = before[-_DAYS_AROUND:].any() and after[:_DAYS_AROUND].any()
        if is_sending and before[-_DAYS.learning :].mean() >= _FEWEST_A_DAY:
            stopped = counts.iloc[: day + _DAYS_WAITED].copy()
            stopped.iloc[day:, source] = 0
            alerts = alerts_in(judged(stopped, summaries[:day])[day:])
            delays.append(next((1 + waited for waited, silent in alerts if silent == source), np.inf))
    return np.array(delays)


def bursty_sources(dispersion: float, weeks: int = 100, sources: int = 50) -> pd.DataFrame:
    """Return negative binomial counts of sources that never stop."""
    rng = np.random.default_rng(0)
    rates = np.outer(np.tile(_WEEKDAYS, weeks), np.geomspace(0.3, 100, sources))
    counts = rng.poisson(rates * rng.gamma(1 / dispersion, dispersion, rates.shape))
    return pd.DataFrame(counts, pd.date_range("2020-01-06", periods=len(counts)).date)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    records = pd.read_json(data / "streams/health.en.jsonl.gz", lines=True)
    counts = pd.crosstab(pd.to_datetime(records["created"]).dt.date, records["source"])
    summaries, half = judged(counts), len(counts) // 2
    delays = days_to_alert(counts, summaries, half)
    found = np.isfinite(delays).sum()
    print(f"{found} of {_TRIALS} planted stops alert within {_DAYS_WAITED} days, half by day {np.median(delays):.0f}")
    alerts = [(day, source) for day, source in alerts_in(summaries) if day >= half]
    brief = sum(counts.iloc[day : day + 7, source].any() for day, source in alerts)
    print(f"as it is, {len(counts) - half} days have {len(alerts)} alerts, of which {brief} end within a week")
    for dispersion in (0.01, 0.5, 2):
        generated = bursty_sources(dispersion)
        print(f"dispersion {dispersion}: {len(alerts_in(judged(generated)))} alerts in {generated.size:,} source-days")


if __name__ == "__main__":
    main()
