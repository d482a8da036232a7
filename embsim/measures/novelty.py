"""Which new documents are unlike the reference, and what share of them is on new subjects or on known ones that grew.

1. Held-out scores give the excess: the share of the new documents that the reference's mix does not explain.
2. If the reference holds next to nothing like the most typical documents of the excess, all of it is new.
3. Otherwise a known subject grew. The reference is reweighted to match, and only the excess that remains is new.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.drift import LabelledCounts
from embsim.measures.excess import Estimate, Scores, Subject
from embsim.measures.held_out_scores import (
    BACKGROUND_PRIOR,
    FOLDS,
    LENGTH_PRIOR,
    Fold,
    contiguous_folds,
    enrichment,
    held_out_scores,
    in_effective_documents,
    probability_in_excess,
    propensity,
    random_folds,
)

_ANY_SHARE = (0.0, 1.0)
_EXCESS_QUANTILE = 0.75
_REMAINDER_QUANTILE = 0.9  # higher, since a reweighted reference has few documents in effect
_BEYOND_REFERENCE_QUANTILE = 0.997
_MOST_BEYOND = 0.7  # of the excess; what lies beneath more than this is only its tail
_UNMATCHED = 0.06  # the interval's lower end allows that reweighting misses this much of a shift
_SMALLEST_PROPENSITY = 0.005  # so that no reference document drops out altogether
_NEW_PRIOR = 1  # documents added to both terms of a word's ratio, for the group of all new documents
_FOREIGN_PRIOR = 0.3  # the same for the smaller group of those that seem foreign


@dataclass(frozen=True)
class Novelty:
    """Shares of the new documents, with 95% intervals."""

    share: float
    """On subjects that the reference lacks."""
    interval: tuple[float, float]
    shifted_share: float
    """By which known subjects grew."""
    shifted_interval: tuple[float, float]
    new_subject_scores: Floats | None = field(default=None, compare=False, repr=False)
    """Where a new subject stands out beside a known one that grew, each document's score for the new one."""


@dataclass(frozen=True)
class _Excess:
    scores: Scores
    estimate: Estimate
    subject: Subject


def estimate_new_share(documents: LabelledCounts, rng: np.random.Generator, stretches: Ints | None = None) -> Novelty:
    """Estimate the shares of the new documents that are on new subjects, and by which known subjects grew.

    Rows with the same label in `stretches` need not be independent, and nor need those with consecutive labels.
    """
    is_new = documents.is_new
    if not _fills_every_fold(np.arange(len(is_new)), is_new):
        return Novelty(0.0, _ANY_SHARE, 0.0, _ANY_SHARE)
    if stretches is None:
        return _split_excess(documents, random_folds(is_new, rng), None)
    if not _fills_every_fold(stretches, is_new):
        return replace(estimate_new_share(documents, rng), interval=_ANY_SHARE, shifted_interval=_ANY_SHARE)
    folds = contiguous_folds(is_new, stretches)
    return _split_excess(documents, folds, np.argmax([fold.test for fold in folds], axis=0))


def _fills_every_fold(units: Ints, is_new: Mask) -> bool:
    return all(len(np.unique(units[side])) >= FOLDS for side in (is_new, ~is_new))


def _split_excess(documents: LabelledCounts, folds: list[Fold], runs: Ints | None) -> Novelty:
    excess = _find_excess(documents, folds, runs, np.ones(len(documents.is_new)))
    total = excess.estimate
    grown = excess if excess.subject.is_known else _known_subject_beneath(documents, folds, excess)
    if grown is None:
        low = total.low
        if low > 0 and excess.subject.is_in_doubt:
            # The subject may be known after all, so only what would then remain is surely new.
            low = min(low, _find_remainder(documents, folds, excess).estimate.low)
        return Novelty(total.share, (low, total.high), 0.0, (0.0, total.high - low))

    remainder = _find_remainder(documents, folds, grown)
    share = min(remainder.estimate.share, total.share)
    low = min(max(remainder.estimate.low - _UNMATCHED * (total.share - share), 0.0), total.low)
    high = total.high if grown.subject.is_in_doubt else min(remainder.estimate.high, total.high)
    shifted_interval = max(total.low - high, 0.0), total.high - low
    new_subject_scores = remainder.scores.values if remainder.estimate.low > 0 else None
    return Novelty(share, (low, high), total.share - share, shifted_interval, new_subject_scores)


def _find_excess(documents: LabelledCounts, folds: list[Fold], runs: Ints | None, fit_weights: Floats) -> _Excess:
    values = held_out_scores(documents, folds, fit_weights)
    scores = Scores(values, documents.is_new, np.ones(len(values)), runs)
    estimate = scores.excess(_EXCESS_QUANTILE)
    return _Excess(scores, estimate, Subject.of(scores, estimate.share))


