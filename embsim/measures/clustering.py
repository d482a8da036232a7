"""Documents as short vectors, and groups of documents that lie near each other."""

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, unit_rows
from embsim.spaces.decompositions import eigh

_SPARE_TOPICS = 10
_POWER_STEPS = 4
_RESTARTS, _LLOYD_STEPS = 4, 15


def latent_topics(weights: sp.spmatrix, topics: int, rng: np.random.Generator) -> Floats:
    """Embed documents by latent semantic analysis of their words' weights, which are first scaled to length 1."""
    weights = sp.diags(1 / np.sqrt(np.maximum(weights.multiply(weights).sum(axis=1).A1, 1e-9))) @ weights
    size = weights.shape[0]
    # This is a randomised SVD: power iteration finds the leading subspace, in which the problem is small.
    basis = rng.standard_normal((size, min(topics + _SPARE_TOPICS, size)), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(weights @ (weights.T @ basis))[0]
    projected = weights.T @ basis
    eigenvalues, eigenvectors = eigh((projected.T @ projected).astype(np.float64))
    return (basis @ (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))[:, -topics:]).astype(np.float32)


def spherical_k_means(points: Floats, most_clusters: int, rng: np.random.Generator) -> Ints:
    """Return the cluster of each unit vector (Dhillon and Modha 2001). No cluster is empty."""
    tries = [_refined(points, _spread_centres(points, most_clusters, rng)) for _ in range(_RESTARTS)]
    best = max(tries, key=lambda cosines: cosines.max(axis=1).sum())
    return np.unique(best.argmax(axis=1), return_inverse=True)[1]


def _spread_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw far-apart points, as k-means++ does, so that a small cluster gets a centre too."""
    chosen = [int(rng.integers(len(points)))]
    nearest = points @ points[chosen[0]]
    for _ in range(count - 1):
        chances = np.maximum(1 - nearest, 0).astype(float) ** 2 + 1e-12
        chosen.append(rng.choice(len(points), p=chances / chances.sum()))
        nearest = np.maximum(nearest, points @ points[chosen[-1]])
    return points[chosen]


def _refined(points: Floats, centres: Floats) -> Floats:
    """Return each point's cosine with each centre, after Lloyd's steps."""
    for _ in range(_LLOYD_STEPS):
        membership = np.eye(len(centres), dtype=points.dtype)[(points @ centres.T).argmax(axis=1)]
        centres = unit_rows(membership.T @ points)
    return points @ centres.T
