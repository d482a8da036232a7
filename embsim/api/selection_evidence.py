"""Where a budget cuts the scored pool, and the evidence that what lies above the cut is more like the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from embsim.api.target_model import Inventory, Target
from embsim.engines.blocks import Blocks
from embsim.errors import CodedWarning, InputError
from embsim.measures.frequency import jensen_shannon
from embsim.options import SelectOptions
from embsim.pipeline.documents import QUOTED
from embsim.pipeline.selection import Scored, below, find_limits
from embsim.report.masking import Masker

_BUDGETS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_PICKS = 5


@dataclass(frozen=True)
class Pick:
    source: str
    score: float
    text: str | None


@dataclass(frozen=True)
class Cuts:
    options: SelectOptions
    available: int
    limits: dict[int, Sequence[int]]
    """By rising budget, the limit of the chosen order and of the random one."""

    @classmethod
    def of(cls, scored: Blocks[Scored], pool: Inventory, options: SelectOptions) -> "Cuts":
        available, by_tokens = int(getattr(pool, options.unit).sum()), bool(options.tokens)
        asked = min(options.budget(available), available)
        budgets = sorted({min(max(1, round(asked * factor)), available) for factor in _BUDGETS})

        def costs(block: Scored) -> tuple[Any, Any]:
            lengths = block.documents.lines.lengths
            return (block.ranks, block.random_ranks), lengths if by_tokens else np.ones(len(lengths), np.int8)

        with scored.map(costs).cached() as small:
            found = find_limits(small, [(order, budget) for budget in budgets for order in (0, 1)])
        return cls(options, available, {budget: found[2 * at : 2 * at + 2] for at, budget in enumerate(budgets)})

    @property
    def budget(self) -> int:
        return min(self.options.budget(self.available), self.available)

    @property
    def limit(self) -> int:
        return self.limits[self.budget][0]


def evidence(scored: Blocks[Scored], target: Target, pool: Inventory, cuts: Cuts) -> dict[str, Any]:
    """The figures of a `Selection`."""
    held_words, options, names = target.held_words, cuts.options, pool.names

    def summed(block: Scored) -> tuple[Any, Any, list[tuple[int, Pick]]]:
        documents, lines = block.documents, block.documents.lines
        columns, width = lines.places_in(held_words)[lines.ids], len(held_words) + 1
        words = []  # for each order, the counts within each budget and last in the whole pool
        for at, ranks in enumerate((block.ranks, block.random_ranks)):
            level = np.sum([~below(ranks, each[at]) for each in cuts.limits.values()], axis=0, dtype=np.int32)
            cells = np.repeat(level * width, lines.lengths) + columns
            words.append(np.bincount(cells, minlength=(len(cuts.limits) + 1) * width).reshape(-1, width).cumsum(axis=0))
        chosen = np.flatnonzero(below(block.ranks, cuts.limit))
        taken = [np.bincount(documents.sources[chosen], each, len(names)) for each in (None, lines.lengths[chosen])]
        chosen = chosen[np.argsort(-block.scores[chosen], kind="stable")]
        picks = [
            (
                int(lines.keys[row]),
                Pick(names[documents.sources[row]], float(block.scores[row]), documents.quotes[row].as_py()),
            )
            for row in {*chosen[:_PICKS], *chosen[-_PICKS:]}
        ]
        return np.array(words), np.array(taken, np.int64), picks

    words: Any = 0
    taken, picks = np.zeros((2, len(names)), np.int64), list[tuple[int, Pick]]()
    for more_words, more_taken, more_picks in scored.map(summed).stream():
        words, taken = words + more_words, taken + more_taken
        picks = sorted(picks + more_picks, key=lambda keyed: (-keyed[1].score, keyed[0]))
        del picks[_PICKS:-_PICKS]
    if not taken.any():
        raise InputError(f"The best document alone has over {options.tokens:,} tokens. Raise `tokens`.")

    def similarity(counts: np.ndarray) -> float | None:
        measurable = len(held_words) and counts.any()
        return jensen_shannon(target.held_frequencies, counts / counts.sum()) if measurable else None

    curve = {
        budget: {"selected": similarity(chosen), "random": similarity(random)}
        for budget, chosen, random in zip(cuts.limits, *words, strict=False)
    }
    quoted = [_quoted(pick, options) for _, pick in picks]
    sources = (
        {"name": name, "documents": count, "tokens": size, "share": count / taken[0].sum(), "available": offered}
        for name, count, size, offered in zip(names, *taken.tolist(), pool.documents.tolist(), strict=True)
    )
    return {
        "documents": int(taken[0].sum()),
        "tokens": int(taken[1].sum()),
        "sources": tuple(sorted(sources, key=lambda each: -each["documents"])),
        "similarity": curve[cuts.budget] | {"pool": similarity(words[0, -1])},
        "curve": tuple({options.unit: budget, **scores} for budget, scores in curve.items()),
        "best": tuple(quoted[:_PICKS]),
        "last": tuple(quoted[_PICKS:]),
    }


def _quoted(pick: Pick, options: SelectOptions) -> Pick:
    if options.hide_text:
        return replace(pick, text=None)
    return replace(pick, text=Masker(options.show_personal).excerpt(pick.text or "", 0, QUOTED))


def doubts(similarity: dict[str, float | None], cuts: Cuts) -> Iterator[CodedWarning]:
    if cuts.options.budget(cuts.available) > cuts.available:
        text = f"The pool has only {cuts.available:,} {cuts.options.unit} to offer, so all were taken."
        yield CodedWarning("small-pool", text)
    elif cuts.budget < cuts.available and (similarity["selected"] or 1) <= (similarity["random"] or 0):
        yield CodedWarning("no-gain", "The selection is no more like the target than a random draw is.")
