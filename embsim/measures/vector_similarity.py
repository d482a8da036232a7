"""How alike two sets of documents' vectors are, whatever their sizes.

It is the cosine of their kernel mean embeddings (Gretton et al. 2012). Each squared norm is the mean kernel of
distinct documents, so a small set is not put lower. The interval is a jackknife over groups of documents.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.measures.verdict import Verdict

FEWEST_DOCUMENTS = 10
_GROUPS, _T_975 = 10, 2.262
_SAME, _CLOSE = 0.97, 0.8


@dataclass(frozen=True)
class VectorSimilarity:
    score: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, a: Floats, b: Floats, centre: Floats) -> "VectorSimilarity":
        """Both are in a random order. `centre` is what all the documents that are compared have in common."""
        a, b = unit_rows(a - centre), unit_rows(b - centre)
        parts = [_sums_by_group(*sides) for sides in ((a, b), (a, a), (b, b))]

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
        if high < _CLOSE:
            return Verdict("different", "Their documents' vectors lie largely apart.")
        if high < _SAME:
            return Verdict(
                "close", "Their documents' vectors overlap, but less than those of two samples of one source."
            )
        if low > _CLOSE:
            return Verdict("same", "Their documents' vectors are as alike as those of two samples of one source.")
        return Verdict("unknown", "There are too few documents to tell; add more.")


def _sums_by_group(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the kernel's sums and the numbers of pairs, for each two groups. No document is paired with itself."""
    kernel = np.maximum(a @ b.T, 0) ** 2
    a_groups, b_groups = (np.eye(_GROUPS, dtype=np.float32)[np.arange(len(side)) % _GROUPS] for side in (a, b))
    pairs = np.outer(a_groups.sum(0), b_groups.sum(0)).astype(float)
    if a is b:
        np.fill_diagonal(kernel, 0)
        pairs -= np.diag(a_groups.sum(0))
    return (a_groups.T @ kernel @ b_groups).astype(float), pairs
