"""The subjects of a target, and how well a document fits each.

1. The target's documents are clustered into small facets, so that even a rare subject has one.
2. Each facet scores documents by the words that it has more often than the pool does.
3. Facets that like the same documents of the pool are one subject.

A selection then matches the target's shares of these, as CRISP does with clusters (Grangier et al. 2025).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.measures.clustering import latent_topics, spherical_k_means
from embsim.measures.deviance import poisson_deviance
from embsim.measures.sparse_rows import unit_vectors

_MOST_FACETS, _DOCUMENTS_OF_A_FACET = 16, 6
TOPICS = 20
_LEAST_WEIGHT_OF_A_WORD = 0.1
_NEIGHBOURS_WEIGHT = 0.5
"""A facet also learns from the documents of others, by this times the square of their cosine with it."""
_TELLING_DEVIANCE = 4
_WEIGHT_OF_ALL_WORDS = 2
"""Against that of the telling words, which keep chance out but miss a subject of a few documents."""
_LENGTH_PRIOR = 5
_FOLDS = 5
_TYPICAL_SHARE = 0.25
"""Of a facet's own documents, this share passes its threshold when they are held out."""
_SAME_SUBJECT = 0.5
"""The least mean correlation of two subjects' facets, in their scores of the pool, for them to be one."""
_WORDS_LISTED = 8


