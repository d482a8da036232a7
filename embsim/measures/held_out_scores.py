"""Scores for how much a document is like the new side's excess over the reference.

Each document is scored by word weights that were fitted without it, since otherwise any two sets of documents could be
told apart.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.optimize import isotonic_regression

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.drift import LabelledCounts

FOLDS = 5
LENGTH_PRIOR = 10  # words added to each document's length, so that a short one cannot score high by luck
BACKGROUND_PRIOR = 0.25  # documents added to a word's background count, which may be 0
_ENRICHED_Z = 1.5  # standard deviations by which a word must be enriched to get any weight
_SHARPNESS = 1.5  # this power of the log ratio favours the words of a subject over those of a style
_GAP = 1 / 8  # of a side
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows to score, and those that their word weights may be fitted on."""

    test: Mask
    train: Mask


def random_folds(is_new: Mask, rng: np.random.Generator) -> list[Fold]:
    numbers = np.empty(len(is_new), int)
    for side in (is_new, ~is_new):
        numbers[side] = rng.permutation(side.sum()) % FOLDS
    return [Fold(numbers == number, numbers != number) for number in range(FOLDS)]


def contiguous_folds(is_new: Mask, stretches: Ints) -> list[Fold]:
    """Cut each side into runs of whole stretches, as in Racine's hv-block cross-validation.

    A page may go on for several stretches, so the stretches near a run are not fitted on either.
    """
    test, near = np.zeros((2, FOLDS, len(is_new)), bool)
    for side in (is_new, ~is_new):
        labels, position = np.unique(stretches[side], return_inverse=True)
        gap = round(_GAP * len(labels))
        for number, run in enumerate(np.array_split(np.arange(len(labels)), FOLDS)):
            test[number, side] = (run[0] <= position) & (position <= run[-1])
            near[number, side] = (run[0] - gap <= position) & (position <= run[-1] + gap)
    return [Fold(rows, ~left_out) for rows, left_out in zip(test, near, strict=True)]


def held_out_scores(documents: LabelledCounts, folds: list[Fold], weights: Floats) -> Floats:
    """Score every document. `weights` says how much each counts in fitting the word weights of the other folds."""
    is_new = documents.is_new
    scores = np.zeros(len(is_new))
    for fold in folds:
        rows = fold.train & (weights > 0)
        if is_new[rows].all() or not is_new[rows].any():
            continue
        word_weights = _fit_word_weights(documents.presence[rows], is_new[rows], weights[rows])
        raw = _mean_weight(documents.presence[fold.test], word_weights)
        # Each fold's weights have their own scale. Both sides set it, or a reference document that scores high would
        # shrink its own fold's scores, and so seem less like the excess than it is.
        scores[fold.test] = (raw - raw.mean()) / max(raw.std(), _TINY)
    return scores


def propensity(scores: Floats, is_new: Mask, weights: Floats | None = None) -> Floats:
    """Return the new side's share of the documents at each document's score, by isotonic regression."""
    weights = np.ones(len(scores)) if weights is None else weights
    _, level = np.unique(scores, return_inverse=True)
    level_sizes = np.bincount(level, weights)
    return isotonic_regression(np.bincount(level, is_new * weights) / level_sizes, weights=level_sizes).x[level]


def probability_in_excess(scores: Floats, is_new: Mask, weights: Floats | None = None) -> Floats:
    """Return 1 minus the reference's density over the new side's at each new document's score, and 0 for the others."""
    probability_new = propensity(scores, is_new, weights)
    reference_size, new_size = np.bincount(is_new, weights, minlength=2)
    density_ratio = (1 - probability_new) / np.maximum(probability_new, _TINY) * new_size / reference_size
    return is_new * np.clip(1 - density_ratio, 0, 1)


def enrichment(in_new: Floats, in_reference: Floats, new_side_fraction: float) -> Floats:
    """Return the log ratio of a word's document frequencies, times how far its z-score exceeds `_ENRICHED_Z`."""
    total = in_new + in_reference
    z = (in_new - new_side_fraction * total) / np.sqrt((total + 1) * new_side_fraction * (1 - new_side_fraction))
    log_ratio = np.log((in_new / new_side_fraction + 1) / (in_reference / (1 - new_side_fraction) + 1))
    return np.maximum(z - _ENRICHED_Z, 0) * log_ratio


def in_effective_documents(weights: Floats) -> Floats:
    """Scale weights to add up to Kish's effective sample size, so that weighted counts vary as plain ones do."""
    return weights * weights.sum() / (weights @ weights)


def _fit_word_weights(presence: sp.csr_matrix, is_new: Mask, weights: Floats) -> Floats:
    """Weigh each word by the log ratio of its frequency in the excess to that in the reference.

    Nobody knows which documents are the excess, so the words that are enriched among all new ones give a first guess.
    """
    new_weights = in_effective_documents(weights * is_new)
    reference_weights = in_effective_documents(weights * ~is_new)
    in_new = presence.T @ new_weights
    in_reference = presence.T @ reference_weights
    new_side_fraction = (in_new.sum() + 1) / (in_new.sum() + in_reference.sum() + 2)
    first_guess = enrichment(in_new, in_reference, new_side_fraction)

    probability = probability_in_excess(_mean_weight(presence, first_guess), is_new, new_weights + reference_weights)
    in_excess = presence.T @ (new_weights * probability**2)  # the square discounts the doubtful ones
    if not in_excess.any():
        return first_guess
    background = in_reference + BACKGROUND_PRIOR * (in_new + in_reference > 0)
    expected = background * in_excess.sum() / background.sum()
    log_ratio = np.log((in_excess + 1) / (expected + 1))
    return np.sign(log_ratio) * np.abs(log_ratio) ** _SHARPNESS


def _mean_weight(presence: sp.csr_matrix, word_weights: Floats) -> Floats:
    return presence @ word_weights / (presence.getnnz(1) + LENGTH_PRIOR)
