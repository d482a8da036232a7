"""One vector under several keys is one observation. Its copies would be held out and trained on at once."""

import hashlib
from collections.abc import Sequence

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.shared_vocabulary import SharedVocabulary

_SCREENING_WEIGHTS = np.sqrt([2, 3, 5, 7])
"""For a vector's first numbers. Their weighted sum tells nearly all vectors apart, at little cost."""


def without_repeats(shared: SharedVocabulary) -> SharedVocabulary:
    """The result is `shared` itself if no vector repeats."""
    copies = copies_of_pairs(shared)
    return shared if copies.all() else shared.take(copies > 0)


def copies_of_pairs(shared: SharedVocabulary) -> Ints:
    return count_copies([shared.a.vectors, shared.b.vectors], [shared.a_rows, shared.b_rows])


def count_copies(matrices: Sequence[Floats], paired_rows: Sequence[Ints]) -> Ints:
    """Each pair of rows gets the number of pairs that equal it on every side, itself included.

    It gets 0 if a pair of earlier rows has one of its vectors under another key. A word that a dictionary pairs
    several times has one key, and is no repeat.
    """
    sides = list(zip(matrices, paired_rows, strict=True))
    copies = np.ones(len(paired_rows[0]), np.int64)
    suspects = np.any([_may_repeat(matrix, rows) for matrix, rows in sides], axis=0)
    row_of_vector: dict[tuple[int, bytes], int] = {}
    pair_of_vectors: dict[tuple[tuple[int, bytes], ...], int] = {}
    commonest_first = np.argsort(np.sum(paired_rows, axis=0), kind="stable")
    for pair in commonest_first[suspects[commonest_first]].tolist():
        vectors = {(side, _digest(matrix[rows[pair]])): rows[pair] for side, (matrix, rows) in enumerate(sides)}
        if all(row_of_vector.get(vector, row) == row for vector, row in vectors.items()):
            row_of_vector.update(vectors)
            pair_of_vectors[tuple(vectors)] = pair
            continue
        copies[pair] = 0
        if tuple(vectors) in pair_of_vectors:
            copies[pair_of_vectors[tuple(vectors)]] += 1
    return copies


def _may_repeat(matrix: Floats, rows: Ints) -> Mask:
    distinct_rows, places = np.unique(rows, return_inverse=True)
    starts = matrix[distinct_rows, : len(_SCREENING_WEIGHTS)]
    sums = (starts * _SCREENING_WEIGHTS[: starts.shape[1]]).sum(axis=1)
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    return sizes[groups][places] > 1


def _digest(vector: Floats) -> bytes:
    """Adding zero turns -0.0 into 0.0."""
    return hashlib.blake2b((vector + 0.0).tobytes(), digest_size=16).digest()
