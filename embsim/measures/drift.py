"""The drift test: do new documents differ from the reference's by more than a random division of them all would?

No one statistic finds every kind of drift, so several are combined, and the combination is itself permuted. Each is a
function of the labels, given things that are worked out without them. That keeps the test exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.spaces.decompositions import eigh
from embsim.threads import lazy

VERSION = 1
"""Raise it when the same documents would give another result."""
_NEIGHBOURHOODS = (4, 8, 16, 32, 64)
_TOPICS = 40
_POWER_STEPS = 4
_MOST_CENTRES = 2000
_AT_ONCE = 1000
_TAIL = 3.0
"""Of a neighbourhood's deviance."""
_USUAL_WORDS = 90
_FALSE_DISCOVERIES = 0.05
_NULLS_FOR_WORDS = 100
_SMALLEST_RATIO = 1.5
_CLEAR = 5.0
"""Of a word's deviance."""


@dataclass(frozen=True, eq=False)
class Documents:
    counts: sp.csr_matrix
    """Documents by words."""
    is_new: Mask

    @lazy
    def words(self) -> sp.csr_matrix:
        """1 where the word occurs."""
        return self.counts.sign()

    def take(self, rows: Ints | Mask) -> "Documents":
        return Documents(self.counts[rows], self.is_new[rows])

    def shuffled_labels(self, count: int, rng: np.random.Generator) -> Floats:
        """A column for each shuffle."""
        return np.ascontiguousarray(rng.permuted(np.tile(self.is_new, (count, 1)), axis=1).T, np.float32)


def evidence_of_drift(documents: Documents, permutations: int, rng: np.random.Generator) -> Floats:
    """The combined statistic: first that of the real labels, then that of each shuffle."""
    counts = documents.counts[:, documents.counts.getnnz(0) > 0]
    shared, by_word = counts[:, counts.getnnz(0) > 1], counts.T.tocsr()
    holders, rings = shared.sign().T.tocsr(), _rings(_topics(shared.sqrt(), rng), rng)
    parts = []
    for done in range(0, permutations + 1, _AT_ONCE):
        labels = documents.shuffled_labels(min(_AT_ONCE, permutations + 1 - done), rng)
        if not done:
            labels[:, 0] = documents.is_new
        gains = _divergence(by_word.sqrt(), labels, _skewed), _divergence(by_word, labels, _hellinger)
        parts.append(np.array([*gains, *_of_words(holders, labels), *_of_neighbourhoods(rings, labels)]))
    first, *others = map(_surprise, np.hstack(parts))
    # A few long documents bring many words of their own, and are too few to fill a neighbourhood.
    return sum(others, first * min(counts.nnz / counts.shape[0] / _USUAL_WORDS, 3) ** 3)


def p_values(evidence: Sequence[Floats]) -> list[float]:
    """Of several tests on disjoint documents, each corrected for the others by Westfall and Young's maximum."""
    largest = np.max(evidence, axis=0)[1:]
    return [float(1 + (largest >= each[0] - 1e-9).sum()) / len(each) for each in evidence]


