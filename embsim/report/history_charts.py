"""Figures of a study's dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np

from embsim.report.canvas import BLUE, VERMILION, Chart, short
from embsim.report.findings import Findings, Record

_MOST_PANELS = 12
_OF_SCORES = ("below", "drop", "different")


@dataclass(frozen=True)
class _Panel:
    title: str
    rows: Sequence[Record]
    key: str
    alert_kinds: Sequence[str]


def drift_histories(findings: Findings) -> Iterator[Chart]:
    shares, counts = findings.history_of("new_share"), findings.history_of("documents")
    panels = []
    for a, b in counts:
        if rows := shares.get((a, b)):
            panels.append(_Panel(f"{short(a, 16)}: share unlike {short(b, 16)}", rows, "new_share", ["drift"]))
        panels.append(_Panel(f"{short(a)}: documents", counts[a, b], "documents", ["volume"]))
    yield from _chart("drift-history", "Day by day", "The band is the share's interval.", panels, "morning")


def score_histories(findings: Findings) -> Iterator[Chart]:
    histories = findings.history_of("heldout").items()
    panels = [_Panel(f"{short(a)} · {short(b)}", rows, "heldout", _OF_SCORES) for (a, b), rows in histories]
    yield from _chart("history", "History", "heldout with its 95% interval.", panels, "evidence")


def _chart(name: str, title: str, caption: str, panels: list[_Panel], section: str) -> Iterator[Chart]:
    caption += " Triangles mark alerts."
    if len(shown := panels[:_MOST_PANELS]) < len(panels):
        caption += f" {len(shown)} of {len(panels)} are drawn, those with alerts first."
    if shown:
        yield Chart(name, title, caption, 0.4 + 1.15 * len(shown), partial(_draw, shown), section)


def _draw(panels: list[_Panel], figure: Any) -> None:
    for axes, panel in zip(figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0], panels, strict=True):
        rows, key = panel.rows, panel.key
        when = np.array([date.fromisoformat(row["date"]).toordinal() for row in rows])
        values = np.array([row[key] for row in rows])
        # Rows from before there were kinds could only have alerts on scores.
        kinds = [row.get("alert_kinds", "drop" if row["alert"] else "").split() for row in rows]
        alerted = np.array([any(kind in panel.alert_kinds for kind in each) for each in kinds])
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
