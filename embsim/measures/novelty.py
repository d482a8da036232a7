"""Which new documents are unlike the reference, and what share of them is.

The new documents are taken to be a mixture of the reference's kind and foreign ones. Each document is scored by word
weights that were fitted without it, since otherwise any two sets of documents could be told apart.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from embsim.arrays import Floats, Mask
from embsim.measures.drift import LabelledCounts

_FOLDS = 5
_THRESHOLD_QUANTILE = 0.85  # a higher one misses more foreign documents, and a lower one adds noise
_DETECTED_SHARE = 0.8  # the interval's upper end allows that only this share of the foreign documents stands out
_Z_95 = 1.96
_ENRICHED_Z = 1.5  # standard deviations by which a word must be enriched to get any weight
_LENGTH_PRIOR = 10  # words added to each document's length, so that a short one cannot score high by luck
_BACKGROUND_PRIOR = 0.25  # documents added to a word's background count, which may be 0
_NEW_PRIOR = 1  # documents added to both terms of a word's ratio, for the group of all new documents
_FOREIGN_PRIOR = 0.3  # the same for the smaller group of those that seem foreign


@dataclass(frozen=True)
class Novelty:
    share: float
    interval: tuple[float, float]


def estimate_new_share(documents: LabelledCounts, rng: np.random.Generator) -> Novelty:
    """Estimate the share of the new documents that are foreign, from cross-validated scores."""
    is_new = documents.is_new
    folds = np.empty(len(is_new), int)
    for side in (is_new, ~is_new):
        folds[side] = rng.permutation(side.sum()) % _FOLDS
    if min(is_new.sum(), (~is_new).sum()) < _FOLDS:
        return Novelty(0.0, (0.0, 1.0))
    scores = np.zeros(len(is_new))
    for fold in range(_FOLDS):
        weights = _fit_word_weights(documents.take(folds != fold))
        test = documents.take(folds == fold)
        raw = _mean_weight(test, weights)
        # Each fold's weights have their own scale, so scores are standardised by the fold's reference documents.
        scores[folds == fold] = (raw - raw[~test.is_new].mean()) / _reference_spread(raw, test.is_new)
    return _estimate_share(scores[is_new], scores[~is_new])


def foreignness(documents: LabelledCounts) -> Floats:
    """Score each document for how foreign it is, to choose examples by.

    Leaving out one document at a time orders them better than folds do. But the scores then depend on each other,
    so they cannot give the share.
    """
    is_new = documents.is_new
    new = is_new.astype(float)
    lengths = documents.presence.getnnz(1)
    new_side_fraction = (lengths @ new + 1) / (lengths.sum() + 2)
    enrichment = _enrichment(
        _frequency_in_others(documents, new), _frequency_in_others(documents, 1 - new), new_side_fraction
    )
    # The first pass compares a document with all new ones, and the second with those that the first found foreign.
    first_pass = _score_from_cells(documents, enrichment) + _likeness_to_group(documents, new, _NEW_PRIOR)
    second_pass = _likeness_to_group(documents, _probability_foreign(first_pass, is_new), _FOREIGN_PRIOR)
    return first_pass / _reference_spread(first_pass, is_new) + second_pass


def _estimate_share(new_scores: Floats, reference_scores: Floats) -> Novelty:
    """If foreign documents all score above a threshold, then below_new = (1 - share) * below_reference."""
    threshold = np.quantile(reference_scores, _THRESHOLD_QUANTILE, method="higher")
    below_new = float((new_scores <= threshold).mean())
    below_reference = float((reference_scores <= threshold).mean())
    share = 1 - below_new / below_reference

    # The delta method gives the error of that ratio.
    variance = _binomial_variance(below_new, len(new_scores))
    variance += (1 - share) ** 2 * _binomial_variance(below_reference, len(reference_scores))
    margin = _Z_95 * variance**0.5 / below_reference
    share, low, high = np.clip([share, share - margin, (max(share, 0) + margin) / _DETECTED_SHARE], 0, 1).tolist()
    return Novelty(share, (low, high))


def _binomial_variance(share: float, size: int) -> float:
    """Agresti and Coull's estimate is not 0 at the ends."""
    share = (share * size + 2) / (size + 4)
    return share * (1 - share) / (size + 4)


