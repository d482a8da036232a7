"""A dictionary from two spaces alone: a rough start, then rounds in which the map and the pairs improve each other."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.mapping.lmd import Examples, Retriever, mutual_neighbours
from embsim.mapping.procrustes import rotation
from embsim.spaces.decompositions import svd, whitener
from embsim.spaces.space import Space

# A first rotation between two spaces that share no spelling, from their shapes and their words' ranks alone.
#
# Words are matched softly so that similarities within one space agree with those within the other, as in
# Alvarez-Melis and Jaakkola's Gromov-Wasserstein alignment. The strong directions lead, and the others join by degrees.

# Tuned on German and Czech.
_MATCHING_ROUNDS = 80
_SHARPNESS = 20
_FIRST_POWER = 3
_SCALINGS = 10


def match_by_structure(x: Floats, y: Floats) -> Floats:
    """Rows come commonest first, and a word's translation is about as common as the word."""
    rank_x, rank_y = (np.log(np.arange(len(each), dtype=np.float32) + 10) for each in (x, y))
    prior = -(np.subtract.outer(rank_x, rank_y) ** 2)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    matching, axes = _balanced(prior), [svd(each)[:2] for each in (x, y)]
    for power in np.linspace(_FIRST_POWER, 0, _MATCHING_ROUNDS, dtype=np.float32):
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


# A dictionary from two spaces alone: a rough start, then rounds in which the map and the pairs improve each other.
#
# Such rounds settle on something even for unrelated spaces. But only a real correspondence is found again from
# either half of the words, so that is the test of success. Random starts show how far chance gets in it.

VERSION = 1
"""Raise it when the same spaces would give other pairs."""
MOST_WORDS = 30_000
FAILED_BELOW = 0.35
DOUBTFUL_BELOW = 0.5
_WORDS_JUDGED = 1500
_RANDOM_STARTS = 2
_WORDS_FITTED = 3000
_ROUNDS = 25
_ROUNDS_A_HALF = 5
_FEWEST_SPELLED_ALIKE = 10
_STRUCTURE_WORDS = (1500, 2500)


@dataclass(frozen=True, eq=False)
class Induction:
    a_rows: Ints
    """Surest first."""
    b_rows: Ints
    similarities: Floats
    sure: Mask
    """Each is the other's nearest, and both halves found the pair too."""
    agreement: float
    """The share of the commonest words that both halves translate alike."""
    chance: float
    """The same from a random start."""
    start: str
    spelled_alike: int

    @property
    def trust(self) -> float:
        return _beyond(self.chance, self.agreement)


@dataclass(frozen=True, eq=False)
class _Attempt:
    start: str
    pairs: Examples
    halves: list[Floats]
    """The rotation from each half of the words."""
    agreement: float


def induce(a: Space, b: Space, seed: int) -> Induction:
    x, y = _weighted(a), _weighted(b)
    random = np.random.default_rng(seed).standard_normal((_RANDOM_STARTS, a.dim, b.dim), np.float32)
    turns = (rotation(np.eye(a.dim, dtype=np.float32), each) for each in random)
    chance = max(_attempt("random", x, y, turn, seed).agreement for turn in turns)
    alike, attempts = _spelled_alike(a, b), []
    if len(alike) >= _FEWEST_SPELLED_ALIKE:
        attempts.append(_attempt("spelling", x, y, _rotation_for(x, y, alike), seed))
    for words in _STRUCTURE_WORDS:
        if any(_beyond(chance, each.agreement) >= DOUBTFUL_BELOW for each in attempts):
            break
        attempts.append(_attempt("structure", x, y, match_by_structure(x[:words], y[:words]), seed))
    best = max(attempts, key=lambda each: each.agreement)

    mapped, targets = _in_common(x, y, best.pairs)
    retriever = Retriever.of(targets, mapped)
    there, back = retriever.nearest(mapped, 1)[:, 0], Retriever.of(mapped, targets).nearest(targets, 1)[:, 0]
    similarities = np.einsum("ij,ij->i", mapped, targets[there])
    first, second = (_translations(x, y, turn, len(x)) == there for turn in best.halves)
    votes = first.astype(int) + second + (back[there] == np.arange(len(x)))
    order = np.lexsort((-similarities, -votes))
    entries = order, there[order], similarities[order], votes[order] == 3
    return Induction(*entries, best.agreement, chance, best.start, len(alike))


