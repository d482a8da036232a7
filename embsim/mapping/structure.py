"""A first rotation between two spaces that share no spelling, from their shapes and their words' ranks alone.

Words are matched softly so that similarities within one space agree with those within the other, as in
Alvarez-Melis and Jaakkola's Gromov-Wasserstein alignment. The strong directions lead, and the others join by degrees.
"""

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.mapping.procrustes import rotation
from embsim.spaces.decompositions import svd

# Tuned on German and Czech.
_ROUNDS = 80
_SHARPNESS = 20
_FIRST_POWER = 3
_SCALINGS = 10


def match_by_structure(x: Floats, y: Floats) -> Floats:
    """Rows come commonest first, and a word's translation is about as common as the word."""
    rank_x, rank_y = (np.log(np.arange(len(each), dtype=np.float32) + 10) for each in (x, y))
    prior = -(np.subtract.outer(rank_x, rank_y) ** 2)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    matching, axes = _balanced(prior), [svd(each)[:2] for each in (x, y)]
    for power in np.linspace(_FIRST_POWER, 0, _ROUNDS, dtype=np.float32):
        u, v = (unit_rows(left * values**power) for left, values in axes)
        scores = unit_rows(u @ (u.T @ matching @ v)) @ v.T
        matching = _balanced(prior + _SHARPNESS * scores)
    return rotation(x, matching @ y)


def _balanced(logits: Floats) -> Floats:
    """Sinkhorn's scaling, after which every word has the same weight."""
    weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))  # denormal numbers are slow
    by_column = np.ones(weights.shape[1], np.float32)
    for _ in range(_SCALINGS):
        by_row = 1 / (weights @ by_column)
        by_column = 1 / (by_row @ weights)
    return by_row[:, None] * weights * by_column
