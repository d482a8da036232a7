"""One date of a study: its work, set against the history and added to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from embsim.api.compare import Unscored
from embsim.errors import CodedWarning, EmbsimError, NoText, TooLittleText, warnings_in
from embsim.measures.catalogue import columns_of
from embsim.options import EngineOptions
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.results import NOT_JSON, OPTIONAL, Result, plain
from embsim.study.alerts import Alert, Notice, Watch
from embsim.study.baselines import Row
from embsim.study.history import DRIFT_COLUMNS, History, LeftOut
from embsim.study.identity import claim_name
from embsim.study.plan import Plan, PlannedCorpus, make_plan
from embsim.study.store import Cache
from embsim.study.work import CachedWork, Outcome, Prepared

_RESTORE = "Restore it, or run its date again with `overwrite=True`."


@dataclass(frozen=True)
class StudyRun(Result):
    command = "run"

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
    """Pairs whose same-domain test or drift test failed."""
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

    def to_dict(self) -> dict[str, Any]:
        # The pairs are plain already, and walking through thousands takes seconds.
        return plain(replace(self, pairs=[])) | {"pairs": list(map(dict, self.pairs))}

    def troubles(self) -> Iterator[str]:
        yield from (f"failed: {name}: {reason}" for name, reason in self.failures.items())
        for what, pairs in (("scored", self.unscored), ("tested", self.untested)):
            yield from (f"not {what}: {pair.a} and {pair.b}: {pair.reason}" for pair in pairs)


def run_day(plan: Plan, engine: EngineOptions, overwrite: bool = False) -> StudyRun:
    cache, history = Cache(plan.study.store), History(plan.study.store, plan.study.name)
    if not overwrite:
        history.require_free(plan.date)
    claim_name(plan.study, overwrite)
    # First, so that a store that cannot be written stops the run now, and pruning spares what it will use.
    cache.record_use(plan.study.name, plan.date, [key for pair in plan.pairs for key in pair.keys], overwrite)
    work = CachedWork(cache, engine)
    with stage(f"Preparing {len(plan.corpora)} spaces"):
        prepared = work.prepare_all(list(plan.corpora.values()))
    with stage(f"Scoring {len(plan.pairs):,} pairs"):
        outcomes = work.examine_all(plan.pairs, prepared)
    ready = {name: each for name, each in prepared.items() if isinstance(each, Prepared)}
    inputs = {name: each.summary | _labels(plan.corpora[name]) for name, each in ready.items()}

    stored, left_out = history.up_to(plan.date)
    past, earlier = [row for row in stored if row["date"] < plan.date], defaultdict(list)
    for row in past:
        earlier[row["a"], row["b"]].append(row)
    # A pair that fails on a rerun, or has left the study, keeps the row it had.
    today = {(row["a"], row["b"]): row for row in stored if row["date"] == plan.date}
    noticed: list[Notice] = []
    for outcome in outcomes:
        names = outcome.pair.a.name, outcome.pair.b.name
        before = earlier[names] or earlier[names[::-1]]
        if excuse := _excuse(outcome, prepared, before, plan):
            outcome.score_failure = None
            noticed.append(excuse)
        row = history.row(plan.date, outcome, inputs)
        noticed += (found := list(Watch(outcome, row, before, partial(_replay, work, plan, outcome, row)).notices()))
        if alerts := [each for each in found if isinstance(each, Alert)]:
            row["alert"], row["alert_kinds"] = (" ".join(vars(a)[key] for a in alerts) for key in ("message", "kind"))
        if not outcome.score_failure or (names not in today and (outcome.documents or alerts)):
            today[names] = row
    if today:
        history.write(plan.date, today.values())

    unscored, untested = (
        [Unscored(each.pair.a.name, each.pair.b.name, str(why)) for each in outcomes if (why := vars(each)[kind])]
        for kind in ("score_failure", "test_failure")
    )
    needed = {name for pair in unscored for name in (pair.a, pair.b)}
    failures = {name: str(each) for name, each in prepared.items() if name in needed and name not in ready}
    pairs, drifts = ([found for each in outcomes if (found := vars(each)[kind])] for kind in ("scores", "drift"))
    warnings = [
        *(CodedWarning("history-left-out", f"{e.file} {e.reason}, so baselines lack it. {_RESTORE}") for e in left_out),
        *_missing_days(plan),
        *(each for each in noticed if isinstance(each, CodedWarning)),
        *(each for source in (*inputs.values(), *pairs, *drifts) for each in warnings_in(source)),
    ]
    alerts = [each for each in noticed if isinstance(each, Alert)]
    return StudyRun(
        study=plan.study.name,
        date=str(plan.date),
        engine="spark" if "spark" in work.engines_used else "local",
        built=[name for name, each in ready.items() if not each.reused],
        reused=[name for name, each in ready.items() if each.reused],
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
        notes=[each for each in noticed if type(each) is str],
        status=1 if unscored or untested else 3 if alerts else 0,
    )


def _excuse(
    outcome: Outcome, prepared: Mapping[str, Prepared | EmbsimError], earlier: Sequence[Row], plan: Plan
) -> Notice | None:
    """Why it is no failure that the pair has no scores."""
    pair, (a, b) = outcome.pair, (prepared[side.name] for side in (outcome.pair.a, outcome.pair.b))
    errors: list[Any] = [each for each in (a, b) if isinstance(each, EmbsimError)] or [outcome.score_failure]
    if not all(isinstance(each, TooLittleText) for each in errors):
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
    def cut(side: PlannedCorpus, size: str) -> PlannedCorpus:
        if not today[size] or today[size] >= (earlier.get(size) or 0):
            return side
        return replace(side, settings=replace(side.settings, sample_tokens=today[size], sample_index=0))

    entry = replace(outcome.pair.entry, given=vars(outcome.pair.entry.scoring))
    [then] = make_plan(replace(plan.study, pairs=(entry,)), earlier["date"]).pairs
    if (then.a.key, then.b.key) == (outcome.pair.a.key, outcome.pair.b.key):
        return None  # its files have been written over
    then = replace(then, a=cut(then.a, "tokens_a"), b=cut(then.b, "tokens_b"))
    corpora = [then.a, then.b, *(corpus for each in then.dictionaries for corpus in each.corpora)]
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
        if masker := maskers.get((row["a"], row["b"])):
            figures = {key: row[key] for key in keys if row.get(key) is not None}
            # An earlier date may have been run with `show_personal`, or by a release that masked nothing.
            alert = row["alert"] and masker.mask(row["alert"])
            shown.append({"date": str(row["date"]), **figures, "alert": alert})
    return shown


def _labels(corpus: PlannedCorpus) -> dict[str, str | None]:
    return {"language": corpus.entry.language, "domain": corpus.entry.domain}