def moved_words(documents: Documents, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The words that came and those that went, surest first, with few that shuffled labels would give as well."""
    labels = np.column_stack([documents.is_new, documents.shuffled_labels(_NULLS_FOR_WORDS, rng)]).astype(np.float32)
    totals, share = (
        documents.words.getnnz(0)[:, None].astype(np.float32),
        _new_share_of_cells(documents.words.T, labels),
    )
    counts = documents.words.T @ labels
    deviances = signed_deviance(counts, totals, share)
    came, went = counts[:, 0] * (1 - share[0]), (totals[:, 0] - counts[:, 0]) * share[0]

    def discoveries(scores: Floats, large: Mask) -> Ints:
        order, null = np.argsort(-scores[:, 0], kind="stable"), np.sort(scores[:, 1:], axis=None)
        by_chance = (len(null) - np.searchsorted(null, scores[order, 0])) / _NULLS_FOR_WORDS
        passing = np.flatnonzero(by_chance <= _FALSE_DISCOVERIES * (np.arange(len(order)) + 1))
        found = order[: passing.max(initial=-1) + 1]
        return found[large[found]]

    return discoveries(deviances, came >= _SMALLEST_RATIO * went), discoveries(
        -deviances, went >= _SMALLEST_RATIO * came
    )


def words_of(documents: Documents, picked: Ints) -> Ints:
    """The words that mark these new documents, among those that grew commoner. They describe, and prove nothing."""
    words, totals = documents.words, documents.words.getnnz(0)
    marking, growing = (
        signed_deviance(part.getnnz(0), totals, np.array(np.clip(part.nnz / words.nnz, 1e-6, 1 - 1e-6)))
        for part in (words[picked], words[documents.is_new])
    )
    order = np.argsort(-marking - growing, kind="stable")
    return order[(marking[order] > 3 * _CLEAR) & (growing[order] > _CLEAR)]


def surging_words(reference: Ints, new: Ints, sizes: tuple[int, int], most: int = 200) -> tuple[Ints, Floats]:
    """From the numbers of documents that hold each word: the most enriched, and Fisher's exact p-values, corrected."""
    from scipy.stats import hypergeom  # a second to import, which most studies can do without

    totals = reference + new
    top = np.argsort(-signed_deviance(new, totals, np.array(sizes[1] / sum(sizes))), kind="stable")[:most]
    top = top[new[top] * sizes[0] >= _SMALLEST_RATIO * reference[top] * sizes[1]]
    return top, np.minimum(hypergeom.sf(new[top] - 1, sum(sizes), totals[top], sizes[1]) * np.count_nonzero(totals), 1)


def mix_p_value(reference: Ints, new: Ints, permutations: int, rng: np.random.Generator) -> float:
    """Whether the segments' shares of the documents differ."""
    totals = reference + new
    drawn = np.vstack([new, rng.multivariate_hypergeometric(totals, new.sum(), permutations)])
    return p_values([np.abs(signed_deviance(drawn, totals, new.sum() / totals.sum())).sum(axis=1)])[0]


def signed_deviance(counts: Floats | Ints, totals: Floats | Ints, share: Floats) -> Floats:
    """Dunning's log-likelihood ratio for `counts` of `totals` where `share` is expected. Negative for too few."""
    expected, rest = np.maximum(totals * share, 1e-9), totals - counts
    deviance = xlogy(counts, counts / expected) + xlogy(rest, rest / np.maximum(totals - expected, 1e-9))
    return np.copysign(2 * deviance, counts - expected)


def _new_share_of_cells(by_word: sp.spmatrix, labels: Floats) -> Floats:
    """So that longer documents do not make every word look new."""
    return np.clip(by_word.getnnz(0).astype(np.float32) @ labels / max(by_word.nnz, 1), 1e-6, 1 - 1e-6)


def _of_words(by_word: sp.csr_matrix, labels: Floats) -> tuple[Floats, ...]:
    """The Bhattacharyya distance of the numbers of documents that hold each word, and the most enriched word."""
    share = _new_share_of_cells(by_word, labels)
    overlap, largest = np.zeros((2, labels.shape[1]))
    for start in range(0, by_word.shape[0], _AT_ONCE):
        block = by_word[start : start + _AT_ONCE]
        counts, totals = block @ labels, block.getnnz(1)[:, None].astype(np.float32)
        overlap += np.sqrt(counts * (totals - counts)).sum(axis=0, dtype=np.float64)
        largest = np.maximum(largest, signed_deviance(counts, totals, share).max(axis=0))
    return -overlap / np.sqrt(share * (1 - share)), largest


def _divergence(by_word: sp.csr_matrix, labels: Floats, term: Callable[[Floats, Floats], Floats]) -> Floats:
    """A sum over the words, of a function of their frequencies in the new documents and in the reference."""
    lengths = by_word.sum(axis=0).A1
    new, reference = (np.maximum(lengths @ side, 1) for side in (labels, 1 - labels))
    # The words that only one document has all move with it, so they count as one.
    is_shared = by_word.getnnz(1) > 1
    own, shared = by_word[~is_shared].sum(axis=0).A1 @ labels / new, by_word[is_shared]
    total = term(own, np.zeros_like(own)).astype(np.float64)
    for start in range(0, shared.shape[0], _AT_ONCE):
        block = shared[start : start + _AT_ONCE]
        counts = block @ labels
        rest = np.maximum(block @ np.ones((len(labels), 1), np.float32) - counts, 0)
        total += term(counts / new, rest / reference).sum(axis=0, dtype=np.float64)
    return total


def _skewed(new: Floats, reference: Floats) -> Floats:
    """Lee's skew divergence, which weighs words that the reference lacks."""
    return -new * np.log(0.01 + 0.99 * reference / np.maximum(new, 1e-12))


def _hellinger(new: Floats, reference: Floats) -> Floats:
    """Only of the words that grew commoner."""
    return np.square(np.maximum(np.sqrt(new) - np.sqrt(reference), 0))


def _topics(words: sp.csr_matrix, rng: np.random.Generator) -> Floats:
    """Each document's direction by latent semantic analysis. Short documents share topics far oftener than words."""
    size, holders = words.shape[0], words.getnnz(0)
    telling = np.flatnonzero((holders > 2) & (holders <= max(size / 5, 50)))
    weighted = words[:, telling] @ sp.diags(np.log(size / holders[telling]).astype(np.float32))
    weighted = sp.diags(1 / np.sqrt(np.maximum(weighted.multiply(weighted).sum(axis=1).A1, 1e-9))) @ weighted
    basis = rng.standard_normal((size, min(_TOPICS + 10, size)), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(weighted @ (weighted.T @ basis))[0]
    projected = weighted.T @ basis
    strengths, turn = eigh((projected.T @ projected).astype(np.float64))
    topics = (basis @ (turn * np.sqrt(np.maximum(strengths, 0)))[:, -_TOPICS:]).astype(np.float32)
    return unit_rows(topics - topics.mean(axis=0))


def _rings(topics: Floats, rng: np.random.Generator) -> list[sp.csr_matrix]:
    """For each size of neighbourhood, the documents that it adds to the one before."""
    size = len(topics)
    sizes = [each for each in _NEIGHBOURHOODS if each <= size / 2] or [1]
    centres, nearest = rng.permutation(size)[:_MOST_CENTRES], []
    tie_breaks = rng.random(size, np.float32) * 1e-5
    for rows in np.array_split(centres, 1 + len(centres) // 250):
        order = np.argpartition(tie_breaks - topics[rows] @ topics.T, np.array(sizes) - 1, axis=1)
        nearest.append(order[:, : sizes[-1]].copy())
    return [
        sp.csr_matrix(
            (np.ones(ring.size, np.float32), ring.ravel(), np.arange(0, ring.size + 1, ring.shape[1])),
            (len(ring), size),
        )
        for ring in np.split(np.vstack(nearest), sizes[:-1], axis=1)
    ]


def _of_neighbourhoods(rings: Sequence[sp.csr_matrix], labels: Floats) -> tuple[Floats, ...]:
    """The most enriched neighbourhood of any size, and all the enriched ones of the two largest sizes."""
    share, counts, size = labels[:, 0].mean(), np.zeros((rings[0].shape[0], labels.shape[1]), np.intp), 0
    largest, tails = np.zeros(labels.shape[1]), []
    for ring in rings:
        counts, size = counts + (ring @ labels).astype(np.intp), size + ring.getnnz(1)[0]
        deviances = signed_deviance(np.arange(size + 1), size, share).astype(np.float32)[counts]
        largest = np.maximum(largest, deviances.max(axis=0))
        tails.append(np.maximum(deviances - _TAIL, 0).sum(axis=0, dtype=np.float64))
    return largest, np.sum(tails[-2:], axis=0)


def _surprise(values: Floats) -> Floats:
    """Minus the log of each value's p-value among them all.

    Ranks stop at one in the number of shuffles, which would let four quiet statistics outvote one that is certain.
    So the top is continued as an exponential tail.
    """
    from scipy.stats import rankdata

    surprise = -np.log(rankdata(-values, "max") / len(values))
    high, highest = np.quantile(values, [0.9, 0.99], method="lower")
    if highest <= high:
        return surprise
    return np.where(
        values > highest, np.maximum(surprise, np.log(10) * (2 + (values - highest) / (highest - high))), surprise
    )
