"""Canonical correlation analysis from sums of products, so that folds can be added and subtracted."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats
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
