"""Charts of how alike the inputs are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle
from typing import Any

import numpy as np

from embsim.measures.catalogue import measure_called
from embsim.report.charts import BLUE, COLOURS, DASHES, GREY, LIGHT_GREY, VERMILION, Chart, legend, short
from embsim.report.view import Record

_MOST_NAMED = 120
_CELLS_AS_SHAPES = 16
_NUMBERS_FIT = 8
_MOST_RANKED = 40
_MOST_CURVES = 6
_AXIS_START = 0.9
"""Of the axis of similarity, which would otherwise make noise look like contrast."""
_ROW_HEIGHTS = {_NUMBERS_FIT: 0.36, _CELLS_AS_SHAPES: 0.24, 60: 0.15}
"""In inches, by the most rows that a matrix has."""


@dataclass(frozen=True)
class ScoredPairs:
    pairs: Sequence[Record]
    nearest_first: Sequence[Record]
    inputs: Sequence[Record]
    measure: str = "heldout"
    """The key of the score that orders the pairs."""

    @cached_property
    def names(self) -> list[str]:
        paired = {name for pair in self.pairs for name in (pair["a"], pair["b"])}
        return [summary["name"] for summary in self.inputs if summary["name"] in paired]

    @property
    def has_scores(self) -> bool:
        return any(pair[self.measure] is not None for pair in self.pairs)

    @cached_property
    def matrix(self) -> tuple[list[str], Any]:
        """The names and their scores, NaN where there is none, in an order that puts like next to like."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        places = {name: place for place, name in enumerate(self.names)}
        scores = np.full((len(places),) * 2, np.nan)
        for pair in self.pairs:
            a, b = places[pair["a"]], places[pair["b"]]
            scores[a, b] = scores[b, a] = np.nan if pair[self.measure] is None else pair[self.measure]
        distances = np.nan_to_num(1 - scores, nan=1 - np.nanmin(scores))[np.triu_indices(len(places), 1)]
        order = leaves_list(linkage(np.maximum(distances, 0), "average", optimal_ordering=True))
        order = order if order[0] < order[-1] else order[::-1]  # either way is as good, so follow the inputs
        return [self.names[place] for place in order], scores[np.ix_(order, order)]

    @cached_property
    def target(self) -> str | None:
        """The input that every pair starts from, if there is one and several pairs."""
        starts = {pair["a"] for pair in self.pairs}
        return starts.pop() if len(starts) == 1 and len(self.pairs) > 1 else None

    def label(self, pair: Record) -> str:
        return pair["b"] if self.target else f"{pair['a']} · {pair['b']}"

    @property
    def most_drawn(self) -> int:
        return _MOST_RANKED if self.target else _MOST_RANKED // 2


def similarity_charts(scored: ScoredPairs) -> Iterator[Chart]:
    count = len(scored.names)
    if not scored.target and count > 2 and scored.has_scores:
        row_height = next((height for most, height in _ROW_HEIGHTS.items() if count <= most), 0.1)
        caption = (
            f"Each cell is a pair's {scored.measure}; darker is more alike, white unscored. Like stands next to like, "
            "and columns go by the rows' numbers."
        )
        yield Chart(
            "matrix", "Similarity", caption, 0.9 + row_height * min(count, _MOST_NAMED), partial(_matrix, scored)
        )
    ranked = [pair for pair in scored.nearest_first if pair[scored.measure] is not None][: scored.most_drawn]
    if not ranked:
        return
    caption = f"{measure_called(scored.measure).label}: higher is more alike."
    if scored.measure == "heldout":
        caption += " It is 0 by chance. Bars are 95% intervals."
    elif scored.measure == "similarity":
        caption += " Two samples of one source score 1. Bars are 95% intervals."
    if len(ranked) < len(scored.pairs):
        caption += f" These are the nearest {len(ranked)} of {len(scored.pairs):,} pairs."
    title = f"Ranking for {scored.target}" if scored.target else "Ranking" if len(ranked) > 1 else "The pair"
    yield Chart("ranking", title, caption, 0.85 + 0.23 * len(ranked), partial(_ranking, scored, ranked))


def paper_charts(scored: ScoredPairs) -> Iterator[Chart]:
    with_spaces = [pair for pair in scored.nearest_first if pair["heldout"] is not None]
    if not with_spaces:
        return
    drawn = with_spaces[: scored.most_drawn]
    caption = "cca means little unless it is well above its chance level, which rises as fewer words are shared."
    yield Chart("cca", "cca and its chance level", caption, 0.85 + 0.23 * len(drawn), partial(_cca, scored, drawn))
    caption = "The canonical correlations, strongest first. cca is the mean height of a curve."
    if len(scored.pairs) > _MOST_CURVES:
        caption += f" {_MOST_CURVES} pairs are shown, evenly spaced from the nearest to the farthest."
    yield Chart("dimensions", "Correlation by dimension", caption, 3.2, partial(_dimensions, scored, with_spaces))


