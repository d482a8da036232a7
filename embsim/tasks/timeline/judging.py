"""Going through a stream's periods in order, and then through the records of what was found."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice

import numpy as np
import pyarrow as pa

from embsim.progress import Countdown, stage
from embsim.report.masking import QUOTED, Masker
from embsim.settings import Options
from embsim.tasks.naming import Naming
from embsim.tasks.timeline.calendar import Calendar
from embsim.tasks.timeline.features import Features, Rule
from embsim.tasks.timeline.listing import list_records
from embsim.tasks.timeline.monitor import Judged, Monitor, judge_empty
from embsim.tasks.timeline.record_list import in_order
from embsim.tasks.timeline.stream import Stream
from embsim.tasks.timeline.summary import TOPIC, Example, Finding, Past, Summary
from embsim.threads import single_threaded_blas

_EXAMPLES = 5


@dataclass(frozen=True)
class Judgement:
    summaries: dict[date, Summary]
    """Of the periods that were known and of those that were judged, in order. Only the latest have their tallies."""
    judged: Sequence[date]
    records: dict[date, pa.Table] = field(default_factory=dict)
    """Of the incidents, by period."""
    document_frequency: dict[date, Counter[str]] = field(default_factory=dict)
    """By period, the records that hold each word that is followed."""


def judge_periods(
    stream: Stream,
    starts: Sequence[date],
    options: Options,
    known: Mapping[date, Summary] | None = None,
    words: Sequence[str] = (),
    is_whole: Callable[[date], bool] = lambda _: True,
) -> Judgement:
    """Judge these periods, which are in order, each by those before it. Some of those may be `known` already."""
    masker = Masker(options["show_personal"])
    has_text = stream.corpus.schema.has_text
    monitor = Monitor(stream.tokenizer, masker, options["false_alerts"], has_text, options["group_by"])
    naming = Naming(stream.records_read, stream.corpus.root, masker)
    summaries = dict(known or {})
    rules: dict[date, Mapping[str, Rule]] = {start: {} for start in starts}
    countdown = Countdown(f"{stream.corpus.name}: {stream.calendar.unit}", len(starts))
    with stage(f"{stream.corpus.name}: judging"), single_threaded_blas():
        turns = _in_turn(stream.calendar, starts, summaries)
        for (past, seen), sample in zip(turns, stream.samples(starts), strict=True):
            start = past.today
            if sample:
                size = stream.sizes[start]
                quiet_days = (stream.calendar.last_day(start) - size.last_day).days if is_whole(start) else None
                judged = monitor.judge(past, size.records, sample, quiet_days, seen)
                findings = _with_examples(judged, sample, naming, options["hide_text"] or not has_text)
                summaries[start] = replace(judged.summary, findings=findings, checksum=size.checksum)
                rules[start] = judged.rules
            else:
                summaries[start] = judge_empty(past, seen)
            if past.periods and not known:  # so that the driver's memory does not grow with the stream
                _forget_before(past.periods[0].start, summaries)
            countdown.tick()

    centres = {start: summaries[start].centre for start in starts if summaries[start].has(TOPIC)}
    tables: dict[date, list[pa.Table]] = defaultdict(list)
    document_frequency: dict[date, Counter[str]] = defaultdict(Counter)
    segments: dict[tuple[date, str], Counter[str]] = defaultdict(Counter)
    with stage(f"{stream.corpus.name}: listing the records of incidents"):
        for listed in list_records(stream, rules, centres, words, masker):
            tables[listed.start].append(listed.records)
            document_frequency[listed.start].update(listed.document_frequency)
            for incident, counts in listed.segments.items():
                segments[listed.start, incident].update(counts)
    for start in starts:
        counted = (
            _counted(finding, segments[start, finding.id], masker if options["group_by"] else None)
            if finding.id in rules[start]
            else finding
            for finding in summaries[start].findings
        )
        summaries[start] = replace(summaries[start], findings=tuple(counted))
    records = {start: in_order(parts) for start, parts in tables.items() if rules[start]}
    return Judgement(dict(sorted(summaries.items())), starts, records, document_frequency)


def judge_without_records(
    calendar: Calendar, starts: Sequence[date], known: Mapping[date, Summary], are_unreadable: bool = False
) -> Judgement:
    summaries = dict(known)
    for past, seen in _in_turn(calendar, starts, summaries):
        summaries[past.today] = judge_empty(past, seen, are_unreadable)
    return Judgement(dict(sorted(summaries.items())), starts)


def _in_turn(
    calendar: Calendar, starts: Sequence[date], summaries: Mapping[date, Summary]
) -> Iterator[tuple[Past, list[Finding]]]:
    """Yield each period's past, and what was once found in it or just after. The caller adds to `summaries`."""
    waiting = deque(sorted({*summaries, *starts}))
    earlier: Sequence[Summary] = []
    for start in starts:
        while waiting[0] < start:
            earlier = [*earlier, summaries[waiting.popleft()]]
        past = Past.of(calendar, start, earlier)
        earlier = past.periods
        judged_before = [summaries[period] for period in islice(waiting, 2) if period in summaries]
        yield past, [finding for summary in judged_before for finding in summary.findings]


def _forget_before(oldest: date, summaries: dict[date, Summary]) -> None:
    for start in reversed(summaries):
        if start < oldest and summaries[start].sampled:
            if not summaries[start].tallies:
                return
            summaries[start] = summaries[start].without_tallies()


def _with_examples(judged: Judged, sample: Features, naming: Naming, hide_text: bool) -> tuple[Finding, ...]:
    """Quote a few records of each incident that begins: those with most of its words for their length."""
    findings = []
    sample = replace(sample, centre=np.array(judged.summary.centre, np.float32)).topical if judged.members else sample
    for finding in judged.summary.findings:
        if finding.id in judged.members and finding.since == judged.summary.start:
            words = np.array(list(finding.key_words), np.uint32)
            weights = np.array(list(finding.key_words.values()))
            fit = sample.holding(words) @ weights / np.sqrt(sample.lengths + 1)
            members = np.flatnonzero(judged.members[finding.id])
            best_first = members[np.argsort(-fit[members], kind="stable")]
            _, firsts = np.unique(sample.messages[best_first], return_index=True)
            quoted = sample.table.take(best_first[np.sort(firsts)[:_EXAMPLES]])
            texts = [naming.masker.excerpt(text, 0, QUOTED) for text in quoted["text"].to_pylist()]
            examples = map(Example, naming.ids(quoted), [None if hide_text else text for text in texts])
            finding = replace(finding, examples=tuple(examples))
        findings.append(finding)
    return tuple(findings)


def _counted(finding: Finding, segments: Counter[str], masker: Masker | None) -> Finding:
    """Give a finding its exact size, and with a masker the segment that has most of it."""
    largest = sorted(segments.items(), key=lambda segment: (-segment[1], segment[0]))[:1]
    named = {masker.mask(name): count for name, count in largest if 2 * count > segments.total()} if masker else {}
    return replace(finding, documents=segments.total(), segments=named)
