import numpy as np
import pytest
import scipy.sparse as sp
from scipy import stats

from embsim.measures import drift
from embsim.measures.deviance import signed_deviance
from embsim.measures.novelty import estimate_new_share, foreignness


def documents(seed, reference=60, new=25, words=80):
    """Of very unequal lengths, from one distribution."""
    rng = np.random.default_rng(seed)
    cells = rng.random((reference + new, words)) < np.outer(
        rng.gamma(1, 1, reference + new), 1 / np.arange(2, words + 2)
    )
    return drift.LabelledCounts(sp.csr_matrix(cells.astype(np.float32)), np.arange(reference + new) >= reference)


def test_without_drift_p_values_are_uniform_alone_and_corrected_together():
    evidence = [drift.combined_statistic(documents(seed), 99, np.random.default_rng(seed)) for seed in range(300)]
    alone = [drift.adjusted_p_values([each])[0] for each in evidence]
    assert stats.kstest(alone, "uniform").pvalue > 0.01
    together = [min(drift.adjusted_p_values(evidence[at : at + 5])) for at in range(0, 300, 5)]
    assert stats.kstest(together, "uniform").pvalue > 0.01


def test_deviance_is_the_g_statistic():
    expected = stats.power_divergence([3, 17], [8, 12], lambda_="log-likelihood").statistic
    assert signed_deviance(np.array(3), np.array(20), np.array(0.4)) == pytest.approx(-expected)


def test_surging_words_are_fishers_test_times_the_number_of_words():
    top, p_values = drift.surging_words(np.array([50, 2, 0]), np.array([25, 30, 0]), (1000, 500))
    assert top[0] == 1
    assert p_values[0] == pytest.approx(2 * stats.fisher_exact([[30, 470], [2, 998]], "greater").pvalue)


def test_noise_gives_no_share_and_no_words():
    cases = [(documents(seed, 700, 300, 2000), np.random.default_rng(seed)) for seed in range(10)]
    assert np.mean([estimate_new_share(*case).share for case in cases]) < 0.025
    assert sum(len(drift.moved_words(*case)[0]) > 0 for case in cases) <= 2


@pytest.mark.parametrize("cells", [np.zeros((30, 3)), np.ones((30, 3)), np.eye(30)])
def test_documents_that_cannot_be_told_apart(cells):
    same, rng = (
        drift.LabelledCounts(sp.csr_matrix(cells, dtype=np.float32), np.arange(30) < 12),
        np.random.default_rng(0),
    )
    assert drift.adjusted_p_values([drift.combined_statistic(same, 19, rng)])[0] > 0.05
    assert (estimate_new_share(same, rng).share, np.isfinite(foreignness(same)).all()) == (0, True)
