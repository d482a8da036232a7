"""Whether neighbouring lines are alike, as those of one unnamed page or thread are.

A test that moves such lines one by one finds a difference between any two sets of pages, so `find_dependence` sends
them to `embsim.measures.stretches`. Lines still move one by one in these cases:

- Either side's neighbours are not alike. What the other side has in runs is then a difference.
- The other side has the same runs, as when two tables are sorted by a label.
- One side has a flood of one message.
- Neighbours are only faintly alike, as in a stream, and a word sets the sides apart far more than it does stretches.

A line's vector holds the inverse document frequencies of its words, and likeness is their cosine.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Hashes, Ints, Mask
from embsim.measures.deviance import signed_deviance
from embsim.measures.sparse_rows import row_products, sum_rows, unit_vectors

LINES_TO_TELL = 100
"""Fewer may all be of one page, and then neighbours are no more alike than any two lines."""

_PARTS = 8
"""Of a side. Its likeness is their median, so that one burst does not pass for dependence."""
_MEDIAN_ERROR = 1.25  # the standard error of a median over that of a mean
_CERTAIN_Z = 3.0
_MOST_PAIRS = 8000
_FEWEST_PAIRS = 2 * _PARTS
_PAGE_LINES = 32  # lines this far apart are alike only in documents that are long
_LINES_TO_TELL_REACH = 1000

_FAINT_LIKENESS = 0.03  # news tweets in order of time have about 0.02, novels 0.05 and manuals 0.15
_FAINT_LIKENESS_WITHOUT_BURSTS = 0.07  # commit messages have 0.04, which does not reach far
_SLIGHT_BURST = 25.0  # a deviance that the most uneven of some thousand independent words nearly reaches
_BURST_RATIO = 2.0

_PROBES = 200
_PROBE_CONTEXT = (-3, -2, -1, 2, 3, 4)  # the lines around a pair, which stands at 0 and 1
_MATCH_LINES = 4
_SHARED_LIKENESS = 0.7  # sorted tables have about 1, and pages under 0.4

_FLOOD_COPIES = 10
_FLOOD_SHARE = 0.045  # a page that lists things can repeat a line nearly as often
_FLOOD_RATIO = 5.0


@dataclass(frozen=True, eq=False)
class OrderedLines:
    """One side's lines, or a sample of them, in their order."""

    counts: sp.csr_matrix
    """Lines by words."""
    anchors: Ints
    """Rows whose next line in the corpus is known. In a sample of a large corpus, that is seldom the next row."""
    successors: sp.csr_matrix
    """The word counts of those next lines."""

    @classmethod
    def of(cls, counts: sp.csr_matrix, step: int = 1) -> "OrderedLines":
        """Take the row that is `step` further on for a row's successor."""
        return cls(counts, np.arange(counts.shape[0] - step), counts[step:])

    def __len__(self) -> int:
        return self.counts.shape[0]


@dataclass(frozen=True)
class Dependence:
    alike: tuple[bool, bool] = (False, False)
    """Whether each side's neighbours are."""
    needs_stretches: bool = False
    is_faint: bool = True
    """Whether the calmer side's neighbours are no more alike than those of a stream."""
    may_be_pages: bool = False
    """Whether documents may be so long that one fills a small side."""


@dataclass(frozen=True)
class _Likeness:
    excess: float
    """Of a line's cosine with the next over that with a far one."""
    is_certain: bool


def over_same_words(*samples: tuple[OrderedLines, Hashes]) -> list[OrderedLines]:
    """Give the lines' matrices the same columns. Each comes with the hashes of its own words, in rising order."""
    all_words = np.unique(np.concatenate([words for _, words in samples]))
    sides = []
    for lines, words in samples:
        columns = np.searchsorted(all_words, words)
        counts, successors = (
            sp.csr_matrix((matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], len(all_words)))
            for matrix in (lines.counts, lines.successors)
        )
        sides.append(OrderedLines(counts, lines.anchors, successors))
    return sides


def neighbours_are_alike(lines: OrderedLines) -> bool:
    return _likeness(lines, _word_weights(lines)).is_certain


def find_dependence(a: OrderedLines, b: OrderedLines) -> Dependence:
    """Tell whether the two sides have to be compared by stretches."""
    weights = _word_weights(a, b)
    likeness = {side: _likeness(side, weights) for side in (a, b)}
    alike = likeness[a].is_certain, likeness[b].is_certain
    small, large = sorted((a, b), key=len)
    if not likeness[large].is_certain:
        return Dependence(alike)
    if not likeness[small].is_certain and len(small) >= LINES_TO_TELL:
        return Dependence(alike)

    telling = [side for side in (a, b) if likeness[side].is_certain]
    usual_burst = min(_burst_within(side) for side in telling)
    excess = min(likeness[side].excess for side in telling)
    is_faint = excess < (_FAINT_LIKENESS if usual_burst > _SLIGHT_BURST else _FAINT_LIKENESS_WITHOUT_BURSTS)
    if is_faint and (not all(alike) or _burst_between(a, b) > _BURST_RATIO * usual_burst):
        return Dependence(alike)
    if _has_flood(a, b, weights):
        return Dependence(alike)
    if all(alike) and _likeness_across(small, large, weights) > _SHARED_LIKENESS * likeness[small].excess:
        return Dependence(alike)
    return Dependence(alike, True, is_faint, may_be_pages=not is_faint and _may_reach_far(large, weights))


