"""The stretch test: do two sides differ by more than far-apart stretches of one side do?

1. Both sides are cut into blocks of equal tokens, and each block becomes a unit tf-idf vector.
2. The gap is the mean cosine of blocks that lie far apart on one side, less the mean cosine across the sides.
3. A jackknife that deletes each eighth of a side gives its standard error (Künsch, 1989), and Student's t its p-value.
4. A fifth of the level goes to single words, by Welch's t over the stretches, with Bonferroni's correction.

So a difference counts if it runs through a side, and not if one page could make it. No stretches are reshuffled, since
a long page spans several. `embsim.measures.dependence` says when the test is needed. Each side is a matrix of lines,
in their order, by words.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import stdtr, stdtrit

from embsim.arrays import Floats, Ints
from embsim.measures.dependence import equal_stretches
from embsim.measures.sparse_rows import sum_rows, unit_vectors

STRETCHES = 16
"""Of a side, for words and for intervals."""
FEWEST_TOKENS = 8000
"""Of a side of pages. Fewer may well be one page, which differs from any other text."""

_BLOCKS = 32  # of the smaller side
_MOST_BLOCKS = 512  # of the larger side
_FAR = 0.25  # of a side
_JACKKNIFE_PARTS = 8
_FREEDOM = _JACKKNIFE_PARTS - 1  # of both t statistics, since one side's long page can make most of their variance
_HIGHEST_COSINE = 2.0  # times the median
_WIDENING = 1.15  # of the error, for pages that span several parts; it gives the Linux manual's a level of 5%
_FOR_WORDS = 0.2
_POWER = 0.8
_CLEAR_GAP = 0.3  # as a share of the cosine within the sides; the manuals of Linux and Python have 0.34
_FEWEST_OCCURRENCES = 8  # of a word that is tested
_MOVED_T = 3.5
_SMALLEST_RATIO = 1.5  # between a word's rates on the two sides, for it to count as moved


@dataclass(frozen=True)
class StretchTest:
    p_value: float = 1.0
    gap: float = 0.0
    """As a share of the cosine within the sides: 0 for one source, and 1 for no word in common."""
    error: float = np.inf
    """The gap's standard error."""

    def different(self, alpha: float) -> bool | None:
        """Return None if no difference was found, and one as clear as between two manuals might have been missed."""
        if self.p_value <= alpha:
            return True
        errors_needed = stdtrit(_FREEDOM, [1 - alpha, _POWER]).sum()
        return False if errors_needed * self.error <= _CLEAR_GAP else None


def stretch_test(a: sp.csr_matrix, b: sp.csr_matrix, fewest_tokens: int = 0) -> StretchTest:
    """Test nothing if a side has fewer tokens than asked, or fewer lines than blocks."""
    if min(a.shape[0], b.shape[0]) < _BLOCKS or min(a.sum(), b.sum()) < fewest_tokens:
        return StretchTest()
    small, large = sorted((a, b), key=lambda side: side.sum())
    gap, error = _gap_and_error(_block_cosines(small, large))
    p_gap = float(stdtr(_FREEDOM, -gap / error))
    p_value = min(1.0, p_gap / (1 - _FOR_WORDS), least_word_p_value(a, b) / _FOR_WORDS)
    return StretchTest(p_value, gap, error)


def stretches_of(lines: sp.csr_matrix) -> Ints:
    """Return each line's stretch, from 0 up to `STRETCHES`."""
    return equal_stretches(lines.getnnz(1), STRETCHES)


def least_word_p_value(a: sp.csr_matrix, b: sp.csr_matrix) -> float:
    """Return the p-value of the word whose rate differs most surely, corrected for the number of words."""
    scores = _word_scores(a, b)
    tested = np.count_nonzero(a.getnnz(0) + b.getnnz(0) >= _FEWEST_OCCURRENCES)
    return min(1.0, 2 * max(int(tested), 1) * float(stdtr(_FREEDOM, -np.abs(scores).max())))


def words_moved_throughout(a: sp.csr_matrix, b: sp.csr_matrix, least_t: float = _MOVED_T) -> tuple[Ints, Ints]:
    """Return the words that are commoner, and those that are rarer, all through `b`, surest first."""
    scores = _word_scores(a, b)
    order = np.argsort(-np.abs(scores), kind="stable")
    return order[scores[order] > least_t], order[scores[order] < -least_t]


