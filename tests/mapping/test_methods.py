from functools import partial

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import embsim
from embsim import InputError, Space
from embsim.arrays import unit_rows
from embsim.mapping import fitting as linear
from embsim.mapping.network import backward, cosine_loss, forward, lmd_loss
from embsim.mapping.procrustes import align, generalised_rotations
from tests.samples import random_space, rotated_copy


def test_procrustes_equals_scipys_and_recovers_shift_and_scale():
    x, y = np.random.default_rng(0).standard_normal((2, 50, 6))
    np.testing.assert_allclose(linear.procrustes(x, y)["linear"], orthogonal_procrustes(x, y)[0], atol=1e-5)
    moved = 3 * x @ ortho_group.rvs(6, random_state=0) + 2
    np.testing.assert_allclose(forward(linear.procrustes(x, moved, centre=True, scale=True), x)[0], moved, atol=1e-4)


@pytest.mark.parametrize("method", [linear.least_squares, linear.canonical])
def test_linear_methods_recover_any_affine_map(method):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((50, 6))
    y = x @ rng.standard_normal((6, 4)) + 1
    np.testing.assert_allclose(forward(method(x, y), x)[0], y, atol=1e-4)


@pytest.mark.parametrize("soft", [False, True])
def test_a_planted_rotation_is_found_among_30_percent_wrong_pairs(soft):
    rng = np.random.default_rng(0)
    x, turn = rng.standard_normal((2000, 100)), ortho_group.rvs(100, random_state=0)
    y = x @ turn + 0.5 * rng.standard_normal(x.shape)
    wrong = np.arange(2000) < 600
    y[wrong] = np.roll(y[wrong], 1, axis=0)
    found = align(x, y, soft)
    hits = (~found.clean & wrong).sum()
    assert min(hits / (~found.clean).sum(), hits / wrong.sum()) > 0.95
    assert np.trace(found.rotation.T @ turn) / 100 > 0.99


@pytest.mark.parametrize("loss", [cosine_loss, partial(lmd_loss, sharpness=5)])
def test_gradients_equal_finite_differences(loss):
    rng = np.random.default_rng(0)
    shapes = {"linear": (4, 3), "bias": (3,), "hidden": (4, 5), "hidden_bias": (5,), "output": (5, 3)}
    weights = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    x, targets, golds = rng.standard_normal((3, 4)), unit_rows(rng.standard_normal((7, 3))), [[0], [1, 2], [6]]
    predicted, active = forward(weights, x)
    for name, gradient in backward(weights, x, active, loss(predicted, golds, targets)[1]).items():
        for index in np.ndindex(gradient.shape):
            step = np.zeros_like(gradient)
            step[index] = 1e-6
            high, low = (
                loss(forward({**weights, name: weights[name] + d}, x)[0], golds, targets)[0] for d in (step, -step)
            )
            assert gradient[index] == pytest.approx((high - low) / 2e-6, abs=1e-6)


def test_generalised_procrustes_aligns_views_that_lack_landmarks_from_a_poor_start():
    points = np.random.default_rng(0).standard_normal((90, 5))
    marks = [np.arange(60), np.arange(30, 90), np.arange(90)]
    turns = ortho_group.rvs(5, size=3, random_state=0)
    views = [(points[rows] @ turn, rows) for rows, turn in zip(marks, turns, strict=True)]
    found = generalised_rotations(views, [np.eye(5)] * 3)
    for turn, back in zip(turns, found, strict=True):
        np.testing.assert_allclose(turn @ back, turns[0] @ found[0], atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [{"method": method} for method in ("procrustes", "noise-aware", "cca", "least-squares", "mlp")]
    + [{"method": "mlp", "loss": "lmd", "self_learning": True}, {"retrieval": "csls"}],
)
def test_every_method_translates_unseen_words_and_survives_saving(options, tmp_path):
    source = random_space(400, 10)
    target, pairs = rotated_copy(source, noise=0.05)
    fit = embsim.fit_mapping(source, target, pairs, out=tmp_path, **options)
    assert (fit.train.words, fit.test.words) == (320, 80)
    assert fit.test.lmd_accuracy[1] > 0.9
    assert len(fit.epochs) == {"mlp": 20 if "loss" in options else 200}.get(options.get("method"), 0)
    loaded = embsim.load_mapping(tmp_path)
    np.testing.assert_array_equal(loaded.apply(source.vectors), fit.mapping.apply(source.vectors))
    assert loaded.translate([pairs[0][0], "unknown"], source, target, k=1) == {
        pairs[0][0]: (pairs[0][1],),
        "unknown": (),
    }


def test_a_mapping_refuses_another_space():
    source = random_space()
    mapping = embsim.fit_mapping(source, *rotated_copy(source)).mapping
    with pytest.raises(InputError, match="not the source"):
        mapping.map_space(random_space(seed=1))


def test_any_of_several_translations_counts_once_for_its_word():
    source = Space(("a", "b", "c"), np.eye(3, dtype=np.float32))
    target = Space(("x", "y", "z"), np.eye(3, dtype=np.float32))
    train, test = [("a", "x"), ("b", "y"), ("c", "z")], [("a", "y"), ("a", "x"), ("a", "z"), ("b", "z"), ("d", "x")]
    fit = embsim.fit_mapping(source, target, train, test_dictionary=test)
    assert (fit.test.lmd_accuracy[1], fit.test.words, fit.test.coverage) == (0.5, 2, 2 / 3)
    assert "also in the training dictionary" in fit.warnings[0]
