"""How fitted mappings read."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from embsim.report.charts import COLOURS, DASHES, Chart, legend
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, View, table_section

_PARTS = {"train": "seen", "test": "unseen"}


class MappingsView(View):
    table_names = ("mappings",)

    @property
    def fits(self) -> list[Record]:
        """Those of several sources, or else one and any way back."""
        return self.result.get("mappings") or [self.result, *filter(None, [self.result.get("reverse")])]

    def answer(self) -> list[str]:
        lines = []
        for fit in self.fits:
            hits = fit["test"]["lmd_accuracy"]
            lines.append(
                f"Mapped from {fit['source']} to {fit['target']} by {fit['method']}, {hits['1']:.0%} of "
                f"{fit['test']['words']:,} unseen words land on a true translation, and {hits['10']:.0%} have one "
                "among the ten nearest."
            )
        return lines

    def summary(self) -> Table:
        rows = (
            {
                "mapping": f"{fit['source']} → {fit['target']}, {label}",
                **{f"LMD({k})": share for k, share in fit[part]["lmd_accuracy"].items()},
                **{key: fit[part][key] for key in ("cosine", "words", "coverage")},
            }
            for fit in self.fits
            for part, label in _PARTS.items()
        )
        return Table.of(rows, Column("coverage", "coverage", ".1%"))

    def tables(self) -> dict[str, Table]:
        return {"mappings": self.summary()}

    def body(self) -> Iterator[Part]:
        caption = "LMD(k) is the share of words whose true translation is among the k nearest to the prediction."
        for number, fit in enumerate((fit for fit in self.fits if fit["epochs"]), 1):
            title = f"Training, {fit['source']} to {fit['target']}"
            yield Chart(f"epochs-{number}", title, caption, 4, partial(_epochs, fit))
        yield from table_section("Accuracy", self.summary().only("mapping", "LMD(1)", "LMD(10)", "cosine", "coverage"))


def _epochs(fit: Record, figure: Any) -> None:
    epochs = np.arange(len(fit["epochs"])) + 1
    for axes, (part, title) in zip(figure.subplots(2, sharex=True), _PARTS.items(), strict=True):
        scores = [epoch[part] for epoch in fit["epochs"]]
        curves = {f"LMD({k})": [epoch["lmd_accuracy"][k] for epoch in scores] for k in scores[0]["lmd_accuracy"]}
        curves["cosine"] = [epoch["cosine"] for epoch in scores]
        styles = zip(curves.values(), DASHES, COLOURS, strict=False)
        handles = [axes.plot(epochs, curve, dashes, color=colour, lw=1.5)[0] for curve, dashes, colour in styles]
        axes.set(title=f"{title} words", ylim=(0, 1.03))
        axes.grid(axis="y")
    axes.set_xlabel("epoch")
    axes.xaxis.get_major_locator().set_params(integer=True)
    legend(figure, handles, list(curves), 4)
