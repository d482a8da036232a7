"""The share of new documents that score higher than the reference's do, and how much of the reference is like them.

The new documents are taken to be a mixture of the reference's kind and an excess. This is mixture proportion
estimation (Blanchard, Lee and Scott 2010), in both directions.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask

_Z_95 = 1.96
_T_95 = 2.78  # Student's, for the five runs of a side
_UPPER_END_QUANTILE = 0.5  # few documents of the excess score below the reference's median
_DETECTED_SHARE = 0.8  # the interval's upper end allows that only this share of them scores above it
_SMALLEST_SHARE = 0.01  # ranks are divided by the share

# Ranks within the excess run from 0, for its least typical document, to 1.
_CORE_START = 0.7
_BODY_START = 0.25
_FRINGE = (0.1, 0.5)
_CORE_TO_FRINGE = 0.1  # a subject that the reference lacks has look-alikes in its fringe, and far fewer in its core
_KNOWN_MASS_RANGE = (0.005, 0.03)  # of the reference; a subject needs at least the first, and at most the second
_BLUR_POWER = 1 / 3  # a small excess is learnt from few documents, so more look-alikes reach its core
_FEWEST_FOR_DOUBT = 3  # a reference with fewer documents like a subject lacks it, however small that reference is
_DOCUMENTS_IN_CORE = 0.75 * (1 - _CORE_START)  # Kish's effective share of a subject, under weights that rise evenly


@dataclass(frozen=True)
class Estimate:
    share: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scores:
    """A score for each document. The reference's documents count by `weights`, and the new ones have a weight of 1."""

    values: Floats
    is_new: Mask
    weights: Floats
    runs: Ints | None
    """If documents are not independent, the number of each one's run within its side."""

    def excess(self, quantile: float) -> Estimate:
        """Estimate the excess above a quantile of the reference. A higher one misses more, and a lower one is noisy."""
        share, margin = self._share_above(quantile)
        lenient_share, lenient_margin = self._share_above(_UPPER_END_QUANTILE)
        high = max(max(share, 0) + margin, (max(lenient_share, 0) + lenient_margin) / _DETECTED_SHARE)
        return Estimate(*np.clip([share, share - margin, high], 0, 1).tolist())

    def ranks_in_excess(self, share: float) -> Floats:
        """Return the part of an excess of this share that scores below each reference document, highest first."""
        new = np.sort(self.values[self.is_new])
        falling = self._rising_reference()[::-1]
        weights = self.weights[falling]
        new_above = 1 - np.searchsorted(new, self.values[falling], "right") / len(new)
        reference_above = (np.cumsum(weights) - weights) / weights.sum()
        excess_above = (new_above - (1 - share) * reference_above) / share
        return np.clip(1 - np.maximum.accumulate(excess_above), 0, 1)

    def _rising_reference(self) -> Ints:
        rows = np.flatnonzero(~self.is_new)
        return rows[np.argsort(self.values[rows], kind="stable")]

    def _share_above(self, quantile: float) -> tuple[float, float]:
        """If all the excess lies above a threshold, below_new = (1 - share) * below_reference. Also give the margin."""
        rising = self._rising_reference()
        cumulative = np.cumsum(self.weights[rising])
        threshold = self.values[rising[np.searchsorted(cumulative, quantile * cumulative[-1])]]
        is_below = self.values <= threshold
        below_new = is_below[self.is_new].mean()
        # One more document falls below the k-th of n with a chance of k / (n + 1).
        below_reference = self.weights[rising] @ is_below[rising] / (cumulative[-1] + 1)
        share = 1 - below_new / below_reference

        # The delta method gives the error of that ratio.
        variance = self._variance(is_below, self.is_new) + (1 - share) ** 2 * self._variance(is_below, ~self.is_new)
        errors = _Z_95 if self.runs is None else _T_95
        return share, errors * variance**0.5 / below_reference

    def _variance(self, is_below: Mask, side: Mask) -> float:
        """Return the variance of a side's share below: Agresti and Coull's, or the cluster-robust one if larger."""
        is_below, weights = is_below[side], self.weights[side]
        size = weights.sum()
        smoothed = (weights @ is_below + 2) / (size + 4)
        binomial = smoothed * (1 - smoothed) / (size + 4)
        if self.runs is None:
            return binomial
        residuals = np.bincount(self.runs[side], weights * (is_below - weights @ is_below / size)) / size
        return max(binomial, residuals @ residuals * len(residuals) / (len(residuals) - 1))


@dataclass(frozen=True)
class Subject:
    """What the reference holds of the subject of an excess."""

    mass: float
    """The share of the reference that is on the subject, counting loose likenesses too."""
    is_known: bool
    is_in_doubt: bool
    """Another sample of the reference might well have turned `is_known`."""

    @classmethod
    def of(cls, scores: Scores, share: float) -> "Subject":
        """The reference's documents on a known subject are spread evenly over the ranks, up to the very top."""
        share = max(share, _SMALLEST_SHARE)
        ranks = scores.ranks_in_excess(share)
        core = np.maximum(ranks - _CORE_START, 0).mean() / ((1 - _CORE_START) ** 2 / 2)
        fringe = np.mean((_FRINGE[0] < ranks) & (ranks <= _FRINGE[1])) / (_FRINGE[1] - _FRINGE[0])
        needed = np.clip(_CORE_TO_FRINGE * fringe, *_KNOWN_MASS_RANGE) / share**_BLUR_POWER
        in_body = np.count_nonzero(ranks > _BODY_START)
        mass = max(in_body / len(ranks) / (1 - _BODY_START), _KNOWN_MASS_RANGE[0])

        # The square root of a Poisson count has a standard deviation of one half.
        seen_root, needed_root = np.sqrt(np.array([core, needed]) * len(ranks) * _DOCUMENTS_IN_CORE)
        is_near = abs(seen_root - needed_root) < _Z_95 / 2
        is_known = core > needed
        return cls(float(mass), bool(is_known), bool(is_near and (is_known or in_body >= _FEWEST_FOR_DOUBT)))
