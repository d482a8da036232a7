"""A drift result in plain words and tables."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from embsim.report.canvas import BLUE, Chart, short
from embsim.report.findings import Record
from embsim.report.table import Column, Table

_SEGMENTS_NAMED = 3
_SEGMENTS_SHOWN = 20
_FLOOD = 10


def is_notable(drift: Record) -> bool:
    return drift["different"] or any(segment["different"] for segment in drift["segments"])


def verdict(drift: Record) -> Iterator[str]:
    low, high = drift["new_share_interval"]
    changed = [segment for segment in drift["segments"] if segment["different"]]
    p_value = f" (p = {drift['p_value']:.2g})." if drift["p_value"] >= 1e-6 else " (p < 0.000001)."
    if drift["alpha"] < drift["p_value"] <= 0.05:
        p_value = f" (p = {drift['p_value']:.2g}, against a level of {drift['alpha']:g})."
    subject = (
        drift["new"]
        if drift["different"]
        else f"There is no evidence that {drift['new']}" + " as a whole" * bool(changed)
    )
    yield f"{subject} has drifted from {drift['reference']}{p_value}"
    if changed:
        listed = [f"{each['name']} ({each['new_share']:.0%} of its documents)" for each in changed[:_SEGMENTS_NAMED]]
        more = f" and {len(changed) - len(listed)} more" * (len(changed) > len(listed))
        yield f"The change is within {', '.join(listed)}{more}."
    if drift["mix"] and drift["mix"]["different"]:
        grown = max(drift["segments"], key=lambda each: _shares(each, drift)[1] - _shares(each, drift)[0])
        moved = "{} went from {:.0%} to {:.0%} of the documents.".format(grown["name"], *_shares(grown, drift))
        besides = " too" if changed else ", and no segment is seen to differ in itself"
        yield f"The mix of segments changed{besides}: {moved}"
    unlike = f"of its {drift['documents']:,} documents are unlike the reference"
    if drift["different"]:
        yield f"About {drift['new_share']:.0%} {unlike} ({low:.0%} to {high:.0%})."
        if (flood := max(drift["examples"], key=lambda each: each["copies"]))["copies"] >= _FLOOD:
            yield f"One message, {flood['id']}, is there at least {flood['copies']:,} times."
    else:
        yield f"At most about {high:.0%} {unlike}."


def in_brief(drift: Record) -> str:
    return " ".join([*verdict(drift), *(f"{heading}: {found}." for heading, found in islice(words(drift), 1))])


def lines(drift: Record) -> list[str]:
    return [*verdict(drift), *map(": ".join, words(drift))]


def words(drift: Record) -> Iterator[tuple[str, str]]:
    came = drift["new_words"] or [word for segment in drift["segments"] for word in segment["new_words"]]
    for heading, found in (("Words that came", came), ("Words that went", drift["gone_words"])):
        if found:
            yield heading, ", ".join(found[:12])


def examples_table(drift: Record) -> Table:
    rows = ({**each, "copies": each["copies"] if each["copies"] > 1 else None} for each in drift["examples"])
    return Table.of({key: row[key] for key in ("id", "segment", "copies", "text")} for row in rows if is_notable(drift))


def segments_table(drift: Record, most: int | None = _SEGMENTS_SHOWN) -> Table:
    rows = (
        {
            "segment": each["name"],
            "documents": each["documents"],
            **dict(zip(("share_before", "share_now"), _shares(each, drift), strict=True)),
            "new_share": each["new_share"] if each["different"] else None,
            **{key: each[key] for key in ("p_value", "different")},
        }
        for each in drift["segments"][:most]
    )
    labels = {"share_before": "was", "share_now": "is", "new_share": "unlike"}
    return Table.of(rows, Column("p_value", "p", ".2g"), *(Column(key, label, ".0%") for key, label in labels.items()))


def drifts_table(drifts: list[Record]) -> Table:
    keys = ("new", "reference", "documents", "new_share", "p_value", "different")
    columns = Column("new_share", "unlike the reference", ".1%"), Column("p_value", "p", ".2g")
    return Table.of(({key: each[key] for key in keys} for each in drifts), *columns)


def drift_charts(drift: Record) -> Iterator[Chart]:
    changed = [each for each in drift["segments"] if each["different"]][:_SEGMENTS_SHOWN]
    caption = "The whole with its interval, and each segment that changed."
    yield Chart(
        "share", "Share unlike the reference", caption, 0.9 + 0.25 * len(changed), partial(_bars, drift, changed)
    )


def _bars(drift: Record, changed: list[Record], figure: Any) -> None:
    axes, rows = figure.subplots(), range(1 + len(changed))
    axes.barh(rows, [each["new_share"] for each in (drift, *changed)], 0.6, color=BLUE)
    axes.plot(drift["new_share_interval"], [0, 0], "|-", color="black")
    axes.set_yticks(rows, [short(drift["new"]), *(short(each["name"]) for each in changed)])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0, max(0.1, axes.get_xlim()[1])))
    axes.xaxis.set_major_formatter("{x:.0%}")


def _shares(segment: Record, drift: Record) -> tuple[float, float]:
    return segment["reference_documents"] / drift["reference_documents"], segment["documents"] / drift["documents"]