def _beyond(chance: float, agreement: float) -> float:
    return max(agreement - chance, 0) / max(1 - chance, 1e-9)


def _spelled_alike(a: Space, b: Space) -> Examples:
    """A numeral is the same in any script's digits."""

    def spellings(space: Space) -> dict[str, int]:
        words = reversed(list(enumerate(space.words[:MOST_WORDS])))
        return {"".join(str(unicodedata.digit(char, char)) for char in word.lower()): row for row, word in words}

    own, other = spellings(a), spellings(b)
    rows = sorted((own[word], other[word]) for word in own.keys() & other.keys())
    return Examples(*np.array(rows, np.int64).reshape(-1, 2).T)


def _weighted(space: Space) -> Floats:
    """By the root of the singular values where those are known, since weak dimensions are mostly noise."""
    vectors = np.asarray(space.vectors[:MOST_WORDS], np.float32)
    if space.settings and space.statistics and space.statistics.singular_values:
        vectors = vectors * np.array(space.statistics.singular_values, np.float32) ** (0.5 - space.settings.eig)
    vectors = unit_rows(vectors)
    return unit_rows(vectors - vectors.mean(axis=0))


def _attempt(start: str, x: Floats, y: Floats, turn: Floats, seed: int) -> _Attempt:
    common_x, common_y = x[:_WORDS_FITTED], y[:_WORDS_FITTED]
    turn, pairs = _refined(common_x, common_y, turn, _ROUNDS)
    halves = np.array_split(np.random.default_rng(seed).permutation(len(common_x)), 2)
    turns = [_refined(common_x[half], common_y, turn, _ROUNDS_A_HALF)[0] for half in halves]
    first, second = (_translations(x, y, each, _WORDS_JUDGED) for each in turns)
    return _Attempt(start, pairs, turns, float(np.mean(first == second)))


def _refined(x: Floats, y: Floats, turn: Floats, rounds: int) -> tuple[Floats, Examples]:
    for _ in range(rounds):
        pairs = Examples(*mutual_neighbours(x @ turn, y))
        earlier, turn = turn, _rotation_for(x, y, pairs)
        if np.array_equal(earlier, turn):
            break
    return turn, pairs


def _rotation_for(x: Floats, y: Floats, pairs: Examples) -> Floats:
    return rotation(x[pairs.source_rows], y[pairs.target_rows])


def _translations(x: Floats, y: Floats, turn: Floats, words: int) -> Ints:
    return Retriever.of(y, x @ turn).nearest(x[:words] @ turn, 1)[:, 0]


def _in_common(x: Floats, y: Floats, pairs: Examples) -> tuple[Floats, Floats]:
    """Artetxe, Labaka and Agirre's last step: each canonical direction counts as far as the two sides agree on it."""
    paired = [each.astype(np.float64) for each in (x[pairs.source_rows], y[pairs.target_rows])]
    whiteners = [whitener(each.T @ each) for each in paired]
    left, correlations, right = svd((paired[0] @ whiteners[0]).T @ (paired[1] @ whiteners[1]))

    def moved(vectors: Floats, own: Floats, white: Floats, turn: Floats) -> Floats:
        directions = white @ turn
        # The root of the covariance in these directions undoes the whitening.
        _, strengths, axes = svd(own.T @ own @ directions)
        return unit_rows(vectors @ (directions * correlations @ (axes.T * strengths) @ axes).astype(np.float32))

    return moved(x, paired[0], whiteners[0], left), moved(y, paired[1], whiteners[1], right.T)
