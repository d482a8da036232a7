"""Canonical correlation analysis (CCA): on all shared words, as in Beyer et al. (2020), and on held-out words.

CCA is fitted from sums of products, so that folds can be added and subtracted. Words fall into the 25 cells of a
5 x 5 grid. Its rows, columns and diagonals are three unrelated five-fold splits, for one pass over the vectors.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.compiled import kernel
from embsim.measures.shared_vocabulary import SharedVocabulary, without_repeats
from embsim.spaces.decompositions import svd_of_correlations, whitener

FOLDS = 5
CELLS = FOLDS * FOLDS
REPEATS = 3
LEFT_OUT = CELLS  # the cell of the rows that no fold holds
_T_975 = 2.064  # Student's t with CELLS - 1 degrees of freedom
_INTERVAL_WIDENING = 1.6  # a word sways the score as a training word too; this gives 95% coverage at a score of 0
_ROWS_AT_ONCE = 8192
_NO_CHAIN = -1


@dataclass(frozen=True, eq=False)
class Moments:
    """The count, the sums and the sums of products of the rows of [x y] are all that CCA needs."""

    rows: int
    sums: Floats
    products: Floats
    x_dim: int

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "Moments":
        width = x.shape[1] + y.shape[1]
        sums, products = np.zeros(width), np.zeros((width, width))
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            joined = np.concatenate([x[rows], y[rows]], axis=1, dtype=np.float64)
            sums += joined.sum(axis=0)
            products += joined.T @ joined
        return cls(len(x), sums, products, x.shape[1])

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.rows + other.rows, self.sums + other.sums, self.products + other.products, self.x_dim)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.rows - other.rows, self.sums - other.sums, self.products - other.products, self.x_dim)

    @property
    def mean(self) -> Floats:
        return self.sums / max(self.rows, 1)

    def weighted_scatter(self, centre: Floats, weights: Floats) -> float:
        """Multiply the sums of products about `centre` by symmetric `weights`, and add them up."""
        return float(np.vdot(weights, self.products) - (2 * self.sums - self.rows * centre) @ (weights @ centre))

    def with_pairing(self, blocks: Iterable[tuple[Floats, Floats]]) -> "Moments":
        """Return the moments of the same rows in another pairing, in which only the cross products differ."""
        cross = np.zeros((self.x_dim, len(self.sums) - self.x_dim))
        for x, y in blocks:
            cross += x.T.astype(np.float64) @ y
        products = self.products.copy()
        products[: self.x_dim, self.x_dim :] = cross
        products[self.x_dim :, : self.x_dim] = cross.T
        return Moments(self.rows, self.sums, products, self.x_dim)

    def covariances(self) -> tuple[Floats, Floats, Floats]:
        """Return the covariances of x with x, x with y, and y with y."""
        whole = self.products / max(self.rows, 1) - np.outer(self.mean, self.mean)
        x, y = slice(self.x_dim), slice(self.x_dim, None)
        return whole[x, x], whole[x, y], whole[y, y]


@dataclass(frozen=True, eq=False)
class Cca:
    correlations: Floats
    x_directions: Floats
    y_directions: Floats


def fit_cca(moments: Moments) -> Cca:
    """Fit CCA, centred and unregularised. It has as many correlations as the lower-ranked side has dimensions."""
    xx, xy, yy = moments.covariances()
    x_white, y_white = whitener(xx), whitener(yy)
    left, correlations, right = svd_of_correlations(x_white.T @ xy @ y_white)
    return Cca(np.minimum(correlations, 1), x_white @ left, y_white @ right.T)


def linear_cka(moments: Moments) -> float:
    """Return Kornblith et al.'s centred kernel alignment. Unlike CCA, it weighs each direction by its variance."""
    xx, xy, yy = map(np.linalg.norm, moments.covariances())
    return float(xy**2 / (xx * yy))


@dataclass(frozen=True)
class Heldout:
    score: float
    interval: tuple[float, float]  # 95%, for the mean score of other draws of as many shared words


def folds() -> Iterator[list[int]]:
    """Yield the cells that each fold holds out, repeat by repeat."""
    row, column = np.divmod(np.arange(CELLS), FOLDS)
    for split in (row, column, (row + column) % FOLDS):
        yield from (np.flatnonzero(split == fold).tolist() for fold in range(FOLDS))