def _label(scored: ScoredPairs, pair: Record) -> str:
    return short(pair["b"]) if scored.target else f"{short(pair['a'], 13)} · {short(pair['b'], 13)}"


def _matrix(scored: ScoredPairs, figure: Any) -> None:
    names, scores = scored.matrix
    count = len(names)
    top = float(np.nanmax(scores))
    bottom = min(float(np.nanmin(scores)), top - 0.1)  # a narrower range would make noise look like contrast
    axes = figure.subplots()
    centres = np.arange(1, count + 1)
    colours = {"cmap": "cividis_r", "vmin": bottom, "vmax": top}
    if count <= _CELLS_AS_SHAPES:
        mesh = axes.pcolormesh(centres, centres, scores, edgecolors="white", lw=0.3, **colours)
        axes.invert_yaxis()
    else:  # a pixel a cell keeps the page small
        edges = 0.5, count + 0.5, count + 0.5, 0.5
        mesh = axes.imshow(scores, extent=edges, aspect="auto", interpolation="none", **colours)
    named = centres[:: -(-count // _MOST_NAMED)]
    axes.set_yticks(named, [f"{short(names[number - 1], 18)} ({number})" for number in named])
    step = 5 * -(-count // 50)
    axes.set_xticks(centres if count <= 16 else [1, *centres[step - 1 :: step]])
    size = 9 if count <= 16 else 8 if count <= 60 else 6.5
    axes.tick_params(length=2, labelsize=size, top=True, labeltop=True, bottom=False, labelbottom=False)
    axes.spines[:].set_visible(False)
    if count <= _NUMBERS_FIT:
        for row, column in np.argwhere(~np.isnan(scores)):
            ink = "white" if scores[row, column] > (bottom + top) / 2 else "black"
            axes.text(column + 1, row + 1, f"{scores[row, column]:.2f}", ha="center", va="center", color=ink, size=8.5)
    bar = figure.colorbar(mesh, location="bottom", label=scored.measure, aspect=30, pad=0.015)
    bar.solids.set_rasterized(False)
    bar.solids.set_edgecolor("face")


def _ranking(scored: ScoredPairs, pairs: list[Record], figure: Any) -> None:
    axes = _a_row_each(scored, pairs, figure)
    key = scored.measure
    scores = np.array([pair[key] for pair in pairs])
    ends = np.transpose([pair.get(f"{key}_interval") or [pair[key]] * 2 for pair in pairs])
    margins = np.abs(ends - scores) if f"{key}_interval" in pairs[0] else None
    drawn = axes.errorbar(scores, range(len(pairs)), xerr=margins, fmt="o", color=BLUE, ms=4, capsize=3)
    yardsticks = [pair.get("one_domain") for pair in pairs]
    if key == "heldout" and any(yardsticks):
        marks = axes.plot(np.array(yardsticks, float), range(len(pairs)), "|", color=GREY, ms=9, mew=1.5)
        legend(figure, [drawn, *marks], ["the pair", "one domain at this size"], 2)
    axes.set_xlabel(measure_called(key).label)
    if key == "similarity":
        axes.axvline(1, color=GREY, lw=1)
        axes.set_xlim(min(_AXIS_START, ends.min() - 0.01), None)
    elif key != "jensen_shannon":
        axes.set_xlim(min(0, ends.min() - 0.01), None)


def _cca(scored: ScoredPairs, pairs: list[Record], figure: Any) -> None:
    axes = _a_row_each(scored, pairs, figure)
    rows = np.arange(len(pairs))
    cca, chance = ([pair[key] for pair in pairs] for key in ("cca", "chance"))
    axes.hlines(rows, chance, cca, color=LIGHT_GREY, lw=1)
    handles = [
        *axes.plot(cca, rows, "D", color=VERMILION, ms=4),
        *axes.plot(chance, rows, "|", color=GREY, ms=8, mew=1.5),
    ]
    axes.set_xlim(0, 1.05 * max(*cca, *chance))
    legend(figure, handles, ["cca", "its chance level"], 2)


def _a_row_each(scored: ScoredPairs, pairs: list[Record], figure: Any) -> Any:
    axes = figure.subplots()
    axes.set_yticks(range(len(pairs)), [_label(scored, pair) for pair in pairs])
    axes.set_ylim(len(pairs) - 0.4, -0.6)
    axes.grid(axis="x")
    return axes


def _dimensions(scored: ScoredPairs, ranked: list[Record], figure: Any) -> None:
    shown = [ranked[round(place)] for place in np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CURVES))]
    axes = figure.subplots()
    handles = [
        axes.plot(np.arange(len(pair["correlations"])) + 1, pair["correlations"], dashes, color=colour, lw=1.4)[0]
        for pair, colour, dashes in zip(shown, COLOURS, cycle(DASHES), strict=False)
    ]
    axes.set(xlabel="dimension", ylabel="correlation", ylim=(0, 1.02))
    axes.grid(axis="y")
    legend(figure, handles, [_label(scored, pair) for pair in shown], 2)
