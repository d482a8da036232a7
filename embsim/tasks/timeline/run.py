"""Is a day, week or month unusual for this stream, what is it about, since when, and which records are they?

`monitor.py` judges a period, by the measures in `embsim.measures.streams`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from typing import Any

import click
import pyarrow as pa
from typing_extensions import Unpack

from embsim.encoders.encoder import encoder_from
from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.stores.locations import PathLike
from embsim.io.word_lists import words_of_interest
from embsim.report.masking import Masker
from embsim.report.table import arrow_as_csv
from embsim.settings import ALL_DAYS
from embsim.tasks.arguments import Source
from embsim.tasks.command import REPORT, out_flag, task, task_command
from embsim.tasks.inputs import resolve, with_text
from embsim.tasks.results import NOT_JSON, OPTIONAL, Result, check_out, saved
from embsim.tasks.timeline import TimelineOptions
from embsim.tasks.timeline.calendar import CALENDARS
from embsim.tasks.timeline.incidents import Change, Incident, Period, changes_in, incidents_in, periods_in, too_sparse
from embsim.tasks.timeline.judging import judge_periods
from embsim.tasks.timeline.record_list import RECORDS_FILE, in_order
from embsim.tasks.timeline.stream import Stream, opened, read_records
from embsim.tasks.timeline.view import TimelineView

_MOST_WORDS = 200
_MOST_PERIODS = 40_000


@dataclass(frozen=True)
class Timeline(Result):
    command = "timeline"
    view_type = TimelineView

    name: str
    every: str
    learning: bool
    """Whether the stream is still too short for any period to be judged."""
    periods: tuple[Period, ...] = field(repr=False)
    incidents: tuple[Incident, ...]
    changes: tuple[Change, ...]
    words: Mapping[str, tuple[float | None, ...]] | None = field(repr=False, metadata=OPTIONAL)
    """For each word that is followed, the share of each period's documents that hold it."""
    features: str
    encoder: dict[str, str | None] | None = field(metadata=OPTIONAL)
    false_alerts: float
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    engine: str
    records: pa.Table = field(repr=False, compare=False, metadata=NOT_JSON)
    """A row for each record of an incident: `incident`, `day`, `id`, and its `place` in its file."""

    def _files(self) -> dict[str, bytes]:
        return {RECORDS_FILE: arrow_as_csv(self.records)}


@task
def timeline(
    corpus: Source,
    *,
    words: PathLike | Iterable[str] | None = None,
    out: PathLike | None = None,
    **options: Unpack[TimelineOptions],
) -> Timeline:
    """Find the unusual days, weeks or months of a dated corpus: new topics and broken feeds.

    Parameters
    ----------
    corpus : path, URL or table
        Its records need a `time_column`. They may be in any order.
    words : list, or the path of one, optional
        Words to follow through time.
    out : path or URL, optional
        A folder for the results, the report and the ids of the incidents' records.

    Examples
    --------
    >>> lines = Path("scipy-1.txt").read_text(encoding="utf-8").splitlines()
    >>> records = [{"text": line, "day": f"2026-03-{1 + at % 31:02}"} for at, line in enumerate(lines)]
    >>> embsim.timeline(records, time_column="day").incidents
    ()
    """
    if not options.get("time_column"):
        raise InputError("A timeline needs `time_column`, the column that says when each record was made.")
    check_out(Timeline, out, options, None, RECORDS_FILE)
    followed = [] if words is None else words_of_interest(words, options.get("encoding"))
    if len(followed) > _MOST_WORDS:
        raise InputError(f"`words` lists {len(followed):,}. Follow at most {_MOST_WORDS}.")
    [source] = resolve([corpus], {**options, "days": options.get("days") or ALL_DAYS})
    dated = with_text(source, "A timeline is made of dated records")
    encoder = encoder_from(options)
    calendar = CALENDARS[options["every"]]
    with opened(read_records(dated, options["group_by"]), calendar, options["group_by"], encoder) as stream:
        warnings = stream.warnings()
        if not stream.sizes:
            raise NoText(f"{dated.name} holds no records ({stream.read_stats}). Check the path, `where` and `days`.")
        _require_tokens(followed, stream)
        first, last, strays = stream.extent()
        starts = list(calendar.span(first, last))
        if len(starts) > _MOST_PERIODS:
            raise InputError(f"{dated.name} runs from {first} to {last}. Check `time_column`, or choose `days`.")
        unfinished = None if _is_finished(stream, last) else last
        judgement = judge_periods(stream, starts, options, words=followed, is_whole=lambda start: start != unfinished)

    summaries = list(judgement.summaries.values())
    if not any(summary.worded for summary in summaries):
        raise NoText(f"{dated.name} holds no words. Check `text_column`.")
    incidents = incidents_in(summaries)
    shown_words = Masker(options["show_personal"]).mask_names(followed)
    rates = {
        shown_words[word]: tuple(
            judgement.document_frequency[summary.start][word] / summary.documents if summary.documents else None
            for summary in summaries
        )
        for word in followed
    }
    documents = sum(summary.documents for summary in summaries)
    result = Timeline(
        name=dated.name,
        every=calendar.unit,
        learning=summaries[-1].is_learning,
        periods=tuple(periods_in(summaries, incidents)),
        incidents=tuple(incidents),
        changes=tuple(changes_in(summaries)),
        words=rates or None,
        features=stream.features,
        encoder=encoder.described() if encoder else None,
        false_alerts=options["false_alerts"],
        inputs=(stream.corpus.summary(documents, None, stream.read_stats),),
        warnings=(*warnings, *_about_strays(dated.name, strays), *too_sparse(dated.name, summaries, calendar.unit)),
        notes=tuple(_about_the_end(unfinished, calendar.unit)),
        engine=dated.engine.engine,
        records=in_order(list(judgement.records.values())),
    )
    return saved(result, out, options)


@task_command(TimelineOptions, TimelineView, written=(REPORT, f"Ids of the incidents' records: {{}}/{RECORDS_FILE}"))
@click.argument("corpus")
@click.option("--words", metavar="FILE", help="Follow these words through time, one on each line.")
@out_flag(f"Write results.json, report.html and {RECORDS_FILE} here.")
def command(corpus: str, **options: Any) -> Timeline:
    return timeline(corpus, **options)


def _require_tokens(words: Sequence[str], stream: Stream) -> None:
    for number, word in enumerate(words, 1):
        if not stream.tokenizer.tokens(word):
            raise InputError(f"Entry {number} of `words` is no word. Leave it out, or use `tokenizer='whitespace'`.")


def _about_strays(name: str, count: int) -> Iterator[CodedWarning]:
    if count:
        text = f"{name}: {count:,} records were left out, whose dates are years away from all others."
        yield CodedWarning("stray-dates", f"{text} Mend them to have them judged.")


def _is_finished(stream: Stream, start: date) -> bool:
    """Tell whether a period is over, and its records do not stop before it does."""
    last_day = stream.calendar.last_day(start)
    asked_until = (stream.corpus.settings.day_range or (date.max, date.max))[1]
    is_running = start <= datetime.now(timezone.utc).date() <= last_day
    return not is_running and (stream.sizes[start].last_day == last_day or last_day <= asked_until < date.max)


def _about_the_end(unfinished: date | None, unit: str) -> Iterator[str]:
    if unfinished:
        yield f"The last {unit}, from {unfinished}, is not complete, so its volume is not judged."
