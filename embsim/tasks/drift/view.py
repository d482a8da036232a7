"""How a drift result reads."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from embsim.report.charts import BLUE, LIGHT_GREY, Chart, legend, short
from embsim.report.table import Column, Table
from embsim.report.view import Part, Record, View, heading, paragraph, quotations, sentence, table_section
from embsim.tasks.document_map import map_chart

_SEGMENTS_NAMED = 3
_SEGMENTS_SHOWN = 20
_WORDS_SHOWN = 12
_PRINTED_CHARACTERS = 90
_TOO_VAGUE = 0.5
_NEARLY_ALL = 0.97
_FLOOD = 10
_BAR = 0.38
_ABOUT_SEGMENTS = (
    "Each segment's share of the documents as it was and is, and how much of it is on new subjects or is more of "
    "known ones (shifted). p allows for the number of segments."
)


class DriftView(View):
    table_names = ("drifts", "examples", "segments", "inputs")

    @property
    def changed_segments(self) -> list[Record]:
        return [segment for segment in self.result["segments"] if segment["different"]]

    @property
    def is_notable(self) -> bool:
        return bool(self.result["different"] or self.changed_segments)

    @property
    def mix_changed(self) -> bool:
        return bool(self.result["mix"] and self.result["mix"]["different"])

    def answer(self) -> list[str]:
        drift = self.result
        lines = [self._verdict(), *self._about_segments()]
        if drift.get("language_changed"):
            lines.insert(
                0,
                f"The language of {drift['new']} is not that of {drift['reference']}. As to its subjects:",
            )
        if drift["different"] is None:
            return [*lines, drift["reason"]]
        lines.append(self._how_much())
        if not drift["different"]:
            return lines
        commonest = max(drift["examples"], key=lambda example: example["copies"])
        if commonest["copies"] >= _FLOOD:
            lines.append(f"One message, {commonest['id']}, is there at least {commonest['copies']:,} times.")
        return lines

    def _how_much(self) -> str:
        drift = self.result
        documents = f"of its {drift['documents']:,} documents"
        low, high = drift["new_share_interval"]
        if not drift["different"]:
            if high > _TOO_VAGUE:
                return "There is too little text to rule out a change."
            return f"New subjects in under {high:.0%} {documents} could have been missed."
        if low >= _NEARLY_ALL:
            return f"Nearly all {documents} are unlike any in the reference, by subject or by source."
        share = f"About {drift['new_share']:.0%} {documents}"
        if not _tells_shifts_apart(drift):
            return f"{share} are unlike the reference ({low:.0%} to {high:.0%})."
        shifted_low, shifted_high = drift["shifted_share_interval"]
        if low == shifted_low == 0 and min(high, shifted_high) > _TOO_VAGUE:
            changed = _changed_share(drift)
            if min(high, shifted_high) >= _NEARLY_ALL and not changed:
                return "There is too little text to say how much of it changed."
            return f"About {changed:.0%} {documents} changed; whether to new subjects or to known ones is not clear."
        return (
            f"{share} are on new subjects ({low:.0%} to {high:.0%}), and {drift['shifted_share']:.0%} are extra ones "
            f"on subjects that the reference has ({shifted_low:.0%} to {shifted_high:.0%})."
        )

    def in_brief(self) -> str:
        """Return the message of an alert."""
        return " ".join([*self.answer(), *(f"{label}: {words}." for label, words in islice(self._words(), 1))])

    def summary(self) -> Table:
        examples = self.result["examples"] if self.is_notable else ()
        rows = ({**example, "copies": example["copies"] if example["copies"] > 1 else None} for example in examples)
        return Table.of({key: row[key] for key in ("id", "segment", "copies", "text")} for row in rows)

    def brief(self) -> list[str]:
        return [*self.answer(), *map(": ".join, self._words())]

    def terminal(self) -> list[str]:
        examples = self.summary()
        rows = tuple({**row, "text": row["text"] and row["text"][:_PRINTED_CHARACTERS]} for row in examples.rows)
        return [
            paragraph(self.brief()),
            self._segments().head(_SEGMENTS_SHOWN).to_text(),
            Table(examples.columns, rows).to_text(),
        ]

    def tables(self) -> dict[str, Table]:
        return drift_tables([self]) | super().tables()

    def lead(self) -> Iterator[Part]:
        yield from self.findings()
        yield from self.segments_section()

    def findings(self) -> Iterator[Part]:
        """Yield the words that moved and the most foreign documents."""
        if self.is_notable or self.mix_changed:
            yield from (sentence(words, label) for label, words in self._words())
        if not self.is_notable:
            return
        quoted = []
        for example in self.result["examples"]:
            copies = f"{example['copies']:,} copies" if example["copies"] > 1 else None
            quoted.append((list(filter(None, [example["id"], example["segment"], copies])), example["text"]))
        yield heading("The documents that show it best")
        yield quotations(quoted, numbered=True)

    def segments_section(self) -> Iterator[Part]:
        title = f"Segments of {self.result['new']}, against {self.result['reference']}"
        yield from table_section(title, self._segments().head(_SEGMENTS_SHOWN), _ABOUT_SEGMENTS)

    def body(self) -> Iterator[Part]:
        changed = self.changed_segments[:_SEGMENTS_SHOWN]
        caption = "Shares of the new documents, with 95% intervals." + (
            " Below are the segments that changed." * bool(changed)
        )
        yield Chart(
            "share",
            "How much changed",
            caption,
            1.4 + 0.4 * len(changed),
            partial(_bars, self.result, changed),
        )
        yield from map_chart(self.result)

    def _verdict(self) -> str:
        drift = self.result
        p_value = f"p = {drift['p_value']:.2g}" if drift["p_value"] >= 1e-6 else "p < 0.000001"
        if drift["alpha"] < drift["p_value"] <= 0.05:
            p_value += f", against a level of {drift['alpha']:g}"
        subject = drift["new"]
        if drift["different"] is None:
            return f"It is not known whether {subject} has drifted from {drift['reference']}."
        if not drift["different"]:
            subject = f"There is no evidence that {subject}" + (" as a whole" if self.changed_segments else "")
        return f"{subject} has drifted from {drift['reference']} ({p_value})."

    def _about_segments(self) -> Iterator[str]:
        changed = self.changed_segments
        if changed:
            named = [
                f"{segment['name']} ({_changed_share(segment):.0%} of its documents)"
                for segment in changed[:_SEGMENTS_NAMED]
            ]
            more = f" and {len(changed) - len(named)} more" if len(changed) > len(named) else ""
            yield f"The change is within {', '.join(named)}{more}."
        unsettled = sum(segment["different"] is None for segment in self.result["segments"])
        if unsettled and self.result["different"] is not None:
            yield f"The text cannot settle {unsettled:,} of the segments, whose neighbouring lines are alike."
        if self.mix_changed:
            shares = {segment["name"]: self._shares(segment) for segment in self.result["segments"]}
            name, (before, now) = max(shares.items(), key=lambda item: item[1][1] - item[1][0])
            besides = " too" if changed else ", and no segment is seen to differ in itself"
            yield f"The mix of segments changed{besides}: {name} went from {before:.0%} to {now:.0%} of the documents."

    def _words(self) -> Iterator[tuple[str, str]]:
        came = self.result["new_words"] or [
            word for segment in self.result["segments"] for word in segment["new_words"]
        ]
        for label, words in (("Words that came", came), ("Words that went", self.result["gone_words"])):
            if words:
                yield label, ", ".join(words[:_WORDS_SHOWN])

    def _segments(self) -> Table:
        rows = (
            {
                "segment": segment["name"],
                "documents": segment["documents"],
                **dict(zip(("share_before", "share_now"), self._shares(segment), strict=True)),
                **{key: segment.get(key) if segment["different"] else None for key in ("new_share", "shifted_share")},
                **{key: segment[key] for key in ("p_value", "different")},
            }
            for segment in self.result["segments"]
        )
        labels = {"share_before": "was", "share_now": "is", "new_share": "new", "shifted_share": "shifted"}
        return Table.of(
            rows, Column("p_value", "p", ".2g"), *(Column(key, label, ".0%") for key, label in labels.items())
        )

    def _shares(self, segment: Record) -> tuple[float, float]:
        before = segment["reference_documents"] / self.result["reference_documents"]
        return before, segment["documents"] / self.result["documents"]


def drift_tables(views: Sequence[DriftView]) -> dict[str, Table]:
    """Return the verdicts, examples and segments of several tests, as one table each."""
    verdicts, examples, segments = [], [], []
    for view in views:
        names = {key: view.result[key] for key in ("new", "reference")}
        figures = ("documents", "new_share", "shifted_share", "p_value", "different")
        verdicts.append(names | {key: view.result.get(key) for key in figures})
        examples += [{**names, **row} for row in view.summary().rows]
        segments += [{**names, **row} for row in view._segments().rows]
    labels = _labels_of_shares(views[0].result) if views else {}
    columns = *(Column(key, label, ".1%") for key, label in labels.items()), Column("p_value", "p", ".2g")
    return {"drifts": Table.of(verdicts, *columns), "examples": Table.of(examples), "segments": Table.of(segments)}


def _tells_shifts_apart(part: Record) -> bool:
    """A stored result may be from before new subjects were told from known ones that grew."""
    return "shifted_share" in part


def _labels_of_shares(drift: Record) -> dict[str, str]:
    if not _tells_shifts_apart(drift):
        return {"new_share": "unlike the reference"}
    return {"new_share": "new subjects", "shifted_share": "more of known subjects"}


def _changed_share(part: Record) -> float:
    return float(sum(part[key] for key in _labels_of_shares(part)))


def _bars(drift: Record, changed: list[Record], figure: Any) -> None:
    axes = figure.subplots()
    rows = range(1 + len(changed))
    bars = []
    labels = _labels_of_shares(drift)
    for key, offset, colour in zip(labels, (-_BAR / 2, _BAR / 2), (BLUE, LIGHT_GREY), strict=False):
        shares = [part[key] for part in (drift, *changed)]
        bars.append(axes.barh([row + offset for row in rows], shares, _BAR, color=colour))
        axes.plot(drift[f"{key}_interval"], [offset, offset], "|-", color="black")
    axes.set_yticks(rows, [short(drift["new"]), *(short(segment["name"]) for segment in changed)])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0, max(0.1, axes.get_xlim()[1])))
    axes.xaxis.set_major_formatter("{x:.0%}")
    legend(figure, bars, list(labels.values()), 2)
