"""Vectors as bags of made-up words, so that every method that counts words can count meaning too.

A vector gets one word from each of several tables: the random direction that is nearest to it. Near vectors share
many, and unrelated ones few. This is cross-polytope hashing (Andoni et al. 2015).
"""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints

TABLES, _DIRECTIONS = 24, 128
WORDS = TABLES * 2 * _DIRECTIONS
_ROWS_AT_ONCE = 2048


def vector_words(vectors: Floats, centre: Floats) -> sp.csr_matrix:
    """Return a matrix of 0 and 1, of vectors by words. A vector of zeros, which stands for none, has no words.

    Some models put all texts close together, so directions are taken from a `centre` among the vectors.
    """
    is_filled = vectors.any(axis=1)
    filled = vectors[is_filled]
    blocks = [
        _words_of(filled[start : start + _ROWS_AT_ONCE] - centre) for start in range(0, len(filled), _ROWS_AT_ONCE)
    ]
    words = np.concatenate([np.empty((0, TABLES), int), *blocks]).ravel()
    offsets = TABLES * np.append(0, np.cumsum(is_filled))
    return sp.csr_matrix((np.ones(len(words), np.float32), words, offsets), (len(vectors), WORDS))


def centre_of(vectors: Floats) -> Floats:
    return vectors.sum(axis=0) / max(np.count_nonzero(vectors.any(axis=1)), 1)


def _words_of(centred: Floats) -> Ints:
    projections = (centred.astype(np.float32) @ _directions(centred.shape[1])).reshape(
        len(centred), TABLES, _DIRECTIONS
    )
    nearest = np.abs(projections).argmax(axis=2)
    is_opposite = np.take_along_axis(projections, nearest[:, :, None], axis=2)[:, :, 0] < 0
    return 2 * (np.arange(TABLES) * _DIRECTIONS + nearest) + is_opposite


@lru_cache(maxsize=2)
def _directions(width: int) -> Floats:
    """A watch stores counts of these words, and only NumPy's older generator promises never to change."""
    return np.random.RandomState(0).standard_normal((width, TABLES * _DIRECTIONS)).astype(np.float32)
