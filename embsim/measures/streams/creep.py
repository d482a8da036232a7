"""Words that have grown too slowly for any one period to stand out."""

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.deviance import poisson_deviance

_LEAST_GROWTH = 3
_MOST_PERIODS = 0.75
_CERTAIN = 25
_LEAST_SHARE_OF_DOCUMENTS = 0.02
_PART_OF_THE_WAY = 0.25


def have_grown(recent: Floats, totals: Floats, old_rates: Floats) -> Mask:
    """Tell which words are above their old rates in most of the recent periods, and far above in the median one."""
    rates = recent / totals[:, None]
    is_steady = (rates > old_rates).mean(0) >= _MOST_PERIODS
    return is_steady & (np.median(rates, axis=0) >= _LEAST_GROWTH * old_rates)


def crept_words(recent: Floats, totals: Floats, documents: float, old_rates: Floats) -> Ints:
    """Return the columns whose words are now steadily far above their old rates, the most certain first.

    `recent` has their counts in the latest periods, `totals` the number of all words in each, and `documents` the
    number of documents in all of them. The median period is judged, so a burst of a few periods counts for nothing.
    """
    rates = np.median(recent / totals[:, None], axis=0)
    counts = rates * totals.sum()
    certainty = poisson_deviance(counts, old_rates * totals.sum())
    has_crept = have_grown(recent, totals, old_rates) & (certainty >= _CERTAIN)
    columns = np.flatnonzero(has_crept & (counts >= _LEAST_SHARE_OF_DOCUMENTS * documents))
    return columns[np.argsort(-certainty[columns], kind="stable")]


def onset(rates: Floats, old_rate: float, recent: int) -> int:
    """Return the period in which a word's rates began to rise, as the last minimum of their CUSUM (Page 1954)."""
    level = old_rate + _PART_OF_THE_WAY * (np.median(rates[-recent:]) - old_rate)
    excess_from_here_on = np.cumsum((rates - level)[::-1])[::-1]
    return int(np.argmax(excess_from_here_on))
