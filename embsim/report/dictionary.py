"""An induced dictionary in plain words, and a sample to judge it by."""

from collections.abc import Iterator

from embsim.report.findings import Record
from embsim.report.table import Column, Table

_SAMPLED = 15


def verdict(result: Record) -> Iterator[str]:
    sure = sum(each["sure"] for each in result["entries"])
    start = (
        f"{result['spelled_alike']:,} words spelled alike" if result["start"] == "spelling" else "the spaces' shapes"
    )
    yield f"{len(result['entries']):,} words of {result['a']} were paired with {result['b']}, starting from {start}."
    yield (
        f"The dictionary is {result['verdict']}: its trust is {result['trust']:.2f} of 1. Fits on two halves of the "
        f"words agree on {result['agreement']:.0%} of the commonest, and from a random start on {result['chance']:.0%}."
    )
    yield f"The first {sure:,} pairs are the surest. Even in a sound dictionary, most of the others are wrong."
    yield "Its pairs were chosen for agreeing, so scores through it flatter these corpora, and may understate others."


def sample(result: Record) -> Table:
    """Evenly spaced, from the surest to the last."""
    entries = result["entries"]
    places = range(0, len(entries), -(-len(entries) // _SAMPLED) or 1)
    return Table.of(({"line": at + 1, **entries[at]} for at in places), *(Column(s, result[s]) for s in "ab"))
