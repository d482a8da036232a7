"""The shared words whose use differs most."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.compiled import kernel
from embsim.measures.noise import Noise, profile_distances, spread_by_band, threshold
from embsim.measures.shared_vocabulary import SharedVocabulary
from embsim.spaces.space import Space

CANDIDATES = 20_000
_NEIGHBOUR_POOL = 50_000
_NEIGHBOURS = 5
_SMALLEST_SPREAD = 0.02
"""Keeps rounding noise between near-identical spaces from counting as change."""


@dataclass(frozen=True)
class ChangedWord:
    word: str
    word_b: str
    """The same word, unless a dictionary paired them."""
    distance: float
    """1 minus the correlation of its two profiles."""
    excess: float
    """Standard deviations above the distance of words that are about as frequent."""
    neighbours_a: tuple[str, ...]
    neighbours_b: tuple[str, ...]
    significant: bool | None = None
    """Whether it moved more than chance moves any of so many words. None if noise was not measured."""


@dataclass(frozen=True, eq=False)
class Changes:
    shared: SharedVocabulary
    distances: Floats
    excess: Floats
    movement: Floats | None

    @classmethod
    def of(cls, shared: SharedVocabulary, *noises: Noise | None) -> "Changes":
        """`shared` has the commonest first. Each of `noises` is from another split into halves."""
        distances = profile_distances(shared)
        medians, spreads = spread_by_band(distances, banded=shared.noun == "words")
        excess = (distances - medians) / np.maximum(spreads, _SMALLEST_SPREAD)
        movements = [noise.movement() for noise in noises if noise and noise.is_enough]
        return cls(shared, distances, excess, np.mean(movements, axis=0) if movements else None)

    def significant(self, rows: Ints, among: int) -> list[bool] | list[None]:
        """`among` is the number of words from which these were picked."""
        return [None] * len(rows) if self.movement is None else (self.movement[rows] > threshold(among)).tolist()

    def most_changed_first(self) -> Ints:
        """A word with several translations is judged by the one that fits best."""
        by_distance = np.argsort(self.distances, kind="stable")
        best = by_distance[np.unique(self.shared.a_rows[by_distance], return_index=True)[1]]
        return best[np.argsort(-self.excess[best], kind="stable")]

    def described(self, rows: Ints, among: int) -> tuple[ChangedWord, ...]:
        found, real = self.shared.take(rows), self.significant(rows, among)
        columns = self.distances[rows].tolist(), self.excess[rows].tolist()
        near = _neighbours(found.a, found.a_rows), _neighbours(found.b, found.b_rows)
        return tuple(
            ChangedWord(*words, *rest) for words, *rest in zip(found.word_pairs, *columns, *near, real, strict=True)
        )

    def standing_out(self, count: int = 20) -> tuple[ChangedWord, ...]:
        top = self.most_changed_first()[:count]
        return self.described(top[self.excess[top] > 1], len(self.shared))


def commonest_first(shared: SharedVocabulary) -> SharedVocabulary:
    """By the side on which a word is rarer, since that side's noise dominates."""
    a_counts, b_counts = shared.a.word_counts, shared.b.word_counts
    if a_counts and b_counts:
        rarity = [-min(a_counts.get(a, 0), b_counts.get(b, 0)) for a, b in shared.word_pairs]
        return shared.take(np.argsort(rarity, kind="stable"))
    return shared.take(np.argsort(np.maximum(shared.a_rows, shared.b_rows), kind="stable"))  # as files list them


def _neighbours(space: Space, rows: Ints) -> list[tuple[str, ...]]:
    pool = space.vectors[: _NEIGHBOUR_POOL if space.keys_are == "words" else None]
    found = nearest(space.vectors[rows], rows, blocks_of(pool), _NEIGHBOURS)
    return [tuple(space.words[row] for row in each if row >= 0) for each in found.tolist()]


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
