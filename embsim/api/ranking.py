"""Ordering candidates by the measure that can be trusted at their size, without claiming more order than there is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from embsim.api.pair import Pair, pair_without_spaces
from embsim.errors import CodedWarning
from embsim.measures.frequency import margin_between
from embsim.measures.shared_vocabulary import same_language
from embsim.spaces.factorise import WORDS_A_DIMENSION
from embsim.spaces.space import Space

_FEWEST_TOKENS = 200


@dataclass(frozen=True)
class Standings:
    pairs: tuple[Pair, ...]
    ranked_by: str | None
    """None if no order can be trusted."""
    warnings: tuple[CodedWarning, ...] = ()


def rank_candidates(
    target: Space, candidates: Mapping[str, Space], scored: Sequence[Pair], translated: bool
) -> Standings:
    """A space may hold word counts alone. `scored` has the pairs whose spaces could be compared."""
    pairs = {pair.b: pair for pair in scored}
    counted = [name for name, each in candidates.items() if _has_counts(target) and _has_counts(each)]
    foreign = set() if translated else {name for name, each in candidates.items() if not same_language(target, each)}
    roomy = [pair.shared / max(target.dim, candidates[pair.b].dim) for pair in scored if pair.b not in foreign]
    thin = bool(set(counted) - set(pairs) - foreign) or not roomy or median(roomy) < WORDS_A_DIMENSION
    measure, warnings = "heldout", []
    if scored and all(pair.relative is not None for pair in scored) and set(counted) <= set(pairs):
        measure = "relative"
    elif thin and counted and not translated and set(pairs) <= set(counted):
        measure = "jensen_shannon"
        pairs = {name: pairs.get(name) or pair_without_spaces(target, candidates[name]) for name in counted}
        text = "There is too little text for heldout to order the candidates, so word frequencies do."
        warnings.append(CodedWarning("ranked-by-frequencies", text))

    def is_tied(first: Pair, second: Pair) -> bool:
        gap = abs(getattr(first, measure) - getattr(second, measure))
        if measure == "jensen_shannon":
            sides = (target, candidates[first.b], candidates[second.b])
            return gap <= margin_between(*(each.word_counts or {} for each in sides))
        # relative is heldout over a yardstick, and is taken to be as uncertain in proportion.
        scales = [abs(getattr(each, measure) / (each.heldout or 1)) for each in (first, second)]
        widths = (
            scale * (p.heldout_interval[1] - p.heldout_interval[0])
            for scale, p in zip(scales, (first, second), strict=True)
        )
        return gap <= math.hypot(*widths) / 2 + 1e-9

    ordered = sorted(pairs.values(), key=lambda pair: (pair.b in foreign, -getattr(pair, measure)))
    ranked = tuple(
        replace(pair, tied_with=tuple(other.b for other in ordered if other is not pair and is_tied(pair, other)))
        for pair in ordered
    )
    if ranked and ranked[0].b in foreign:
        text = f"{target.name} seems to be in another language than the candidates, so none wins. Give `dictionary`."
        return Standings(ranked, None, (CodedWarning("different-languages", text),))
    if ranked and measure != "jensen_shannon" and ranked[0].heldout_interval[0] <= 0:
        return Standings(
            ranked, None, (CodedWarning("no-winner", "No candidate scores clearly above 0, so none wins."),)
        )
    return Standings(ranked, measure, tuple(warnings))


def _has_counts(space: Space) -> bool:
    return sum((space.word_counts or {}).values()) >= _FEWEST_TOKENS
