"""How changed words read. One that chance explains is never shown as changed."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from markupsafe import Markup

from embsim.report.charts import BLUE, LIGHT_GREY, Chart, legend, short
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, View, folded, heading, note, paragraph, quotations, sentence

_PRINTED = 30
_CHARTED = 25
_ON_THE_PAGE = 50
_JOINTS = {"neighbours": " ", "examples": " | "}


class WordsView(View):
    table_names = ("words", "missing", "inputs")

    @cached_property
    def notable(self) -> list[Record]:
        """The words that were asked for by name, or else those that chance does not explain."""
        return [word for word in self.result["words"] if self.result["listed"] or word["significant"] is not False]

    @property
    def most_printed(self) -> int | None:
        is_chosen = self.result["listed"] or len(self.result["words"]) < self.result["scored"]
        return None if is_chosen else _PRINTED

    def answer(self) -> list[str]:
        result = self.result
        among = f"{result['scored']:,} {result['keys_are'][: -1 if result['scored'] == 1 else None]}"
        between = f"used differently in {result['a']} and {result['b']}"
        if result["significant"] is None:
            lines = [f"Noise could not be measured, so it is not known which of {among} are {between}."]
        else:
            lines = [f"{result['significant']:,} of {among} {'is' if result['significant'] == 1 else 'are'} {between}."]
        if result["significant"]:
            lines.append("Another topic or genre counts as another use. Excess says which moved more than their peers.")
        elif result["significant"] == 0:
            lines.append("None moved more than chance would move it. More text would show smaller changes.")
        if result["missing"]:
            lines.append(f"{len(result['missing']):,} could not be scored.")
        return lines

    def summary(self) -> Table:
        rows = (
            {
                "word": " / ".join(dict.fromkeys((word["word"], word["word_b"]))),
                **{key: word[key] for key in ("excess", "significant", "count_a", "count_b")},
                **{side: " ".join(word[f"neighbours_{side}"][:3]) for side in "ab"},
            }
            for word in self.notable[: self.most_printed]
        )
        near = (Column(side, f"near, in {self.result[side]}") for side in "ab")
        return Table.of(rows, Column("word", self.result["keys_are"][:-1]), Column("excess", "excess", ".1f"), *near)

    def terminal(self) -> list[str]:
        is_cut = len(self.notable[: self.most_printed]) < len(self.notable)
        missing = paragraph(f"missing: {word['word']}: {word['reason']}" for word in self.result["missing"])
        return [
            *super().terminal(),
            f"These are the first {_PRINTED}. --out writes them all." if is_cut else "",
            missing,
        ]

    def tables(self) -> dict[str, Table]:
        def flat(key: str, cell: Any) -> Any:
            return (_JOINTS[key[:-2]].join(cell) or None) if isinstance(cell, list) else cell

        rows = ({key: flat(key, cell) for key, cell in word.items()} for word in self.result["words"])
        return {"words": Table.of(rows), "missing": Table.of(self.result["missing"]), **super().tables()}

    def body(self) -> Iterator[Part]:
        charted = self.notable[:_CHARTED]
        if charted:
            caption = "Standard deviations above the distance of others that are about as frequent."
            yield Chart("words", "What moved most", caption, 0.85 + 0.19 * len(charted), partial(_bars, charted))
        for place, word in enumerate(self.notable[:_ON_THE_PAGE]):
            doubt = ", could be chance" if word["significant"] is False else ""
            yield folded(f"{word['word']}: excess {word['excess']:.1f}{doubt}", self._uses(word), is_open=place < 3)
        yield note("words.csv has every word, significant or not.")
        if self.result["missing"]:
            yield heading("Missing")
            yield quotations(([word["word"]], word["reason"]) for word in self.result["missing"])

    def _uses(self, word: Record) -> Iterator[Markup]:
        for side in "ab":
            times = f"{word[f'count_{side}']:,} times, " if word[f"count_{side}"] else ""
            yield sentence(f"{times}near {', '.join(word[f'neighbours_{side}'])}", self.result[side])
            yield quotations(((), line) for line in word[f"examples_{side}"])


def _bars(words: list[Record], figure: Any) -> None:
    axes = figure.subplots()
    colours = [BLUE if word["significant"] else LIGHT_GREY for word in words]
    bars = axes.barh(range(len(words)), [word["excess"] for word in words], color=colours)
    axes.set_yticks(range(len(words)), [short(word["word"]) for word in words])
    axes.set(ylim=(len(words) - 0.4, -0.6), xlabel="excess")
    labels = {True: "significant", False: "could be chance", None: "noise not measured"}
    kinds = {labels[word["significant"]]: bar for word, bar in zip(words, bars, strict=True)}
    legend(figure, list(kinds.values()), list(kinds), 2)
