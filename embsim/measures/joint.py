"""Generalised CCA (MAXVAR): one shared space for several spaces at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import accumulate, pairwise
from operator import add

import numpy as np

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.measures.cca import CELLS, LEFT_OUT, Moments, assign_cells, folds
from embsim.measures.shared_vocabulary import count_copies, rows_of, shared_words
from embsim.spaces.decompositions import eigh, whitener
from embsim.spaces.space import Space


@dataclass(frozen=True)
class Joint:
    shared: int
    gcca: float  # the mean of `correlations`; for two spaces it equals `cca`
    correlations: tuple[float, ...] = field(repr=False)  # the spaces' agreement on each shared dimension, from 0 to 1
    heldout: float
    spaces: tuple[Space, ...] = field(repr=False, compare=False)  # every word of each input, in shared coordinates


def joint_cca(spaces: Sequence[Space], seed: int) -> Joint:
    words = shared_words(spaces)
    paired_rows = [rows_of(space, words) for space in spaces]
    is_distinct = count_copies([space.vectors for space in spaces], paired_rows) > 0
    distinct = int(is_distinct.sum())
    if distinct < max(CELLS * 2, *(space.dim + 2 for space in spaces)):
        raise InputError(
            f"Only {distinct:,} words with distinct vectors are in all {len(spaces)} spaces, too few for a joint "
            "space. Lower `min_count` or `dim`, or leave out the smallest input."
        )
    views = [slice(*ends) for ends in pairwise([0, *accumulate(space.dim for space in spaces)])]
    stacked = np.hstack([space.vectors[rows] for space, rows in zip(spaces, paired_rows, strict=True)])
    cells = np.full(len(words), LEFT_OUT)
    cells[is_distinct] = assign_cells(distinct, seed)

    of_distinct = reduce(add, (_moments(stacked[cells == cell]) for cell in range(CELLS)))
    scores = []
    for test_cells in folds():
        test = _moments(stacked[np.isin(cells, test_cells)])
        _, directions = _fit(of_distinct - test, views)
        scores.append(_agreement(directions, test, views).mean())

    whole = of_distinct + _moments(stacked[~is_distinct])
    correlations, directions = _fit(whole, views)
    mapped = tuple(
        replace(space, vectors=((space.vectors - whole.mean[view]) @ directions[view]).astype(np.float32))
        for space, view in zip(spaces, views, strict=True)
    )
    return Joint(len(words), float(correlations.mean()), tuple(correlations.tolist()), float(np.mean(scores)), mapped)


def _moments(rows: Floats) -> Moments:
    return Moments.of(rows, rows[:, :0])


def _fit(moments: Moments, views: Sequence[slice]) -> tuple[Floats, Floats]:
    """Return the correlations and their directions. A view is the range of columns that belongs to one space."""
    from scipy.linalg import block_diag

    covariance = moments.covariances()[0]
    whiteners = [whitener(covariance[view, view]) for view in views]
    whiten = block_diag(*whiteners)
    eigenvalues, directions = eigh(whiten.T @ covariance @ whiten)
    top = slice(-1, -1 - min(white.shape[1] for white in whiteners), -1)
    return np.clip((eigenvalues[top] - 1) / (len(views) - 1), 0, 1), whiten @ directions[:, top] * len(views) ** 0.5


def _agreement(directions: Floats, moments: Moments, views: Sequence[slice]) -> Floats:
    """Return, for each dimension, the covariance between spaces over the variance within them."""
    covariance = moments.covariances()[0]
    total = (directions * (covariance @ directions)).sum(axis=0)
    within = sum((directions[view] * (covariance[view, view] @ directions[view])).sum(axis=0) for view in views)
    return (total / np.maximum(within, 1e-12) - 1) / (len(views) - 1)
