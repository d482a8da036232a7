"""Documents on a plane, in regions of like ones."""

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.measures.clustering import spherical_k_means
from embsim.spaces.decompositions import eigh

_MOST_REGIONS, _DOCUMENTS_OF_A_REGION = 12, 15
_GRID = 3, 4
"""Regions stand in columns and rows, so that each has room for its label."""
_RADIUS = 0.36


def lay_out(points: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Ints]:
    """Return a place for each unit vector, the centre of each region, and the region of each vector.

    Regions are clusters. Their first two principal components say which cell of a grid each gets, and those of a
    region's own documents where they lie in it.
    """
    from scipy.optimize import linear_sum_assignment

    regions = spherical_k_means(points, int(np.clip(len(points) // _DOCUMENTS_OF_A_REGION, 1, _MOST_REGIONS)), rng)
    means = unit_rows(np.eye(regions.max() + 1)[regions].T @ points)
    columns, rows = min(_GRID[0], len(means)), -(-len(means) // _GRID[0])
    cells = np.indices((columns, rows)).reshape(2, -1).T.astype(float)
    wanted = _principal_plane(means)[:, ::-1]
    _, chosen = linear_sum_assignment(wanted @ (cells - cells.mean(0)).T, maximize=True)
    centres = cells[chosen]

    places = centres[regions]
    for region in range(len(centres)):
        offsets = _principal_plane(points[regions == region])
        # Even steps outwards fill a disc, where the true distances would pile most documents in its middle.
        outwards = (np.argsort(np.argsort(np.hypot(*offsets.T))) + 0.5) / len(offsets)
        radius = _RADIUS * np.sqrt(len(offsets) / np.bincount(regions).max())
        places[regions == region] += unit_rows(offsets) * radius * np.sqrt(outwards)[:, None]
    return places, centres, regions


def _principal_plane(points: Floats) -> Floats:
    centred = (points - points.mean(0)).astype(float)
    variances, directions = eigh(centred @ centred.T)
    plane = directions[:, ::-1][:, :2] * np.sqrt(np.maximum(variances[::-1][:2], 0))
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))
