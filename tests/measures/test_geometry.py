import numpy as np
import pytest
from scipy.spatial.distance import cdist

import embsim
from tests.samples import correlated_spaces


def overlap_by_brute_force(a, b):
    first, second = (np.argsort(cdist(each, each, "cosine"), axis=1)[:, 1:11] for each in (a, b))
    return np.mean([len(set(x) & set(y)) / 10 for x, y in zip(first, second, strict=True)])


@pytest.fixture(scope="module")
def sides():
    return [each.vectors + 1 for each in correlated_spaces(900, [0.99, 0.95, 0.9, 0.9, 0.5])]


def test_cka_and_overlap_equal_brute_force(sides, monkeypatch):
    monkeypatch.setattr("embsim.measures.changed_words._ROWS_AT_ONCE", 250)
    [pair], centring = embsim.compare(*sides).pairs, np.eye(900) - 1 / 900
    k, m = (centring @ each @ each.T @ centring for each in sides)
    assert pair.cka == pytest.approx(np.sum(k * m) / np.sqrt(np.sum(k * k) * np.sum(m * m)))
    assert (pair.neighbour_overlap, pair.neighbours_sampled) == (
        pytest.approx(overlap_by_brute_force(*sides), abs=1e-3),
        None,
    )


def test_for_many_rows_the_overlap_is_sampled_and_says_so(sides, monkeypatch):
    monkeypatch.setattr("embsim.measures.changed_words._MOST_EXACT", 100)
    [pair] = embsim.compare(*sides).pairs
    assert (pair.neighbour_overlap, pair.neighbours_sampled) == (
        pytest.approx(overlap_by_brute_force(*sides), abs=0.02),
        500,
    )
