"""A similarity of word frequencies whose expected value does not depend on the size of either corpus."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats
from embsim.measures.text_sample import TextSample
from embsim.spaces.profile import Profile

_GROUPS = 24
_WORDS = 4096


@dataclass(frozen=True)
class Similarity:
    score: float
    interval: tuple[float, float]


def profile_of(sample: TextSample, seed: int) -> Profile | None:
    lines = sample.counts.shape[0]
    groups = min(_GROUPS, lines // 2)
    if groups < 4:
        return None
    members = sp.csr_matrix((np.ones(lines), (np.arange(lines) * groups // lines, np.arange(lines))))
    counts = members @ sample.counts
    sizes = np.asarray(counts.sum(axis=1))
    kept = np.sort(np.argsort(-np.asarray(counts.sum(axis=0)).ravel(), kind="stable")[:_WORDS])
    values = -np.expm1(-100 * counts[:, kept].toarray() / np.maximum(sizes, 1))
    weights = np.vstack([np.ones(groups), 1 - np.eye(groups)])
    products = values @ values.T
    np.fill_diagonal(products, 0)
    size = weights.sum(axis=1)
    norms = np.sqrt(np.maximum(((weights @ products) * weights).sum(axis=1) * size / (size - 1), 1e-6))
    return Profile(sample.words[kept], (weights @ values / norms[:, None]).astype(np.float32))


def similarity(a: Profile, b: Profile) -> Similarity:
    of_a, of_b = _scores(a, b)
    score, margin = float(of_a[0] + of_b[0]) / 2, 2 * (_variance(of_a) + _variance(of_b)) ** 0.5
    return Similarity(score, (score - margin, score + margin))


def is_tied(target: Profile, first: Profile, second: Profile) -> bool:
    (one, of_first), (other, of_second) = _scores(target, first), _scores(target, second)
    return bool((one[0] - other[0]) ** 2 <= 4 * (_variance(one - other) + _variance(of_first) + _variance(of_second)))


def _scores(a: Profile, b: Profile) -> tuple[Floats, Floats]:
    _, in_a, in_b = np.intersect1d(a.words, b.words, assume_unique=True, return_indices=True)
    return a.vectors[:, in_a] @ b.vectors[0, in_b], b.vectors[:, in_b] @ a.vectors[0, in_a]


def _variance(scores: Floats) -> float:
    return float((len(scores) - 2) * scores[1:].var())
