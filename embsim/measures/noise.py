"""How far words lie apart in two spaces, and how far chance alone sets them, judged by the halves of both corpora."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.errors import InputError
from embsim.measures.cca import heldout
from embsim.measures.shared_vocabulary import SharedVocabulary, rows_of
from embsim.spaces.space import Space
from embsim.threads import lazy

Halves = tuple[Space, Space]
_MOST_LANDMARKS = 20_000
_NARROWEST_BAND = 50
_MAD_TO_DEVIATION = 1.4826
_WORDS_A_DIMENSION = 1.5  # the halves must share this many, and `_SPARE_WORDS` more
_SPARE_WORDS = 25
_DOUBLING_GAIN = 1.6  # twice the text is worth this much, as fitted on four corpora
_DISTANCE_OFFSET = 0.02  # added to distances before their logarithm is taken
_SMALLEST_SPREAD = 0.02
_STEADY_DIMENSIONS = 50  # with fewer, the chance loss of one dimension from a half moves a whole group of words
_UNSTEADY_POWER = 0.3
_WEAKEST_AGREEMENT = 0.05
_LOPSIDED = 2.0  # times as many tokens
_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Noise:
    """`a` and `b` are the spaces of each corpus's halves. `movement` needs `shared` to have the commonest first."""

    shared: SharedVocabulary
    a: Halves
    b: Halves

    @lazy
    def measured(self) -> Ints:
        """All four halves have the words of these rows."""
        (a1, a2), (b1, b2) = self.a, self.b
        return np.flatnonzero([a in a1 and a in a2 and b in b1 and b in b2 for a, b in self.shared.word_pairs])

    @property
    def is_enough(self) -> bool:
        return len(self.measured) >= _WORDS_A_DIMENSION * max(half.dim for half in (*self.a, *self.b)) + _SPARE_WORDS

    def within(self, seed: int) -> list[float]:
        """Return `heldout` between the halves of each corpus."""
        return [heldout(pair, seed).score for pair in self._pairings["within"]]

    def across(self, seed: int) -> list[float]:
        """Return `heldout` between opposite halves of the two corpora."""
        return [heldout(pair, seed).score for pair in self._pairings["crossed"]]

    def one_domain(self, seed: int) -> float:
        """Estimate what two samples of one domain would score, by Spearman and Brown's step from halves to wholes."""
        of_halves = np.maximum(self.within(seed), 0)
        of_wholes = _DOUBLING_GAIN * of_halves / (1 + (_DOUBLING_GAIN - 1) * of_halves)
        return float(np.sqrt(np.prod(of_wholes)))

    def movement(self) -> Floats:
        """Return, for each row, the standard deviations by which it is farther across the corpora than within them."""
        # A smaller corpus's noise sets words apart across the corpora too, so its halves weigh more in the yardstick.
        within = self._log_distances("within", weights=1 / self._tokens)
        straight, crossed = self._log_distances("straight"), self._log_distances("crossed")
        # The two ways of pairing across differ by chance alone. For one domain, all three pairings are alike.
        _, spreads = spread_by_band(straight - crossed)
        movement = np.zeros(len(self.shared))
        movement[self.measured] = (np.minimum(straight, crossed) - within) / np.maximum(spreads, _SMALLEST_SPREAD)
        # A word that falls mostly into one half is mostly of a few pages, whose ways may be their own.
        a_words, b_words = zip(*self.shared.take(self.measured).word_pairs, strict=True)
        movement[self.measured] *= 1 - np.maximum(_imbalance(self.a, a_words), _imbalance(self.b, b_words))
        dim = min(self.a[0].dim, self.b[0].dim)
        return movement * min(dim / _STEADY_DIMENSIONS, 1) ** _UNSTEADY_POWER

    def _log_distances(self, pairing: str, weights: Floats | None = None) -> Floats:
        distances = [profile_distances(pair) for pair in self._pairings[pairing]]
        return np.log(_DISTANCE_OFFSET + np.average(distances, axis=0, weights=weights))

    @property
    def is_lopsided(self) -> bool:
        """Whether one corpus is much the smaller and its halves are of stretches, so that it is just a few pages."""
        smaller = (self.a, self.b)[int(self._tokens.argmin())]
        return _are_of_stretches(smaller) and bool(self._tokens.max() > _LOPSIDED * self._tokens.min())

    @property
    def _tokens(self) -> Floats:
        """Of each corpus."""
        return np.array(
            [sum(half.statistics.tokens if half.statistics else 1 for half in halves) for halves in (self.a, self.b)],
            float,
        )

    @lazy
    def _pairings(self) -> dict[str, tuple[SharedVocabulary, SharedVocabulary]]:
        """Four halves can be made into two pairs in three ways."""
        a_words, b_words = zip(*self.shared.take(self.measured).word_pairs, strict=True)
        a1, a2 = ((half, rows_of(half, a_words)) for half in self.a)
        b1, b2 = ((half, rows_of(half, b_words)) for half in self.b)
        return {
            "within": (_paired(a1, a2), _paired(b1, b2)),
            "straight": (_paired(a1, b1), _paired(a2, b2)),
            "crossed": (_paired(a1, b2), _paired(a2, b1)),
        }


