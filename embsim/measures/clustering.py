"""Documents as short vectors, and groups of documents that lie near each other."""

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, unit_rows
from embsim.measures.sparse_rows import unit_vectors
from embsim.spaces.decompositions import eigh

_FEWEST_DOCUMENTS_OF_TOPIC_WORD = 3
_STOP_WORD_DOCUMENTS = 50  # a word that is in more documents than this, and in over a fifth of all, tells no topic
_SPARE_TOPICS = 10
_POWER_STEPS = 4
_RESTARTS, _LLOYD_STEPS = 4, 15
_ROWS_AT_ONCE = 250


def tf_idf_topics(counts: sp.csr_matrix, topics: int, rng: np.random.Generator) -> Floats:
    """Return a unit vector for each document, since short ones share topics far more often than words."""
    size = counts.shape[0]
    document_frequency = counts.getnnz(0)
    is_stop_word = document_frequency > max(size / 5, _STOP_WORD_DOCUMENTS)
    kept = np.flatnonzero((document_frequency >= _FEWEST_DOCUMENTS_OF_TOPIC_WORD) & ~is_stop_word)
    idf = np.log(size / document_frequency[kept]).astype(np.float32)
    vectors = latent_topics(unit_vectors(counts[:, kept], idf), topics, rng)
    return unit_rows(vectors - vectors.mean(axis=0))


def latent_topics(weights: sp.spmatrix, topics: int, rng: np.random.Generator) -> Floats:
    """Embed documents by latent semantic analysis of their words' weights."""
    size = weights.shape[0]
    # This is a randomised SVD: power iteration finds the leading subspace, in which the problem is small.
    basis = rng.standard_normal((size, min(topics + _SPARE_TOPICS, size)), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(weights @ (weights.T @ basis))[0]
    projected = weights.T @ basis
    eigenvalues, eigenvectors = eigh((projected.T @ projected).astype(np.float64))
    return (basis @ (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))[:, -topics:]).astype(np.float32)


def in_leading_directions(vectors: Floats, count: int) -> Floats:
    """Project vectors onto the directions in which they spread most from the origin, and scale them to length 1."""
    _, directions = eigh((vectors.T @ vectors).astype(float))
    return unit_rows(vectors @ directions[:, -count:].astype(np.float32))


def spherical_k_means(points: Floats, most_clusters: int, rng: np.random.Generator) -> Ints:
    """Return the cluster of each unit vector (Dhillon and Modha 2001). No cluster is empty."""
    tries = [_refined(points, _spread_centres(points, most_clusters, rng)) for _ in range(_RESTARTS)]
    best = max(tries, key=lambda cosines: cosines.max(axis=1).sum())
    return np.unique(best.argmax(axis=1), return_inverse=True)[1]


def nearest_rows(queries: Floats, vectors: Floats, count: int, tie_breaks: Floats) -> Ints:
    """Return the rows of the unit vectors that are nearest to each query, the nearest first."""
    count = min(count, len(vectors))
    blocks = []
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        distances = tie_breaks - queries[start : start + _ROWS_AT_ONCE] @ vectors.T
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        blocks.append(np.take_along_axis(nearest, np.argsort(np.take_along_axis(distances, nearest, 1), axis=1), 1))
    return np.vstack(blocks)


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
