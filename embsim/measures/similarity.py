"""A similarity of word frequencies whose expected value does not depend on the size of either corpus.

It is the cosine of two vectors of damped frequencies. Sampling noise lengthens a small corpus's vector, and so lowers
a plain cosine. Here a squared length is the mean product of the vectors of *distinct* groups of lines, whose noise is
independent and cancels (a U-statistic; Chen and Qin 2010). The interval is a jackknife that leaves out each group.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import stdtrit, xlogy

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.text_sample import TextSample
from embsim.spaces.profile import Profile

_WORDING_SPAN = 50
_SUBJECT_SPAN = 200
"""A word's damped frequency is its chance of being among this many tokens."""
_WORDS = 4096
"""Rarer words add next to nothing to a vector's length."""

_MOST_GROUPS = 16
_FEWEST_GROUPS = 3
_FEWEST_IN_A_GROUP = 2
"""So that no row of a profile tells the words of one line or document."""
_GROUP_TOKENS = 400
_FEWEST_TOKENS = 100
_LINE_TOKENS = 100
_DOCUMENT_TOKENS = 1000
"""A longer line or document weighs only as much as this, so that a few long ones do not speak for the corpus."""

_STRETCHES = 8
_STRETCH_TOKENS = 10_000
_PROBED_LINES = 200
_ALIKE_ERRORS = 1.0
_GAP = 1

_BURST_DEVIANCE = 10
"""Of a word's lines in one quarter of the text. Chance gives that to about 1 word in 200."""
_BURST_ERRORS = 3
_LEAST_BURST = 0.002
"""The share of tokens by which a corpus's bursty words must be commoner there than in the other corpus."""

_LEAST_SHARED_LENGTH = 0.25
_UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class Estimate:
    score: float
    """1 for two samples of one source, give or take their noise, and 0 for texts with no word in common."""
    interval: tuple[float, float]
    """A 95% confidence interval."""


@dataclass(frozen=True)
class Similarity(Estimate):
    """The score to rank by, and what else a verdict rests on."""

    subjects: Estimate
    """The same score with function words damped more, which tells subjects apart better."""
    has_burst: bool
    """Whether the words that crowd into one part of either corpus are clearly rarer in the other."""
    has_dependent_lines: bool
    """Whether neighbouring lines are alike on either side. Then a burst may be just one long document."""


def profile_of(sample: TextSample, seed: int) -> Profile | None:
    """Return the sample's profile, or None if it has under 6 lines or 100 tokens."""
    lengths = np.asarray(sample.counts.sum(axis=1), float).ravel()
    filled = np.flatnonzero(lengths)
    if len(filled) < _FEWEST_GROUPS * _FEWEST_IN_A_GROUP or lengths.sum() < _FEWEST_TOKENS:
        return None
    counts, lengths = sample.counts[filled], lengths[filled]
    units = _units(sample, filled)
    weights = _line_weights(lengths, units)
    columns = np.sort(np.argsort(-(weights @ counts), kind="stable")[:_WORDS])
    common = counts[:, columns]
    rng = np.random.default_rng(seed)

    def frequencies_in(groups: Ints) -> tuple[Floats, Floats]:
        tokens = np.bincount(groups, weights * lengths)
        return _sums(common, groups, weights) / tokens[:, None], tokens

    random_groups = _random_groups(units, lengths.sum(), rng)
    at_random = frequencies_in(random_groups)
    has_documents = units.max() + 1 < len(units)
    is_dependent = not has_documents and _are_neighbours_alike(counts, rng)
    grouped = frequencies_in(_stretches(lengths)) if is_dependent else at_random
    is_bursty, is_bursty_elsewhere = _bursty_words(common, random_groups)
    return Profile(
        words=sample.words[columns],
        wording=_jackknifed_vectors(*grouped, _WORDING_SPAN, is_dependent),
        subjects=_jackknifed_vectors(*grouped, _SUBJECT_SPAN, is_dependent),
        has_dependent_lines=is_dependent,
        frequencies=at_random[0].astype(np.float32),
        is_bursty=is_bursty,
        bursty_shares=(at_random[0] * is_bursty_elsewhere).sum(axis=1),
    )


