"""The pictures of a timeline: volume and surprise, an incident's curve, and the words that are followed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from embsim.report.charts import BLUE, COLOURS, DASHES, GREY, LIGHT_GREY, VERMILION, as_percent, legend, short
from embsim.report.view import Record

_PERIODS_AROUND = 7
_HIGHEST_SURPRISE = 5
_DAYS = {"day": 1, "week": 7, "month": 30}
_MOST_NUMBERED = 12


def draw_overview(periods: Sequence[Record], incidents: Sequence[Record], every: str, figure: Any) -> None:
    """`incidents` are in the order in which the report numbers them."""
    volume, surprise = figure.subplots(2, sharex=True)
    days = _middles(periods, every)
    documents = _column(periods, "documents")
    surprises = np.minimum(_column(periods, "surprise"), _HIGHEST_SURPRISE)
    volume.plot(days, documents, color=BLUE, lw=1)
    volume.set(title=f"Records a {every}", ylim=(0, 1.25 * max(documents.max(), 1)))
    volume.yaxis.set_major_formatter("{x:,.0f}")
    surprise.bar(days, np.nan_to_num(surprises), 0.8 * _DAYS[every], color=np.where(surprises >= 1, BLUE, LIGHT_GREY))
    surprise.axhline(1, color=GREY, lw=0.8, ls="--")
    surprise.set(title="Surprise of the topics", ylim=(0, 1.3 * max(np.nan_to_num(surprises).max(), 1)))

    place_of = {period["start"]: place for place, period in enumerate(periods)}
    marks = {}
    numbers: dict[tuple[bool, int], list[str]] = {}
    for number, incident in enumerate(incidents, 1):
        if incident["start"] in place_of:
            numbers.setdefault((incident["kind"] == "topic", place_of[incident["start"]]), []).append(str(number))
    for (is_topic, place), labels in numbers.items():
        axes, height = (surprise, surprises[place]) if is_topic else (volume, documents[place])
        height = np.nan_to_num(height) + 0.07 * axes.get_ylim()[1]
        style = {"marker": "v", "color": VERMILION} if is_topic else {"marker": "X", "color": "black"}
        [marks["a topic begins" if is_topic else "the feed breaks"]] = axes.plot(
            days[place], height, ms=5, ls="", **style
        )
        if len(incidents) <= _MOST_NUMBERED:
            at = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center", "fontsize": 7.5}
            axes.annotate(",".join(labels), (days[place], height), **at)
    learning = days[[period["learning"] for period in periods]]
    if len(learning):
        half = np.timedelta64(12 * _DAYS[every], "h")
        for axes in (volume, surprise):
            marks["learning"] = axes.axvspan(learning[0] - half, learning[-1] + half, color="#f0f0f0", zorder=0)
    if marks:
        legend(figure, list(marks.values()), list(marks), 3)
    _date_axis(surprise)


def draw_incident(periods: Sequence[Record], incident: Record, every: str, figure: Any) -> None:
    first = incident["last_seen"] or incident["start"]
    places = [place for place, period in enumerate(periods) if first <= period["start"] <= incident["end"]]
    shown = periods[max(places[0] - _PERIODS_AROUND, 0) : places[-1] + _PERIODS_AROUND + 1]
    days = _middles(shown, every)
    shares = {point["start"]: point["share"] for point in incident["curve"]}
    axes = figure.subplots()
    if incident["cause"] == "silent":
        documents = _column(shown, "documents")
        is_silent = np.array([incident["last_seen"] < period["start"] <= incident["end"] for period in shown])
        counted = sum(incident["last_seen"] < period["start"] <= max(shares) for period in periods)
        missed = is_silent * incident["expected"] / counted
        axes.bar(days, documents, 0.8 * _DAYS[every], color=LIGHT_GREY)
        axes.bar(days, missed, 0.8 * _DAYS[every], documents, color=VERMILION)
        axes.set_title(f"Records a {every}. On top, those that did not come, on average")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    elif incident["kind"] == "volume" or incident["cause"] == "unreadable":
        colours = [VERMILION if period["start"] in shares else LIGHT_GREY for period in shown]
        axes.bar(days, _column(shown, "documents"), 0.8 * _DAYS[every], color=colours)
        axes.plot(days, _column(shown, "expected"), "_", color="black", ms=8)
        axes.set_title(f"Records a {every}. The dashes are what was expected")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.bar(days, [shares.get(period["start"], 0) for period in shown], 0.8 * _DAYS[every], color=VERMILION)
        axes.set_title(f"Its share of each {every}'s records")
        axes.yaxis.set_major_formatter(as_percent)
    axes.locator_params(axis="y", nbins=3)
    _date_axis(axes)


def draw_words(periods: Sequence[Record], rates: Mapping[str, Sequence[float | None]], figure: Any) -> None:
    axes = figure.subplots()
    lines = [
        axes.plot(_days(periods), np.array(rate, float), color=colour, ls=DASHES[number % len(DASHES)], lw=1)[0]
        for number, (rate, colour) in enumerate(zip(rates.values(), COLOURS, strict=False))
    ]
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(as_percent)
    _date_axis(axes)
    legend(figure, lines, [short(word, 14) for word in list(rates)[: len(lines)]], 4)


def _days(periods: Sequence[Record]) -> np.ndarray:
    return np.array([period["start"] for period in periods], "datetime64[D]")


def _middles(periods: Sequence[Record], every: str) -> np.ndarray:
    """A week's bar covers its days, and a day's stands on its tick."""
    return _days(periods) + _DAYS[every] // 2


def _column(periods: Sequence[Record], key: str) -> np.ndarray:
    return np.array([period[key] for period in periods], float)


def _date_axis(axes: Any) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
