"""From a choice of method to a mapping."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import InputError
from embsim.mapping.lmd import Examples, mutual_neighbours
from embsim.mapping.network import Loss, Schedule, Weights, cosine_loss, forward, hidden_layer, lmd_loss, train
from embsim.mapping.procrustes import align, generalised_rotations, rotation
from embsim.spaces.decompositions import least_squares_solution, whitener
from embsim.spaces.space import Space


def procrustes(x: Floats, y: Floats, centre: bool = False, scale: bool = False) -> Weights:
    x_mean, y_mean = (side.mean(axis=0) * centre for side in (x, y))
    turn = rotation(x - x_mean, y - y_mean)
    turned = (x - x_mean) @ turn
    return affine(turn * (np.vdot(turned, y - y_mean) / np.vdot(turned, turned) if scale else 1), x_mean, y_mean)


def noise_aware(x: Floats, y: Floats, soft: bool = False) -> Weights:
    return affine(align(x, y, soft).rotation, np.zeros(x.shape[1]), np.zeros(y.shape[1]))


def least_squares(x: Floats, y: Floats) -> Weights:
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    return affine(least_squares_solution(x - x_mean, y - y_mean), x_mean, y_mean)


def canonical(x: Floats, y: Floats) -> Weights:
    """Into the canonical coordinates, and out of them on the target's side: Procrustes between whitened spaces."""
    x_mean, y_mean = (side.mean(axis=0, dtype=np.float64) for side in (x, y))
    x, y = x - x_mean, y - y_mean
    xx, yy = x.T @ x, y.T @ y
    x_white, y_white = whitener(xx), whitener(yy)
    return affine(x_white @ rotation(x @ x_white, y @ y_white) @ y_white.T @ yy, x_mean, y_mean)


def affine(linear: Floats, x_mean: Floats, y_mean: Floats) -> Weights:
    return {"linear": linear.astype(np.float32), "bias": (y_mean - x_mean @ linear).astype(np.float32)}


# Tuned on German to English, so that the Spanish benchmark's words played no part.
_SCHEDULES = {"cosine": Schedule(200, 1e-2), "lmd": Schedule(20, 1e-3, noise=0.35)}
_SHARPNESS = 15
_HIDDEN_UNITS = {"cosine": 512, "lmd": 128}
_RIVALS = 20_000
"""The commonest target words, which the true one has to beat in training."""
_INDUCED_FROM = 4000

OnEpoch = Callable[[Weights, float], None]


@dataclass(frozen=True)
class Method:
    """How a mapping is fitted. The fields are the options of `embsim map`."""

    method: str = "procrustes"
    loss: str | None = None
    centre: bool = False
    scale: bool = False
    em: str = "hard"
    self_learning: bool = False
    map_epochs: int | None = None


def fit(source: Space, target: Space, examples: Examples, options: Method, seed: int, on_epoch: OnEpoch) -> Weights:
    weights = _fit_once(
        source, target, examples, options, seed, (lambda *_: None) if options.self_learning else on_epoch
    )
    if not options.self_learning:
        return weights
    return _fit_once(source, target, _with_induced(source, target, examples, weights), options, seed, on_epoch)


def _fit_once(
    source: Space, target: Space, examples: Examples, options: Method, seed: int, on_epoch: OnEpoch
) -> Weights:
    rng = np.random.default_rng(seed)
    x, y = unit_rows(source.vectors[examples.source_rows]), unit_rows(target.vectors[examples.target_rows])
    loss = options.loss or ("cosine" if options.method == "mlp" else None)
    weights = _start(x, y, options, loss, rng)
    if loss:
        for trained, value in _trained(weights, source, target, examples, loss, options.map_epochs, rng):
            on_epoch(weights := trained, value)
    return weights


def _start(x: Floats, y: Floats, options: Method, loss: str | None, rng: np.random.Generator) -> Weights:
    closed_forms: dict[str, Callable[[Floats, Floats], Weights]] = {
        "procrustes": partial(procrustes, centre=options.centre, scale=options.scale),
        "noise-aware": partial(noise_aware, soft=options.em == "soft"),
        "least-squares": least_squares,
        "cca": canonical,
    }
    if options.method in closed_forms:
        return closed_forms[options.method](x, y)
    units, width = _HIDDEN_UNITS[loss or "cosine"], y.shape[1]
    if loss == "lmd":  # Procrustes, and beside it a hidden layer that starts silent and learns the corrections
        silent = {"output": np.zeros((units, width), np.float32)}
        return {**procrustes(x, y, centre=True), **hidden_layer(x.shape[1], units, 0.05, rng), **silent}
    output = rng.standard_normal((units, width), np.float32) / units
    return {**hidden_layer(x.shape[1], units, 0.3, rng), "output": output, "bias": np.zeros(width, np.float32)}


def _trained(
    start: Weights,
    source: Space,
    target: Space,
    examples: Examples,
    loss: str,
    epochs: int | None,
    rng: np.random.Generator,
) -> Iterator[tuple[Weights, float]]:
    rivals = np.union1d(np.arange(min(len(target), _RIVALS)), examples.target_rows)
    rows, golds = Examples(examples.source_rows, np.searchsorted(rivals, examples.target_rows)).golds()
    targets = unit_rows(target.vectors[rivals])
    losses: dict[str, Loss] = {
        "cosine": partial(cosine_loss, targets=targets),
        "lmd": partial(lmd_loss, targets=targets, sharpness=_SHARPNESS),
    }
    usual = _SCHEDULES[loss]
    schedule = Schedule(epochs or usual.epochs, usual.learning_rate, usual.noise)
    return train(start, unit_rows(source.vectors[rows]), golds, losses[loss], schedule, rng)


def _with_induced(source: Space, target: Space, examples: Examples, weights: Weights) -> Examples:
    """Add the common words outside the dictionary that are each other's nearest, by CSLS, under `weights`."""
    mapped, targets = forward(weights, unit_rows(source.vectors[:_INDUCED_FROM]))[0], target.vectors[:_INDUCED_FROM]
    rows, there = mutual_neighbours(mapped, targets)
    new = ~np.isin(rows, examples.source_rows)
    return Examples(
        np.concatenate([examples.source_rows, rows[new]]), np.concatenate([examples.target_rows, there[new]])
    )


def fit_generalised(sources: Sequence[Space], target: Space, examples: Sequence[Examples]) -> list[Weights]:
    """Each source's map into the target, by way of the consensus. The target's words are the landmarks."""
    if odd := next((source for source in sources if source.dim != target.dim), None):
        raise InputError(f"Generalised Procrustes needs one `dim`, and {odd.name} and {target.name} differ.")
    targets = unit_rows(target.vectors)
    views = [
        (unit_rows(source.vectors[each.source_rows]), each.target_rows)
        for source, each in zip(sources, examples, strict=True)
    ]
    landmarks = np.unique(np.concatenate([marks for _, marks in views]))
    start = [rotation(vectors, targets[marks]) for vectors, marks in views]
    *turns, own = generalised_rotations([*views, (targets[landmarks], landmarks)], [*start, np.eye(target.dim)])
    origin = np.zeros(target.dim)
    return [affine(turn @ own.T, origin, origin) for turn in turns]