def _word_scores(a: sp.csr_matrix, b: sp.csr_matrix) -> Floats:
    """Return Welch's t for each word's rates in the stretches of `b` against those of `a`, or 0 if they are close."""
    document_frequency = a.getnnz(0) + b.getnnz(0)
    tested = np.flatnonzero(document_frequency >= _FEWEST_OCCURRENCES)
    rates = []
    for side in (a, b):
        stretches = stretches_of(side)
        sizes = np.bincount(stretches, side.getnnz(1), STRETCHES)
        rates.append(sum_rows(side[:, tested].sign(), stretches, STRETCHES).toarray() / np.maximum(sizes, 1)[:, None])
    in_a, in_b = np.mean(rates, axis=1)
    between_stretches = np.var(rates, axis=1, ddof=1).sum(axis=0) / STRETCHES
    # A rare word can seem steadier over a few stretches than independent lines would make it.
    between_lines = document_frequency[tested] / (a.nnz * b.nnz)
    is_apart = np.maximum(in_a, in_b) >= _SMALLEST_RATIO * np.minimum(in_a, in_b)
    scores = np.zeros(a.shape[1])
    scores[tested] = is_apart * (in_b - in_a) / np.sqrt(np.maximum(between_stretches, between_lines))
    return scores


def _middles(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _block_cosines(small: sp.csr_matrix, large: sp.csr_matrix) -> Floats:
    """Return the cosines of all blocks, the small side's first. A cosine grows with size, so all are of one."""
    large_count = max(_BLOCKS, min(int(_BLOCKS * large.sum() / small.sum()), large.shape[0]))
    small_blocks, large_blocks = (
        sum_rows(side, equal_stretches(side.sum(axis=1).A1, count), count)
        for side, count in ((small, _BLOCKS), (large, large_count))
    )
    blocks = sp.vstack([small_blocks, large_blocks[:: math.ceil(large_count / _MOST_BLOCKS)]], "csr")
    block_frequency = blocks.getnnz(0)
    weights = np.log((blocks.shape[0] + 1) / np.maximum(block_frequency, 1)) * (block_frequency > 1)
    vectors = unit_vectors(blocks.log1p(), weights)
    return (vectors @ vectors.T).toarray()


def _gap_and_error(cosines: Floats) -> tuple[float, float]:
    """Return both as shares of the cosine within the sides."""
    places = np.concatenate([_middles(_BLOCKS), _middles(len(cosines) - _BLOCKS)])
    is_small = np.arange(len(places)) < _BLOCKS
    distances = np.abs(places[:, None] - places)
    is_far = distances >= _FAR
    within_small = is_far & np.outer(is_small, is_small)
    within_large = is_far & np.outer(~is_small, ~is_small)
    across = np.outer(is_small, ~is_small)
    # Blocks of one long page are far more alike than others, and would swell the error until nothing could be found.
    # The cap never falls below the usual cosine within a side, as it would for sides with no word in common.
    usual = min(np.median(cosines[within_small]), np.median(cosines[within_large]))
    cosines = np.minimum(cosines, max(_HIGHEST_COSINE * np.median(cosines), usual))
    within = (cosines[within_small].mean() + cosines[within_large].mean()) / 2
    if not within:
        return 0.0, np.inf

    parts = (places * _JACKKNIFE_PARTS).astype(int) + _JACKKNIFE_PARTS * is_small
    kept = (parts != np.arange(2 * _JACKKNIFE_PARTS)[:, None]).astype(float)
    in_small, in_large, between = (
        ((kept @ (cosines * pairs)) * kept).sum(axis=1) / ((kept @ pairs) * kept).sum(axis=1)
        for pairs in (within_small, within_large, across)
    )
    gaps = ((in_small + in_large) / 2 - between).reshape(2, _JACKKNIFE_PARTS)
    error = _WIDENING * np.sqrt(_FREEDOM * gaps.var(axis=1).sum())
    # If a side is just two or three pages, the gap fades among blocks that lie still farther apart.
    farthest = [cosines[pairs & (distances >= 2 * _FAR)].mean() for pairs in (within_small, within_large)]
    error = max(error, within - np.mean(farthest), 1e-9)
    return float(1 - cosines[across].mean() / within), float(error / within)
