"""Tables that a study cuts into days. Each is read once in a run, however many days and windows are cut from it."""

import threading
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from embsim.settings import ReadSettings, from_options
from embsim.study.model import Study
from embsim.study.plan import PlannedCorpus
from embsim.tasks.inputs import CorpusInput, Input

if TYPE_CHECKING:
    from embsim.corpus.table import Corpus


class SharedTables(ExitStack):
    """The records of the days that a run needs, cached on the engine until the run ends."""

    def __init__(self, study: Study, days: Sequence[date]) -> None:
        super().__init__()
        longest_window = max(corpus.entry.last_days for corpus in study.corpora.values())
        furthest_back = max((pair.days_ago for pair in study.pairs), default=0) + longest_window - 1
        self._first = date.fromordinal(max(days[0].toordinal() - furthest_back, 1))
        self._last = days[-1]
        self._inputs: dict[Hashable, Input] = {}
        self._corpora: dict[Hashable, Corpus] = {}
        self._records: dict[Hashable, Corpus] = {}
        self._lock = threading.Lock()

    def input_of(self, planned: PlannedCorpus) -> Input:
        if not planned.settings.days:
            return planned.input()
        table = planned.listing.versions, _reading_of(planned.settings)
        with self._lock:
            if table not in self._inputs:  # telling a corpus from vectors reads the head of a file
                self._inputs[table] = planned.input()
        source = self._inputs[table]
        if not isinstance(source, CorpusInput):
            return planned.input()
        return replace(source, name=planned.name, options=planned.options, reader=self._read)

    def _read(self, source: CorpusInput, also: Sequence[str]) -> "Corpus":
        settings = source.settings
        first, last = settings.day_range or (self._first, self._last)
        if self._first <= first and last <= self._last:  # otherwise it is a fixed baseline, which is cached apart
            first, last = self._first, self._last
        records_key = source.files, _reading_of(settings), tuple(also), source.engine, first, last
        # A schema's warnings depend on the name and the tokeniser, and the records do not.
        schema_key = records_key, source.name, settings.tokenizer
        with self._lock:
            if schema_key not in self._corpora:
                whole = replace(source.asking(days=f"{first}..{last}"), reader=None).read(also, spills=True)
                if records_key not in self._records:
                    records = whole.on_days(whole.settings).records
                    self._records[records_key] = replace(whole, records=self.enter_context(records.cached()))
                self._corpora[schema_key] = replace(whole, records=self._records[records_key].records, is_uneven=True)
        return self._corpora[schema_key].on_days(settings)


def _reading_of(settings: ReadSettings) -> ReadSettings:
    """Return the settings that bear on which records a table has, whatever their day."""
    return replace(from_options(ReadSettings, vars(settings)), days=None, tokenizer="")
