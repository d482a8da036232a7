"""The one form of every mapping, and its training: y = x W + b + relu(x W1 + b1) W2. Either branch may be absent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats

Weights = Mapping[str, Floats]
"""`bias`; `linear` for the direct branch; `hidden`, `hidden_bias` and `output` for the other."""
Golds = Sequence[Sequence[int]]  # for each input, the rows of its true translations
Loss = Callable[[Floats, Golds], tuple[float, Floats]]  # gives its value, and its slope in the prediction
_BATCH_SIZE = 128
_BETA_1, _BETA_2 = 0.9, 0.999  # Adam's


def forward(weights: Weights, x: Floats) -> tuple[Floats, Floats | None]:
    """Return the prediction, and the hidden layer's activations."""
    y = np.tile(weights["bias"], (len(x), 1))
    if "linear" in weights:
        y += x @ weights["linear"]
    if "hidden" not in weights:
        return y, None
    active = np.maximum(x @ weights["hidden"] + weights["hidden_bias"], 0)
    return y + active @ weights["output"], active


def backward(weights: Weights, x: Floats, active: Floats | None, slope: Floats) -> dict[str, Floats]:
    """Return the loss's gradient in each weight, given its `slope` in the prediction."""
    gradients = {"bias": slope.sum(axis=0)}
    if "linear" in weights:
        gradients["linear"] = x.T @ slope
    if active is not None:
        inner = (slope @ weights["output"].T) * (active > 0)
        gradients |= {"output": active.T @ slope, "hidden": x.T @ inner, "hidden_bias": inner.sum(axis=0)}
    return gradients


def hidden_layer(inputs: int, units: int, spread: float, rng: np.random.Generator) -> dict[str, Floats]:
    """Inputs have unit length, so `spread` is also the spread of the activations."""
    weights = spread * rng.standard_normal((inputs, units), np.float32)
    return {"hidden": weights, "hidden_bias": np.zeros(units, np.float32)}


def cosine_loss(predicted: Floats, golds: Golds, targets: Floats) -> tuple[float, Floats]:
    """Conley and Kalita's loss is 1 minus the cosine to the true vector. Of several, the nearest counts."""
    directions, lengths = _directions_and_lengths(predicted)
    nearest = [gold[int(np.argmax(targets[list(gold)] @ row))] for row, gold in zip(directions, golds, strict=True)]
    truth = targets[nearest]
    return 1 - float((directions * truth).sum(axis=1).mean()), _through_normalising(-truth, directions, lengths)


def lmd_loss(predicted: Floats, golds: Golds, targets: Floats, sharpness: float) -> tuple[float, Floats]:
    """Return minus the log of the true words' share of a softmax over the target vocabulary.

    LMD(1) asks whether a true word has the highest cosine. This is that step, smoothed: as `sharpness`
    grows it tends to 0 for a hit, and for a miss it pushes the true word above the neighbours that beat it.
    """
    directions, lengths = _directions_and_lengths(predicted)
    shares = (sharpness * directions) @ targets.T
    shares -= shares.max(axis=1, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    rows = np.repeat(np.arange(len(golds)), [len(gold) for gold in golds])
    columns = np.concatenate(golds)
    true_share = np.bincount(rows, shares[rows, columns]) + 1e-30
    shares[rows, columns] -= shares[rows, columns] / true_share[rows]
    slope = sharpness * (shares @ targets)
    return -float(np.log(true_share).mean()), _through_normalising(slope, directions, lengths)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    noise: float = 0.0  # the length of a random vector added to each input, lest a small dictionary be learnt by heart


def train(
    start: Weights, x: Floats, golds: Golds, loss: Loss, schedule: Schedule, rng: np.random.Generator
) -> Iterator[tuple[Weights, float]]:
    """Train by Adam, and yield the weights and the mean loss after each epoch. The rate falls linearly to 0."""
    weights = {name: np.array(value, np.float32) for name, value in start.items()}
    means = {name: np.zeros_like(value) for name, value in weights.items()}
    squares = {name: np.zeros_like(value) for name, value in weights.items()}
    step = 0
    for epoch in range(schedule.epochs):
        total = 0.0
        for batch in np.array_split(rng.permutation(len(x)), max(round(len(x) / _BATCH_SIZE), 1)):
            inputs = x[batch] + schedule.noise / x.shape[1] ** 0.5 * rng.standard_normal(x[batch].shape, np.float32)
            predicted, active = forward(weights, inputs)
            value, slope = loss(predicted, [golds[row] for row in batch.tolist()])
            total += value * len(batch)
            step += 1
            rate = schedule.learning_rate * (1 - epoch / schedule.epochs)
            rate *= (1 - _BETA_2**step) ** 0.5 / (1 - _BETA_1**step)
            for name, gradient in backward(weights, inputs, active, slope).items():
                means[name] += (1 - _BETA_1) * (gradient - means[name])
                squares[name] += (1 - _BETA_2) * (gradient**2 - squares[name])
                weights[name] -= rate * means[name] / (np.sqrt(squares[name]) + 1e-8)
        yield weights, total / len(x)


def _directions_and_lengths(vectors: Floats) -> tuple[Floats, Floats]:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors / lengths, lengths


def _through_normalising(slope: Floats, directions: Floats, lengths: Floats) -> Floats:
    """Turn a slope in the unit vectors into the mean loss's slope in the vectors themselves."""
    along = (slope * directions).sum(axis=1, keepdims=True)
    return (slope - along * directions) / (lengths * len(slope))
