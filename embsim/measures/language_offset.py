"""Taking out of vectors what only their language puts there."""

import numpy as np

from embsim.arrays import Floats, Mask, unit_rows
from embsim.mapping.lmd import mutual_neighbours
from embsim.measures.clustering import in_leading_directions

_MOST_PAIRED = 3000
_DIRECTIONS = 32
"""Subjects differ in the leading directions. In the others, a text is nearer to those of its own language."""


def without_language_offset(vectors: Floats, is_second: Mask) -> Floats:
    """Move the second language's vectors by the mean difference of mutual neighbours (Haghverdi et al. 2018).

    Such neighbours are on one subject, so a subject that only one side has does not move with the offset.
    """
    first, second = (vectors[side][:_MOST_PAIRED] for side in (~is_second, is_second))
    first_rows, second_rows = mutual_neighbours(first, second)
    offset = (second[second_rows] - first[first_rows]).mean(axis=0)
    moved = unit_rows(vectors - np.outer(is_second, offset))
    return in_leading_directions(moved - moved.mean(axis=0), _DIRECTIONS)
