"""Which score puts pairs in order: the one that depends least on the corpora's sizes, among those that all have."""

import math
from collections.abc import Sequence

from embsim.report.view import Record


def ordering_score(pairs: Sequence[Record], on_one_scale: bool = False) -> str:
    """Pairs across languages have no similarity. Unless all must be `on_one_scale`, a few of them just come last."""
    within = [pair for pair in pairs if pair.get("coverage") is None]
    deciding = pairs if on_one_scale or 2 * len(within) < len(pairs) else within
    if all(pair.get("shared_text") is not None for pair in deciding):
        return "similarity"
    if all(pair.get("relative") is not None for pair in pairs):
        return "relative"
    return "heldout"


def nearest_first(pairs: Sequence[Record], score: str) -> list[Record]:
    """A pair without the score, such as a corpus and a copy of it, comes last."""

    def distance(pair: Record) -> tuple[float, float]:
        return math.inf if pair[score] is None else -pair[score], -(pair["heldout"] or 0)

    return sorted(pairs, key=distance)


def is_tied(first: Record, second: Record, score: str) -> bool:
    """Tell whether the 95% interval of their difference holds 0. A shared side makes this err towards a tie."""
    if first[score] is None or second[score] is None:
        return False
    widths = (_interval_width(pair, score) for pair in (first, second))
    return abs(first[score] - second[score]) <= math.hypot(*widths) / 2 + 1e-9


def _interval_width(pair: Record, score: str) -> float:
    """`relative` is `heldout` over a yardstick, and is taken to be as uncertain in proportion."""
    if score == "relative":
        return abs(pair["relative"] / (pair["heldout"] or 1)) * _interval_width(pair, "heldout")
    low, high = pair[f"{score}_interval"]
    return high - low