def _fit_word_weights(documents: LabelledCounts) -> Floats:
    """Weigh each word by the log ratio of its frequency in foreign documents to that in the reference.

    Nobody knows which documents are foreign, so the words that are enriched among all new ones give a first guess.
    """
    is_new = documents.is_new
    in_new = documents.presence.T @ is_new.astype(float)
    in_reference = documents.presence.T @ (~is_new).astype(float)
    new_side_fraction = (in_new.sum() + 1) / (in_new.sum() + in_reference.sum() + 2)
    first_guess = _enrichment(in_new, in_reference, new_side_fraction)

    probability = _probability_foreign(_mean_weight(documents, first_guess), is_new)
    in_foreign = documents.presence.T @ probability**2  # the square discounts the doubtful ones
    if not in_foreign.any():
        return first_guess
    background = in_reference + _BACKGROUND_PRIOR * (in_new + in_reference > 0)
    expected = background * in_foreign.sum() / background.sum()
    return np.log((in_foreign + 1) / (expected + 1))


def _enrichment(in_new: Floats, in_reference: Floats, new_side_fraction: float) -> Floats:
    """Return the log ratio of a word's document frequencies, times how far its z-score exceeds `_ENRICHED_Z`."""
    total = in_new + in_reference
    z = (in_new - new_side_fraction * total) / np.sqrt((total + 1) * new_side_fraction * (1 - new_side_fraction))
    log_ratio = np.log((in_new / new_side_fraction + 1) / (in_reference / (1 - new_side_fraction) + 1))
    return np.maximum(z - _ENRICHED_Z, 0) * log_ratio


def _probability_foreign(scores: Floats, is_new: Mask) -> Floats:
    """Return 1 minus the reference's density over the new side's at each new document's score, and 0 for the others."""
    _, level, level_sizes = np.unique(scores, return_inverse=True, return_counts=True)
    probability_new = isotonic_regression(np.bincount(level, is_new) / level_sizes, weights=level_sizes).x[level]
    density_ratio = (1 - probability_new) / np.maximum(probability_new, 1e-9) * is_new.sum() / (~is_new).sum()
    return is_new * np.clip(1 - density_ratio, 0, 1)


def _mean_weight(documents: LabelledCounts, word_weights: Floats) -> Floats:
    return documents.presence @ word_weights / (documents.presence.getnnz(1) + _LENGTH_PRIOR)


def _likeness_to_group(documents: LabelledCounts, membership: Floats, prior: float) -> Floats:
    """Score each document by how much commoner its words are inside a group than outside. Membership is from 0 to 1."""
    inside = _frequency_in_others(documents, membership)
    outside = _frequency_in_others(documents, 1 - membership)
    lengths = documents.presence.getnnz(1)
    size_ratio = lengths @ membership / max(lengths @ (1 - membership), 1)
    expected = (outside + _BACKGROUND_PRIOR) * size_ratio
    occurs_elsewhere = inside + outside > 0.5  # the sum is a whole number but for rounding
    return _score_from_cells(documents, np.log((inside + prior) / (expected + prior)) * occurs_elsewhere)


def _frequency_in_others(documents: LabelledCounts, membership: Floats) -> Floats:
    """For each cell (a word of a document), count the other documents that hold the word, each by its membership."""
    cells = documents.presence.tocoo(copy=False)
    document_frequency = documents.presence.T @ membership
    return np.maximum(document_frequency[cells.col] - membership[cells.row], 0)


def _score_from_cells(documents: LabelledCounts, cell_scores: Floats) -> Floats:
    """Add up each document's cells, allow for its length, and scale the result by the reference's spread."""
    totals = np.bincount(documents.presence.tocoo(copy=False).row, cell_scores, len(documents.is_new))
    scores = totals / np.sqrt(documents.presence.getnnz(1) + _LENGTH_PRIOR)
    return scores / _reference_spread(scores, documents.is_new)


def _reference_spread(scores: Floats, is_new: Mask) -> float:
    return scores[~is_new].std() or scores.std() or 1
