"""How pairs read that were set against their reshuffles."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from embsim.measures.catalogue import MEASURES
from embsim.report.charts import BLUE, VERMILION, Chart, legend
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, paragraph
from embsim.tasks.compare.view import PairsView, printed_words, verdict_sentence

_TESTS_SPELLED_OUT = 4
_TESTS_DRAWN = 12
_FINDINGS = {True: "they are different", False: "no evidence of a difference", None: "the text cannot settle it"}
_LINES_OVERSTATE = "The paper's reshuffles split pages, which makes their p too low here. The answer does not use them."


class SignificanceView(PairsView):
    @property
    def tests(self) -> list[Record]:
        return self.pairs

    def significance(self) -> Iterator[str]:
        if len(self.tests) > _TESTS_SPELLED_OUT:
            outcomes = Counter(test["different"] for test in self.tests)
            unsettled = f", and the text cannot settle {outcomes[None]}" if outcomes[None] else ""
            yield f"The difference is real in {outcomes[True]} of {len(self.tests)} tested pairs{unsettled}."
            return
        for test in self.tests:
            names = f"{test['a']} and {test['b']}"
            p_value = f"p = {test['p_value']:.2g}"
            if test["different"] is None:
                yield f"It is not known whether {names} differ. {test['reason']}"
            elif not test["different"]:
                yield f"There is no evidence that {names} differ ({p_value})."
            elif test["effect_size"] is None or _is_by_stretches(test):
                yield f"The difference between {names} is real ({p_value})."
            else:
                lack = f"They lack {test['effect_size']:.0%} of the agreement that one domain would show."
                yield f"The difference between {names} is real ({p_value}). {lack}"

    def terminal(self) -> list[str]:
        test = self.result
        by_stretches = ", comparing runs of consecutive lines" if _is_by_stretches(test) else ""
        finding = f"{_FINDINGS[test['different']]} (p = {test['p_value']:.3g}{by_stretches})"
        lines = [verdict_sentence(test), f"The test of {test['a']} and {test['b']}: {finding}."]
        if test["different"] is None:
            lines.append(test["reason"])
        if by_stretches:
            lines.append(_LINES_OVERSTATE)
        elif test["effect_size"] is not None:
            lines.append(f"Effect size {test['effect_size']:.2f}, where 0 is one domain and 1 is nothing in common.")
        return [paragraph(lines), _beside_reshuffles(test).to_text(), printed_words(test) if test["different"] else ""]

    def evidence(self) -> Iterator[Part]:
        yield from super().evidence()
        for number, test in enumerate(self.tests[:_TESTS_DRAWN], 1):
            reading = _LINES_OVERSTATE if _is_by_stretches(test) else "A real difference puts the line left of them."
            caption = f"{_reshuffles(test)}. {reading}"
            title = f"{test['a']} and {test['b']} against their reshuffles"
            yield Chart(f"null-{number}", title, caption, 3.0, partial(_null, test))


def _is_by_stretches(test: Record) -> bool:
    return bool(test["unit"] == "stretch")


def _reshuffles(test: Record) -> str:
    return f"{test['permutations']} reshuffles by {test.get('reshuffled', test['unit'])}"


def _p_value(test: Record, score: str) -> float:
    """Older results have `heldout`'s only as `p_value`."""
    return float(test.get(f"p_value_{score}", test["p_value"]))


def _beside_reshuffles(test: Record) -> Table:
    rows = []
    for measure in filter(lambda measure: measure.tested, MEASURES):
        null = test[f"null_{measure.key}"]
        p_value = _p_value(test, measure.key)
        spread = f"{fmean(null):.3f} ± {pstdev(null):.3f}"
        rows.append({"": measure.label, "observed": test[measure.key], "null": spread, "p": p_value})
    reshuffled = Column("null", _reshuffles(test))
    return Table.of(rows, reshuffled, Column("p", "p", ".3g"))


def _null(test: Record, figure: Any) -> None:
    for axes, score in zip(figure.subplots(2), ("heldout", "cca"), strict=True):
        observed, null = test.get(f"tested_{score}", test[score]), test[f"null_{score}"]
        low, high = min(observed, *null), max(observed, *null)
        margin = max(0.05 * (high - low), 1e-3)
        bars = axes.hist(null, np.linspace(low - margin, high + margin, 45), color=BLUE)[2]
        line = axes.axvline(observed, color=VERMILION, lw=2)
        axes.set(title=f"{score}: p = {_p_value(test, score):.2g}", ylabel="reshuffles")
        axes.locator_params(nbins=5)
        axes.yaxis.get_major_locator().set_params(integer=True, nbins=3)
    legend(figure, [line, bars], ["observed", "reshuffled"], 2)
