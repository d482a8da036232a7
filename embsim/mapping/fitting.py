"""From a choice of method to a mapping."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.mapping import linear
from embsim.mapping.evaluation import Examples
from embsim.mapping.lmd import mutual_neighbours
from embsim.mapping.losses import cosine_loss, lmd_loss
from embsim.mapping.network import Weights, forward, hidden_layer
from embsim.mapping.training import Loss, Schedule, train
from embsim.options import MappingOptions
from embsim.spaces.space import Space

# Tuned on German to English, so that the Spanish benchmark's words played no part.
_SCHEDULES = {"cosine": Schedule(200, 1e-2), "lmd": Schedule(20, 1e-3, noise=0.35)}
_SHARPNESS = 15
_HIDDEN_UNITS = {"cosine": 512, "lmd": 128}
_RIVALS = 20_000
"""The commonest target words, which the true one has to beat in training."""
_INDUCED_FROM = 4000

OnEpoch = Callable[[Weights, float], None]


def fit(
    source: Space, target: Space, examples: Examples, options: MappingOptions, seed: int, on_epoch: OnEpoch
) -> Weights:
    weights = _fit_once(
        source, target, examples, options, seed, (lambda *_: None) if options.self_learning else on_epoch
    )
    if not options.self_learning:
        return weights
    return _fit_once(source, target, _with_induced(source, target, examples, weights), options, seed, on_epoch)


def _fit_once(
    source: Space, target: Space, examples: Examples, options: MappingOptions, seed: int, on_epoch: OnEpoch
) -> Weights:
    rng = np.random.default_rng(seed)
    x, y = unit_rows(source.vectors[examples.source_rows]), unit_rows(target.vectors[examples.target_rows])
    loss = options.loss or ("cosine" if options.method == "mlp" else None)
    weights = _start(x, y, options, loss, rng)
    if loss:
        for trained, value in _trained(weights, source, target, examples, loss, options.map_epochs, rng):
            on_epoch(weights := trained, value)
    return weights


def _start(x: Floats, y: Floats, options: MappingOptions, loss: str | None, rng: np.random.Generator) -> Weights:
    closed_forms: dict[str, Callable[[Floats, Floats], Weights]] = {
        "procrustes": partial(linear.procrustes, centre=options.centre, scale=options.scale),
        "noise-aware": partial(linear.noise_aware, soft=options.em == "soft"),
        "least-squares": linear.least_squares,
        "cca": linear.canonical,
    }
    if options.method in closed_forms:
        return closed_forms[options.method](x, y)
    units, width = _HIDDEN_UNITS[loss or "cosine"], y.shape[1]
    if loss == "lmd":  # Procrustes, and beside it a hidden layer that starts silent and learns the corrections
        silent = {"output": np.zeros((units, width), np.float32)}
        return {**linear.procrustes(x, y, centre=True), **hidden_layer(x.shape[1], units, 0.05, rng), **silent}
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
