"""Fit a mapping by the chosen method: a closed form, a trained network, or one after the other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import InputError
from embsim.mapping.lmd import Examples, mutual_neighbours
from embsim.mapping.network import Loss, Schedule, Weights, cosine_loss, forward, hidden_layer, lmd_loss, train
from embsim.mapping.procrustes import align, generalised_rotations, rotation
from embsim.spaces.decompositions import least_squares_solution, whitener
from embsim.spaces.space import Space

OnEpoch = Callable[[Weights, float], None]

# These were tuned on German to English, so that the Spanish benchmark's words played no part. Keys are losses.
_SCHEDULES = {"cosine": Schedule(200, 1e-2), "lmd": Schedule(20, 1e-3, noise=0.35)}
_HIDDEN_UNITS = {"cosine": 512, "lmd": 128}
_HIDDEN_SPREAD = {"cosine": 0.3, "lmd": 0.05}
_SHARPNESS = 15
_RIVALS = 20_000  # the commonest target words, which the true one has to beat in training
_SELF_LEARNING_WORDS = 4000


@dataclass(frozen=True)
class Method:
    """The fields are the options of `embsim map` that say how a mapping is fitted."""

    method: str = "procrustes"
    loss: str | None = None
    centre: bool = False
    scale: bool = False
    em: str = "hard"
    self_learning: bool = False
    map_epochs: int | None = None


def fit(source: Space, target: Space, examples: Examples, options: Method, seed: int, on_epoch: OnEpoch) -> Weights:
    if options.self_learning:
        first_fit = fit(source, target, examples, replace(options, self_learning=False), seed, lambda *_: None)
        examples = _with_induced(source, target, examples, first_fit)
    rng = np.random.default_rng(seed)
    x, y = unit_rows(source.vectors[examples.source_rows]), unit_rows(target.vectors[examples.target_rows])
    loss = options.loss or ("cosine" if options.method == "mlp" else None)
    weights = _initial_weights(x, y, options, loss, rng)
    if not loss:
        return weights

    rivals = np.union1d(np.arange(min(len(target), _RIVALS)), examples.target_rows)
    rows, golds = Examples(examples.source_rows, np.searchsorted(rivals, examples.target_rows)).golds()
    objective = _loss_function(loss, unit_rows(target.vectors[rivals]))
    schedule = replace(_SCHEDULES[loss], epochs=options.map_epochs or _SCHEDULES[loss].epochs)
    for trained, mean_loss in train(weights, unit_rows(source.vectors[rows]), golds, objective, schedule, rng):
        on_epoch(trained, mean_loss)
        weights = trained
    return weights


def fit_generalised(sources: Sequence[Space], target: Space, examples: Sequence[Examples]) -> list[Weights]:
    """Map each source into the target, by way of their consensus. The target's words are the landmarks."""
    targets = unit_rows(target.vectors)
    views = []
    for source, pairs in zip(sources, examples, strict=True):
        if source.dim != target.dim:
            raise InputError(f"Generalised Procrustes needs one `dim`, and {source.name} and {target.name} differ.")
        views.append((unit_rows(source.vectors[pairs.source_rows]), pairs.target_rows))
    landmarks = np.unique(np.concatenate([rows for _, rows in views]))
    start = [rotation(vectors, targets[rows]) for vectors, rows in views]
    views.append((targets[landmarks], landmarks))
    *of_sources, of_target = generalised_rotations(views, [*start, np.eye(target.dim)])
    origin = np.zeros(target.dim)
    return [_affine(of_source @ of_target.T, origin, origin) for of_source in of_sources]


def procrustes(x: Floats, y: Floats, centre: bool = False, scale: bool = False) -> Weights:
    x_mean, y_mean = (side.mean(axis=0) * centre for side in (x, y))
    x, y = x - x_mean, y - y_mean
    linear = rotation(x, y)
    if scale:
        rotated = x @ linear
        linear = linear * (np.vdot(rotated, y) / np.vdot(rotated, rotated))
    return _affine(linear, x_mean, y_mean)


def noise_aware(x: Floats, y: Floats, soft: bool = False) -> Weights:
    return _affine(align(x, y, soft).rotation, np.zeros(x.shape[1]), np.zeros(y.shape[1]))


def least_squares(x: Floats, y: Floats) -> Weights:
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    return _affine(least_squares_solution(x - x_mean, y - y_mean), x_mean, y_mean)


def canonical(x: Floats, y: Floats) -> Weights:
    """Map into the canonical coordinates and out on the target's side, by Procrustes between whitened spaces."""
    x_mean, y_mean = (side.mean(axis=0, dtype=np.float64) for side in (x, y))
    x, y = x - x_mean, y - y_mean
    xx, yy = x.T @ x, y.T @ y
    x_white, y_white = whitener(xx), whitener(yy)
    return _affine(x_white @ rotation(x @ x_white, y @ y_white) @ y_white.T @ yy, x_mean, y_mean)


def _affine(linear: Floats, x_mean: Floats, y_mean: Floats) -> Weights:
    return {"linear": linear.astype(np.float32), "bias": (y_mean - x_mean @ linear).astype(np.float32)}


def _initial_weights(x: Floats, y: Floats, options: Method, loss: str | None, rng: np.random.Generator) -> Weights:
    closed_forms: dict[str, Callable[[Floats, Floats], Weights]] = {
        "procrustes": partial(procrustes, centre=options.centre, scale=options.scale),
        "noise-aware": partial(noise_aware, soft=options.em == "soft"),
        "least-squares": least_squares,
        "cca": canonical,
    }
    if options.method in closed_forms:
        return closed_forms[options.method](x, y)
    units, spread = _HIDDEN_UNITS[loss or "cosine"], _HIDDEN_SPREAD[loss or "cosine"]
    if loss == "lmd":  # Procrustes, and beside it a hidden layer that starts silent and learns the corrections
        silent = np.zeros((units, y.shape[1]), np.float32)
        return {**procrustes(x, y, centre=True), **hidden_layer(x.shape[1], units, spread, rng), "output": silent}
    output = rng.standard_normal((units, y.shape[1]), np.float32) / units
    return {**hidden_layer(x.shape[1], units, spread, rng), "output": output, "bias": np.zeros(y.shape[1], np.float32)}


def _loss_function(loss: str, targets: Floats) -> Loss:
    if loss == "lmd":
        return partial(lmd_loss, targets=targets, sharpness=_SHARPNESS)
    return partial(cosine_loss, targets=targets)


def _with_induced(source: Space, target: Space, examples: Examples, weights: Weights) -> Examples:
    """Add the common words outside the dictionary that are each other's nearest, by CSLS, under `weights`."""
    mapped, _ = forward(weights, unit_rows(source.vectors[:_SELF_LEARNING_WORDS]))
    source_rows, target_rows = mutual_neighbours(mapped, target.vectors[:_SELF_LEARNING_WORDS])
    is_new = ~np.isin(source_rows, examples.source_rows)
    return Examples(
        np.concatenate([examples.source_rows, source_rows[is_new]]),
        np.concatenate([examples.target_rows, target_rows[is_new]]),
    )
