"""What chance alone does, measured from the halves of both corpora."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.errors import InputError
from embsim.measures.cca import heldout
from embsim.measures.shared_vocabulary import SharedVocabulary, rows_of
from embsim.spaces.space import Space
from embsim.threads import lazy

# A word's use in one space is its profile of similarities to all shared words.
#
# Profiles are compared with no mapping fitted, so a word cannot hide by pulling the mapping towards itself.

_MOST_LANDMARKS = 20_000


def profile_distances(shared: SharedVocabulary) -> Floats:
    """1 minus the correlation of each row's two profiles. These are over the first rows, or for items a sample."""
    landmarks = shared.take(np.arange(min(len(shared), _MOST_LANDMARKS)))
    landmarks = landmarks if shared.noun == "words" else shared.sample(_MOST_LANDMARKS, 0)
    x, y = unit_rows(landmarks.x), unit_rows(landmarks.y)
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    x, y = unit_rows(x - x_mean), unit_rows(y - y_mean)
    xx, xy, yy = x.T @ x, x.T @ y, y.T @ y

    def distances() -> Iterator[Floats]:
        for block in shared.in_blocks():
            u, v = unit_rows(unit_rows(block.x) - x_mean), unit_rows(unit_rows(block.y) - y_mean)
            own, other, both = (
                np.einsum("ij,ij->i", p @ gram, q) for p, gram, q in ((u, xx, u), (v, yy, v), (u, xy, v))
            )
            yield np.clip(1 - both / np.maximum(np.sqrt(own * other), 1e-12), 0, 2)

    return np.concatenate(list(distances()))


def spread_by_band(values: Floats, banded: bool = True) -> tuple[Floats, Floats]:
    """The median and a robust standard deviation about each row. Bands of rank widen as noise changes more slowly."""
    size, edges = len(values), [0]
    while banded and (following := edges[-1] + max(50, edges[-1] // 2)) + 25 < size:
        edges.append(following)
    bands = np.split(np.arange(size), edges[1:])
    centres = [band.mean() for band in bands]
    medians = np.interp(np.arange(size), centres, [np.median(values[band]) for band in bands])
    deviations = np.abs(values - medians)
    return medians, np.interp(np.arange(size), centres, [1.4826 * np.median(deviations[band]) for band in bands])


Halves = tuple[Space, Space]
_GAIN = 1.6
"""Twice the text is worth this much, as fitted on four corpora."""
_NEAREST = 0.02
"""Added to distances before their logarithm is taken."""
_STEADY_DIMENSIONS = 50
"""With fewer, the chance loss of one dimension from a half moves a whole group of words."""


@dataclass(frozen=True, eq=False)
class Noise:
    shared: SharedVocabulary
    """Commonest first, for `movement`."""
    a: Halves
    b: Halves

    @lazy
    def measured(self) -> Ints:
        """The rows whose words all four halves have."""
        found = [all(a in h for h in self.a) and all(b in h for h in self.b) for a, b in self.shared.word_pairs]
        return np.flatnonzero(found)

    @property
    def is_enough(self) -> bool:
        return len(self.measured) >= 1.5 * max(half.dim for half in (*self.a, *self.b)) + 25

    def within(self, seed: int) -> list[float]:
        """heldout between the halves of each corpus."""
        a1, a2, b1, b2 = self._halves
        return [heldout(_paired(*each), seed).score for each in ((a1, a2), (b1, b2))]

    def across(self, seed: int) -> list[float]:
        """heldout between opposite halves of the two corpora."""
        a1, a2, b1, b2 = self._halves
        return [heldout(_paired(*each), seed).score for each in ((a1, b2), (a2, b1))]

    def one_domain(self, seed: int) -> float:
        """What two samples of one domain, of these sizes, would score on these words."""
        return float(np.sqrt(np.prod(doubled(np.maximum(self.within(seed), 0)))))

    def movement(self) -> Floats:
        """For each row, the standard deviations by which it is farther across the corpora than within them."""
        a1, a2, b1, b2 = self._halves
        within, straight, crossed = (
            np.log(_NEAREST + np.mean([profile_distances(_paired(*each)) for each in pairs], axis=0))
            for pairs in (((a1, a2), (b1, b2)), ((a1, b1), (a2, b2)), ((a1, b2), (a2, b1)))
        )
        # The two ways of crossing differ by chance alone. For one domain, all three pairings are alike.
        _, spreads = spread_by_band(straight - crossed)
        found = np.zeros(len(self.shared))
        found[self.measured] = (np.minimum(straight, crossed) - within) / np.maximum(spreads, 0.02)
        return found * min(self.a[0].dim / _STEADY_DIMENSIONS, self.b[0].dim / _STEADY_DIMENSIONS, 1) ** 0.3

    @lazy
    def _halves(self) -> list[tuple[Space, Ints]]:
        sides = zip((self.a, self.b), zip(*self.shared.take(self.measured).word_pairs, strict=True), strict=True)
        return [(half, rows_of(half, words)) for halves, words in sides for half in halves]


def doubled(scores: Floats) -> Floats:
    """Spearman and Brown's step from the agreement of two halves to that of two wholes."""
    return _GAIN * scores / (1 + (_GAIN - 1) * scores)


def threshold(words: int) -> float:
    """The movement that chance gives any of so many words about once in twenty times."""
    return float(np.sqrt(2 * np.log(max(words, 1) / 0.05)))


def _paired(first: tuple[Space, Ints], second: tuple[Space, Ints]) -> SharedVocabulary:
    return SharedVocabulary(first[0], second[0], first[1], second[1])


_WEAKEST_AGREEMENT = 0.05


def relative_score(shared: SharedVocabulary, a_halves: Halves, b_halves: Halves, seed: int) -> float:
    """All four scores use one word list.

    Only opposite halves are crossed. Both corpora are halved along one random order, so text that they
    share does not stand on both sides of a score, and a corpus against itself gives exactly 1.
    """
    noise = Noise(shared, a_halves, b_halves)
    if not noise.is_enough:
        raise InputError(f"their halves share only {len(noise.measured):,} words. Lower `min_count` or `dim`.")
    within_a, within_b = noise.within(seed)
    if min(within_a, within_b) < _WEAKEST_AGREEMENT:
        raise InputError("the halves of one corpus hardly agree with each other. Give more text.")
    return sum(noise.across(seed)) / 2 / math.sqrt(within_a * within_b)