@dataclass(frozen=True, eq=False)
class Facets:
    """A division of the target's documents."""

    of_document: Ints
    membership: Floats
    """For each document and facet, how much the facet learns from the document."""

    @classmethod
    def of(cls, points: Floats, rng: np.random.Generator) -> "Facets":
        of_document = spherical_k_means(
            points, int(np.clip(len(points) // _DOCUMENTS_OF_A_FACET, 1, _MOST_FACETS)), rng
        )
        is_member = np.eye(of_document.max() + 1)[of_document]
        cosines = points @ unit_rows(is_member.T @ points).T
        return cls(of_document, np.maximum(is_member, _NEIGHBOURS_WEIGHT * np.maximum(cosines, 0) ** 2))

    @property
    def shares(self) -> Floats:
        return np.bincount(self.of_document) / len(self.of_document)

    def stratified_folds(self, count: int) -> Ints:
        """Return each document's fold. Every fold has its share of each facet."""
        return np.argsort(np.argsort(self.of_document, kind="stable")) % count

    def held_out_scores(self, score: Callable[[Mask, Mask], Floats]) -> Floats:
        """Cross-validate. `score` learns from the first rows that it is given, and scores the second for each facet."""
        scores = np.zeros(self.membership.shape)
        folds = self.stratified_folds(_FOLDS)
        for fold in range(_FOLDS):
            scores[folds == fold] = score(folds != fold, folds == fold)
        return scores


@dataclass(frozen=True, eq=False)
class Gauge:
    """It estimates how many documents of a pool fit each facet, from how many are as typical as its best own ones."""

    thresholds: Floats
    subject_of_facet: Ints
    recall: Floats
    """For each subject, the share of its own documents that pass a threshold of its facets when they are held out."""

    @classmethod
    def of(cls, facets: Facets, subject_of_facet: Ints, held_out_scores: Floats) -> "Gauge":
        own = (held_out_scores[facets.of_document == facet, facet] for facet in range(len(subject_of_facet)))
        thresholds = np.array([np.quantile(scores, 1 - _TYPICAL_SHARE) for scores in own])
        subjects = subject_of_facet[facets.of_document]
        passes = ((held_out_scores >= thresholds) & (subject_of_facet == subjects[:, None])).any(axis=1)
        return cls(thresholds, subject_of_facet, np.bincount(subjects, passes) / np.bincount(subjects))

    def count_typical(self, scores: Floats) -> Ints:
        """Count the documents that pass each facet's threshold, and then those that pass any of each subject's."""
        passes = scores >= self.thresholds
        of_subjects = [
            passes[:, self.subject_of_facet == subject].any(axis=1).sum() for subject in range(len(self.recall))
        ]
        return np.append(passes.sum(axis=0), of_subjects)

    def supplies(self, typical: Ints) -> Floats:
        """A subject's estimate rests on more documents, and so caps those of its facets."""
        of_facets, of_subjects = np.split(typical + 1, [len(self.thresholds)])
        return np.minimum(of_facets / _TYPICAL_SHARE, (of_subjects / self.recall)[self.subject_of_facet])


@dataclass(frozen=True, eq=False)
class FacetWords:
    """A weight for each word and facet."""

    weights: Floats

    def scores(self, presence: sp.csr_matrix) -> Floats:
        """Return a column for each facet. Each row's result depends on that row alone."""
        return presence @ self.weights / np.sqrt(np.diff(presence.indptr) + _LENGTH_PRIOR, dtype=np.float32)[:, None]


def topic_points(target: sp.csr_matrix, pool: sp.csr_matrix, rng: np.random.Generator) -> Floats:
    """Return a unit vector for each of the target's documents. Words that set it apart from the pool count most.

    Both are matrices of 0 and 1, of documents by words, whose last column stands for all other words.
    """
    in_target = target.getnnz(0)
    idf = 1 + np.log((target.shape[0] + pool.shape[0] + 1) / (in_target + pool.getnnz(0) + 1))
    enrichment = np.maximum(_log_ratios(in_target[:, None], _rates_in(pool))[:, 0], 0)
    weights = idf * np.sqrt(_LEAST_WEIGHT_OF_A_WORD + enrichment)
    weights[-1] = 0
    recurring = np.flatnonzero(in_target > 1)
    return unit_rows(latent_topics(unit_vectors(target[:, recurring], weights[recurring]), TOPICS, rng))


def fit_facet_words(
    target: sp.csr_matrix, pool: sp.csr_matrix, facets: Facets, is_seen: Mask
) -> tuple[FacetWords, Floats]:
    """Return the weights, which have learnt from the rows that are seen, and held-out scores of all the target."""
    rates = _rates_in(pool)

    def weights_from(rows: Mask) -> tuple[Floats, Floats]:
        counts = target[rows].T @ facets.membership[rows]
        telling = _telling_weights(counts, facets.membership[rows].sum(0), target[rows].getnnz(0), rates)
        return telling.astype(np.float32), _log_ratios(counts, rates).astype(np.float32)

    telling, of_all = weights_from(is_seen)
    # The telling words share one scale, so that a facet which has none does not make much of little.
    scale_of_telling = 1 / (FacetWords(telling).scores(pool).std(0).mean() or np.inf)
    spread_of_all = FacetWords(of_all).scores(pool).std(0)
    scale_of_all = _WEIGHT_OF_ALL_WORDS / np.where(spread_of_all > 0, spread_of_all, np.inf)

    def combined(telling: Floats, of_all: Floats) -> FacetWords:
        return FacetWords((telling * scale_of_telling + of_all * scale_of_all).astype(np.float32))

    held_out_scores = facets.held_out_scores(lambda train, test: combined(*weights_from(train)).scores(target[test]))
    return combined(telling, of_all), held_out_scores


def subjects_of_facets(scores_of_pool: Floats, shares: Floats) -> Ints:
    """Return the subject of each facet, by average linkage. The largest subject is number 0."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(shares) == 1:
        return np.zeros(1, int)
    standard = unit_rows((scores_of_pool - scores_of_pool.mean(0)).T.astype(float))
    distances = np.maximum(1 - standard @ standard.T, 0)[np.triu_indices(len(shares), 1)]
    subjects = fcluster(linkage(distances, "average"), 1 - _SAME_SUBJECT, "distance") - 1
    return np.argsort(np.argsort(-np.bincount(subjects, shares), kind="stable"))[subjects]


def marking_words(own: sp.csr_matrix, pool: sp.csr_matrix) -> Ints:
    """Return the columns of the words that most set these documents apart from the pool's, and that several hold."""
    counts = own.getnnz(0)
    expected = _rates_in(pool) * counts.sum()
    deviance = poisson_deviance(counts, expected + 1) * (counts > expected + 1)
    columns = np.argsort(-deviance, kind="stable")[:_WORDS_LISTED]
    return columns[deviance[columns] > 0]


def _rates_in(pool: sp.csr_matrix) -> Floats:
    counts = pool.getnnz(0) + 0.5
    return counts / counts.sum()


def _log_ratios(counts: Floats, rates: Floats) -> Floats:
    """Return each word's log ratio to the pool, for each column of counts mixed evenly with the pool."""
    return np.log((counts / np.maximum(counts.sum(0), 1e-9) / rates[:, None] + 1) / 2)


def _telling_weights(counts: Floats, sizes: Floats, in_target: Floats, rates: Floats) -> Floats:
    """Weigh a word by how many of a facet's documents hold it beyond chance, if the whole target has too many of it."""
    expected_in_target = rates * in_target.sum() + 0.2
    deviance = poisson_deviance(in_target, expected_in_target) * (in_target > expected_in_target)
    expected = rates[:, None] * counts.sum(0)
    excess = np.maximum(counts - expected, 0)
    weights = np.maximum(excess - 0.5, 0) / (sizes + 1) * np.log1p(excess / (expected + 0.3))
    weights *= np.minimum(deviance / _TELLING_DEVIANCE, 1)[:, None]
    weights[-1] = 0
    return weights
