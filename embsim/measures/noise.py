"""What chance alone does, measured from the halves of both corpora."""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.measures.heldout import heldout
from embsim.measures.profiles import profile_distances, spread_by_band
from embsim.measures.shared_vocabulary import SharedVocabulary, rows_of
from embsim.spaces.space import Space
from embsim.threads import lazy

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
