"""Decompositions of small dense matrices that do not give up.

NumPy's are LAPACK's divide and conquer, which can fail to converge when many values are nearly equal, as canonical
correlations are on few words. The QR algorithm is slower and then takes over.
"""

from contextlib import suppress

import numpy as np

from embsim.arrays import Floats

_SMALLEST_SQUARE = 1e-10
_FLAT = 1e-11  # directions with this share of the largest variance are the rounding noise of float32 vectors
_SMALLEST_HALF = 32


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the thin SVD."""
    try:
        return np.linalg.svd(matrix, full_matrices=False)
    except np.linalg.LinAlgError:
        import scipy.linalg

        return scipy.linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")


def svd_of_correlations(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the SVD more quickly, from the shorter side's eigenvectors, unless a value is too small to square."""
    if matrix.shape[0] > matrix.shape[1]:
        right, values, left = svd_of_correlations(matrix.T)
        return left.T, values, right.T
    squares, left = eigh(matrix @ matrix.T)
    if not len(squares) or squares[0] < _SMALLEST_SQUARE:
        return svd(matrix)
    values, left = np.sqrt(squares[::-1]), np.ascontiguousarray(left[:, ::-1])
    return left, values, left.T @ matrix / values[:, None]


def eigh(symmetric: Floats) -> tuple[Floats, Floats]:
    """Return rising eigenvalues and their vectors. Only the lower triangle is read."""
    try:
        return np.linalg.eigh(symmetric)
    except np.linalg.LinAlgError:
        import scipy.linalg

        return scipy.linalg.eigh(symmetric, driver="ev")


def least_squares_solution(x: Floats, y: Floats) -> Floats:
    """Return the shortest W that brings xW nearest to y."""
    left, values, right = svd(x.astype(np.float64))
    kept = values > values[0] * np.finfo(np.float64).eps * max(x.shape)
    return right[kept].T / values[kept] @ (left[:, kept].T @ y)


def whitener(covariance: Floats) -> Floats:
    """Return columns that give uncorrelated coordinates of variance 1, leaving out directions without variance."""
    variances = np.diag(covariance)
    scale = 1 / np.sqrt(np.where(variances > _FLAT**2 * variances.max(), variances, np.inf))
    correlations = covariance * np.outer(scale, scale)
    with suppress(np.linalg.LinAlgError):  # Cholesky's is several times quicker, where no direction is nearly flat
        inverse = _inverse_of_lower(np.linalg.cholesky(correlations))
        if np.vdot(inverse, inverse) * len(inverse) < 0.01 / _FLAT:
            return scale[:, None] * inverse.T
    eigenvalues, directions = eigh(correlations)
    kept = eigenvalues > _FLAT * max(eigenvalues[-1], 1)
    return scale[:, None] * directions[:, kept] / np.sqrt(eigenvalues[kept])


def _inverse_of_lower(triangle: Floats) -> Floats:
    """Invert by halves, since NumPy has no triangular solver and its general one does six times the work."""
    half = len(triangle) // 2
    if half < _SMALLEST_HALF:
        return np.linalg.inv(triangle)
    inverse = np.zeros_like(triangle)
    inverse[:half, :half] = first = _inverse_of_lower(triangle[:half, :half])
    inverse[half:, half:] = second = _inverse_of_lower(triangle[half:, half:])
    inverse[half:, :half] = -second @ triangle[half:, :half] @ first
    return inverse