def equal_stretches(sizes: Floats | Ints, count: int) -> Ints:
    """Return each line's stretch, of `count` that have about the same total size."""
    middles = np.cumsum(sizes, dtype=np.float64) - sizes / 2
    return np.minimum(middles * count / max(sizes.sum(), 1), count - 1).astype(np.int64)


def _word_weights(*sides: OrderedLines) -> Floats:
    """A word of only one line makes no two alike, so it weighs nothing."""
    document_frequency = sum(side.counts.getnnz(0) for side in sides)
    lines = sum(map(len, sides))
    return np.log(lines / np.maximum(document_frequency, 1)) * (document_frequency > 1)


def _copies(lines: OrderedLines, weights: Floats) -> Ints:
    """Count the lines that have each line's weighted words. A random projection stands for those."""
    marks = lines.counts.sign() @ (np.random.default_rng(0).integers(1 << 30, size=len(weights)) * (weights > 0))
    _, message, copies = np.unique(marks, return_inverse=True, return_counts=True)
    return np.where(marks > 0, copies[message], 1)


def _likeness(lines: OrderedLines, weights: Floats) -> _Likeness:
    # A sample takes the first copies of a message, which would stand together whatever the corpus's order.
    is_single: Mask = _copies(lines, weights) == 1
    pairs = np.flatnonzero(is_single[lines.anchors])
    pairs = pairs[:: 1 + len(pairs) // _MOST_PAIRS]
    if len(pairs) < _FEWEST_PAIRS:
        return _Likeness(0.0, False)
    anchors = unit_vectors(lines.counts[lines.anchors[pairs]].sign(), weights)
    successors = unit_vectors(lines.successors[pairs].sign(), weights)
    far = np.roll(np.arange(len(pairs)), len(pairs) // 3)
    excesses = row_products(anchors, successors) - row_products(anchors, successors[far])
    excess = float(np.median([part.mean() for part in np.array_split(excesses, _PARTS)]))
    error = _MEDIAN_ERROR * excesses.std() / np.sqrt(len(pairs))
    return _Likeness(excess, bool(excess > _CERTAIN_Z * error))


def _may_reach_far(lines: OrderedLines, weights: Floats) -> bool:
    return (
        len(lines) < _LINES_TO_TELL_REACH or _likeness(OrderedLines.of(lines.counts, _PAGE_LINES), weights).is_certain
    )


def _likeness_across(small: OrderedLines, large: OrderedLines, weights: Floats) -> float:
    """Return the excess likeness of lines to the place on the other side that best matches the lines around them."""
    own, other = (unit_vectors(side.counts.sign(), weights) for side in (small, large))
    probes = np.linspace(-_PROBE_CONTEXT[0], len(small) - 1 - _PROBE_CONTEXT[-1], _PROBES).astype(int)
    contexts = sp.csr_matrix(sum(own[probes + step] for step in _PROBE_CONTEXT))
    running_totals = np.cumsum((contexts @ other.T).toarray(), axis=1)
    starts = 1 + np.argmax(running_totals[:, _MATCH_LINES:] - running_totals[:, :-_MATCH_LINES], axis=1)
    pairs = (own[probes] + own[probes + 1]) / 2
    matches = (other[starts + 1] + other[starts + 2]) / 2  # the middle of the match
    by_chance = pairs @ other.mean(axis=0).A1
    return float(np.mean(row_products(pairs, matches) - by_chance))


def _burst_within(lines: OrderedLines) -> float:
    """Return the deviance by which a quarter's most enriched word usually sets it apart from the rest of its side."""
    eighths = sum_rows(lines.counts.sign(), equal_stretches(np.ones(len(lines)), _PARTS), _PARTS).toarray()
    quarters = eighths[1:] + eighths[:-1]
    shares = quarters.sum(axis=1, keepdims=True) / eighths.sum()
    return float(np.median(signed_deviance(quarters, eighths.sum(axis=0), shares).max(axis=1)))


def _burst_between(a: OrderedLines, b: OrderedLines) -> float:
    """Return the deviance of the word that sets the sides apart most, were both of the smaller one's size."""
    size = min(a.counts.nnz, b.counts.nnz)
    in_a, in_b = (side.counts.getnnz(0) * (size / side.counts.nnz) for side in (a, b))
    return float(np.abs(signed_deviance(in_a, in_a + in_b, np.array(0.5))).max())


def _has_flood(a: OrderedLines, b: OrderedLines, weights: Floats) -> bool:
    """Tell whether one side's commonest message fills far more of it than the other side's does."""
    copies = np.array([_copies(side, weights).max() for side in (a, b)])
    shares = copies / [len(a), len(b)]
    is_flood = (copies >= _FLOOD_COPIES) & (shares >= _FLOOD_SHARE) & (shares >= _FLOOD_RATIO * shares[::-1])
    return bool(is_flood.any())