def _known_subject_beneath(documents: LabelledCounts, folds: list[Fold], excess: _Excess) -> _Excess | None:
    """Look for a known subject that grew, but that a new one outscores, by fitting without the highest scores."""
    is_new, values = documents.is_new, excess.scores.values
    is_beyond = is_new & (values > np.quantile(values[~is_new], _BEYOND_REFERENCE_QUANTILE))
    is_beneath = is_new & ~is_beyond
    if not 0 < is_beyond[is_new].mean() < _MOST_BEYOND * excess.estimate.share:
        return None
    beneath = _find_excess(documents, folds, excess.scores.runs, (~is_beyond).astype(float))
    # If it is all one subject, the documents that were left out are its most typical, and still score highest.
    is_another = beneath.scores.values[is_beyond].mean() < beneath.scores.values[is_beneath].mean()
    return beneath if is_another and beneath.estimate.low > 0 and beneath.subject.is_known else None


def _find_remainder(documents: LabelledCounts, folds: list[Fold], grown: _Excess) -> _Excess:
    """Find the excess that a grown subject does not explain. It counts for nothing if it is on another known one."""
    scores = _scores_against_matched_reference(documents, folds, grown)
    estimate = scores.excess(_REMAINDER_QUANTILE)
    subject = Subject.of(scores, estimate.share)
    if subject.is_known:
        estimate = Estimate(estimate.share if subject.is_in_doubt else 0.0, 0.0, estimate.high)
    return _Excess(scores, estimate, subject)


def _scores_against_matched_reference(documents: LabelledCounts, folds: list[Fold], grown: _Excess) -> Scores:
    """Score the documents anew, against a reference that is weighted by the odds of being new.

    The words are fitted with overlap weights (Li, Morgan and Zaslavsky 2018), which balance the grown subject too but
    leave far more of the reference in effect.
    """
    is_new = documents.is_new
    # The odds are capped at the subject's growth, or a few look-alikes could stand in for any number of new documents.
    growth = 1 - grown.estimate.share + grown.estimate.share / grown.subject.mass
    highest_odds = growth * is_new.sum() / (~is_new).sum()
    probability_new = propensity(grown.scores.values, is_new)
    probability_new = np.clip(probability_new, _SMALLEST_PROPENSITY, highest_odds / (1 + highest_odds))

    values = held_out_scores(documents, folds, np.where(is_new, 1 - probability_new, probability_new))
    odds = probability_new / (1 - probability_new)
    weights = np.where(is_new, 1, in_effective_documents(odds * ~is_new))
    return Scores(values, is_new, weights, grown.scores.runs)


def foreignness(documents: LabelledCounts, novelty: Novelty | None = None) -> Floats:
    """Score each document for how foreign it is, to choose examples by.

    Leaving out one document at a time orders them better than folds do. But the scores then depend on each other,
    so they cannot give the share. Given the documents' `novelty`, a new subject comes before a known one that grew.
    """
    if novelty is not None and novelty.new_subject_scores is not None:
        return novelty.new_subject_scores
    is_new = documents.is_new
    new = is_new.astype(float)
    lengths = documents.presence.getnnz(1)
    new_side_fraction = (lengths @ new + 1) / (lengths.sum() + 2)
    cell_enrichment = enrichment(
        _frequency_in_others(documents, new), _frequency_in_others(documents, 1 - new), new_side_fraction
    )
    # The first pass compares a document with all new ones, and the second with those that the first found foreign.
    first_pass = _score_from_cells(documents, cell_enrichment) + _likeness_to_group(documents, new, _NEW_PRIOR)
    second_pass = _likeness_to_group(documents, probability_in_excess(first_pass, is_new), _FOREIGN_PRIOR)
    return first_pass / _reference_spread(first_pass, is_new) + second_pass


def _likeness_to_group(documents: LabelledCounts, membership: Floats, prior: float) -> Floats:
    """Score each document by how much commoner its words are inside a group than outside. Membership is from 0 to 1."""
    inside = _frequency_in_others(documents, membership)
    outside = _frequency_in_others(documents, 1 - membership)
    lengths = documents.presence.getnnz(1)
    size_ratio = lengths @ membership / max(lengths @ (1 - membership), 1)
    expected = (outside + BACKGROUND_PRIOR) * size_ratio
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
    scores = totals / np.sqrt(documents.presence.getnnz(1) + LENGTH_PRIOR)
    return scores / _reference_spread(scores, documents.is_new)


def _reference_spread(scores: Floats, is_new: Mask) -> float:
    return scores[~is_new].std() or scores.std() or 1
