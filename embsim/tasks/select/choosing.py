"""Scoring the candidates, cutting them at a budget, and the evidence that those above the cut are like the target.

The driver sees only histograms, sums and a few quotations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from embsim.arrays import Floats, Hashes, Ints, Mask
from embsim.corpus.documents import Documents
from embsim.corpus.sampling import Order, Purpose
from embsim.engines.blocks import Blocks
from embsim.errors import InputError
from embsim.measures.frequency import jensen_shannon
from embsim.report.masking import QUOTED, Masker
from embsim.settings import Options
from embsim.tasks.select.candidates import Candidates, DistinctBlock, TargetModel

_OTHER_BUDGETS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_PICKS = 5


@dataclass(frozen=True, eq=False)
class Scored:
    documents: Documents
    scores: Floats
    ranks: Hashes
    """The order of choosing, lowest first."""
    random_ranks: Hashes


@dataclass(frozen=True)
class Pick:
    source: str
    score: float
    text: str | None


@dataclass(frozen=True)
class Cuts:
    """Where budgets cut the chosen order and a random one."""

    unit: str
    asked: int
    available: int
    limits: dict[int, Sequence[int]]
    """By rising budget, the rank at which each of the two orders is cut."""

    @classmethod
    def of(cls, scored: Blocks[Scored], pool: Candidates, options: Options) -> "Cuts":
        unit = "tokens" if options["tokens"] else "documents"
        available = int(getattr(pool, unit).sum())
        asked = options[unit] or available
        budgets = sorted({min(max(1, round(min(asked, available) * factor)), available) for factor in _OTHER_BUDGETS})

        def costs(block: Scored) -> tuple[Any, Any]:
            lengths = block.documents.token_lists.lengths
            return (block.ranks, block.random_ranks), lengths if unit == "tokens" else np.ones(len(lengths), np.int8)

        with scored.map(costs).cached() as small:
            limits = find_limits(small, [(order, budget) for budget in budgets for order in (0, 1)])
        return cls(unit, asked, available, dict(zip(budgets, zip(limits[::2], limits[1::2], strict=True), strict=True)))

    @property
    def budget(self) -> int:
        return min(self.asked, self.available)

    @property
    def limit(self) -> int:
        return self.limits[self.budget][0]


def score(block: DistinctBlock, model: TargetModel, seed: int, is_sampling: bool) -> Scored:
    lines = block.documents.token_lists
    keys = block.documents["wording"]
    counts = lines.as_counts(lines.places_in(model.words), len(model.words) + 1)
    log_odds = model.relevance.log_odds(counts).astype(np.float32)
    priorities = log_odds
    if is_sampling:  # adding Gumbel noise and taking the top draws without replacement, in proportion to the odds
        uniform = ((Order(seed, Purpose.SELECTION).ranks(keys) >> np.uint64(12)) + 0.5) / 2**52
        priorities = (log_odds - np.log(-np.log(uniform))).astype(np.float32)
    # A float's bits become an integer that falls as the float rises, and the wording breaks ties.
    bits = priorities.view(np.uint32)
    falling = np.where(bits >> 31, bits, bits ^ np.uint32(0x7FFFFFFF)).astype(np.uint64)
    ranks = falling << np.uint64(32) | keys & np.uint64(0xFFFFFFFF)
    return Scored(
        block.documents, np.exp(log_odds.astype(np.float64)), ranks, Order(seed, Purpose.SELECTION, 1).ranks(keys)
    )


def find_limits(blocks: Blocks[tuple[Sequence[Hashes], Ints]], budgets: Sequence[tuple[int, int]]) -> list[int]:
    """Return, for each order and budget, the highest rank below which the documents cost no more than the budget.

    A rank is found a byte at a time, as in radix selection.
    """
    limits = [0] * len(budgets)
    left = [budget for _, budget in budgets]
    searching = list(range(len(budgets)))
    for shift in range(56, -8, -8):
        wanted = [(budgets[request][0], limits[request] >> shift >> 8) for request in searching]
        histograms = np.sum(blocks.map(partial(_histograms, wanted=wanted, shift=shift)).collect(), axis=0)
        for request, histogram in zip(list(searching), histograms, strict=True):
            totals = np.cumsum(histogram)
            bins_taken = int(np.searchsorted(totals, left[request], "right"))
            limits[request] += bins_taken << shift
            left[request] -= int(totals[bins_taken - 1]) if bins_taken else 0
            if bins_taken == len(totals) or not left[request]:
                searching.remove(request)
        if not searching:
            break
    return limits


def is_below(ranks: Hashes, limit: int) -> Mask:
    return ranks <= np.uint64(limit - 1) if limit else np.zeros(len(ranks), bool)


def evidence(
    scored: Blocks[Scored], model: TargetModel, pool: Candidates, cuts: Cuts, options: Options
) -> dict[str, Any]:
    """Return the figures of a `Selection`."""
    word_counts: Any = 0
    taken = np.zeros((2, len(pool.names)), np.int64)
    picks: list[tuple[int, Pick]] = []
    summarise = partial(_summarise, held_words=model.held_words, names=pool.names, cuts=cuts)
    for more_words, more_taken, more_picks in scored.map(summarise).stream():
        word_counts += more_words
        taken += more_taken
        picks = sorted(picks + more_picks, key=lambda keyed: (-keyed[1].score, keyed[0]))
        del picks[_PICKS:-_PICKS]
    if not taken.any():
        raise InputError(f"The best document alone has over {cuts.asked:,} tokens. Raise `tokens`.")

    def similarity(counts: Ints) -> float | None:
        is_measurable = len(model.held_words) and counts.any()
        return jensen_shannon(model.held_frequencies, counts / counts.sum()) if is_measurable else None

    curve = {
        budget: {"selected": similarity(chosen), "random": similarity(random)}
        for budget, chosen, random in zip(cuts.limits, *word_counts, strict=False)
    }
    masker = Masker(options["show_personal"])
    quoted = [
        replace(pick, text=None if options["hide_text"] else masker.excerpt(pick.text or "", 0, QUOTED))
        for _, pick in picks
    ]
    sources = (
        {"name": name, "documents": count, "tokens": size, "share": count / taken[0].sum(), "available": offered}
        for name, count, size, offered in zip(pool.names, *taken.tolist(), pool.documents.tolist(), strict=True)
    )
    return {
        "documents": int(taken[0].sum()),
        "tokens": int(taken[1].sum()),
        "sources": tuple(sorted(sources, key=lambda source: -source["documents"])),
        "similarity": curve[cuts.budget] | {"pool": similarity(word_counts[0, -1])},
        "curve": tuple({cuts.unit: budget, **scores} for budget, scores in curve.items()),
        "best": tuple(quoted[:_PICKS]),
        "last": tuple(quoted[_PICKS:]),
    }


def _summarise(
    block: Scored, held_words: Any, names: Sequence[str], cuts: Cuts
) -> tuple[Ints, Ints, list[tuple[int, Pick]]]:
    """Return a block's word counts within each budget, what it gives from each corpus, and its best and last picks."""
    documents = block.documents
    lines = documents.token_lists
    columns = lines.places_in(held_words)[lines.ids]
    width = len(held_words) + 1
    word_counts = []  # for each order, those within each budget, and last those of the whole pool
    for order, ranks in enumerate((block.ranks, block.random_ranks)):
        budgets_missed = np.sum(
            [~is_below(ranks, limits[order]) for limits in cuts.limits.values()], axis=0, dtype=np.int32
        )
        cells = np.repeat(budgets_missed * width, lines.lengths) + columns
        word_counts.append(
            np.bincount(cells, minlength=(len(cuts.limits) + 1) * width).reshape(-1, width).cumsum(axis=0)
        )
    chosen = np.flatnonzero(is_below(block.ranks, cuts.limit))
    taken = [np.bincount(documents["corpus"][chosen], weights, len(names)) for weights in (None, lines.lengths[chosen])]
    best_first = chosen[np.argsort(-block.scores[chosen], kind="stable")]
    picks = []
    for row in {*best_first[:_PICKS], *best_first[-_PICKS:]}:
        pick = Pick(names[documents["corpus"][row]], float(block.scores[row]), documents["text"][row].as_py())
        picks.append((int(documents["wording"][row]), pick))
    return np.array(word_counts), np.array(taken, np.int64), picks


def _histograms(block: tuple[Sequence[Hashes], Ints], wanted: Sequence[tuple[int, int]], shift: int) -> Ints:
    orders, costs = block
    histograms = np.zeros((len(wanted), 256), np.int64)
    for row, (order, prefix) in enumerate(wanted):
        digits = orders[order] >> np.uint64(shift)
        inside = digits >> np.uint64(8) == np.uint64(prefix)
        histograms[row] = np.bincount((digits[inside] & np.uint64(255)).astype(np.intp), costs[inside], 256)
    return histograms
