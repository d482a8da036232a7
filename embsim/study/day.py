"""One date of a study: its work, set against the history and added to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

import pyarrow as pa

from embsim.errors import CodedWarning, EmbsimError, NoText, TooLittleText, warnings_in
from embsim.io.saved.outputs import PAGE
from embsim.measures.catalogue import columns_of
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.report.table import arrow_as_csv
from embsim.settings import EngineSettings
from embsim.study.alerts import Alert, Notice, PairCheck
from embsim.study.cache import Cache
from embsim.study.claims import claim_name
from embsim.study.history import DRIFT_COLUMNS, History, LeftOut, Row
from embsim.study.pins import pin_settings
from embsim.study.plan import Plan, PlannedCorpus, make_plan
from embsim.study.shared_tables import SharedTables
from embsim.study.view import StudyView
from embsim.study.work import CachedWork, Outcome, Preparations, Prepared
from embsim.tasks.compare.run import Unscored
from embsim.tasks.results import NOT_JSON, OPTIONAL, Result, plain
from embsim.tasks.timeline.record_list import RECORDS_FILE

_RESTORE = "Restore it, or run its date again with `overwrite=True`."


@dataclass(frozen=True)
class StudyRun(Result):
    command = "run"
    view_type = StudyView

    study: str
    date: str
    engine: str
    built: list[str]
    reused: list[str]
    failed: list[str]
    failures: dict[str, str]
    pairs: list[dict[str, Any]] = field(repr=False)
    drifts: list[dict[str, Any]] = field(repr=False)
    unscored: list[Unscored]
    untested: list[Unscored]
    """Pairs whose same-domain test or drift test failed, or could not tell."""
    alerts: list[Alert]
    inputs: list[dict[str, Any]] = field(repr=False)
    history: list[dict[str, Any]] = field(repr=False)
    history_left_out: list[LeftOut]
    warnings: list[CodedWarning]
    notes: list[str]
    status: int
    """The command's exit status."""
    report: str | None = field(default=None, metadata=NOT_JSON)
    """Its page in the store."""
    runs: "list[StudyRun] | None" = field(default=None, repr=False, metadata=OPTIONAL)
    """Of a backfill, each date."""
    _: KW_ONLY
    incidents: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """Those of the periods that the watches remember, each with its `corpus`."""
    watches: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """For each watched corpus, its periods and its lasting changes."""
    records: pa.Table | None = field(default=None, repr=False, compare=False, metadata=NOT_JSON)
    """Of the incidents."""

    def to_dict(self) -> dict[str, Any]:
        # The pairs are plain already, and walking through thousands takes seconds.
        return plain(replace(self, pairs=[])) | {"pairs": list(map(dict, self.pairs))}

    def troubles(self) -> Iterator[str]:
        yield from (f"failed: {name}: {' '.join(reason.split())}" for name, reason in self.failures.items())
        for what, pairs in (("scored", self.unscored), ("tested", self.untested)):
            yield from (f"not {what}: {pair.a} and {pair.b}: {' '.join(pair.reason.split())}" for pair in pairs)

    def _files(self) -> dict[str, bytes]:
        return {} if self.records is None else {RECORDS_FILE: arrow_as_csv(self.records)}

    def _places(self) -> list[str]:
        if not self.report:
            return []
        listed = (
            [f"Ids of the incidents' records: {self.report.removesuffix(PAGE)}{RECORDS_FILE}"] if self.incidents else []
        )
        return [f"Report: {self.report}", *listed]

    def _afterword(self) -> list[str]:
        return list(self.troubles())

    def _exit_status(self) -> int:
        return self.status


