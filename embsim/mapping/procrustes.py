"""Orthogonal maps between paired rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.spaces.decompositions import svd

_MOST_ROUNDS = 200


def rotation(x: Floats, y: Floats) -> Floats:
    """The Q with orthonormal rows or columns that brings xQ nearest to y."""
    left, _, right = svd(x.T @ y)
    return left @ right


def generalised_rotations(views: Sequence[tuple[Floats, Ints]], start: Sequence[Floats]) -> list[Floats]:
    """Gower's method: turn each view towards the mean of the others until none moves.

    A view is some vectors and, for each, the landmark it stands for. A view may lack landmarks.
    """
    rotations = list(start)
    landmarks = max(int(marks.max()) for _, marks in views) + 1
    counts = [np.bincount(marks, minlength=landmarks) for _, marks in views]

    def sums(view: int) -> Floats:
        vectors, marks = views[view]
        total = np.zeros((landmarks, rotations[view].shape[1]))
        np.add.at(total, marks, vectors @ rotations[view])
        return total

    placed = [sums(view) for view in range(len(views))]
    for _ in range(_MOST_ROUNDS):
        moved = 0.0
        for view, (vectors, marks) in enumerate(views):
            others = (sum(placed) - placed[view]) / np.maximum(sum(counts), 1)[:, None]
            turned = rotation(vectors, others[marks])
            moved = max(moved, np.abs(turned - rotations[view]).max())
            rotations[view] = turned
            placed[view] = sums(view)
        if moved < 1e-5:
            break
    return rotations


# Noise-aware alignment (Lubin, Goldberger and Goldberg 2019).
#
# Each pair is either clean, y ~ N(xQ, s I) with Q orthogonal, or noise, y ~ N(m, t I). EM finds which.

MOST_ROUNDS = 100
_SMALLEST_VARIANCE = 1e-12
"""An exact rotation leaves no residual at all."""


@dataclass(frozen=True, eq=False)
class Alignment:
    rotation: Floats
    posterior: Floats
    """For each pair, the probability that it is clean."""
    converged: bool

    @property
    def clean(self) -> Mask:
        return self.posterior >= 0.5


def align(x: Floats, y: Floats, soft: bool = False) -> Alignment:
    x, y = unit_rows(x.astype(np.float64)), unit_rows(y.astype(np.float64))
    turn, share, clean, noise = rotation(x, y), 0.5, np.ones(len(x)), np.ones(len(x))
    for _ in range(MOST_ROUNDS):
        log_odds = _log_density(y - x @ turn, clean) - _log_density(y - noise @ y / noise.sum(), noise)
        posterior = 0.5 + 0.5 * np.tanh((log_odds + np.log(share / (1 - share))) / 2)  # a logistic that cannot overflow
        clean = posterior if soft else (posterior >= 0.5).astype(np.float64)
        noise = 1 - clean
        earlier, share = share, float(clean.mean())
        if clean.sum() >= 1:
            turn = rotation(x * clean[:, None], y)
        if min(clean.sum(), noise.sum()) < 1 or abs(share - earlier) * len(x) < 0.01:
            return Alignment(turn, posterior, True)
    return Alignment(turn, posterior, False)


def _log_density(residuals: Floats, weights: Floats) -> Floats:
    """Under the round Gaussian that fits the weighted residuals best, up to a constant."""
    squares, dim = np.einsum("ij,ij->i", residuals, residuals), residuals.shape[1]
    variance = max(weights @ squares / (dim * weights.sum()), _SMALLEST_VARIANCE)
    return -(squares / variance + dim * np.log(variance)) / 2
