"""How unlikely counts are beside their expectations, as likelihood ratios (Dunning 1993)."""

import numpy as np

from embsim.arrays import Floats, Ints


def poisson_deviance(counts: Floats, expected: Floats) -> Floats:
    """Return the log-likelihood ratio of each count against its expectation, which is half its deviance."""
    from scipy.special import rel_entr  # slow to import, and `embed` does without

    return rel_entr(counts, expected) - counts + expected


def signed_deviance(counts: Floats | Ints, totals: Floats | Ints, share: Floats) -> Floats:
    """Return Dunning's log-likelihood ratio for `counts` of `totals` where `share` is expected; negative if too few."""
    from scipy.special import xlogy

    expected = np.maximum(totals * share, 1e-9)
    rest = totals - counts
    deviance = xlogy(counts, counts / expected) + xlogy(rest, rest / np.maximum(totals - expected, 1e-9))
    return np.copysign(2 * deviance, counts - expected)
