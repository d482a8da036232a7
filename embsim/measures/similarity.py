"""A similarity of word frequencies whose expected value does not depend on the size of either corpus.

It is the cosine of two vectors of damped frequencies. Sampling noise lengthens a small corpus's vector, and so lowers
a plain cosine. Here a squared length is the mean product of the vectors of *distinct* groups of lines, whose noise is
independent and cancels (a U-statistic, as in Chen and Qin 2010). The interval is a jackknife over the groups.

Groups are dealt at random, from whole documents if these are named. Where unnamed lines are like their neighbours,
the groups are stretches of the text instead.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Hashes, Ints, Mask, unit_rows
from embsim.measures.dependence import equal_stretches
from embsim.measures.sparse_rows import row_products, sum_rows, unit_vectors
from embsim.measures.text_sample import TextSample
from embsim.spaces.profile import Profile

# A word's damped frequency is its chance of being among this many tokens.
_WORDING_SPAN = 50
_SUBJECT_SPAN = 300
_WORDS = 4096  # Rarer words add next to nothing to a vector's length.

# A longer line or document weighs only as much as this, so that a few long ones do not speak for the corpus.
_LINE_TOKENS = 100
_DOCUMENT_TOKENS = 1000

_WANTED_GROUPS = (6, 16)
_FEWEST_IN_A_GROUP = 2  # So that no row of a profile tells the words of one line or document.
_FEWEST_UNITS = 3 * _FEWEST_IN_A_GROUP  # Two groups must remain when one is left out.
_GROUP_TOKENS = 400
_FEWEST_TOKENS = 100

_PARTS = 8  # Of the text in its order, in which dependence and bursts are looked for.
_PROBED_LINES = 200

_STRETCHES = 12
_WIDEST_GAP = 2
_NEAR_TOKENS = 10_000  # Stretches this near often share a document.
_LONGEST_DOCUMENT = 80_000
_UNLIKE_QUANTILE = 0.1
_ONE_DOCUMENT_GAIN = 0.1  # By this much, the cosine of two stretches of one document passes that of unlike ones.

# In standard errors: of a word's count in one quarter, and of the difference between two corpora's burst rates.
_BURSTY_WORD_ERRORS = 2.5
_BURST_ERRORS = 3
_LEAST_BURST_RATIO = 1.25

_LEAST_SHARED_LENGTH = 0.25
_UPPER_QUANTILE = 0.975
_TINY = 1e-12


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
    """On either side. Then a burst may be just one long document."""
    tokens: int
    """Of the smaller sample."""


def profile_of(sample: TextSample, seed: int) -> Profile | None:
    """Return the sample's profile, or None if it has under 6 lines or 100 tokens."""
    sample = sample.with_records_as_lines()
    lengths = np.asarray(sample.counts.sum(axis=1), float).ravel()
    filled = np.flatnonzero(lengths)
    tokens = int(lengths.sum())
    if len(filled) < _FEWEST_UNITS or tokens < _FEWEST_TOKENS:
        return None
    counts, lengths = sample.counts[filled], lengths[filled]
    lines = np.arange(len(filled))
    documents = lines if sample.documents is None else _numbered(sample.documents[filled])
    units = documents if documents.max() + 1 >= _FEWEST_UNITS else lines
    unit_count = units.max() + 1

    line_weights = np.minimum(1, _LINE_TOKENS / lengths)
    document_weights = np.minimum(1, _DOCUMENT_TOKENS / np.bincount(documents, line_weights * lengths))[documents]
    weights = line_weights * document_weights
    columns = np.sort(np.argsort(-(weights @ counts), kind="stable")[:_WORDS])
    common = counts[:, columns]

    def frequencies_in(groups: Ints) -> tuple[Floats, Floats]:
        sizes = np.bincount(groups, weights * lengths).astype(float)
        return sum_rows(common, groups, len(sizes), weights).toarray() / sizes[:, None], sizes

    rng = np.random.default_rng(seed)
    random_groups = _random_groups(unit_count, tokens, rng)
    frequencies, sizes = frequencies_in(random_groups[units])
    stretches = _stretches(document_weights)
    is_dependent = unit_count == len(lines) and stretches is not None and _are_neighbours_alike(counts, rng)
    if stretches is not None and is_dependent:
        wording, subjects = _vectors_of_stretches(frequencies_in(stretches)[0], tokens)
    else:
        wording, subjects = _vectors(frequencies, sizes, gap=0)
    burstiness = _burstiness(sum_rows(common, units, unit_count, weights), random_groups)
    return Profile(
        tokens=tokens,
        has_dependent_lines=bool(is_dependent),
        words=sample.words[columns],
        wording=wording,
        subjects=subjects,
        frequencies=frequencies.astype(np.float32),
        burstiness=burstiness.mean(axis=0),
        burst_rates=(frequencies * burstiness).sum(axis=1),
    )