def similarity(a: Profile, b: Profile) -> Similarity:
    """Return how alike the two corpora's word frequencies are."""
    shared = _shared_columns(a, b)
    wording = _estimate(*_cosines(a.wording, b.wording, shared))
    subjects = _estimate(*_cosines(a.subjects, b.subjects, shared))
    has_burst = _has_burst(a, b, *shared) or _has_burst(b, a, *shared[::-1])
    return Similarity(wording.score, wording.interval, subjects, has_burst, a.has_dependent_lines or b.has_dependent_lines)


def is_tied(target: Profile, first: Profile, second: Profile) -> bool:
    """Tell whether the 95% interval of the difference between two candidates' scores holds 0."""
    target_with_first, of_first = _cosines(target.wording, first.wording, _shared_columns(target, first))
    target_with_second, of_second = _cosines(target.wording, second.wording, _shared_columns(target, second))
    differences = target_with_first - target_with_second
    return bool(abs(differences[0]) <= _margin(differences, of_first, of_second))


def _units(sample: TextSample, rows: Ints) -> Ints:
    """Number the rows by their documents. Where these are unknown or too few to group, each line is its own."""
    if sample.documents is not None:
        documents, numbers = np.unique(sample.documents[rows], return_inverse=True)
        if len(documents) >= _FEWEST_GROUPS * _FEWEST_IN_A_GROUP:
            return numbers
    return np.arange(len(rows))


def _line_weights(lengths: Floats, units: Ints) -> Floats:
    weights = np.minimum(1, _LINE_TOKENS / lengths)
    unit_tokens = np.bincount(units, weights * lengths)
    return weights * np.minimum(1, _DOCUMENT_TOKENS / unit_tokens)[units]


