"""How words' use differs between two spaces: the words that changed most, and the overlap of nearest neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.compiled import kernel
from embsim.measures.contexts import ContextGaps
from embsim.measures.noise import Noise, profile_distances, spread_by_band, threshold
from embsim.measures.shared_vocabulary import SharedVocabulary
from embsim.spaces.space import Space

CANDIDATES = 20_000
_SMALLEST_SPREAD = 0.02  # keeps rounding noise between near-identical spaces from counting as change
_NEIGHBOUR_POOL = 50_000
_NEIGHBOURS_SHOWN = 5
_NEIGHBOURS_COMPARED = 10
_MOST_EXACT = 5000  # with more rows than this, the overlap is measured on a sample
_FEWEST_QUERIES = 500
_QUERIES_AT_ONCE = 512
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class ChangedWord:
    word: str
    word_b: str  # the same word, unless a dictionary paired them
    distance: float  # 1 minus the correlation of its two profiles
    excess: float  # standard deviations above the distance of words that are about as frequent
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
    contexts: ContextGaps | None = None
    """A second test of the same rows."""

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
        if self.movement is None:
            return [None] * len(rows)
        has_moved = self.movement > threshold(among)
        if self.contexts:
            has_moved |= self.contexts.is_significant(among)
        return has_moved[rows].tolist()

    def most_changed_first(self) -> Ints:
        """A word with several translations is judged by the one that fits best."""
        by_distance = np.argsort(self.distances, kind="stable")
        best = by_distance[np.unique(self.shared.a_rows[by_distance], return_index=True)[1]]
        return best[np.argsort(-self.excess[best], kind="stable")]

    def described(self, rows: Ints, among: int) -> tuple[ChangedWord, ...]:
        chosen = self.shared.take(rows)
        scores = self.distances[rows].tolist(), self.excess[rows].tolist()
        neighbours = _neighbour_words(chosen.a, chosen.a_rows), _neighbour_words(chosen.b, chosen.b_rows)
        records = zip(chosen.word_pairs, *scores, *neighbours, self.significant(rows, among), strict=True)
        return tuple(ChangedWord(*words, *fields) for words, *fields in records)

    def top_words(self, count: int = 20) -> tuple[ChangedWord, ...]:
        top = self.most_changed_first()[:count]
        return self.described(top[self.excess[top] > 1], len(self.shared))


def commonest_first(shared: SharedVocabulary) -> SharedVocabulary:
    """Order the rows by the side on which a word is rarer, since that side's noise dominates."""
    a_counts, b_counts = shared.a.word_counts, shared.b.word_counts
    if a_counts and b_counts:
        rarity = [-min(a_counts.get(a, 0), b_counts.get(b, 0)) for a, b in shared.word_pairs]
        return shared.take(np.argsort(rarity, kind="stable"))
    return shared.take(np.argsort(np.maximum(shared.a_rows, shared.b_rows), kind="stable"))  # as files list them


def overlap_sample_size(size: int) -> int:
    """Return how many of `size` rows `neighbour_overlap` samples."""
    return min(size, max(_FEWEST_QUERIES, _MOST_EXACT**2 // size))


def neighbour_overlap(shared: SharedVocabulary, seed: int) -> float:
    """Return the mean share of a row's nearest rows that is the same on both sides."""
    # A word with several translations would be its own neighbour, so only its first is kept.
    shared = shared.take(np.sort(np.unique(shared.a_rows, return_index=True)[1]))
    shared = shared.take(np.sort(np.unique(shared.b_rows, return_index=True)[1]))
    rows = np.random.default_rng(seed).permutation(len(shared))[: overlap_sample_size(len(shared))]
    queries = shared.take(rows)
    count = min(_NEIGHBOURS_COMPARED, len(shared) - 1)
    in_a = _nearest(queries.x, rows, (block.x for block in shared.in_blocks(_ROWS_AT_ONCE)), count)
    in_b = _nearest(queries.y, rows, (block.y for block in shared.in_blocks(_ROWS_AT_ONCE)), count)
    return float((in_a[:, :, None] == in_b[:, None, :]).sum() / max(in_a.size, 1))


def _neighbour_words(space: Space, rows: Ints) -> list[tuple[str, ...]]:
    pool = space.vectors[:_NEIGHBOUR_POOL] if space.keys_are == "words" else space.vectors
    blocks = (pool[start : start + _ROWS_AT_ONCE] for start in range(0, len(pool), _ROWS_AT_ONCE))
    nearest = _nearest(space.vectors[rows], rows, blocks, _NEIGHBOURS_SHOWN)
    return [tuple(space.words[row] for row in neighbours if row >= 0) for neighbours in nearest.tolist()]


def _nearest(queries: Floats, query_rows: Ints, blocks: Iterable[Floats], count: int) -> Ints:
    """Return each query's nearest rows of the blocks by cosine, other than itself, padded with -1."""
    queries = unit_rows(queries.astype(np.float32))
    scores = np.full((len(queries), count), -np.inf, np.float32)
    rows = np.full((len(queries), count), -1)
    first_row = 0
    for block in blocks:
        block = unit_rows(block.astype(np.float32))
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            part = slice(start, start + _QUERIES_AT_ONCE)
            cosines = queries[part] @ block.T
            _keep_highest(cosines, first_row, query_rows[part].astype(np.int64), scores[part], rows[part])
        first_row += len(block)
    return rows


@kernel
def _keep_highest(cosines: Floats, first_row: int, query_rows: Ints, scores: Floats, rows: Ints) -> None:
    """Insert a block's cosines into each query's sorted list of the best `scores` and `rows` so far."""
    last = scores.shape[1] - 1
    for query in range(len(cosines)):
        lowest = scores[query, last]
        for column, score in enumerate(cosines[query]):
            if score > lowest and first_row + column != query_rows[query]:
                place = last
                while place and scores[query, place - 1] < score:
                    scores[query, place], rows[query, place] = scores[query, place - 1], rows[query, place - 1]
                    place -= 1
                scores[query, place], rows[query, place] = score, first_row + column
                lowest = scores[query, last]
