"""Orthogonal maps between paired rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.spaces.decompositions import svd

MOST_ROUNDS = 100  # of EM
_EM_TOLERANCE = 0.01  # in clean pairs
_SMALLEST_VARIANCE = 1e-12  # an exact rotation leaves no residual at all
_MOST_GOWER_ROUNDS = 200
_GOWER_TOLERANCE = 1e-5


def rotation(x: Floats, y: Floats) -> Floats:
    """Return the Q with orthonormal rows or columns that brings xQ nearest to y."""
    left, _, right = svd(x.T @ y)
    return left @ right


def generalised_rotations(views: Sequence[tuple[Floats, Ints]], start: Sequence[Floats]) -> list[Floats]:
    """Rotate each view towards the mean of the others until none moves (Gower 1975).

    A view is some vectors and, for each, the landmark it stands for. A view may lack landmarks.
    """
    rotations = list(start)
    counts = np.bincount(np.concatenate([landmarks for _, landmarks in views]))
    sums = [_sum_by_landmark(*view, q, len(counts)) for view, q in zip(views, rotations, strict=True)]
    for _ in range(_MOST_GOWER_ROUNDS):
        largest_change = 0.0
        for view, (vectors, landmarks) in enumerate(views):
            others = (sum(sums) - sums[view]) / np.maximum(counts, 1)[:, None]
            q = rotation(vectors, others[landmarks])
            largest_change = max(largest_change, np.abs(q - rotations[view]).max())
            rotations[view] = q
            sums[view] = _sum_by_landmark(vectors, landmarks, q, len(counts))
        if largest_change < _GOWER_TOLERANCE:
            break
    return rotations


@dataclass(frozen=True, eq=False)
class Alignment:
    rotation: Floats
    posterior: Floats  # for each pair, the probability that it is clean
    converged: bool

    @property
    def clean(self) -> Mask:
        return self.posterior >= 0.5


def align(x: Floats, y: Floats, soft: bool = False) -> Alignment:
    """Fit the noise-aware alignment of Lubin, Goldberger and Goldberg (2019).

    Each pair is either clean, y ~ N(xQ, s I) with Q orthogonal, or noise, y ~ N(m, t I). EM finds which.
    """
    x, y = unit_rows(x.astype(np.float64)), unit_rows(y.astype(np.float64))
    q = rotation(x, y)
    share = 0.5
    clean = noise = np.ones(len(x))
    for _ in range(MOST_ROUNDS):
        log_odds = _log_density(y - x @ q, clean) - _log_density(y - noise @ y / noise.sum(), noise)
        posterior = 0.5 + 0.5 * np.tanh((log_odds + np.log(share / (1 - share))) / 2)  # a logistic that cannot overflow
        clean = posterior if soft else (posterior >= 0.5).astype(np.float64)
        noise = 1 - clean
        earlier, share = share, float(clean.mean())
        if clean.sum() >= 1:
            q = rotation(x * clean[:, None], y)
        if min(clean.sum(), noise.sum()) < 1 or abs(share - earlier) * len(x) < _EM_TOLERANCE:
            return Alignment(q, posterior, True)
    return Alignment(q, posterior, False)


def _sum_by_landmark(vectors: Floats, landmarks: Ints, q: Floats, size: int) -> Floats:
    sums = np.zeros((size, q.shape[1]))
    np.add.at(sums, landmarks, vectors @ q)
    return sums


def _log_density(residuals: Floats, weights: Floats) -> Floats:
    """Return the log density, up to a constant, under the round Gaussian that best fits the weighted residuals."""
    squares, dim = np.einsum("ij,ij->i", residuals, residuals), residuals.shape[1]
    variance = max(weights @ squares / (dim * weights.sum()), _SMALLEST_VARIANCE)
    return -(squares / variance + dim * np.log(variance)) / 2