def run_day(plan: Plan, engine: EngineSettings, tables: SharedTables, overwrite: bool) -> StudyRun:
    cache = Cache(plan.study.store)
    history = History(plan.study.store, plan.study.name)
    if not overwrite:
        history.require_free(plan.date)
    claim_name(plan.study, overwrite)
    # First, so that a store that cannot be written stops the run now, and pruning spares what it will use.
    cache.record_use(plan.study.name, plan.date, plan.keys, overwrite)
    work = CachedWork(cache, engine, tables)
    study = pin_settings(plan, work.reading)
    if study.corpora != plan.study.corpora:
        plan = make_plan(study, plan.date)
        cache.record_use(plan.study.name, plan.date, plan.keys, overwrite)
    with stage(f"Preparing {len(plan.corpora)} spaces"):
        prepared = work.prepare_all(list(plan.corpora.values()))
    with stage(f"Scoring {len(plan.pairs):,} pairs"):
        outcomes = work.examine_all(plan.pairs, prepared)
    ready = {name: corpus for name, corpus in prepared.items() if isinstance(corpus, Prepared)}
    inputs = {name: corpus.summary | _labels(plan.corpora[name]) for name, corpus in ready.items()}

    stored, left_out = history.up_to(plan.date)
    past = [row for row in stored if row["date"] < plan.date]
    earlier = defaultdict(list)
    for row in past:
        earlier[row["a"], row["b"]].append(row)
    # A pair that fails on a rerun, or has left the study, keeps the row it had.
    today = {(row["a"], row["b"]): row for row in stored if row["date"] == plan.date}
    notices: list[Notice] = []
    for outcome in outcomes:
        names = outcome.pair.a.name, outcome.pair.b.name
        before = earlier[names] or earlier[names[::-1]]
        excuse = _excuse(outcome, prepared, before, plan)
        if excuse:
            outcome.score_failure = None
            notices.append(excuse)
        row = history.row(plan.date, outcome, inputs)
        of_pair = list(PairCheck(outcome, row, before, partial(_replay, work, plan, outcome, row)).notices())
        notices += of_pair
        alerts = [notice for notice in of_pair if isinstance(notice, Alert)]
        if alerts:
            row["alert"] = " ".join(alert.message for alert in alerts)
            row["alert_kinds"] = " ".join(alert.kind for alert in alerts)
        if not outcome.score_failure or (names not in today and (outcome.documents or alerts)):
            today[names] = row
    if today:
        history.write(plan.date, today.values())

    unscored = [Unscored(o.pair.a.name, o.pair.b.name, str(o.score_failure)) for o in outcomes if o.score_failure]
    untested = [Unscored(o.pair.a.name, o.pair.b.name, o.why_untested) for o in outcomes if o.why_untested]
    needed = {name for pair in unscored for name in (pair.a, pair.b)}
    failures = {name: str(error) for name, error in prepared.items() if name in needed and name not in ready}
    pairs = [outcome.scores for outcome in outcomes if outcome.scores]
    drifts = [outcome.drift for outcome in outcomes if outcome.drift]
    warnings = [
        *(CodedWarning("history-left-out", f"{e.file} {e.reason}, so baselines lack it. {_RESTORE}") for e in left_out),
        *_missing_days(plan),
        *(notice for notice in notices if isinstance(notice, CodedWarning)),
        *(warning for source in (*inputs.values(), *pairs, *drifts) for warning in warnings_in(source)),
    ]
    alerts = [notice for notice in notices if isinstance(notice, Alert)]
    return StudyRun(
        study=plan.study.name,
        date=str(plan.date),
        engine="spark" if "spark" in work.engines_used else "local",
        built=[name for name, corpus in ready.items() if not corpus.reused],
        reused=[name for name, corpus in ready.items() if corpus.reused],
        failed=list(failures),
        failures=failures,
        pairs=pairs,
        drifts=drifts,
        unscored=unscored,
        untested=untested,
        alerts=alerts,
        inputs=list(inputs.values()),
        history=_shown(plan, [*past, *today.values()]),
        history_left_out=left_out,
        warnings=list(dict.fromkeys(warnings)),
        notes=[notice for notice in notices if type(notice) is str],
        status=1 if unscored or untested else 3 if alerts else 0,
    )


def _excuse(outcome: Outcome, prepared: Preparations, earlier: Sequence[Row], plan: Plan) -> Notice | None:
    """Return why it is no failure that the pair has no scores, if it is none."""
    pair = outcome.pair
    a, b = prepared[pair.a.name], prepared[pair.b.name]
    errors: list[Any] = [side for side in (a, b) if isinstance(side, EmbsimError)] or [outcome.score_failure]
    if not all(isinstance(error, TooLittleText) for error in errors):
        return None
    if outcome.drift:
        text = f"{pair.a.name} and {pair.b.name} were tested for drift, and are too small for heldout and its alerts."
        return CodedWarning("too-small-to-embed", f"{text} {str(errors[0]).splitlines()[0]}")
    then = plan.date - timedelta(pair.entry.days_ago)
    had_a_past = any(row["date"] <= then or row["method"] or row.get("new_share") is not None for row in earlier)
    has_text = isinstance(a, Prepared) or (pair.entry.drift and not isinstance(a, NoText))
    if pair.entry.days_ago and isinstance(b, NoText) and has_text and not had_a_past:
        return f"{pair.entry.b} has no text for {then}, so {pair.a.name} has no past to be compared with yet."
    return None


def _replay(work: CachedWork, plan: Plan, outcome: Outcome, today: Row, earlier: Row, key: str) -> float | None:
    """Return a measure on the text of an earlier date, cut down to as many tokens as there are today."""

    def cut(side: PlannedCorpus, size: str) -> PlannedCorpus:
        if not today[size] or today[size] >= (earlier.get(size) or 0):
            return side
        return replace(side, options={**side.options, "sample_tokens": today[size], "sample_index": 0})

    entry = replace(
        outcome.pair.entry, given={**vars(outcome.pair.entry.scoring), "encoder": outcome.pair.entry.options["encoder"]}
    )
    [then] = make_plan(replace(plan.study, pairs=(entry,)), earlier["date"]).pairs
    if (then.a.key, then.b.key) == (outcome.pair.a.key, outcome.pair.b.key):
        return None  # its files have been written over
    then = replace(then, a=cut(then.a, "tokens_a"), b=cut(then.b, "tokens_b"))
    corpora = [then.a, then.b, *(corpus for source in then.dictionaries for corpus in source.corpora)]
    [replayed] = work.examine_all([then], work.prepare_all(corpora))
    return (replayed.scores or {}).get(key)


def _missing_days(plan: Plan) -> Iterator[CodedWarning]:
    for name, corpus in plan.corpora.items():
        for why in corpus.listing.missing if corpus.listing.files else ():
            yield CodedWarning("missing-day", f"{name}: a day is missing. {why}")


def _shown(plan: Plan, rows: Sequence[Row]) -> list[dict[str, Any]]:
    maskers = {(pair.a.name, pair.b.name): Masker(pair.entry.scoring.show_personal) for pair in plan.pairs}
    keys = ("a", "b", *columns_of({}), "documents", *DRIFT_COLUMNS, "alert_kinds")
    shown = []
    for row in rows:
        masker = maskers.get((row["a"], row["b"]))
        if masker:
            figures = {key: row[key] for key in keys if row.get(key) is not None}
            # An earlier date may have been run with `show_personal`, or by a release that masked nothing.
            alert = row["alert"] and masker.mask(row["alert"])
            shown.append({"date": str(row["date"]), **figures, "alert": alert})
    return shown


def _labels(corpus: PlannedCorpus) -> dict[str, str | None]:
    return {"language": corpus.entry.language, "domain": corpus.entry.domain}
