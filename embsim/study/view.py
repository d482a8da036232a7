"""How a study's date reads: its alerts first, then its drift tests, its scores and its history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from itertools import cycle
from statistics import median
from typing import Any

import numpy as np

from embsim.report.charts import BLUE, COLOURS, VERMILION, Chart, legend, short
from embsim.report.table import Table
from embsim.report.view import Part, Record, heading, paragraph, sentence, table_section
from embsim.tasks.compare.view import PairsView
from embsim.tasks.drift.view import DriftView, drift_tables
from embsim.tasks.permutation.view import SignificanceView
from embsim.tasks.timeline.view import TABLE_NAMES as TIMELINE_TABLES
from embsim.tasks.timeline.view import TimelineView

Names = tuple[str, str]
_DRIFTS_SPELLED_OUT = 4
_DRIFTS_SHOWN = 6
_MOST_PANELS = 12
_MOST_REFERENCES = 4
_MOST_LANGUAGES = 6
_ALERTS_ON_SCORES = ("below", "drop", "different")
_HATCHES = ("", "///", "...", "xx", "\\\\\\", "--", "oo")


@dataclass(frozen=True)
class _Panel:
    title: str
    rows: Sequence[Record]
    key: str
    alert_kinds: Sequence[str]


class StudyView(SignificanceView):
    table_names = (*PairsView.table_names, "drifts", "examples", "segments", "history", *TIMELINE_TABLES)

    @property
    def tests(self) -> list[Record]:
        return [pair for pair in self.pairs if "p_value" in pair]

    @cached_property
    def drifts(self) -> list[DriftView]:
        """Those that found drift come first."""
        ordered = sorted(self.result.get("drifts", ()), key=lambda drift: (not drift["different"], -drift["new_share"]))
        return list(map(DriftView, ordered))

    @cached_property
    def watches(self) -> list[TimelineView]:
        """Those with an incident that goes on come first."""
        views = []
        for watch in self.result.get("watches", ()):
            incidents = [incident for incident in self.result["incidents"] if incident["corpus"] == watch["name"]]
            views.append(TimelineView({**watch, "incidents": incidents}))
        return sorted(views, key=lambda view: not any(incident["ongoing"] for incident in view.incidents))

    @property
    def only_watches(self) -> bool:
        return bool(self.watches) and not (self.pairs or self.drifts or self.result["unscored"])

    def title(self) -> str:
        return f"{self.result['study']}, {self.result['date']}"

    def answer(self) -> list[str]:
        watched = [line for watch in self.watches for line in watch.answer()]
        about_pairs = () if self.only_watches else self._drift_verdicts() if self.drifts else self._about_scores()
        return [*watched, *self._outcome(), *about_pairs]

    def terminal(self) -> list[str]:
        is_backfill = bool(self.result.get("runs"))
        counts = [
            f"{run['study']}, {run['date']}: {len(run['built'])} built, {len(run['reused'])} reused, "
            f"{len(run['failed'])} failed."
            for run in self.result.get("runs") or [self.result]
        ]
        details = [part for drift in self.result["drifts"] for part in DriftView(drift).terminal()]
        alerts = [
            f"ALERT {alert['date'] + ' ' if is_backfill else ''}{alert['message']}" for alert in self.result["alerts"]
        ]
        watched = paragraph(line for watch in self.watches for line in watch.answer())
        if self.only_watches:
            return [watched, paragraph(alerts)]
        return [
            paragraph(counts),
            watched,
            *([] if is_backfill else [*details, self.printed_scores()]),
            paragraph(alerts),
        ]

    def tables(self) -> dict[str, Table]:
        tables = super().tables()
        inputs = tables.pop("inputs")
        tables |= self._timeline_tables()
        return {**tables, **drift_tables(self.drifts), "history": self._history_table(), "inputs": inputs}

    def cautions(self) -> list[str]:
        failures = [f"{name} failed: {reason}" for name, reason in self.result.get("failures", {}).items()]
        untested = [
            "{a} and {b} could not be tested: {reason}".format_map(pair) for pair in self.result.get("untested", ())
        ]
        notes = [note for drift in self.drifts for note in drift.result["notes"]]
        return [*failures, *untested, *super().cautions(), *notes]

    def shown_content(self) -> Record:
        content = {key: value for key, value in self.result.items() if key not in ("built", "reused", "engine")}
        content["inputs"] = [{**summary, "engine": None} for summary in self.inputs()]
        # These are most of its bytes, and cannot move without a pair's scores.
        content["pairs"] = [{**pair, "correlations": None, "changed_words": None} for pair in self.pairs]
        return content

    def lead(self) -> Iterator[Part]:
        for number, watch in enumerate(self.watches, 1):
            yield from watch.findings(f"watch-{number}-")
        for drift in self.drifts[:_DRIFTS_SHOWN]:
            if len(self.drifts) > 1 and (drift.is_notable or drift.mix_changed):
                yield heading("{new} against {reference}".format_map(drift.result))
            yield from drift.findings()
        shares = self._history_of("new_share")
        panels = []
        for (a, b), rows in self._history_of("documents").items():
            if (a, b) in shares:
                panels.append(
                    _Panel(f"{short(a, 16)}: share unlike {short(b, 16)}", shares[a, b], "new_share", ["drift"])
                )
            panels.append(_Panel(f"{short(a)}: documents", rows, "documents", ["volume"]))
        yield from _history_chart("drift-history", "Day by day", "The band is the share's interval.", panels)
        if len(self.drifts) > 1:
            yield from table_section("Drift", drift_tables(self.drifts)["drifts"])
        for drift in self.drifts[:_DRIFTS_SHOWN]:
            yield from drift.segments_section()

    def evidence(self) -> Iterator[Part]:
        if self.drifts and self.pairs:
            yield heading("Scores")
            yield from map(sentence, self._about_scores())
        yield from super().evidence()
        yield from _domain_charts(self.pairs, self.inputs())
        histories = self._history_of("heldout").items()
        panels = [_Panel(f"{short(a)} · {short(b)}", rows, "heldout", _ALERTS_ON_SCORES) for (a, b), rows in histories]
        yield from _history_chart("history", "History", "heldout with its 95% interval.", panels)

    def body(self) -> Iterator[Part]:
        yield from super().body()
        yield from table_section("Each pair's history", self._history_table())
        for watch in self.watches[:1]:
            yield from watch.method()

    def _timeline_tables(self) -> dict[str, Table]:
        rows: dict[str, list[Record]] = {}
        for watch in self.watches:
            for name, table in watch.own_tables().items():
                rows.setdefault(name, []).extend({"corpus": watch.result["name"], **row} for row in table.rows)
        return {name: Table.of(of_table) for name, of_table in rows.items()}

    def _outcome(self) -> Iterator[str]:
        """An alert of today's drift is worded with its verdict."""
        if self.result.get("unscored") or self.result.get("untested") or self.result.get("failures"):
            yield "Part of this run failed, so an alert may be missing."
        elif not (self.result["alerts"] or self.only_watches):
            yield "No alert."
        for alert in self.result["alerts"]:
            if alert.get("incident"):  # which has a section of its own
                continue
            if alert.get("date", self.result["date"]) != self.result["date"]:
                yield f"Alert on {alert['date']}: {alert['message']}"
            elif alert["kind"] != "drift":
                yield f"Alert: {alert['message']}"

    def _drift_verdicts(self) -> Iterator[str]:
        today = [alert for alert in self.result["alerts"] if alert.get("date") == self.result["date"]]
        alerted = {(alert["a"], alert["b"]) for alert in today if alert["kind"] == "drift"}
        for place, drift in enumerate(self.drifts):
            verdict, *details = drift.answer()
            if (drift.result["new"], drift.result["reference"]) in alerted:
                yield from (f"Alert: {verdict}", *details)
            elif place < _DRIFTS_SPELLED_OUT:
                yield from (verdict, *details)

    def _about_scores(self) -> Iterator[str]:
        yield from self.similarity()
        yield from self.significance()

    def _history_of(self, key: str) -> dict[Names, list[Record]]:
        """Return the rows that have this column, for the pairs that have several. Those with alerts come first."""
        by_pair: dict[Names, list[Record]] = {}
        for row in self.result.get("history", ()):
            by_pair.setdefault((row["a"], row["b"]), []).append(row)
        ordered = sorted(
            by_pair.items(), key=lambda item: (not item[1][-1]["alert"], not any(row["alert"] for row in item[1]))
        )
        with_key = {names: [row for row in rows if key in row] for names, rows in ordered}
        return {names: rows for names, rows in with_key.items() if len(rows) > 1}

    def _history_table(self) -> Table:
        summaries = []
        for (a, b), rows in self._history_of("heldout").items():
            scores = [row["heldout"] for row in rows]
            alerts = sum(bool(row["alert"]) for row in rows)
            summaries.append(
                {"a": a, "b": b, "runs": len(rows), "median": median(scores), "latest": scores[-1], "alerts": alerts}
            )
        return Table.of(summaries)


