"""Changed words in plain words, tables and a chart. One that chance explains is never shown as changed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from embsim.report.canvas import BLUE, Chart, legend, short
from embsim.report.findings import Record, dictionary_kinds
from embsim.report.table import Column, Table

_CHARTED = 25


def shown_words(pair: Record) -> list[Record]:
    if "induced" in dictionary_kinds(pair):
        return []
    return [word for word in pair["changed_words"] if word.get("significant") is not False]


def remark(pair: Record) -> str:
    noun = pair.get("keys_are", "words")
    if "induced" in dictionary_kinds(pair):
        return f"No {noun[:-1]} is named as changed, since an induced dictionary's mistakes would lead the list."
    if not (shown := shown_words(pair)):
        return f"No {noun[:-1]} moves more than chance would move it." if pair.get("one_domain") is not None else ""
    if shown[0].get("significant") is not None:
        return ""
    cure = " `noise=True` measures it from halves of the text." * bool(pair.get("jensen_shannon"))
    return f"Noise was not measured, so chance may have moved these {noun}.{cure}"


def worth_showing(result: Record) -> list[Record]:
    """Those that were asked for by name, or else those that chance does not explain."""
    return [each for each in result["words"] if result["listed"] or each["significant"] is not False]


def verdict(result: Record) -> Iterator[str]:
    among = f"{result['scored']:,} {result['keys_are'][: -1 if result['scored'] == 1 else None]}"
    between = f"used differently in {result['a']} and {result['b']}"
    if result["significant"] is None:
        yield f"Noise could not be measured, so it is not known which of {among} are {between}."
    else:
        yield f"{result['significant']:,} of {among} {'is' if result['significant'] == 1 else 'are'} {between}."
    if result["significant"]:
        yield "Another topic or genre counts as another use. Excess says which moved more than their peers."
    if result["missing"]:
        yield f"{len(result['missing']):,} could not be scored."


def full_table(result: Record) -> Table:
    joints = {"neighbours": " ", "examples": " | "}
    return Table.of(
        {key: joints[key[:-2]].join(cell) or None if isinstance(cell, list) else cell for key, cell in each.items()}
        for each in result["words"]
    )


def brief_table(result: Record, most: int | None) -> Table:
    rows = (
        {
            "word": " / ".join(dict.fromkeys((each["word"], each["word_b"]))),
            **{key: each[key] for key in ("excess", "significant", "count_a", "count_b")},
            **{side: " ".join(each[f"neighbours_{side}"][:3]) for side in "ab"},
        }
        for each in worth_showing(result)[:most]
    )
    near = (Column(side, f"near, in {result[side]}") for side in "ab")
    return Table.of(rows, Column("word", result["keys_are"][:-1]), Column("excess", "excess", ".1f"), *near)


def words_charts(result: Record) -> Iterator[Chart]:
    if top := worth_showing(result)[:_CHARTED]:
        caption = "Standard deviations above the distance of others that are about as frequent."
        yield Chart("words", "What moved most", caption, 0.85 + 0.19 * len(top), partial(_bars, top))


def _bars(top: list[Record], figure: Any) -> None:
    axes, colours = figure.subplots(), [BLUE if each["significant"] else "#c8c8c8" for each in top]
    bars = axes.barh(range(len(top)), [each["excess"] for each in top], color=colours)
    axes.set_yticks(range(len(top)), [short(each["word"]) for each in top])
    axes.set(ylim=(len(top) - 0.4, -0.6), xlabel="excess")
    labels = {True: "significant", False: "could be chance", None: "noise not measured"}
    kinds = {labels[each["significant"]]: bar for each, bar in zip(top, bars, strict=True)}
    legend(figure, list(kinds.values()), list(kinds), 2)
