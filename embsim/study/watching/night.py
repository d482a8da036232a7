"""One night of a watch: find the periods that are new or have changed, have them judged, and keep their summaries."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.stores.locations import Location
from embsim.settings import EngineSettings, Options
from embsim.study.model import DeclaredCorpus
from embsim.study.watching.files import WatchedFile, files_between
from embsim.study.watching.memory import Ledger, Memory
from embsim.tasks.inputs import CorpusInput, on_one_engine, with_text
from embsim.tasks.timeline.calendar import CALENDARS, MEMORY, Calendar
from embsim.tasks.timeline.judging import Judgement, judge_periods, judge_without_records
from embsim.tasks.timeline.stream import Stream, opened, read_records
from embsim.tasks.timeline.summary import UNREADABLE, Past, Summary

_LATE_BY = timedelta(28)
"""Files that arrive or change within this time are noticed unasked."""


@dataclass
class Night:
    name: str
    corpus: DeclaredCorpus
    options: Options
    folder: Location
    """Relative paths start here."""
    memory: Memory
    engine: EngineSettings
    target: date
    """The start of the period that is to be judged."""
    summaries: dict[date, Summary] = field(default_factory=dict)
    """Of that period and those that a monitor remembers then."""
    unreadable: dict[date, str] = field(default_factory=dict)
    warnings: list[CodedWarning] = field(default_factory=list)
    engines_used: set[str] = field(default_factory=set)

    @property
    def calendar(self) -> Calendar:
        return CALENDARS[self.options["every"]]

    @cached_property
    def since(self) -> date:
        """The period that the first run judged."""
        return date.fromisoformat(self.memory.ledger().since or str(self.target))

    def run(self) -> None:
        ledger = self.memory.ledger()
        self._recall(self.memory.starts() if ledger.has_learnt else set())
        due = (
            set(self.calendar.span(min(self.summaries), self.target)) - self.summaries.keys()
            if self.summaries
            else set()
        )
        last_day = self.calendar.last_day(self.target)
        files = files_between(self.corpus, self.folder, self.calendar, self._horizon(due), last_day)
        if not (files or self.summaries):
            raise self._no_records()
        if ledger.since is None:
            self.memory.update_ledger(since=str(self.target))

        if self.target in self.summaries and (
            self.summaries[self.target].has(UNREADABLE) or self._has_lost_a_file(files, ledger)
        ):
            due.add(self.target)
        last_days = (self._judge_table if self.corpus.is_cut_by_time else self._judge_days)(files, due, ledger)
        listed = {file.digest for file in files}
        kept = {digest: day for digest, day in ledger.files.items() if digest in listed or day > str(last_day)}
        kept |= {digest: str(day) for digest, day in last_days.items()}
        if kept != ledger.files or not ledger.has_learnt:
            self.memory.update_ledger(files=kept, has_learnt=True)

    def _recall(self, stored: set[date]) -> None:
        """Load the summaries up to the target, back to the oldest that bears on it."""
        waiting = sorted(start for start in stored if start <= self.target)
        while waiting:
            wanted = MEMORY + 1 - sum(bool(summary.sampled) for summary in self.summaries.values())
            if wanted <= 0:
                return
            self.summaries |= {summary.start: summary for summary in self.memory.summaries(waiting[-wanted:])}
            del waiting[-wanted:]

    def _horizon(self, due: set[date]) -> date | None:
        """Return the first period whose files are looked at, or None if all the past is still to be learnt."""
        return min([self.calendar.start_of(self.target - _LATE_BY), *due]) if self.summaries else None

    def _has_lost_a_file(self, files: Sequence[WatchedFile], ledger: Ledger) -> bool:
        """Tell whether one of the target's files is gone, but not all, as they would be if they had expired."""
        first, last = str(self.target), str(self.calendar.last_day(self.target))
        of_target = {digest for digest, day in ledger.files.items() if first <= day <= last}
        listed = {file.digest for file in files}
        return bool(of_target & listed and of_target - listed)

    def _judge_days(self, files: Sequence[WatchedFile], due: set[date], ledger: Ledger) -> dict[str, date]:
        """Judge files whose paths give their days, and return each file's day."""
        days = {file.digest: file.day for file in files if file.day}
        by_period: dict[date, list[WatchedFile]] = {}
        for file in files:
            by_period.setdefault(self.calendar.start_of(days[file.digest]), []).append(file)
        if not self.summaries:
            due = set(self.calendar.span(min(by_period), self.target))
        added_to = {self.calendar.start_of(day) for digest, day in days.items() if digest not in ledger.files}
        self._judge_in_parts(sorted(due | (added_to & self.summaries.keys())), due, by_period)
        if not any(summary.sampled for summary in self.summaries.values()):
            raise InputError(self.unreadable[max(self.unreadable)]) if self.unreadable else self._no_records()
        return days

    def _judge_in_parts(
        self, starts: Sequence[date], due: set[date], files: Mapping[date, Sequence[WatchedFile]]
    ) -> None:
        """Read the periods together. If that fails, narrow down which are at fault, so that they stop no others."""
        try:
            with self._reading([file for start in starts for file in files.get(start, ())], None) as stream:
                judgement = self._judgement(stream, due, starts)
        except InputError as error:
            if len(starts) > 1:
                self._judge_in_parts(starts[: len(starts) // 2], due, files)
                self._judge_in_parts(starts[len(starts) // 2 :], due, files)
                return
            self.unreadable[starts[0]] = str(error)
            judgement = judge_without_records(self.calendar, starts, self.summaries, are_unreadable=True)
        self._keep(judgement)

    def _judge_table(self, files: Sequence[WatchedFile], due: set[date], ledger: Ledger) -> dict[str, date]:
        """Judge files that a column cuts into days, and return the last day of each that was read."""
        first = self._horizon(due) or date.min + timedelta(1)

        def reaching(day: date) -> list[WatchedFile]:
            return [file for file in files if ledger.files.get(file.digest, str(date.max)) >= str(day)]

        earliest = min(due, default=date.max) if self.summaries else date.min
        while True:
            chosen = reaching(earliest)
            with self._reading(chosen, first) as stream:
                spans = stream.days_by_file() if stream else {}
                # A new file may add to an earlier period, whose other files are then needed too.
                new = [file.url for file in chosen if file.digest not in ledger.files and file.url in spans]
                earliest = min([earliest, *(self.calendar.start_of(spans[url][0]) for url in new)])
                if len(reaching(earliest)) > len(chosen):
                    continue
                if not self.summaries:
                    if not stream or min(stream.sizes, default=date.max) > self.target:
                        raise self._no_records()
                    due = set(self.calendar.span(stream.extent(self.target).first, self.target))
                starts = sorted(due | {start for start in self.summaries if start >= earliest})
                self._keep(self._judgement(stream, due, starts))
            return {file.digest: spans[file.url][1] if file.url in spans else first - timedelta(1) for file in chosen}

    @contextmanager
    def _reading(self, files: Sequence[WatchedFile], first: date | None) -> Iterator[Stream | None]:
        """Open these files, from the day `first` on if a column gives the days. Without any, yield None."""
        filled = {file.file: file.day for file in files if file.file.size}
        if not filled:
            yield None
            return
        text_column = self.corpus.asked.get("text_column") or self.memory.ledger().text_column
        options = {**self.corpus.document_options, "text_column": text_column}
        options["days"] = first and f"{first}..{date.max}"
        [source] = on_one_engine([CorpusInput(self.name, tuple(filled), options)], self.engine)
        source = with_text(source, "A watch is kept on records")
        self.engines_used.add(source.engine.engine)
        corpus = replace(read_records(source, self.options["group_by"]), root="")  # or ids would vary with the files
        days = {file.location.url: day for file, day in filled.items() if day}
        with opened(corpus, self.calendar, self.options["group_by"], self.options["encoder"], days) as stream:
            self.warnings += stream.warnings()
            yield stream
        described = corpus.schema.described()[0]
        if not text_column and "text_column" in described and "whole_text_column" not in described:
            self.memory.update_ledger(text_column=described["text_column"])

    def _judgement(self, stream: Stream | None, due: set[date], starts: Sequence[date]) -> Judgement:
        """Judge those of the periods that are due, or whose records are not the ones that were judged."""
        if not stream:
            return judge_without_records(self.calendar, [start for start in starts if start in due], self.summaries)

        def has_changed(start: date) -> bool:
            size, summary = stream.sizes.get(start), self.summaries[start]
            # An earlier period that has lost records is expiring, and is best left as it was.
            return bool(
                size
                and size.checksum != summary.checksum
                and (start == self.target or size.records >= summary.documents)
            )

        changed = [start for start in starts if start in due or has_changed(start)]
        return judge_periods(stream, changed, self.options, self.summaries)

    def _keep(self, judgement: Judgement) -> None:
        """Of the past that a first run learns from, only what bears on the target is kept, and its report shows it."""
        earlier = [summary for summary in judgement.summaries.values() if summary.start < self.target]
        remembered = Past.of(self.calendar, self.target, earlier).periods
        oldest = min([self.since, self.target, *(summary.start for summary in remembered[:1])])
        self.summaries = {start: summary for start, summary in judgement.summaries.items() if start >= oldest}
        for start in judgement.judged:
            if start >= oldest:
                self.memory.keep(self.summaries[start], judgement.records.get(start))

    def _no_records(self) -> NoText:
        return NoText(f"{self.corpus.entry.path} holds no records up to that date. Check the path, and any `where`.")
