from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

import embsim
from embsim import Space
from embsim.measures.cca import Moments, assign_cells, fit_cca, folds, heldout
from embsim.measures.shared_vocabulary import pair_by_word
from embsim.settings import Settings
from embsim.spaces.space import Statistics
from tests import oracles
from tests.samples import correlated_spaces, random_space, rotated_copy, space_of


def scored(a, b, **options):
    return embsim.compare(a, b, **options).pairs[0]


@pytest.mark.parametrize("size", [500, 2000, 20000])
def test_independent_spaces_hold_out_nothing(size):
    pair = scored(random_space(size, 100, 1), random_space(size, 100, 2))
    assert abs(pair.heldout) < 0.02
    assert pair.chance == pytest.approx(pair.cca, abs=0.01)
    assert "mostly chance" in pair.warnings[0]


def test_an_invertible_map_scores_one():
    space = random_space(500, 100)
    pair = scored(space, space_of(space.vectors @ random_space(100, 100, 1).vectors + 5))
    assert (pair.cca, pair.heldout, *pair.heldout_interval) == pytest.approx([1] * 4, abs=1e-5)
    assert not pair.warnings


def test_heldout_equals_refitting_on_the_rows_themselves():
    pairing = pair_by_word(*correlated_spaces(500, np.linspace(0.9, 0.1, 6)))
    cells, scores = assign_cells(500, 3), []
    for held in folds():
        test = np.isin(cells, held)
        fit = fit_cca(Moments.of(pairing.x[~test], pairing.y[~test]))
        u, v = pairing.x[test] @ fit.x_directions, pairing.y[test] @ fit.y_directions
        scores += [np.corrcoef(u[:, k], v[:, k])[0, 1] for k in range(6)]
    assert heldout(pairing, 3).score == pytest.approx(np.mean(scores), abs=1e-9)


def test_the_interval_covers_the_average_score():
    found = [heldout(pair_by_word(*correlated_spaces(300, np.linspace(0.8, 0, 8), seed)), 0) for seed in range(100)]
    average, spread = np.mean([each.score for each in found]), np.std([each.score for each in found])
    lows, highs = np.transpose([each.interval for each in found])
    assert np.mean((lows < average) & (average < highs)) >= 0.93
    assert np.mean(highs - lows) < 8 * spread


def test_scores_are_symmetric_and_allow_different_dimensions():
    a, b = correlated_spaces(400, [0.9, 0.7, 0.5, 0.1])
    b = Space(b.words[::-1], b.vectors[::-1, :3], "b")
    forward, backward = scored(a, b), scored(b, a)
    assert len(forward.correlations) == 3
    assert (forward.cca, forward.heldout) == pytest.approx((backward.cca, backward.heldout))


def test_a_sample_of_the_shared_words_is_seeded():
    a, b = correlated_spaces(400, [0.9, 0.5])
    first, again, other = (scored(a, b, sample_words=100, seed=seed) for seed in (0, 0, 1))
    assert first.shared == 100
    assert first.cca == again.cca != other.cca


def test_jensen_shannon_equals_scipys():
    a = replace(random_space(), word_counts={"x": 900, "y": 100})
    b = replace(random_space(), word_counts={"y": 30, "z": 20})
    pair = scored(a, b)
    assert pair.jensen_shannon == pytest.approx(1 - jensenshannon([9, 1, 0], [0, 3, 2]) ** 2)
    assert (pair.typical_a, pair.typical_b) == (("x",), ("z", "y"))
    assert scored(a, random_space()).jensen_shannon is None


def test_a_cased_space_meets_a_lower_cased_one():
    space = random_space()
    pair = scored(space, replace(space, words=tuple(word.title() for word in space.words), name="cased"))
    assert (pair.shared, pair.cca) == (200, pytest.approx(1))
    assert "cased has capitals" in pair.warnings[0]
    assert pair.changed_words == ()


@pytest.mark.parametrize(("tokens", "dim", "mentioned"), [(4e7, 100, True), (3e6, 100, False), (4e7, 50, False)])
def test_the_papers_threshold_is_mentioned_only_where_it_was_measured(tokens, dim, mentioned):
    space = replace(random_space(), settings=Settings(dim=dim), statistics=Statistics(1, int(tokens), 200))
    assert any("0.8" in note for note in embsim.compare(space, space).notes) == mentioned


def test_joint_cca_of_two_spaces_is_cca():
    result = embsim.compare(*correlated_spaces(900, [0.9, 0.6, 0.3]), joint=True)
    assert result.joint.correlations == pytest.approx(result.pairs[0].correlations)
    assert result.joint.heldout == pytest.approx(result.pairs[0].heldout, abs=0.01)


def test_joint_cca_brings_three_views_of_one_space_together():
    rng = np.random.default_rng(0)
    common = rng.standard_normal((300, 4))
    views = [np.hstack([common, rng.standard_normal((300, extra))]) for extra in (0, 2, 5)]
    joint = embsim.compare(*(space_of(v @ rng.standard_normal((v.shape[1],) * 2)) for v in views), joint=True).joint
    assert (joint.gcca, joint.heldout) == pytest.approx((1, 1), abs=1e-5)
    np.testing.assert_allclose(joint.spaces[0].vectors, joint.spaces[2].vectors, atol=1e-3)


def test_ranking_marks_ties_and_survives_a_bad_candidate():
    target = random_space(600, 8, name="target")
    noisy = {"far": 3, "near": 0.5, "twin": 0.5}
    candidates = [
        space_of(target.vectors + noise * random_space(600, 8, seed + 1).vectors, name)
        for seed, (name, noise) in enumerate(noisy.items())
    ]
    result = embsim.rank(target, random_space(5, name="tiny"), *candidates)
    assert {pair.b: pair.tied_with for pair in result.pairs} == {"near": ("twin",), "twin": ("near",), "far": ()}
    assert result.pairs[-1].b == "far"
    assert [failure.b for failure in result.unscored] == ["tiny"]


@given(st.integers(2, 60), st.integers(0, 6), st.sampled_from([0, 1e-7, 1e-3, 1]), st.integers(0, 2**32))
def test_near_the_fewest_shared_words_every_score_is_a_number(dim, spare, noise, seed):
    """Many correlations are then 1, which is where LAPACK's quick SVD can fail to converge."""
    a = random_space(max(25, dim + 2) + spare, dim, seed)
    b = replace(a, vectors=rotated_copy(a, noise, seed)[0].vectors, name="b")
    [pair] = embsim.compare(a, b).pairs
    assert np.isfinite([pair.cca, pair.chance, pair.heldout, *pair.heldout_interval]).all()
    assert pair.cca == pytest.approx(oracles.canonical_correlations(a.vectors, b.vectors).mean(), abs=2e-3)
