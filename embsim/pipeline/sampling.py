"""Where to cut a random order of a distributed corpus so that a wanted number of tokens lies before it."""

from collections.abc import Sequence

import numpy as np

from embsim.arrays import Hashes, Ints
from embsim.corpus.sampling import END, Order, crossing_bin, cut_rank
from embsim.engines.blocks import Blocks


def find_cuts(lines: Blocks[tuple[Hashes, Ints]], requests: Sequence[tuple[Order, int]]) -> tuple[list[int], int]:
    """The rank for each (order, tokens), nearest to those tokens, and the corpus's tokens. Two jobs in all.

    Each block gives its lines' units and lengths.
    """
    orders = [order for order, _ in requests]
    partial_histograms = lines.map(lambda block: [order.histogram(*block) for order in orders])
    histograms = sum(map(np.array, partial_histograms.collect()), np.zeros((len(orders), 1), np.int64))
    total = int(histograms[0].sum())
    if not total:
        return [END] * len(requests), total

    crossings = [crossing_bin(histogram, tokens) for histogram, (_, tokens) in zip(histograms, requests, strict=True)]
    wanted = list(zip(orders, crossings, strict=True))
    found = lines.map(lambda block: [order.in_bin(*block, at) for order, (at, _) in wanted])
    cuts = []
    for parts, (_, missing) in zip(zip(*found.collect(), strict=True), crossings, strict=True):
        ranks, tokens = map(np.concatenate, zip(*parts, strict=True))
        cuts.append(cut_rank(ranks, tokens, missing))
    return cuts, total