def similarity(a: Profile, b: Profile) -> Similarity:
    """Return how alike the two corpora's word frequencies are."""
    in_a, in_b = _shared_columns(a, b)
    wording = _estimate(*_cosines(a.wording, b.wording, in_a, in_b))
    return Similarity(
        score=wording.score,
        interval=wording.interval,
        subjects=_estimate(*_cosines(a.subjects, b.subjects, in_a, in_b)),
        has_burst=_has_burst(a, b, in_a, in_b) or _has_burst(b, a, in_b, in_a),
        has_dependent_lines=a.has_dependent_lines or b.has_dependent_lines,
        tokens=min(a.tokens, b.tokens),
    )


def is_tied(target: Profile, first: Profile, second: Profile) -> bool:
    """Tell whether the 95% interval of the difference between two candidates' scores holds 0."""
    target_with_first, of_first = _cosines(target.wording, first.wording, *_shared_columns(target, first))
    target_with_second, of_second = _cosines(target.wording, second.wording, *_shared_columns(target, second))
    differences = target_with_first - target_with_second
    return bool(abs(differences[0]) <= _margin(differences, of_first, of_second))


def _numbered(documents: Hashes) -> Ints:
    """Number each line's document in the order in which the documents begin."""
    _, first_lines, inverse = np.unique(documents, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_lines))[inverse]


