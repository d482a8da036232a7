"""Canonical correlation analysis from sums of products, so that folds can be added and subtracted."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.measures.shared_vocabulary import SharedVocabulary, without_repeats
from embsim.spaces.decompositions import svd_of_correlations, whitener

_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the rows of [x y]."""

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
        """The sums of products about `centre`, times symmetric `weights` and added up."""
        return float(np.vdot(weights, self.products) - (2 * self.sums - self.rows * centre) @ (weights @ centre))

    def paired_anew(self, blocks: Iterable[tuple[Floats, Floats]]) -> "Moments":
        """The moments of the same rows in another pairing, in which only the cross products differ."""
        cross = np.zeros((self.x_dim, len(self.sums) - self.x_dim))
        for x, y in blocks:
            cross += x.T.astype(np.float64) @ y
        products = self.products.copy()
        products[: self.x_dim, self.x_dim :], products[self.x_dim :, : self.x_dim] = cross, cross.T
        return Moments(self.rows, self.sums, products, self.x_dim)

    def covariances(self) -> tuple[Floats, Floats, Floats]:
        """Of x with x, x with y, and y with y."""
        whole = self.products / max(self.rows, 1) - np.outer(self.mean, self.mean)
        x, y = slice(self.x_dim), slice(self.x_dim, None)
        return whole[x, x], whole[x, y], whole[y, y]


@dataclass(frozen=True, eq=False)
class Cca:
    correlations: Floats
    x_directions: Floats
    y_directions: Floats


def fit_cca(moments: Moments) -> Cca:
    """Centred and unregularised. There are as many correlations as the lower-ranked side has dimensions."""
    xx, xy, yy = moments.covariances()
    x_white, y_white = whitener(xx), whitener(yy)
    left, correlations, right = svd_of_correlations(x_white.T @ xy @ y_white)
    return Cca(np.minimum(correlations, 1), x_white @ left, y_white @ right.T)


def linear_cka(moments: Moments) -> float:
    """Kornblith et al.'s centred kernel alignment. Unlike CCA, it weighs each direction by its variance."""
    xx, xy, yy = map(np.linalg.norm, moments.covariances())
    return float(xy**2 / (xx * yy))


# CCA fitted on four fifths of the words and scored on the rest.
#
# Words fall into the 25 cells of a 5 x 5 grid. Its rows, its columns and its diagonals are three unrelated
# five-fold splits, and all three cost one pass over the vectors.

FOLDS = 5
CELLS = FOLDS * FOLDS
REPEATS = 3
LEFT_OUT = CELLS
_T_975 = 2.064
"""Student's t with CELLS - 1 degrees of freedom."""
_REFITTING = 1.6
"""A word sways the score as a training word too. This widening gives 95% where that matters most, at 0."""


@dataclass(frozen=True)
class Heldout:
    score: float
    interval: tuple[float, float]
    """95%, for the score that another draw of as many shared words would give on average."""


def folds() -> Iterator[list[int]]:
    """The cells that each fold holds out, repeat by repeat."""
    row, column = np.divmod(np.arange(CELLS), FOLDS)
    for split in (row, column, (row + column) % FOLDS):
        yield from (np.flatnonzero(split == fold).tolist() for fold in range(FOLDS))


def deal(rows: int, seed: int) -> Ints:
    """A cell for each row."""
    return np.random.default_rng(seed).permutation(rows) % CELLS


def deal_words(shared: SharedVocabulary, seed: int) -> Ints:
    """A cell for each row, such that all rows of a word, on either side, share one.

    Many-to-many entries can chain a large part of a dictionary together. A row that would grow a chain
    beyond one cell's share is LEFT_OUT.
    """
    if all(len(np.unique(rows)) == len(shared) for rows in (shared.a_rows, shared.b_rows)):
        return deal(len(shared), seed)
    cells = np.full(len(shared), LEFT_OUT)
    loads = [(0, cell) for cell in range(CELLS)]
    for rows in sorted(_chains(shared, seed), key=len, reverse=True):
        load, cell = heapq.heappop(loads)
        cells[rows] = cell
        heapq.heappush(loads, (load + len(rows), cell))
    return cells


def _chains(shared: SharedVocabulary, seed: int) -> list[list[int]]:
    from scipy.cluster.hierarchy import DisjointSet

    longest = max(len(shared) // CELLS, 1)
    a_words, b_words = shared.a_rows.tolist(), (-1 - shared.b_rows).tolist()
    linked = DisjointSet(a_words + b_words)
    chains: dict[int, list[int]] = {}
    for row in np.random.default_rng(seed).permutation(len(shared)).tolist():
        roots = {linked[a_words[row]], linked[b_words[row]]}
        if sum(len(chains.get(root, ())) for root in roots) < longest:
            rows = [member for root in sorted(roots) for member in chains.pop(root, ())]
            linked.merge(a_words[row], b_words[row])
            chains[linked[a_words[row]]] = [*rows, row]
    return list(chains.values())


def cell_moments(shared: SharedVocabulary, cells: Ints) -> list[Moments]:
    """Of each cell, and last of the rows that were left out."""
    parts = (shared.take(cells == cell) for cell in range(CELLS + 1))
    return [Moments.of(part.x, part.y) for part in parts]


def cross_validate(cells: Sequence[Moments], train: Callable[[list[int]], Moments] | None = None) -> Heldout:
    """`train` gives the moments to fit on when some cells are held out. By default they are all the others."""
    whole = reduce(add, cells)
    sizes = np.array([cell.rows for cell in cells])
    totals = np.zeros(CELLS)
    for held in folds():
        test = reduce(add, (cells[cell] for cell in held))
        score, gradient = _score(fit_cca(train(held) if train else whole - test), test)
        for cell in held:
            totals[cell] += (sizes[cell] * score + cells[cell].weighted_scatter(test.mean, gradient)) / REPEATS
    # Each cell's total is its words' share of the score, to first order; their spread gives the error.
    score = totals.sum() / whole.rows
    error = np.sqrt(((totals - sizes * score) ** 2).sum() * CELLS / (CELLS - 1)) / whole.rows
    margin = _T_975 * _REFITTING * error
    low, middle, high = np.clip([score - margin, score, score + margin], -1, 1).tolist()
    return Heldout(middle, (low, high))


def heldout(shared: SharedVocabulary, seed: int) -> Heldout:
    return correlate(without_repeats(shared), seed)[1]


def correlate(shared: SharedVocabulary, seed: int) -> tuple[Moments, Heldout]:
    """The moments of all rows, for the paper's score, and the held-out score, from one pass."""
    cells = cell_moments(shared, deal_words(shared, seed))
    return reduce(add, cells), cross_validate(cells[:LEFT_OUT])


def _score(fit: Cca, test: Moments) -> tuple[float, Floats]:
    """The mean correlation on the test rows, and its gradient in their covariance matrix."""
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
