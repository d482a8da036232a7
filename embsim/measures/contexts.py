"""Which words keep other company in one corpus than in another, judged without a space.

The halves of a small corpus give spaces too noisy to show that a word has moved, but its next neighbours still do.

1. Each side is cut into stretches. In each, a word has a vector: the roots of its neighbours' relative frequencies.
2. Its gap is the mean product of its vectors in far-apart stretches of one side, less that across the sides: the
   maximum mean discrepancy of Gretton et al. (2012), in standard errors.
3. Long pages widen the gaps of all words, so these are divided by their spread, as in the genomic control of Devlin
   and Roeder (1999). A word has to stand out among the others.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask

_STRETCHES = 16
_NEAR = 2  # stretches this near often share a page
_FEWEST_PAIRS = 6  # of far-apart stretches that hold the word, counted both ways
_FEWEST_OCCURRENCES = 15  # on each side
_MOST_WORDS = 1000
_FEWEST_WORDS = 20  # to tell their spread
_CONTEXT_WORDS = 50  # mostly function words, which depend little on a page's subject
_OTHER_WORD, _END_OF_LINE = _CONTEXT_WORDS, _CONTEXT_WORDS + 1
_STEPS = (-1, 1)
_FULL_WEIGHT = 4  # occurrences in a stretch; more than these add little, since they depend on each other
_USUAL_GAP = 4  # a wider one counts as this in the spread, so that a changed word cannot hide itself
_ALPHA = 0.05
_TAIL = 0.8  # chance gaps have an exponential tail; this scale gives the Linux manual's pages the level `_ALPHA`
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class RunningText:
    """Lines that depend on each other stand together."""

    tokens: Ints
    """Both sides number their words alike."""
    lengths: Ints
    """Of the lines."""


@dataclass(frozen=True, eq=False)
class ContextGaps:
    gaps: Floats
    """For each word, in standard errors. A word that is too rare to be tested has 0."""
    tested: int

    def is_significant(self, among: int) -> Mask:
        """Tell which gaps chance gives any of so many words less than about once in twenty times."""
        return self.gaps > _TAIL * np.log(max(min(among, self.tested), 1) / _ALPHA)


def context_gaps(a: RunningText, b: RunningText, vocabulary: int) -> ContextGaps:
    """Return how far each word's neighbours differ between the sides."""
    rarer_counts = np.minimum(*(np.bincount(side.tokens, minlength=vocabulary) for side in (a, b)))
    commonest = np.argsort(-rarer_counts, kind="stable")
    ranks = np.argsort(commonest)
    tested = min(int(np.count_nonzero(rarer_counts >= _FEWEST_OCCURRENCES)), _MOST_WORDS)
    gaps = np.zeros(vocabulary)
    if tested >= _FEWEST_WORDS:
        # The root of a frequency is biased by the size of its sample, so both sides give equally many tokens.
        size = min(len(a.tokens), len(b.tokens))
        counts = [_neighbour_counts(ranks[side.tokens], side.lengths, tested, size) for side in (a, b)]
        scores = _gaps_in_errors(np.concatenate(counts, axis=1))
        gaps[commonest[:tested]] = scores / max(np.minimum(scores, _USUAL_GAP).std(), 1)
    return ContextGaps(gaps, tested)


def _neighbour_counts(ranks: Ints, lengths: Ints, tested: int, size: int) -> Floats:
    """Return counts by word, stretch and neighbour, at `size` random tokens. `ranks` has each token's word."""
    lines = np.repeat(np.arange(len(lengths)), lengths)
    padded_lines = np.pad(lines, 1, constant_values=-1)
    padded_contexts = np.pad(np.minimum(ranks, _OTHER_WORD), 1)
    places = np.random.default_rng(0).permutation(len(ranks))[:size]
    places = places[ranks[places] < tested]
    stretches = places * _STRETCHES // len(ranks)
    counts = np.zeros((tested, _STRETCHES, len(_STEPS), _END_OF_LINE + 1))
    for slot, step in enumerate(_STEPS):
        beside = places + 1 + step
        neighbours = np.where(padded_lines[beside] == lines[places], padded_contexts[beside], _END_OF_LINE)
        np.add.at(counts[:, :, slot], (ranks[places], stretches, neighbours), 1)
    return counts.reshape(tested, _STRETCHES, -1)


def _gaps_in_errors(counts: Floats) -> Floats:
    """Return each word's gap. The stretches of the first side come first."""
    totals = counts.sum(axis=2, keepdims=True)
    vectors = np.sqrt(counts / np.maximum(totals, 1))
    weights = np.sqrt(np.minimum(totals / len(_STEPS), _FULL_WEIGHT))
    means = (weights * vectors).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    deviations = weights * (vectors - means)
    products = deviations @ deviations.transpose(0, 2, 1)

    stretches = np.arange(2 * _STRETCHES)
    is_b = stretches >= _STRETCHES
    is_far = np.abs(stretches[:, None] - stretches) > _NEAR
    kinds = np.array([is_far & np.outer(~is_b, ~is_b), is_far & np.outer(is_b, is_b), is_b[:, None] != is_b])
    both_hold_it = (totals > 0) & (totals > 0).transpose(0, 2, 1)

    def sums_by_kind(values: Floats | Mask) -> Floats:
        return np.tensordot(kinds.astype(float), values, axes=((1, 2), (1, 2)))

    pairs = np.maximum(sums_by_kind(both_hold_it), 1)
    within_a, within_b, across = sums_by_kind(products) / pairs
    variance_of_a_product = sums_by_kind(products**2).sum(axis=0) / pairs.sum(axis=0)
    # Each pair was counted both ways, and the mean across the sides enters the gap twice.
    variance = 2 * variance_of_a_product * (1 / pairs[0] + 1 / pairs[1] + 4 / pairs[2])
    is_spread_out = pairs[:2].min(axis=0) >= _FEWEST_PAIRS
    return is_spread_out * (within_a + within_b - 2 * across) / np.sqrt(variance + _TINY)
