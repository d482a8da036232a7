"""How pairs read that were set against their reshuffles."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from embsim.measures.catalogue import MEASURES
from embsim.report.charts import BLUE, VERMILION, Chart, legend
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, paragraph
from embsim.tasks.compare.view import PairsView, printed_words

_TESTS_SPELLED_OUT = 4
_TESTS_DRAWN = 12


class SignificanceView(PairsView):
    @property
    def tests(self) -> list[Record]:
        return self.pairs

    def significance(self) -> Iterator[str]:
        if len(self.tests) > _TESTS_SPELLED_OUT:
            different = sum(test["different"] for test in self.tests)
            yield f"The difference is real in {different} of {len(self.tests)} tested pairs."
            return
        for test in self.tests:
            names = f"{test['a']} and {test['b']}"
            verdict = (
                f"The difference between {names} is real"
                if test["different"]
                else f"There is no evidence that {names} differ"
            )
            verdict += f" (p = {test['p_value']:.2g})."
            if test["different"] and test["effect_size"] is not None:
                verdict += f" They lack {test['effect_size']:.0%} of the agreement that one domain would show."
            yield verdict

    def terminal(self) -> list[str]:
        test = self.result
        finding = "they are different" if test["different"] else "no evidence of a difference"
        lines = [f"{test['a']} and {test['b']}: {finding} (p = {test['p_value']:.3g})."]
        if test["effect_size"] is not None:
            lines.append(f"Effect size {test['effect_size']:.2f}, where 0 is one domain and 1 is nothing in common.")
        return [paragraph(lines), _beside_reshuffles(test).to_text(), printed_words(test) if test["different"] else ""]

    def evidence(self) -> Iterator[Part]:
        yield from super().evidence()
        for number, test in enumerate(self.tests[:_TESTS_DRAWN], 1):
            caption = (
                f"{test['permutations']} reshuffles by {test['unit']}. A real difference puts the line left of them."
            )
            title = f"{test['a']} and {test['b']} against their reshuffles"
            yield Chart(f"null-{number}", title, caption, 3.0, partial(_null, test))


def _beside_reshuffles(test: Record) -> Table:
    rows = []
    for measure in filter(lambda measure: measure.tested, MEASURES):
        null = test[f"null_{measure.key}"]
        p_value = test.get(f"p_value_{measure.key}", test["p_value"])
        spread = f"{fmean(null):.3f} ± {pstdev(null):.3f}"
        rows.append({"": measure.label, "observed": test[measure.key], "null": spread, "p": p_value})
    reshuffled = Column("null", f"{test['permutations']} reshuffles by {test['unit']}")
    return Table.of(rows, reshuffled, Column("p", "p", ".3g"))


def _null(test: Record, figure: Any) -> None:
    for axes, score, p in zip(figure.subplots(2), ("heldout", "cca"), ("p_value", "p_value_cca"), strict=True):
        observed, null = test.get(f"tested_{score}", test[score]), test[f"null_{score}"]
        low, high = min(observed, *null), max(observed, *null)
        margin = max(0.05 * (high - low), 1e-3)
        bars = axes.hist(null, np.linspace(low - margin, high + margin, 45), color=BLUE)[2]
        line = axes.axvline(observed, color=VERMILION, lw=2)
        axes.set(title=f"{score}: p = {test[p]:.2g}", ylabel="reshuffles")
        axes.locator_params(nbins=5)
        axes.yaxis.get_major_locator().set_params(integer=True, nbins=3)
    legend(figure, [line, bars], ["observed", "reshuffled"], 2)
