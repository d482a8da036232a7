import numpy as np
import pytest

from embsim.measures.cca import Moments, fit_cca
from tests import oracles


@pytest.mark.parametrize(("rows", "x_dim", "y_dim"), [(50, 5, 5), (300, 4, 9), (9000, 12, 3)])
def test_correlations_equal_scipys_principal_angles(rows, x_dim, y_dim):
    rng = np.random.default_rng(rows)
    x = rng.standard_normal((rows, x_dim)) + 3
    y = x @ rng.standard_normal((x_dim, y_dim)) + 2 * rng.standard_normal((rows, y_dim))
    fit = fit_cca(Moments.of(x, y))
    np.testing.assert_allclose(fit.correlations, oracles.canonical_correlations(x, y), atol=1e-9)
    u, v = (x - x.mean(axis=0)) @ fit.x_directions, (y - y.mean(axis=0)) @ fit.y_directions
    np.testing.assert_allclose((u * v).mean(axis=0), fit.correlations, atol=1e-9)


def test_constant_and_repeated_dimensions_are_left_out():
    x, y = np.random.default_rng(0).standard_normal((2, 100, 4))
    padded = np.column_stack([x, x[:, 0], np.full(100, 0.3), np.zeros(100)])
    found = fit_cca(Moments.of(padded, np.column_stack([y, y]))).correlations
    np.testing.assert_allclose(found, oracles.canonical_correlations(x, y), atol=1e-7)
