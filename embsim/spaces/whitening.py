"""Uncorrelated coordinates, on which every kind of CCA rests."""

import numpy as np

from embsim.arrays import Floats

_FLAT = 1e-11
"""Directions with this share of the largest variance are the rounding noise of float32 vectors."""


def whitener(covariance: Floats) -> Floats:
    """Columns that give uncorrelated coordinates of variance 1, leaving out directions without variance."""
    variances = np.diag(covariance)
    scale = 1 / np.sqrt(np.where(variances > _FLAT**2 * variances.max(), variances, np.inf))
    strengths, directions = np.linalg.eigh(covariance * np.outer(scale, scale))
    kept = strengths > _FLAT * max(strengths[-1], 1)
    return scale[:, None] * directions[:, kept] / np.sqrt(strengths[kept])
