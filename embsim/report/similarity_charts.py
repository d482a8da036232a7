"""Figures of how alike the inputs are."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from embsim.measures.catalogue import measure
from embsim.report.canvas import BLUE, COLOURS, DASHES, GREY, VERMILION, Chart, legend, short
from embsim.report.findings import Findings, Record

_MOST_NAMED = 120
_CELLS_AS_SHAPES = 16
_NUMBERS_FIT = 8
_MOST_RANKED = 40
_MOST_CURVES = 6
_MOST_REFERENCES = 4
_MOST_LANGUAGES = 6
_HATCHES = ("", "///", "...", "xx", "\\\\\\", "--", "oo")


def similarity_charts(findings: Findings) -> Iterator[Chart]:
    count = len(findings.names)
    if not findings.target and count > 2:
        row = 0.36 if count <= _NUMBERS_FIT else 0.24 if count <= 16 else 0.15 if count <= 60 else 0.1
        height = 0.9 + row * min(count, _MOST_NAMED)
        caption = (
            "Each cell is a pair's heldout; darker is more alike, white unscored. Like stands next to like, and "
            "columns go by the rows' numbers."
        )
        yield Chart("matrix", "Similarity", caption, height, partial(_matrix, findings))
    most = _MOST_RANKED if findings.target else _MOST_RANKED // 2
    if ranked := [pair for pair in findings.nearest_first if pair[findings.measure] is not None][:most]:
        caption = f"{measure(findings.measure).label}: higher is more alike."
        caption += " It is 0 by chance. Bars are 95% intervals." * (findings.measure == "heldout")
        if len(ranked) < len(findings.pairs):
            caption += f" These are the nearest {len(ranked)} of {len(findings.pairs):,} pairs."
        title = f"Ranking for {findings.target}" if findings.target else "Ranking" if len(ranked) > 1 else "The pair"
        yield Chart("ranking", title, caption, 0.85 + 0.23 * len(ranked), partial(_ranking, findings, ranked))
    if scored := findings.with_spaces[:most]:
        caption = "cca means little unless it is well above its chance level, which rises as fewer words are shared."
        yield Chart(
            "cca",
            "cca and its chance level",
            caption,
            0.85 + 0.23 * len(scored),
            partial(_cca, findings, scored),
            "paper",
        )
        caption = "The canonical correlations, strongest first. cca is the mean height of a curve."
        if len(findings.pairs) > _MOST_CURVES:
            caption += f" {_MOST_CURVES} pairs are shown, evenly spaced from the nearest to the farthest."
        yield Chart("dimensions", "Correlation by dimension", caption, 3.2, partial(_dimensions, findings), "paper")
    yield from _domain_charts(findings)


def _label(findings: Findings, pair: Record) -> str:
    return short(pair["b"]) if findings.target else f"{short(pair['a'], 13)} · {short(pair['b'], 13)}"


def _matrix(findings: Findings, figure: Any) -> None:
    names, scores = findings.matrix
    count = len(names)
    bottom = float(np.nanmin(scores))
    top = max(float(np.nanmax(scores)), bottom + 0.1)  # a narrower range would make noise look like contrast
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
    bar = figure.colorbar(mesh, location="bottom", label="heldout", aspect=30, pad=0.015)
    bar.solids.set_rasterized(False)
    bar.solids.set_edgecolor("face")


def _ranking(findings: Findings, pairs: list[Record], figure: Any) -> None:
    axes, key = _a_row_each(findings, pairs, figure), findings.measure
    scores = np.array([pair[key] for pair in pairs])
    ends = np.transpose([pair.get(f"{key}_interval") or [pair[key]] * 2 for pair in pairs])
    margins = np.abs(ends - scores) if key == "heldout" else None
    drawn = axes.errorbar(scores, range(len(pairs)), xerr=margins, fmt="o", color=BLUE, ms=4, capsize=3)
    if key == "heldout" and any(yardsticks := [pair.get("one_domain") for pair in pairs]):
        marks = axes.plot(np.array(yardsticks, float), range(len(pairs)), "|", color=GREY, ms=9, mew=1.5)
        legend(figure, [drawn, *marks], ["the pair", "one domain at this size"], 2)
    axes.set_xlabel(measure(key).label)
    if key != "jensen_shannon":
        axes.set_xlim(min(0, ends.min() - 0.01), None)


def _cca(findings: Findings, pairs: list[Record], figure: Any) -> None:
    axes, rows = _a_row_each(findings, pairs, figure), np.arange(len(pairs))
    cca, chance = ([pair[key] for pair in pairs] for key in ("cca", "chance"))
    axes.hlines(rows, chance, cca, color="#c8c8c8", lw=1)
    handles = [
        *axes.plot(cca, rows, "D", color=VERMILION, ms=4),
        *axes.plot(chance, rows, "|", color=GREY, ms=8, mew=1.5),
    ]
    axes.set_xlim(0, 1.05 * max(*cca, *chance))
    legend(figure, handles, ["cca", "its chance level"], 2)


def _a_row_each(findings: Findings, pairs: list[Record], figure: Any) -> Any:
    axes = figure.subplots()
    axes.set_yticks(range(len(pairs)), [_label(findings, pair) for pair in pairs])
    axes.set_ylim(len(pairs) - 0.4, -0.6)
    axes.grid(axis="x")
    return axes


def _dimensions(findings: Findings, figure: Any) -> None:
    ranked = findings.with_spaces
    shown = [ranked[round(at)] for at in np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CURVES))]
    axes = figure.subplots()
    handles = [
        axes.plot(np.arange(len(pair["correlations"])) + 1, pair["correlations"], dashes, color=colour, lw=1.4)[0]
        for pair, colour, dashes in zip(shown, COLOURS, cycle(DASHES), strict=False)
    ]
    axes.set(xlabel="dimension", ylabel="correlation", ylim=(0, 1.02))
    axes.grid(axis="y")
    legend(figure, handles, [_label(findings, pair) for pair in shown], 2)


def _domain_charts(findings: Findings) -> Iterator[Chart]:
    labelled = {each["name"]: each for each in findings.inputs if each.get("language") and each.get("domain")}
    by_reference: dict[str, dict[tuple[str, str], float]] = {}
    for pair in findings.pairs:
        if other := labelled.get(pair["b"]):
            by_reference.setdefault(pair["a"], {})[other["domain"], other["language"]] = pair["heldout"]
    languages = {name: len({language for _, language in bars}) for name, bars in by_reference.items()}
    spanning = {name: bars for name, bars in by_reference.items() if 1 < languages[name] <= _MOST_LANGUAGES}
    for number, (name, bars) in enumerate(list(spanning.items())[:_MOST_REFERENCES], 1):
        caption = "A score across languages is lower than one within a language, so compare bars of one colour."
        title = f"{name} against each domain, by language"
        yield Chart(f"domains-{number}", title, caption, 0.9 + 0.19 * len(bars), partial(_domains, bars))


def _domains(bars: dict[tuple[str, str], float], figure: Any) -> None:
    domains, languages = (list(dict.fromkeys(each)) for each in zip(*bars, strict=True))
    axes = figure.subplots()
    handles, step = [], 0.82 / len(languages)
    for at, (language, colour, hatch) in enumerate(zip(languages, cycle(COLOURS[:-1]), cycle(_HATCHES), strict=False)):
        present = [domain for domain in domains if (domain, language) in bars]
        places = [domains.index(domain) + (at - (len(languages) - 1) / 2) * step for domain in present]
        lengths = [bars[domain, language] for domain in present]
        handles.append(axes.barh(places, lengths, step, color=colour, hatch=hatch, edgecolor="white", lw=0.5))
    axes.set_yticks(range(len(domains)), list(map(short, domains)))
    axes.invert_yaxis()
    axes.set_xlabel("heldout")
    axes.grid(axis="x")
    legend(figure, handles, [short(language, 8) for language in languages], 5)