def relative_score(shared: SharedVocabulary, a_halves: Halves, b_halves: Halves, seed: int) -> float:
    """Divide `heldout` across the corpora's halves by `heldout` within them, all on one word list.

    Only opposite halves are crossed. Both corpora are halved along one random order, so text that they
    share does not stand on both sides of a score, and a corpus against itself gives exactly 1.
    """
    noise = Noise(shared, a_halves, b_halves)
    if not noise.is_enough:
        raise InputError(f"their halves share only {len(noise.measured):,} words. Lower `min_count` or `dim`.")
    within_a, within_b = noise.within(seed)
    if min(within_a, within_b) < _WEAKEST_AGREEMENT:
        raise InputError("the halves of one corpus hardly agree with each other. Give more text.")
    return sum(noise.across(seed)) / 2 / math.sqrt(within_a * within_b)


def profile_distances(shared: SharedVocabulary) -> Floats:
    """Return 1 minus the correlation of each row's two profiles: its similarities to the landmarks in either space.

    No mapping is fitted, so a word cannot hide by pulling the mapping towards itself.
    """
    if shared.noun == "words":
        landmarks = shared.take(np.arange(min(len(shared), _MOST_LANDMARKS)))
    else:
        landmarks = shared.sample(_MOST_LANDMARKS, 0)
    x, y = unit_rows(landmarks.x), unit_rows(landmarks.y)
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    x, y = unit_rows(x - x_mean), unit_rows(y - y_mean)
    xx, xy, yy = x.T @ x, x.T @ y, y.T @ y  # with these, no profile has to be written out
    distances = []
    for block in shared.in_blocks():
        u, v = unit_rows(unit_rows(block.x) - x_mean), unit_rows(unit_rows(block.y) - y_mean)
        covariance = np.einsum("ij,ij->i", u @ xy, v)
        variances = np.einsum("ij,ij->i", u @ xx, u) * np.einsum("ij,ij->i", v @ yy, v)
        distances.append(np.clip(1 - covariance / np.maximum(np.sqrt(variances), 1e-12), 0, 2))
    return np.concatenate(distances)


def spread_by_band(values: Floats, banded: bool = True) -> tuple[Floats, Floats]:
    """Return the median and a robust standard deviation about each row, from bands of rank that widen as they go."""
    edges = [0]
    while banded and (edge := edges[-1] + max(_NARROWEST_BAND, edges[-1] // 2)) + _NARROWEST_BAND // 2 < len(values):
        edges.append(edge)
    ranks = np.arange(len(values))
    bands = np.split(ranks, edges[1:])
    centres = [band.mean() for band in bands]
    medians = np.interp(ranks, centres, [np.median(values[band]) for band in bands])
    deviations = np.abs(values - medians)
    return medians, np.interp(ranks, centres, [_MAD_TO_DEVIATION * np.median(deviations[band]) for band in bands])


def threshold(words: int) -> float:
    """Return the movement that chance gives any of so many words about once in twenty times."""
    return float(np.sqrt(2 * np.log(max(words, 1) / _ALPHA)))


def _are_of_stretches(halves: Halves) -> bool:
    return bool(halves[0].settings and halves[0].settings.find_documents)


def _imbalance(halves: Halves, words: Sequence[str]) -> Floats:
    """Return the difference of each word's two counts over their sum, or 0 unless the halves are of stretches."""
    if not _are_of_stretches(halves):
        return np.zeros(len(words))
    first, second = (np.array([(half.word_counts or {}).get(word, 0) for word in words]) for half in halves)
    return np.abs(first - second) / np.maximum(first + second, 1)


def _paired(first: tuple[Space, Ints], second: tuple[Space, Ints]) -> SharedVocabulary:
    return SharedVocabulary(first[0], second[0], first[1], second[1])
