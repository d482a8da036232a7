"""The shared words whose use differs most."""

from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.measures.neighbours import blocks_of, nearest
from embsim.measures.noise import Noise, threshold
from embsim.measures.profiles import profile_distances, spread_by_band
from embsim.measures.shared_vocabulary import SharedVocabulary
from embsim.spaces.space import Space
from embsim.text.masking import Masker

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

    def masked(self, masker: Masker) -> "ChangedWord":
        return replace(
            self,
            word=masker.mask(self.word),
            word_b=masker.mask(self.word_b),
            neighbours_a=masker.mask_each(self.neighbours_a),
            neighbours_b=masker.mask_each(self.neighbours_b),
        )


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
