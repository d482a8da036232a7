"""Sums, products and lengths of the rows of a sparse matrix of documents by words."""

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints


def sum_rows(matrix: sp.csr_matrix, groups: Ints, count: int, weights: Floats | None = None) -> sp.csr_matrix:
    """Return a row for each of `count` groups, which is the weighted sum of its rows."""
    if weights is None:
        weights = np.ones(len(groups), np.float32)
    return sp.csr_matrix((weights, (groups, np.arange(len(groups)))), (count, len(groups))) @ matrix


def row_products(first: sp.csr_matrix, second: sp.csr_matrix) -> Floats:
    return first.multiply(second).sum(axis=1).A1


def unit_vectors(matrix: sp.csr_matrix, word_weights: Floats) -> sp.csr_matrix:
    """Weigh the words, and scale each row to length 1. Empty rows stay empty."""
    weighted = matrix @ sp.diags(word_weights)
    lengths = np.sqrt(row_products(weighted, weighted))
    return (sp.diags(1 / np.maximum(lengths, 1e-9)) @ weighted).tocsr()