def _history_chart(name: str, title: str, caption: str, panels: list[_Panel]) -> Iterator[Chart]:
    caption += " Triangles mark alerts."
    shown = panels[:_MOST_PANELS]
    if len(shown) < len(panels):
        caption += f" {len(shown)} of {len(panels)} are drawn, those with alerts first."
    if shown:
        yield Chart(name, title, caption, 0.4 + 1.15 * len(shown), partial(_draw_panels, shown))


def _draw_panels(panels: list[_Panel], figure: Any) -> None:
    for axes, panel in zip(figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0], panels, strict=True):
        rows, key = panel.rows, panel.key
        when = np.array([date.fromisoformat(row["date"]).toordinal() for row in rows])
        values = np.array([row[key] for row in rows])
        # Rows from before there were kinds could only have alerts on scores.
        kinds = [row.get("alert_kinds", "drop" if row["alert"] else "").split() for row in rows]
        alerted = np.array([any(kind in panel.alert_kinds for kind in of_day) for of_day in kinds])
        if key != "documents":
            low, high = ([row[f"{key}_{end}"] for row in rows] for end in ("low", "high"))
            axes.fill_between(when, low, high, color=BLUE, alpha=0.2, lw=0)
        axes.plot(when, values, ".-", color=BLUE, lw=1.2, clip_on=False, in_layout=False)
        axes.plot(when[alerted], values[alerted], "v", color=VERMILION, ms=7, clip_on=False, in_layout=False)
        axes.set_title(panel.title)
        axes.margins(x=0.12, y=0.15)
        axes.locator_params(axis="y", nbins=3)
        if key != "heldout":
            axes.set_ylim(0, max(axes.get_ylim()[1], 1.15 * values.max()))
            axes.yaxis.set_major_formatter("{x:,.0f}" if key == "documents" else "{x:.0%}")
    days = sorted({date.fromisoformat(row["date"]) for panel in panels for row in panel.rows})
    ticks = sorted({days[0], days[len(days) // 2], days[-1]})
    axes.set_xticks([day.toordinal() for day in ticks], list(map(str, ticks)))


def _domain_charts(pairs: Sequence[Record], inputs: Sequence[Record]) -> Iterator[Chart]:
    labelled = {corpus["name"]: corpus for corpus in inputs if corpus.get("language") and corpus.get("domain")}
    by_reference: dict[str, dict[tuple[str, str], float]] = {}
    for pair in pairs:
        other = labelled.get(pair["b"])
        if other:
            by_reference.setdefault(pair["a"], {})[other["domain"], other["language"]] = pair["heldout"]
    languages = {name: len({language for _, language in bars}) for name, bars in by_reference.items()}
    spanning = {name: bars for name, bars in by_reference.items() if 1 < languages[name] <= _MOST_LANGUAGES}
    for number, (name, bars) in enumerate(list(spanning.items())[:_MOST_REFERENCES], 1):
        caption = "A score across languages is lower than one within a language, so compare bars of one colour."
        title = f"{name} against each domain, by language"
        yield Chart(f"domains-{number}", title, caption, 0.9 + 0.19 * len(bars), partial(_domains, bars))


def _domains(bars: dict[tuple[str, str], float], figure: Any) -> None:
    domains, languages = (list(dict.fromkeys(labels)) for labels in zip(*bars, strict=True))
    axes = figure.subplots()
    handles = []
    step = 0.82 / len(languages)
    for place, (language, colour, hatch) in enumerate(
        zip(languages, cycle(COLOURS[:-1]), cycle(_HATCHES), strict=False)
    ):
        present = [domain for domain in domains if (domain, language) in bars]
        places = [domains.index(domain) + (place - (len(languages) - 1) / 2) * step for domain in present]
        lengths = [bars[domain, language] for domain in present]
        handles.append(axes.barh(places, lengths, step, color=colour, hatch=hatch, edgecolor="white", lw=0.5))
    axes.set_yticks(range(len(domains)), list(map(short, domains)))
    axes.invert_yaxis()
    axes.set_xlabel("heldout")
    axes.grid(axis="x")
    legend(figure, handles, [short(language, 8) for language in languages], 5)