def _random_groups(units: Ints, tokens: float, rng: np.random.Generator) -> Ints:
    count = units.max() + 1
    groups = min(_MOST_GROUPS, count // _FEWEST_IN_A_GROUP, int(tokens) // _GROUP_TOKENS)
    return rng.permutation(count)[units] % max(groups, _FEWEST_GROUPS)


def _stretches(lengths: Floats) -> Ints:
    groups = int(np.clip(lengths.sum() // _STRETCH_TOKENS, _STRETCHES, _MOST_GROUPS))
    return np.arange(len(lengths)) * groups // len(lengths)


def _are_neighbours_alike(counts: sp.csr_matrix, rng: np.random.Generator) -> bool:
    """Tell whether, in most eighths of the text, a line is more like the next than like another of that eighth.

    A burst fills few eighths, and a file that is sorted by subject has few borders, so neither passes for dependence.
    """
    lines = counts.shape[0]
    if lines < 4 * _STRETCHES:
        return False
    rarity = np.log(lines / np.maximum(counts.getnnz(axis=0), 1))
    eighths = np.array_split(np.arange(lines - 1), _STRETCHES)
    probed = min(_PROBED_LINES, len(eighths[-1]))
    rows = np.array([rng.permutation(eighth)[:probed] for eighth in eighths])

    def vectors(chosen: Ints) -> sp.csr_matrix:
        weighted = counts[chosen.ravel()].sign().multiply(rarity).tocsr()
        return sp.diags(1 / np.maximum(sp.linalg.norm(weighted, axis=1), 1)) @ weighted

    others = np.roll(rows, 1, axis=1)
    gains = np.asarray(vectors(rows).multiply(vectors(rows + 1) - vectors(others)).sum(axis=1)).reshape(rows.shape)
    errors = gains.std(axis=1, ddof=1) / np.sqrt(probed)
    return bool(np.median(gains.mean(axis=1) - _ALIKE_ERRORS * errors) > 0)


def _jackknifed_vectors(frequencies: Floats, tokens: Floats, span: int, is_dependent: bool) -> Floats:
    """Return the groups' mean vector over its noise-free length, and then the same without each group.

    The length comes from the pairs of groups that have at least `gap` others between them.
    """
    damped = -np.expm1(-span * frequencies)
    places = np.arange(len(tokens))
    is_apart = np.abs(places[:, None] - places) > (_GAP if is_dependent else 0)
    weights = np.vstack([tokens, tokens * (1 - np.eye(len(tokens)))])
    means = weights @ damped / weights.sum(axis=1, keepdims=True)
    products = ((weights @ (damped @ damped.T * is_apart)) * weights).sum(axis=1)
    pairs = ((weights @ is_apart) * weights).sum(axis=1)
    # Groups with next to no word in common would give a length of 0, and a score without bound.
    squared_lengths = np.maximum(products / pairs, _LEAST_SHARED_LENGTH * (means**2).sum(axis=1))
    return (means / np.sqrt(squared_lengths + 1e-12)[:, None]).astype(np.float32)


def _sums(counts: sp.csr_matrix, groups: Ints, weights: Floats, rows: int = 0) -> Floats:
    shape = max(rows, groups.max() + 1), len(groups)
    return (sp.csr_matrix((weights, (groups, np.arange(len(groups)))), shape) @ counts).toarray()


def _bursty_words(counts: sp.csr_matrix, groups: Ints) -> tuple[Mask, Mask]:
    """Return which words crowd into two neighbouring eighths of the lines, and the same without each group."""
    count = groups.max() + 1
    eighths = np.arange(len(groups)) * _STRETCHES // len(groups)
    lines = _sums(counts.sign(), groups * _STRETCHES + eighths, np.ones(len(groups)), count * _STRETCHES)
    lines = lines.reshape(count, _STRETCHES, -1)
    lines = lines.sum(axis=0) - np.concatenate([np.zeros_like(lines[:1]), lines])
    inside = (lines[:, 1:] + lines[:, :-1]).max(axis=1)
    total = np.maximum(lines.sum(axis=1), 1)
    expected = total * 2 / _STRETCHES
    outside = total - inside
    deviance = 2 * (xlogy(inside, inside / expected) + xlogy(outside, outside / (total - expected)))
    is_bursty = (deviance > _BURST_DEVIANCE) & (inside > 2 * expected)
    return is_bursty[0], is_bursty[1:]


def _has_burst(own: Profile, other: Profile, in_own: Ints, in_other: Ints) -> bool:
    here = own.bursty_shares
    there = other.frequencies[:, in_other[own.is_bursty[in_own]]].sum(axis=1)
    error = np.sqrt(here.var(ddof=1) / len(here) + there.var(ddof=1) / len(there))
    return bool(here.mean() - there.mean() > max(_LEAST_BURST, _BURST_ERRORS * error))


def _shared_columns(a: Profile, b: Profile) -> tuple[Ints, Ints]:
    _, in_a, in_b = np.intersect1d(a.words, b.words, assume_unique=True, return_indices=True)
    return in_a, in_b


def _cosines(a: Floats, b: Floats, shared: tuple[Ints, Ints]) -> tuple[Floats, Floats]:
    """Return the score of each row of `a` against all of `b`'s text, and the reverse."""
    a, b = a[:, shared[0]].astype(float), b[:, shared[1]].astype(float)
    return a @ b[0], b @ a[0]


def _estimate(of_a: Floats, of_b: Floats) -> Estimate:
    score = float(of_a[0] + of_b[0]) / 2
    margin = _margin(of_a, of_b)
    return Estimate(score, (score - margin, score + margin))


def _margin(*sides: Floats) -> float:
    """Return half the width of a 95% interval, by Student's t with Welch and Satterthwaite's degrees of freedom."""
    freedoms = np.array([len(scores) - 2 for scores in sides])
    variances = freedoms * np.array([scores[1:].var() for scores in sides])
    if not variances.any():
        return 0.0
    shares = variances / variances.sum()
    freedom = 1 / (shares**2 / freedoms).sum()
    return float(stdtrit(freedom, _UPPER_QUANTILE) * np.sqrt(variances.sum()))
