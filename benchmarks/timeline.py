"""`timeline` on real streams: how often it alerts, and how well it finds topics that are planted in them.

DATA holds streams/, intents/ and reviews/. The method was settled on the first five eighths of health and curl, with
every second intent and tag. Planted topics here are the other intents and tags, in the later periods.
"""

from itertools import chain
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

import embsim
from benchmarks.drift import evidently_finds_drift
from benchmarks.encodings import ENGLISH, remembering
from benchmarks.reviews import read_reviews
from benchmarks.streams import STREAMS, Watched, by_label, by_period, read_json_lines, samples_of
from embsim.encoders.encoder import Encoder
from embsim.tasks.timeline.calendar import CALENDARS, day_numbered

_TUNED_ON = 5 / 8
_SHUFFLES = 5
_DAYS_OF_REVIEWS, _REVIEWS_A_DAY, _PLANTED_REVIEWS = 36, 500, 30
_PERIODS_OF_REFERENCE = 4
_SLOW_PERIODS = 20
# stream, source of topics, share of the period, fewest documents in it
_PLANTINGS = (
    ("health", "banking77", 0.1, 200),
    ("health", "banking77", 0.05, 200),
    ("curl", "banking77", 0.2, 0),
    ("curl", "stackoverflow", 0.2, 0),
)


def topics_begin(timeline: embsim.Timeline) -> np.ndarray:
    """Return, for each period that was judged, whether a topic begins in it."""
    starts = {incident.start for incident in timeline.incidents if incident.kind == "topic"}
    return np.array([period.start in starts for period in timeline.periods if not period.learning])


def alerts(records: dict[str, list[dict]], show: bool) -> None:
    for name, (_, every) in STREAMS.items():
        table = pa.Table.from_pylist(records[name])
        timeline = embsim.timeline(table, time_column="created", every=every)
        begin = topics_begin(timeline)
        later = begin[-round((1 - _TUNED_ON) * len(timeline.periods)) :]
        others = sum(incident.kind != "topic" for incident in timeline.incidents)
        print(f"{name}: a topic begins in {begin.sum()} of {len(begin)} periods ({begin.mean():.1%}),")
        print(f"  {later.sum()} of the later {len(later)}; {others} broken feeds, {len(timeline.changes)} changes")
        for incident in timeline.incidents if show else ():
            print("   ", incident.id, incident.end, incident.documents, *incident.words, *incident.rises)
        shuffled = []
        for seed in range(_SHUFFLES):
            dates = table["created"].take(np.random.default_rng(seed).permutation(len(table)))
            mixed = pa.table({"text": table["text"], "created": dates})
            shuffled += topics_begin(embsim.timeline(mixed, time_column="created", every=every)).tolist()
        print(f"  with shuffled dates, {sum(shuffled)} of {len(shuffled):,}", flush=True)


def report(name: str, trials: list[list[tuple[float, float]]]) -> None:
    found = np.array([max(trial, key=lambda topic: topic[1]) for trial in trials if trial]).reshape(-1, 2)
    precision, recall = found.mean(0)
    twice = sum(len(trial) > 1 for trial in trials)
    figures = f"precision {precision:.2f}, recall {recall:.2f}, two incidents in {twice}"
    print(f"{name}: found in {len(found)} of {len(trials)}; {figures}", flush=True)


def planted_topics(data: Path, records: dict[str, list[dict]], trials: int, encoder: Encoder | None) -> None:
    rng = np.random.default_rng(0)
    for name, source, share, fewest in _PLANTINGS:
        every = STREAMS[name][1]
        periods = by_period(records[name], every)
        watched = Watched.of(every, list(periods), *samples_of([(texts, []) for texts in periods.values()], encoder))
        topics = list(by_label(data / f"intents/{source}.en.jsonl.gz").values())[1::2]
        later = list(periods)[int(_TUNED_ON * len(periods)) : -1]
        starts = rng.choice([start for start in later if len(periods[start]) >= fewest], trials)
        mixed = []
        for start in starts:
            size = round(len(periods[start]) * share / (1 - share))
            mixed.append((periods[start], rng.permutation(topics[rng.integers(len(topics))])[:size].tolist()))
        report(f"{source} as {share:.0%} of {name}", list(map(watched.trial, starts, samples_of(mixed, encoder)[0])))
        begin = [any(f.cause == "topic" and f.since == one.start for f in one.findings) for one in watched.summaries]
        print(f"  with nothing planted, a topic begins in {sum(begin)} of its {len(begin)} periods")


def planted_reviews(data: Path) -> None:
    rng = np.random.default_rng(0)
    reviews = read_reviews(data / "reviews")
    learning = CALENDARS["day"].learning
    starts = list(map(day_numbered, range(_DAYS_OF_REVIEWS)))
    trials = {}
    for domain, own in reviews.items():
        others = rng.permutation(np.concatenate([texts for name, texts in reviews.items() if name != domain]))
        days = others[: _DAYS_OF_REVIEWS * _REVIEWS_A_DAY].reshape(_DAYS_OF_REVIEWS, -1).tolist()
        watched = Watched.of("day", starts, *samples_of([(texts, []) for texts in days]))
        mixed = [(day[_PLANTED_REVIEWS:], rng.permutation(own)[:_PLANTED_REVIEWS].tolist()) for day in days[learning:]]
        trials[domain] = list(map(watched.trial, starts[learning:], samples_of(mixed)[0]))
    report("a review domain as 6% of a day", [trial for of_domain in trials.values() for trial in of_domain])
    print(" ", ", ".join(f"{domain} {sum(map(bool, of_domain))}" for domain, of_domain in trials.items()))


def evidently(records: dict[str, list[dict]]) -> None:
    """Periods are drawn from those that `timeline` judges, and each is tested against the four before it."""
    for name, (_, every) in STREAMS.items():
        texts = list(by_period(records[name], every).values())
        found = [
            evidently_finds_drift([list(chain(*texts[number - _PERIODS_OF_REFERENCE : number])), texts[number]])
            for number in np.linspace(CALENDARS[every].learning, len(texts) - 1, _SLOW_PERIODS, dtype=int)
        ]
        print(f"{name}: Evidently finds drift in {sum(found)} of {len(found)} periods", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["alerts", "planted", "reviews", "evidently"]))
@click.option("--trials", default=200, show_default=True)
@click.option("--show", is_flag=True, help="List the incidents.")
@click.option("--vectors", type=Path, help="Find planted topics with an encoder, and keep its vectors in this folder.")
def main(data: Path, only: str | None, trials: int, show: bool, vectors: Path | None) -> None:
    encoder = Encoder.of(remembering(ENGLISH, vectors)) if vectors else None
    records = {name: read_json_lines(data / f"streams/{file}.jsonl.gz") for name, (file, _) in STREAMS.items()}
    parts = {
        "alerts": lambda: alerts(records, show),
        "planted": lambda: planted_topics(data, records, trials, encoder),
        "reviews": lambda: planted_reviews(data),
        "evidently": lambda: evidently(records),
    }
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
