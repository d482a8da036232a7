"""How much likelier a document is in a target than in a pool.

Two scores are added, since they err differently: a logistic regression on tf-idf, and the mean log ratio of the
frequencies of a document's distinct words.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import expit

from embsim.arrays import Floats, Mask, presence_in, with_values

_INVERSE_PENALTY = 0.5
_TARGET_SHARE = 0.2  # of the mixture that smooths the ratio of frequencies
_LENGTH_PRIOR = 10


@dataclass(frozen=True, eq=False)
class Relevance:
    idf: Floats
    weights: Floats
    bias: float
    log_ratios: Floats

    def log_odds(self, counts: sp.csr_matrix) -> Floats:
        """Score a matrix of documents by words. Each row's result depends on that row alone."""
        damped, lengths = _tf_and_lengths(counts, self.idf)
        return damped @ (self.idf * self.weights) / lengths + self.bias + _mean_over_words(counts, self.log_ratios)


def fit_relevance(target: sp.csr_matrix, pool: sp.csr_matrix) -> Relevance:
    """Fit both scores to matrices of documents by words, whose last column stands for all other words."""
    both = sp.vstack([target, pool]).tocsr()
    is_target = np.arange(both.shape[0]) < target.shape[0]
    idf = 1 + np.log((len(is_target) + 1) / (both.getnnz(0) + 1))
    idf[-1] = 0
    damped, lengths = _tf_and_lengths(both, idf)
    tf_idf = sp.diags(1 / lengths) @ damped @ sp.diags(idf)
    regression = Relevance(idf, *_fit_logistic(tf_idf, is_target), np.zeros(len(idf)))

    in_target, in_pool = target.getnnz(0), pool.getnnz(0) + 0.5
    log_ratios = np.log(_TARGET_SHARE * (in_target / in_target.sum()) / (in_pool / in_pool.sum()) + 1 - _TARGET_SHARE)
    # Both scores get the same spread over the pool.
    scale = regression.log_odds(pool).std() / (_mean_over_words(pool, log_ratios).std() or np.inf)
    return replace(regression, log_ratios=scale * log_ratios)


def _fit_logistic(features: sp.csr_matrix, is_target: Mask) -> tuple[Floats, float]:
    """Return the weights and the bias of an L2-penalised logistic regression in which both classes weigh the same."""
    signs = np.where(is_target, 1.0, -1.0)
    costs = _INVERSE_PENALTY * len(signs) / 2 / np.where(is_target, is_target.sum(), (~is_target).sum())

    def loss(parameters: Floats) -> tuple[float, Floats]:
        margins = signs * (features @ parameters[:-1] + parameters[-1])
        slopes = -costs * signs * expit(-margins)
        gradient = parameters + np.append(features.T @ slopes, slopes.sum())
        return float(costs @ np.logaddexp(0, -margins) + parameters @ parameters / 2), gradient

    fitted = minimize(loss, np.zeros(features.shape[1] + 1), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return fitted[:-1], float(fitted[-1])


def _tf_and_lengths(counts: sp.csr_matrix, idf: Floats) -> tuple[sp.csr_matrix, Floats]:
    """Return the damped counts, and the length of each document's tf-idf vector."""
    damped = 1 + np.log(counts.data, dtype=np.float64)
    lengths = np.sqrt(with_values(counts, damped**2) @ idf**2)
    return with_values(counts, damped), np.maximum(lengths, 1e-9)


def _mean_over_words(counts: sp.csr_matrix, values: Floats) -> Floats:
    return presence_in(counts) @ values / (np.diff(counts.indptr) + _LENGTH_PRIOR)
