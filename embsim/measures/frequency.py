"""Measures that need word counts but no vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from embsim.arrays import Floats
from embsim.measures.deviance import signed_deviance
from embsim.spaces.space import Space

_COMMONEST = 10_000
_BURSTINESS = 4  # words come in documents, so their counts vary more than those of independent draws
_DAMPING = 100e-6  # added to both relative frequencies, so that a word seen twice against never is not typical
_ALPHA = 0.05


def jensen_shannon(a: Floats, b: Floats) -> float:
    """Return 1 minus the divergence in nats, as in Table 7 of Beyer et al. (2020). It lies between 0.31 and 1."""
    middle = (a + b) / 2
    return 1 - sum(float(p[p > 0] @ np.log(p[p > 0] / middle[p > 0])) for p in (a, b)) / 2


@dataclass(frozen=True, eq=False)
class Frequencies:
    """`a` and `b` are each side's distribution over the union of both sides' commonest words."""

    words: list[str]
    a: Floats
    b: Floats
    sizes: tuple[float, float]

    @classmethod
    def of(cls, a: Mapping[str, int], b: Mapping[str, int]) -> "Frequencies":
        words = list(dict.fromkeys([*islice(a, _COMMONEST), *islice(b, _COMMONEST)]))
        p, q = _counts_of(words, a), _counts_of(words, b)
        return cls(words, p / p.sum(), q / q.sum(), (p.sum(), q.sum()))

    def jensen_shannon(self) -> float:
        return jensen_shannon(self.a, self.b)

    def typical_words(self, halves: Sequence[Sequence[Space]] | None = None, count: int = 20) -> list[tuple[str, ...]]:
        """Return each side's words whose damped frequency most exceeds the other side's, and by more than chance."""
        dispersion: Floats | float = _BURSTINESS
        if halves:  # a word that one line repeats differs between the halves too
            dispersion = np.maximum(_BURSTINESS / 2, sum(self._deviance_within(*pair) for pair in halves) / 2)
        deviance = _deviance(self.a * self.sizes[0], self.b * self.sizes[1]) / dispersion
        is_significant = deviance > 2 * np.log(len(self.words) / _ALPHA)
        typical = []
        for side, other in ((self.a, self.b), (self.b, self.a)):
            ratio = (side + _DAMPING) / (other + _DAMPING) * is_significant
            top = np.argsort(-ratio, kind="stable")[:count]
            typical.append(tuple(self.words[row] for row in top if ratio[row] > 1))
        return typical

    def _deviance_within(self, *halves: Space) -> Floats:
        return _deviance(*(_counts_of(self.words, half.word_counts or {}) for half in halves))


def _counts_of(words: Sequence[str], counts: Mapping[str, int]) -> Floats:
    return np.array([counts.get(word, 0) for word in words], float)


def _deviance(first: Floats, second: Floats) -> Floats:
    """Return Dunning's log-likelihood ratio for each word's two counts."""
    both = first + second
    return np.abs(signed_deviance(first, both, first.sum() / max(both.sum(), 1)))