def assign_cells(rows: int, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(rows) % CELLS


def assign_cells_by_word(shared: SharedVocabulary, seed: int) -> Ints:
    """Give each row a cell, such that all rows of a word, on either side, share one.

    Many-to-many entries can chain a large part of a dictionary together. A row that would grow a chain
    beyond one cell's share is LEFT_OUT.
    """
    if all(len(np.unique(rows)) == len(shared) for rows in (shared.a_rows, shared.b_rows)):
        return assign_cells(len(shared), seed)
    chains = _chains(shared, seed)
    is_kept = chains != _NO_CHAIN
    sizes = np.bincount(chains[is_kept], minlength=len(shared))
    cell_of_chain = np.zeros(len(shared), np.int64)
    loads = [(0, cell) for cell in range(CELLS)]
    longest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    for chain, size in zip(longest_first.tolist(), sizes[longest_first].tolist(), strict=True):
        load, cell = loads[0]
        cell_of_chain[chain] = cell
        heapq.heapreplace(loads, (load + size, cell))
    return np.where(is_kept, cell_of_chain[chains], LEFT_OUT)


def cell_moments(shared: SharedVocabulary, cells: Ints) -> list[Moments]:
    """Return the moments of each cell, and last those of the rows that were left out."""
    parts = (shared.take(cells == cell) for cell in range(CELLS + 1))
    return [Moments.of(part.x, part.y) for part in parts]


def cross_validate(cells: Sequence[Moments], train: Callable[[list[int]], Moments] | None = None) -> Heldout:
    """Score CCA on each fold. `train` gives the moments to fit on for some test cells; by default, all the others."""
    whole = reduce(add, cells)
    sizes = np.array([cell.rows for cell in cells])
    totals = np.zeros(CELLS)
    for test_cells in folds():
        test = reduce(add, (cells[cell] for cell in test_cells))
        score, gradient = _test_score(fit_cca(train(test_cells) if train else whole - test), test)
        for cell in test_cells:
            totals[cell] += (sizes[cell] * score + cells[cell].weighted_scatter(test.mean, gradient)) / REPEATS
    # Each cell's total is its words' share of the score, to first order; their spread gives the error.
    score = totals.sum() / whole.rows
    error = np.sqrt(((totals - sizes * score) ** 2).sum() * CELLS / (CELLS - 1)) / whole.rows
    margin = _T_975 * _INTERVAL_WIDENING * error
    low, middle, high = np.clip([score - margin, score, score + margin], -1, 1).tolist()
    return Heldout(middle, (low, high))


def heldout(shared: SharedVocabulary, seed: int) -> Heldout:
    return correlate(without_repeats(shared), seed)[1]


def correlate(shared: SharedVocabulary, seed: int) -> tuple[Moments, Heldout]:
    """Return the moments of all rows, for the paper's score, and the held-out score, from one pass."""
    cells = cell_moments(shared, assign_cells_by_word(shared, seed))
    return reduce(add, cells), cross_validate(cells[:LEFT_OUT])


def _chains(shared: SharedVocabulary, seed: int) -> Ints:
    """Number the groups of rows that words link. Rows join in random order, unless a group would grow too large."""
    order = np.random.default_rng(seed).permutation(len(shared))
    words = np.column_stack([shared.a_rows, len(shared.a) + shared.b_rows]).astype(np.int64)
    chains = np.empty(len(shared), np.int64)
    chains[order] = _link_rows(words[order], max(len(shared) // CELLS, 1))
    return chains


@kernel
def _link_rows(words: Ints, longest: int) -> Ints:
    """Return each row's chain, by union-find. `words` has two for each row, and a chain is named after its last row."""
    row_of_word = np.full(words.max() + 1, _NO_CHAIN)
    parents = np.full(len(words), _NO_CHAIN)
    sizes = np.zeros(len(words) + 1, np.int64)  # the last stays 0, and is that of _NO_CHAIN
    for row in range(len(words)):
        first = _chain_of(row_of_word[words[row, 0]], parents)
        second = _chain_of(row_of_word[words[row, 1]], parents)
        linked = sizes[first] if first == second else sizes[first] + sizes[second]
        if linked < longest:
            sizes[row] = linked + 1
            for chain in (first, second, row):
                if chain != _NO_CHAIN:
                    parents[chain] = row
            row_of_word[words[row, 0]] = row_of_word[words[row, 1]] = row
    for row in range(len(words)):
        parents[row] = _chain_of(parents[row], parents)
    return parents


@kernel
def _chain_of(row: int, parents: Ints) -> int:
    while row != _NO_CHAIN and parents[row] != row:
        parents[row] = parents[parents[row]]  # halving the path keeps later searches short
        row = parents[row]
    return row


def _test_score(fit: Cca, test: Moments) -> tuple[float, Floats]:
    """Return the mean correlation on the test rows, and its gradient in their covariance matrix."""
    xx, xy, yy = test.covariances()
    u, v = _standardised(fit.x_directions, xx), _standardised(fit.y_directions, yy)
    correlations = (u * (xy @ v)).sum(axis=0)
    cross = u @ v.T
    gradient = np.block([[-(u * correlations) @ u.T, cross], [cross.T, -(v * correlations) @ v.T]])
    count = max(len(correlations), 1)
    return float(correlations.sum()) / count, gradient / (2 * count)


def _standardised(directions: Floats, covariance: Floats) -> Floats:
    variances = (directions * (covariance @ directions)).sum(axis=0)
    return directions / np.sqrt(np.where(variances > 1e-12, variances, np.inf))
