"""Measures that need word counts but no vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from embsim.arrays import Floats
from embsim.spaces.space import Space

_COMMONEST = 10_000
_BURSTINESS = 4
"""Words come in documents, so their counts vary more than those of independent draws."""
_DAMPING = 100e-6
"""Added to both relative frequencies, so that a word seen twice against never is not typical."""


def jensen_shannon(a: Floats, b: Floats) -> float:
    middle = (a + b) / 2
    return 1 - sum(float(p[p > 0] @ np.log(p[p > 0] / middle[p > 0])) for p in (a, b)) / 2


def margin_between(target: Mapping[str, int], first: Mapping[str, int], second: Mapping[str, int]) -> float:
    """By how much other samples of the three could change the difference between two candidates' scores."""
    words, sides = list(islice(target, _COMMONEST)), (target, first, second)
    sizes = [sum(side.values()) for side in sides]
    p, q, r = (np.array([side.get(w, 0) for w in words]) / size for side, size in zip(sides, sizes, strict=True))
    influences = np.log((p + q) / (p + r)), *(np.log(np.maximum(each, 1e-12) / (p + each)) for each in (q, r))
    variances = (
        (f @ each**2 - (f @ each) ** 2) / 4 / n for f, each, n in zip((p, q, r), influences, sizes, strict=True)
    )
    return float(1.96 * np.sqrt(_BURSTINESS * sum(variances)))


@dataclass(frozen=True, eq=False)
class Frequencies:
    """The union of each side's 10,000 commonest words, and each side's distribution over it."""

    words: list[str]
    a: Floats
    b: Floats
    sizes: tuple[float, float]

    @classmethod
    def of(cls, a: Mapping[str, int], b: Mapping[str, int]) -> "Frequencies":
        words = list(dict.fromkeys([*islice(a, _COMMONEST), *islice(b, _COMMONEST)]))
        p, q = (np.array([side.get(word, 0) for word in words], float) for side in (a, b))
        return cls(words, p / p.sum(), q / q.sum(), (p.sum(), q.sum()))

    def jensen_shannon(self) -> float:
        """1 minus the divergence in nats, as in Beyer et al.'s Table 7: 1 for equal distributions, 0.31 at least."""
        return jensen_shannon(self.a, self.b)

    def typical_words(self, halves: Sequence[Sequence[Space]] | None = None, count: int = 20) -> list[tuple[str, ...]]:
        """For each side, the words whose damped frequency most exceeds the other side's, and by more than chance."""
        dispersion: Floats | float = _BURSTINESS
        if halves:  # a word that one line repeats differs between the halves too
            counted = (
                [np.array([(h.word_counts or {}).get(w, 0) for w in self.words]) for h in each] for each in halves
            )
            dispersion = np.maximum(_BURSTINESS / 2, sum(_deviance(*each) for each in counted) / 2)
        surprise = _deviance(self.a * self.sizes[0], self.b * self.sizes[1]) / dispersion
        real = surprise > 2 * np.log(len(self.words) / 0.05)
        ratios = ((p + _DAMPING) / (q + _DAMPING) * real for p, q in ((self.a, self.b), (self.b, self.a)))
        return [
            tuple(self.words[row] for row in np.argsort(-ratio, kind="stable")[:count] if ratio[row] > 1)
            for ratio in ratios
        ]


def _deviance(first: Floats, second: Floats) -> Floats:
    """Dunning's log-likelihood ratio for each word's two counts."""
    expected = (first + second) / max(first.sum() + second.sum(), 1)
    terms = [n * np.log(np.maximum(n, 1e-9) / np.maximum(expected * n.sum(), 1e-9)) for n in (first, second)]
    return 2 * (terms[0] + terms[1])
