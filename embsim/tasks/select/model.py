"""A model of how the target differs from the pool, which the driver fits to a sample of each."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, Mask, presence_in
from embsim.corpus.documents import Documents
from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.measures.relevance import Relevance, fit_relevance
from embsim.measures.subjects import Facets, FacetWords, Gauge, fit_facet_words, subjects_of_facets, topic_points
from embsim.measures.vector_scores import FacetVectors, fit_facet_vectors, vector_points
from embsim.measures.vector_words import TABLES, WORDS, vector_words
from embsim.threads import single_threaded_blas

_ONE_HELD_OUT_IN = 7
FEWEST_TO_HOLD_OUT = 10
_HELD_WORDS = 20_000
_WEIGHT_OF_THE_WHOLE = 1.5
"""A facet's own score is joined by this much of the whole target's, in standard deviations of the pool."""
_WEIGHT_OF_VECTORS = 6
"""In a facet's own score, where that of words has about 3 standard deviations."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Of some documents."""

    log_odds: Floats
    """That each is of the target's kind."""
    by_facet: Floats
    typical: Ints
    """What the `Gauge` has counted."""


@dataclass(frozen=True, eq=False)
class WordScorer:
    words: pa.Array
    relevance: Relevance
    facet_words: FacetWords

    def scores(self, documents: Documents) -> tuple[Floats, Floats]:
        counts = _counts(documents.token_lists, self.words)
        return self.relevance.log_odds(counts).astype(np.float32), self.facet_words.scores(presence_in(counts))


@dataclass(frozen=True, eq=False)
class Scorer:
    """It has one part or both."""

    by_words: WordScorer | None
    by_vectors: FacetVectors | None

    def scores(self, documents: Documents) -> tuple[Floats, Floats]:
        """Return each document's log-odds, and its own score for each facet."""
        parts = [self.by_words.scores(documents)] if self.by_words else []
        if self.by_vectors:
            scores = self.by_vectors.scores(documents.vectors(len(self.by_vectors.centre)))
            parts.append((scores[:, -1], _WEIGHT_OF_VECTORS * scores[:, :-1]))
        log_odds, by_facet = zip(*parts, strict=True)
        return np.mean(log_odds, axis=0), np.sum(by_facet, axis=0)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The words of the part of the target that no weight has learnt from, or else those that stand for its vectors."""

    frequencies: Floats
    """With one more, of 0, for all other words."""
    words: pa.Array | None
    centre: Floats | None = None

    @classmethod
    def of(cls, documents: Documents, scorer: Scorer) -> "HeldOut":
        if scorer.by_vectors and not scorer.by_words:
            counts = (
                vector_words(documents.vectors(), scorer.by_vectors.centre).getnnz(0)
                if len(documents)
                else np.zeros(WORDS)
            )
            return cls(np.append(counts / max(counts.sum(), 1), 0), None, scorer.by_vectors.centre)
        held = WordCounts.of(documents.token_lists).commonest(1, _HELD_WORDS)
        return cls(np.append(held.counts / max(held.counts.sum(), 1), 0), held.words)

    def columns_in(self, documents: Documents) -> tuple[Ints, Ints]:
        """Return the place among `frequencies` of each of the documents' words, and how many each document has."""
        if self.centre is not None:
            vectors = documents.vectors(len(self.centre))
            return vector_words(vectors, self.centre).indices, np.where(vectors.any(axis=1), TABLES, 0)
        lines = documents.token_lists
        return lines.places_in(self.words)[lines.ids], lines.lengths


@dataclass(frozen=True, eq=False)
class TargetModel:
    scorer: Scorer
    weight_of_log_odds: float
    gauge: Gauge
    facet_shares: Floats
    subject_of_facet: Ints
    subject_of_document: Ints
    """For the sample of the target."""
    held_out: HeldOut

    @classmethod
    def fit(cls, target: Documents, pool: Documents, features: str, seed: int) -> "TargetModel":
        """`features` are "words", "vectors" or "both". Only some of the pool's documents need have vectors."""
        rng = np.random.default_rng(seed)
        words = WordCounts.sum([WordCounts.of(side.token_lists) for side in (target, pool)]).commonest(2).words
        counts, pool_counts = _counts(target.token_lists, words), _counts(pool.token_lists, words)
        with single_threaded_blas():
            if features == "words":
                facets = Facets.of(topic_points(counts.sign(), pool_counts.sign(), rng), rng)
            else:
                vectors = target.vectors()
                pool = pool.take(np.flatnonzero(pool.vectors(vectors.shape[1]).any(axis=1)))
                facets = Facets.of(vector_points(vectors, pool.vectors().mean(axis=0)), rng)
            is_seen = _seen(facets)

            by_words, by_vectors = None, None
            held_out_scores: Floats = np.zeros(facets.membership.shape)
            if features != "vectors":
                facet_words, held_out_scores = fit_facet_words(counts.sign(), pool_counts.sign(), facets, is_seen)
                by_words = WordScorer(words, fit_relevance(counts[is_seen], pool_counts), facet_words)
            if features != "words":
                by_vectors, of_vectors = fit_facet_vectors(vectors, pool.vectors(), facets, is_seen)
                held_out_scores += _WEIGHT_OF_VECTORS * of_vectors
            scorer = Scorer(by_words, by_vectors)
            log_odds, by_facet = scorer.scores(pool)
            subject_of_facet = subjects_of_facets(by_facet, facets.shares)
        return cls(
            scorer=scorer,
            weight_of_log_odds=_WEIGHT_OF_THE_WHOLE / (float(log_odds.std()) or np.inf),
            gauge=Gauge.of(facets, subject_of_facet, held_out_scores),
            facet_shares=facets.shares,
            subject_of_facet=subject_of_facet,
            subject_of_document=subject_of_facet[facets.of_document],
            held_out=HeldOut.of(target.take(np.flatnonzero(~is_seen)), scorer),
        )

    @property
    def subject_shares(self) -> Floats:
        return np.bincount(self.subject_of_facet, self.facet_shares).astype(float)

    def scores(self, documents: Documents) -> Scores:
        log_odds, own = self.scorer.scores(documents)
        by_facet = own + np.float32(self.weight_of_log_odds) * log_odds[:, None]
        return Scores(log_odds, by_facet, self.gauge.count_typical(own))


def _seen(facets: Facets) -> Mask:
    is_too_small = len(facets.of_document) < FEWEST_TO_HOLD_OUT
    return (facets.stratified_folds(_ONE_HELD_OUT_IN) != _ONE_HELD_OUT_IN // 2) | is_too_small


def _counts(lines: Lines, words: pa.Array) -> sp.csr_matrix:
    return lines.as_counts(lines.places_in(words), len(words) + 1)
