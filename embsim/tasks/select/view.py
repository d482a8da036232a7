"""How a selection reads."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from embsim.report.charts import BLUE, GREY, VERMILION, Chart, legend
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, View, heading, quotations, table_section


class SelectionView(View):
    table_names = ("sources", "budgets", "inputs")

    def answer(self) -> list[str]:
        selection = self.result
        sources = selection["sources"]
        offered = sum(source["available"] for source in sources)
        size = f"{selection['documents']:,} of {offered:,} documents ({selection['tokens']:,} tokens)"
        lines = [f"{size} were selected for {selection['target']}."]
        if None not in selection["similarity"].values():
            lines.append(
                "In word frequencies they score {selected:.3f} against a held-out part of the target, where a random "
                "draw of that size scores {random:.3f} and the whole pool {pool:.3f}.".format_map(
                    selection["similarity"]
                )
            )
        if len(sources) > 1:
            lines.append(f"The largest share, {sources[0]['share']:.0%}, is from {sources[0]['name']}.")
        left_out = "Left out: {repeats:,} repeats, {in_target:,} in the target, {without_words:,} without words."
        return [*lines, left_out.format_map(selection["left_out"])]

    def summary(self) -> Table:
        return Table.of(self.result["sources"], Column("share", "share", ".1%"), Column("name", "source"))

    def tables(self) -> dict[str, Table]:
        return {"sources": self.summary(), "budgets": Table.of(self.result["curve"]), **super().tables()}

    def body(self) -> Iterator[Part]:
        points = [point for point in self.result["curve"] if None not in point.values()]
        if len(points) > 1:
            caption = (
                "Similarity of word frequencies to the held-out part of the target. More text raises it by itself."
            )
            yield Chart("budgets", "At other budgets", caption, 2.8, partial(_curve, self.result, points))
        yield from table_section(
            "Sources", self.summary(), "Available are the distinct documents that are not in the target."
        )
        for title, picks in (("The best picks", self.result["best"]), ("The last picks", self.result["last"])):
            if picks:
                yield heading(title)
                yield quotations(([pick["source"], f"score {pick['score']:,.2f}"], pick["text"]) for pick in picks)


def _curve(selection: Record, points: list[Record], figure: Any) -> None:
    axes = figure.subplots()
    unit = "tokens" if "tokens" in points[0] else "documents"
    sizes = [point[unit] for point in points]
    handles = [
        *axes.plot(sizes, [point["selected"] for point in points], "o-", color=BLUE, ms=3),
        *axes.plot(sizes, [point["random"] for point in points], "s--", color=VERMILION, ms=3),
        axes.axhline(selection["similarity"]["pool"], color=GREY, ls=":"),
        *axes.plot(selection[unit], selection["similarity"]["selected"], "o", mfc="none", mec="black", ms=10),
    ]
    axes.set(xscale="log", xlabel=unit, ylabel="jensen-shannon")
    axes.set_xticks(sizes[::2], [f"{size:,}" for size in sizes[::2]])
    axes.minorticks_off()
    axes.grid(axis="y")
    legend(figure, handles, ["selected", "random", "whole pool", "this one"], 4)
