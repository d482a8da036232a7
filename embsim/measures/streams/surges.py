"""Whether a count is out of the ordinary: the records of a period, or those of them that have some fault.

Counts vary by chance, and real streams vary by more. A count must pass both: a likelihood ratio for the first, and a
multiple of the median absolute deviation of the past for the second (Hampel's identifier).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.deviance import poisson_deviance

SURELY_MISSING = 12
"""Where so many records are expected, chance gives none once in 160,000 times."""
_SPREADS = 3.5
_MEDIAN_OF_SQUARED_NORMAL = 0.455
_CERTAIN_VOLUME, _CERTAIN_SHARE = 8, 12
"""Log-likelihood ratios. Chance gives the first once in 16,000 periods, and the second once in a million."""
_LEAST_VOLUME_RATIO = 1.4
_LEAST_ODDS_RATIO = 2.5
_LEAST_EXTRA_SHARE = 0.05
_FEWEST_FAULTY = 8
_LEAST_DISPERSION = 1e-6


def weekday_factors(weeks: Floats) -> Floats:
    """Return each weekday's usual volume as a multiple of a typical day's. There is a row for each whole week."""
    typical = [np.median(week[week > 0]) for week in weeks]
    return np.median(weeks / np.array(typical)[:, None], axis=0)


def volume_surprise(count: float, expected: float, earlier: Sequence[tuple[float, float]]) -> float:
    """Return how far a count is off, where 1 is just enough to alert. `earlier` has counts with their expectations."""
    past_counts, past_expected = np.array(earlier, float).reshape(-1, 2).T + 0.5
    count, expected = count + 0.5, expected + 0.5
    beyond_chance = np.log(past_counts / past_expected) ** 2 / _MEDIAN_OF_SQUARED_NORMAL - 1 / past_expected
    own_variance = max(float(np.median(beyond_chance)), 0) if len(earlier) else 0
    spread = np.sqrt(own_variance + 1 / expected)
    off = abs(np.log(count / expected))
    certainty = poisson_deviance(np.array(count), np.array(expected)) / _CERTAIN_VOLUME
    return float(min(off / np.log(_LEAST_VOLUME_RATIO), off / (_SPREADS * spread), np.sqrt(certainty)))


def dispersion(counts: Ints, expected: Floats, fitted: int) -> float:
    """Return the variance beyond chance, relative to the squared mean. `expected` has `fitted` free parameters."""
    squares = ((counts - expected) ** 2).sum() * len(counts) / max(len(counts) - fitted, 1)
    return max(float((squares - expected.sum()) / max((expected**2).sum(), 1)), _LEAST_DISPERSION)


def surprise_of_none(expected: Floats, dispersion: float) -> float:
    """Return how unlikely negative binomial counts are all to be 0, where 1 is just enough to alert."""
    return float(np.log1p(dispersion * expected).sum() / dispersion / SURELY_MISSING)


def may_surge(counts: Ints, records: int) -> Mask:
    """Tell which counts could be a surge whatever the past, so that it need not be looked at for the others."""
    return counts >= max(_FEWEST_FAULTY, _LEAST_EXTRA_SHARE * records)


def surging_shares(counts: Ints, records: int, past_shares: Floats, usual: Floats) -> Mask:
    """Tell which counts make up far more of the records than is `usual`. `past_shares` has a row for each period."""
    shares = counts / records
    usual = np.clip(usual, 0.5 / records, 1)
    deviations = past_shares - np.median(past_shares, axis=0)
    spread = np.sqrt(np.median(deviations**2, axis=0) / _MEDIAN_OF_SQUARED_NORMAL)
    log_likelihood_ratio = records * (rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual))
    return (
        may_surge(counts, records)
        & (shares - usual >= np.maximum(_LEAST_EXTRA_SHARE, _SPREADS * spread))
        & (shares * (1 - usual) >= _LEAST_ODDS_RATIO * usual * (1 - shares))
        & (log_likelihood_ratio >= _CERTAIN_SHARE)
    )