def _random_groups(units: int, tokens: int, rng: np.random.Generator) -> Ints:
    wanted = np.clip(tokens // _GROUP_TOKENS, *_WANTED_GROUPS)
    return rng.permutation(units) % min(wanted, units // _FEWEST_IN_A_GROUP)


def _stretches(weights: Floats) -> Ints | None:
    """Cut the lines into stretches of equal weight, unless one would have too few lines."""
    stretches = equal_stretches(weights, _STRETCHES)
    return stretches if np.bincount(stretches, minlength=_STRETCHES).min() >= _FEWEST_IN_A_GROUP else None


def _are_neighbours_alike(counts: sp.csr_matrix, rng: np.random.Generator) -> bool:
    """Tell whether, in most eighths of the text, a line is more like the next than like another of that eighth.

    A burst fills few eighths, and a file that is sorted by subject has few borders, so neither passes for dependence.
    """
    rarity = np.log(counts.shape[0] / np.maximum(counts.getnnz(axis=0), 1))
    parts = np.array_split(np.arange(counts.shape[0] - 1), _PARTS)
    probed = min(_PROBED_LINES, len(parts[-1]))
    rows = np.array([rng.permutation(part)[:probed] for part in parts])

    def tf_idf(chosen: Ints) -> sp.csr_matrix:
        return unit_vectors(counts[chosen.ravel()].sign(), rarity)

    others = np.roll(rows, 1, axis=1)
    gains = row_products(tf_idf(rows), tf_idf(rows + 1) - tf_idf(others)).reshape(rows.shape)
    errors = gains.std(axis=1, ddof=1) / np.sqrt(probed)
    return bool(np.median(gains.mean(axis=1) - errors) > 0)


def _damped(frequencies: Floats, span: int) -> Floats:
    return -np.expm1(-span * frequencies)


def _distances(count: int) -> Ints:
    return np.abs(np.arange(count)[:, None] - np.arange(count))


def _vectors_of_stretches(frequencies: Floats, tokens: int) -> tuple[Floats, Floats]:
    """Return `_vectors`, with the stretches that seem to be of one long document sharing the weight of one."""
    stretch_tokens = tokens / _STRETCHES
    directions = unit_rows(_damped(frequencies, _SUBJECT_SPAN))
    cosines = directions @ directions.T
    gains = cosines - np.quantile(cosines, _UNLIKE_QUANTILE)
    in_one_document = np.clip(gains / _ONE_DOCUMENT_GAIN, 0, 1) ** 2
    in_one_document[(_distances(_STRETCHES) + 1) * stretch_tokens > _LONGEST_DOCUMENT] = 0
    np.fill_diagonal(in_one_document, 1)
    gap = min(_WIDEST_GAP, round(_NEAR_TOKENS / stretch_tokens))
    return _vectors(frequencies, 1 / in_one_document.sum(axis=1), gap)


def _vectors(frequencies: Floats, weights: Floats, gap: int) -> tuple[Floats, Floats]:
    """Return a profile's `wording` and `subjects`. Lengths come from groups with `gap` or more others between them."""
    is_apart = _distances(len(weights)) > gap
    wording = _jackknifed(_damped(frequencies, _WORDING_SPAN), weights, is_apart)
    subjects = _jackknifed(_damped(frequencies, _SUBJECT_SPAN), weights, is_apart)
    return wording, subjects


def _jackknifed(vectors: Floats, weights: Floats, is_apart: Mask) -> Floats:
    """Return the groups' mean vector over its noise-free length, and then the same without each group."""
    kept = np.vstack([weights, weights * (1 - np.eye(len(weights)))])
    means = kept @ vectors / kept.sum(axis=1, keepdims=True)
    products = (kept @ (vectors @ vectors.T * is_apart) * kept).sum(axis=1)
    pairs = (kept @ is_apart * kept).sum(axis=1)
    # Groups with next to no word in common would give a length of 0, and a score without bound.
    squared_lengths = np.maximum(products / pairs, _LEAST_SHARED_LENGTH * (means**2).sum(axis=1))
    return (means / np.sqrt(squared_lengths + _TINY)[:, None]).astype(np.float32)


def _burstiness(counts: sp.csr_matrix, groups: Ints) -> Floats:
    """Return, by the evidence of all groups but one, how much each word crowds into the quarter that stands out most.

    The group that was left out can then tell how common those words are, without the bias of having chosen them.
    """
    count = groups.max() + 1
    parts = np.arange(len(groups)) * _PARTS // len(groups)
    cells = sum_rows(counts.sign(), groups * _PARTS + parts, count * _PARTS)
    by_group = cells.toarray().astype(np.float32).reshape(count, _PARTS, -1)
    in_parts = by_group.sum(axis=0) - by_group
    totals = in_parts.sum(axis=1, keepdims=True) + _TINY
    in_quarters = in_parts[:, 1:] + in_parts[:, :-1]
    shares = in_quarters.sum(axis=2, keepdims=True) / totals.sum(axis=2, keepdims=True)
    residuals = (in_quarters - totals * shares) / np.sqrt(totals * shares * np.abs(1 - shares) + _TINY)
    excess = np.maximum(residuals - _BURSTY_WORD_ERRORS, 0)
    quarters = (excess**2).sum(axis=2).argmax(axis=1)
    return excess[np.arange(count), quarters] / np.sqrt(totals[:, 0])


def _has_burst(own: Profile, other: Profile, in_own: Ints, in_other: Ints) -> bool:
    here = own.burst_rates
    there = other.frequencies[:, in_other] @ own.burstiness[in_own]
    # A smaller corpus may lack the words by chance, and then its own variance is too low.
    error = np.sqrt(here.var(ddof=1) / len(here) * max(1, own.tokens / other.tokens) + there.var(ddof=1) / len(there))
    return bool(here.mean() > max(_LEAST_BURST_RATIO * there.mean(), there.mean() + _BURST_ERRORS * error))


def _shared_columns(a: Profile, b: Profile) -> tuple[Ints, Ints]:
    _, in_a, in_b = np.intersect1d(a.words, b.words, assume_unique=True, return_indices=True)
    return in_a, in_b


def _cosines(a: Floats, b: Floats, in_a: Ints, in_b: Ints) -> tuple[Floats, Floats]:
    """Return the score of each row of `a` against all of `b`'s text, and the reverse."""
    a, b = a[:, in_a].astype(float), b[:, in_b].astype(float)
    return a @ b[0], b @ a[0]


def _estimate(of_a: Floats, of_b: Floats) -> Estimate:
    score = float(of_a[0] + of_b[0]) / 2
    margin = _margin(of_a, of_b)
    return Estimate(score, (score - margin, score + margin))


def _margin(*sides: Floats) -> float:
    """Return half the width of a 95% interval, by Student's t with Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit  # slow to import, and `embed` does without

    freedoms = np.array([len(scores[1:]) - 1 for scores in sides])
    variances = freedoms * np.array([scores[1:].var() for scores in sides])
    if not variances.any():
        return 0.0
    shares = variances / variances.sum()
    freedom = 1 / (shares**2 / freedoms).sum()
    return float(stdtrit(freedom, _UPPER_QUANTILE) * np.sqrt(variances.sum()))
