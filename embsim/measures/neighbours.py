"""Nearest neighbours by cosine, a block at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.compiled import kernel
from embsim.measures.shared_vocabulary import SharedVocabulary

NEAREST = 10
_MOST_EXACT = 5000
_FEWEST_QUERIES = 500
_QUERIES_AT_ONCE = 512
_ROWS_AT_ONCE = 4096


def nearest(queries: Floats, own: Ints, blocks: Iterable[Floats], count: int) -> Ints:
    """For each query, its nearest among the rows of the blocks, but for the row that is `own`. -1 if there are few."""
    scores, rows = np.full((len(queries), count), -np.inf, np.float32), np.full((len(queries), count), -1)
    queries, before = unit_rows(queries.astype(np.float32)), 0
    for block in blocks:
        block = unit_rows(block.astype(np.float32)).T
        for part in (slice(at, at + _QUERIES_AT_ONCE) for at in range(0, len(queries), _QUERIES_AT_ONCE)):
            _keep_highest(queries[part] @ block, before, own[part].astype(np.int64), scores[part], rows[part])
        before += block.shape[1]
    return rows


def blocks_of(vectors: Floats) -> Iterator[Floats]:
    return (vectors[start : start + _ROWS_AT_ONCE] for start in range(0, len(vectors), _ROWS_AT_ONCE))


def queries_for(size: int) -> int:
    return min(size, max(_FEWEST_QUERIES, _MOST_EXACT**2 // size))


def neighbour_overlap(shared: SharedVocabulary, seed: int) -> float:
    """The mean share of a row's nearest rows that is the same on both sides. For many rows, the mean of a sample."""
    for side in ("a_rows", "b_rows"):  # a word with several translations would be its own neighbour
        shared = shared.take(np.sort(np.unique(getattr(shared, side), return_index=True)[1]))
    picks = np.random.default_rng(seed).permutation(len(shared))[: queries_for(len(shared))]
    count, asked = min(NEAREST, len(shared) - 1), shared.take(picks)
    first = nearest(asked.x, picks, (block.x for block in shared.in_blocks(_ROWS_AT_ONCE)), count)
    second = nearest(asked.y, picks, (block.y for block in shared.in_blocks(_ROWS_AT_ONCE)), count)
    return float((first[:, :, None] == second[:, None, :]).sum() / max(first.size, 1))


@kernel
def _keep_highest(found: Floats, before: int, own: Ints, scores: Floats, rows: Ints) -> None:
    last = scores.shape[1] - 1
    for query in range(len(found)):
        lowest = scores[query, last]
        for column, score in enumerate(found[query]):
            if score > lowest and before + column != own[query]:
                place = last
                while place and scores[query, place - 1] < score:
                    scores[query, place], rows[query, place] = scores[query, place - 1], rows[query, place - 1]
                    place -= 1
                scores[query, place], rows[query, place] = score, before + column
                lowest = scores[query, last]
