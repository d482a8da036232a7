"""What a study's watches add to a date's result, and how each incident comes to alert just once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa

from embsim.errors import CodedWarning, EmbsimError
from embsim.io.saved.formats import digest
from embsim.io.stores.locations import Location
from embsim.report.masking import Masker
from embsim.settings import EngineSettings, Options
from embsim.study.alerts import Alert
from embsim.study.day import StudyRun
from embsim.study.model import Study
from embsim.study.watching.memory import Memory
from embsim.study.work import attempt
from embsim.tasks.results import plain
from embsim.tasks.timeline.calendar import CALENDARS
from embsim.tasks.timeline.incidents import Incident, changes_in, incidents_in, periods_in, too_sparse
from embsim.tasks.timeline.record_list import in_order
from embsim.tasks.timeline.wording import alert_message

_SHAPE_A_SUMMARY = ("tokenizer", "text_column", "embedding_column", "time_column", "where")


@dataclass(frozen=True)
class _Watched:
    timeline: dict[str, Any]
    incidents: list[dict[str, Any]]
    alerts: list[Alert]
    records: pa.Table
    warnings: list[CodedWarning]
    failure: str | None
    engines_used: set[str]


def with_watches(run: StudyRun, study: Study, day: date, engine: EngineSettings) -> StudyRun:
    """Keep each watch for this date. One that fails does not stop the others, and catches up on a later night."""
    outcomes = {name: attempt(partial(_watch, study=study, day=day, engine=engine), name) for name in study.watches}
    watched = [outcome for outcome in outcomes.values() if isinstance(outcome, _Watched)]
    causes = {name: str(one) if isinstance(one, EmbsimError) else one.failure for name, one in outcomes.items()}
    failures = {name: cause for name, cause in causes.items() if cause}
    alerts = [*(alert for one in watched for alert in one.alerts), *run.alerts]
    return replace(
        run,
        engine="spark" if any("spark" in one.engines_used for one in watched) else run.engine,
        failed=list(dict.fromkeys([*run.failed, *failures])),
        failures=run.failures | failures,
        alerts=alerts,
        incidents=[incident for one in watched for incident in one.incidents],
        watches=[one.timeline for one in watched],
        records=pa.concat_tables(one.records for one in watched) if watched else None,
        warnings=list(dict.fromkeys([*(warning for one in watched for warning in one.warnings), *run.warnings])),
        status=1 if failures or run.status == 1 else 3 if alerts else 0,
    )


def note_as_raised(run: StudyRun, study: Study) -> StudyRun:
    """Record the incidents that this run has stored and posted. Until then, each later run raises them again."""
    for name in study.watches:
        incidents = [alert.incident for alert in run.alerts if alert.incident and alert.a == name]
        memory = memory_of(study, name)
        try:
            if incidents:
                memory.update_ledger(raised=dict.fromkeys(incidents, run.date) | dict(memory.ledger().raised))
        except EmbsimError as error:
            return replace(run, failures=run.failures | {name: str(error)}, status=1)
    return run


def memory_of(study: Study, name: str) -> Memory:
    """Summaries that were made in another way are not comparable, so such a change starts the watch afresh."""
    options = study.corpora[name].document_options
    watch = study.watches[name]
    revision = watch["encoder"] and watch["encoder"].revision
    key = digest(name, watch["every"], revision, [options.get(option) for option in _SHAPE_A_SUMMARY])
    return Memory(study.store / "watch" / study.name / key)


def _watch(name: str, study: Study, day: date, engine: EngineSettings) -> _Watched:
    from embsim.study.watching.night import Night  # which loads the compiler

    options = study.watches[name]
    calendar = CALENDARS[options["every"]]
    memory = memory_of(study, name)
    night = Night(name, study.corpora[name], options, study.folder, memory, engine, calendar.last_complete(day))
    night.run()

    summaries = [summary for _, summary in sorted(night.summaries.items())]
    found = incidents_in(summaries)
    incidents = [{"corpus": name, **plain(_as_asked(incident, options))} for incident in found]
    news = [one for one in incidents if one["start"] >= str(min(night.since, night.target))]
    raised = memory.ledger().raised
    untold = [incident for incident in news if raised.get(incident["id"], str(day)) == str(day)]
    timeline = {
        "name": name,
        "every": calendar.unit,
        "learning": summaries[-1].is_learning,
        "false_alerts": options["false_alerts"],
        "periods": plain(list(periods_in(summaries, found))),
        "changes": plain(list(changes_in(summaries))),
    }
    records = in_order(memory.records(summary.start for summary in summaries if summary.lists_records))
    unread = [f"{name}, {start}: {why}" for start, why in night.unreadable.items() if start != night.target]
    return _Watched(
        timeline,
        incidents,
        list(_alerts(name, untold, calendar.unit, Location.of(study.corpora[name].entry.path, study.folder))),
        records.add_column(0, "corpus", pa.array([name] * len(records), pa.string())),
        [
            *night.warnings,
            *map(partial(CodedWarning, "unreadable-period"), unread),
            *too_sparse(name, summaries, calendar.unit),
        ],
        night.unreadable.get(night.target),
        night.engines_used,
    )


def _alerts(name: str, incidents: Sequence[dict[str, Any]], every: str, path: Location) -> Iterator[Alert]:
    for incident in incidents:
        where = f" It is read from {path}" if incident["cause"] in ("missing", "stopped") else ""
        yield Alert(
            a=name,
            b=name,
            kind=incident["kind"],
            heldout=None,
            measure="share",
            value=incident["share"],
            threshold=None,
            message=alert_message(name, incident, every) + where,
            date=incident["start"],
            incident=incident["id"],
        )


def _as_asked(incident: Incident, options: Options) -> Incident:
    """An earlier night may have been run with `show_personal`, or without `hide_text`."""
    mask = Masker(options["show_personal"]).mask
    examples = tuple(
        replace(
            example, id=mask(example.id), text=None if options["hide_text"] else example.text and mask(example.text)
        )
        for example in incident.examples
    )
    return replace(incident, examples=examples, segment=incident.segment and mask(incident.segment))
