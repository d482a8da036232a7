"""How alike two sets of documents' vectors are, whatever their sizes.

It is the cosine of their kernel mean embeddings (Gretton et al. 2012). Each squared norm is the mean kernel of
distinct documents, so a small set is not put lower. The interval is a jackknife over groups of documents.

The kernel is Gaussian, with a bandwidth from the target's median distance. So it does not matter that some models
crowd all their vectors into one corner.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats
from embsim.measures.verdict import Verdict

FEWEST_DOCUMENTS = 10
_GROUPS, _T_975 = 10, 2.262
_SHARPNESS = 6
"""At the median distance, the kernel has fallen by e to this power."""
_LEAST_SPREAD = 1e-5
# Levels of the score. `benchmarks/encoder_ranking.py` tells how often each verdict is right.
_ONE_SOURCE, _LEAST_SAME, _RELATED = 0.99, 0.88, 0.8


@dataclass(frozen=True)
class VectorSimilarity:
    score: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, target: Floats, other: Floats) -> "VectorSimilarity":
        """Both hold unit vectors, in a random order."""
        bandwidth = max(float(np.median(1 - target @ target.T)), _LEAST_SPREAD) / _SHARPNESS
        parts = [_sums_by_group(*sides, bandwidth) for sides in ((target, other), (target, target), (other, other))]

        def cosine(is_kept: Floats) -> float:
            across, within_a, within_b = (
                is_kept @ sums @ is_kept / (is_kept @ pairs @ is_kept) for sums, pairs in parts
            )
            return float(across / max(float(within_a * within_b), 1e-30) ** 0.5)

        score = cosine(np.ones(_GROUPS))
        margin = _T_975 * float(np.std(list(map(cosine, 1 - np.eye(_GROUPS))))) * (_GROUPS - 1) ** 0.5
        return cls(score, (score - margin, score + margin))

    def verdict(self) -> Verdict:
        low, high = self.interval
        if high < _ONE_SOURCE and self.score < _RELATED:
            return Verdict("different", "Their documents' vectors lie largely apart.")
        if high < _ONE_SOURCE:
            return Verdict(
                "close", "Their documents' vectors overlap, but less than those of two samples of one source."
            )
        if low > _LEAST_SAME:
            return Verdict("same", "Their documents' vectors are as alike as those of two samples of one source.")
        return Verdict("unknown", "There are too few documents to tell; add more.")


def _sums_by_group(a: Floats, b: Floats, bandwidth: float) -> tuple[Floats, Floats]:
    """Return the kernel's sums and the numbers of pairs, for each two groups. No document is paired with itself."""
    kernel = np.exp(np.minimum(a @ b.T - 1, 0) / bandwidth)
    a_groups, b_groups = (np.eye(_GROUPS, dtype=np.float32)[np.arange(len(side)) % _GROUPS] for side in (a, b))
    pairs = np.outer(a_groups.sum(0), b_groups.sum(0)).astype(float)
    if a is b:
        np.fill_diagonal(kernel, 0)
        pairs -= np.diag(a_groups.sum(0))
    return (a_groups.T @ kernel @ b_groups).astype(float), pairs
