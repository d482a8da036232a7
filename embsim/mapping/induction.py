"""A dictionary from two spaces alone: a rough start, then rounds in which the map and the pairs improve each other.

Such rounds converge on something even for unrelated spaces. But only a real correspondence is found again from
either half of the words, so that is the test of success. Random starts show how far chance gets in it.
"""

import unicodedata
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.mapping.lmd import Examples, Retriever, Translations, mutual_neighbours
from embsim.mapping.procrustes import rotation
from embsim.spaces.decompositions import svd, whitener
from embsim.spaces.space import Space

VERSION = 1  # raise it when the same spaces would give other pairs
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
# Matching by structure was tuned on German and Czech.
_MATCHING_ROUNDS = 80
_MATCHING_SHARPNESS = 20
_FIRST_POWER = 3
_RANK_OFFSET = 10
_SINKHORN_STEPS = 10


@dataclass(frozen=True, eq=False)
class Induction:
    a_rows: Ints  # surest first
    b_rows: Ints
    similarities: Floats
    sure: Mask  # each word is the other's nearest, and both halves found the pair too
    agreement: float  # the share of the commonest words that both halves translate alike
    chance: float  # the same from a random start
    start: str
    spelled_alike: int

    @property
    def trust(self) -> float:
        return _beyond_chance(self.chance, self.agreement)


@dataclass(frozen=True, eq=False)
class _Attempt:
    start: str
    pairs: Examples
    half_maps: list[Floats]  # the rotation from each half of the words
    agreement: float


def induce(a: Space, b: Space, seed: int) -> Induction:
    """Translate the words of `a`, from the best of the starts that are tried: by spelling, then by structure."""
    x, y = _weighted(a), _weighted(b)
    gaussians = np.random.default_rng(seed).standard_normal((_RANDOM_STARTS, a.dim, b.dim), np.float32)
    random_maps = [rotation(np.eye(a.dim, dtype=np.float32), gaussian) for gaussian in gaussians]
    chance = max(_attempt("random", x, y, mapping, seed).agreement for mapping in random_maps)

    attempts = []
    alike = _spelled_alike(a, b)
    if len(alike) >= _FEWEST_SPELLED_ALIKE:
        attempts.append(_attempt("spelling", x, y, _rotation_for(x, y, alike), seed))
    for words in _STRUCTURE_WORDS:
        if any(_beyond_chance(chance, attempt.agreement) >= DOUBTFUL_BELOW for attempt in attempts):
            break
        attempts.append(_attempt("structure", x, y, _match_by_structure(x[:words], y[:words]), seed))
    best = max(attempts, key=lambda attempt: attempt.agreement)

    found = Translations.of(*_to_common_space(x, y, best.pairs))
    forward, similarities = found.rows, found.similarities
    checks = [found.is_mutual, *(_translations(x, y, mapping, len(x)) == forward for mapping in best.half_maps)]
    votes = np.sum(checks, axis=0)
    order = np.lexsort((-similarities, -votes))
    sure = votes[order] == len(checks)
    return Induction(order, forward[order], similarities[order], sure, best.agreement, chance, best.start, len(alike))


def _beyond_chance(chance: float, agreement: float) -> float:
    return max(agreement - chance, 0) / max(1 - chance, 1e-9)


def _spelled_alike(a: Space, b: Space) -> Examples:
    in_a, in_b = _rows_by_spelling(a), _rows_by_spelling(b)
    rows = sorted((in_a[spelling], in_b[spelling]) for spelling in in_a.keys() & in_b.keys())
    return Examples(*np.array(rows, np.int64).reshape(-1, 2).T)


def _rows_by_spelling(space: Space) -> dict[str, int]:
    """Case does not count, and a numeral is the same in any script's digits. The commonest form wins."""
    rows: dict[str, int] = {}
    for row, word in enumerate(space.words[:MOST_WORDS]):
        rows.setdefault("".join(str(unicodedata.digit(char, char)) for char in word.lower()), row)
    return rows


def _match_by_structure(x: Floats, y: Floats) -> Floats:
    """Find a first rotation between spaces that share no spelling, from their shapes and their words' ranks alone.

    Words are matched softly so that similarities within one space agree with those within the other, as in Alvarez-
    Melis and Jaakkola's Gromov-Wasserstein alignment. The strong directions lead, and the others join by degrees.
    """
    # Rows come commonest first, and a word's translation is about as common as the word.
    rank_x, rank_y = (np.log(np.arange(len(side), dtype=np.float32) + _RANK_OFFSET) for side in (x, y))
    prior = -(np.subtract.outer(rank_x, rank_y) ** 2)
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    axes = [svd(side)[:2] for side in (x, y)]
    matching = _sinkhorn(prior)
    for power in np.linspace(_FIRST_POWER, 0, _MATCHING_ROUNDS, dtype=np.float32):
        u, v = (unit_rows(left * values**power) for left, values in axes)
        scores = unit_rows(u @ (u.T @ matching @ v)) @ v.T
        matching = _sinkhorn(prior + _MATCHING_SHARPNESS * scores)
    return rotation(x, matching @ y)


def _sinkhorn(logits: Floats) -> Floats:
    """Scale the rows and columns of exp(logits) until every word has the same weight."""
    weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))  # denormal numbers are slow
    by_column = np.ones(weights.shape[1], np.float32)
    for _ in range(_SINKHORN_STEPS):
        by_row = 1 / (weights @ by_column)
        by_column = 1 / (by_row @ weights)
    return by_row[:, None] * weights * by_column


def _weighted(space: Space) -> Floats:
    """Weigh dimensions by the root of their singular values, where known, since weak ones are mostly noise."""
    vectors = np.asarray(space.vectors[:MOST_WORDS], np.float32)
    if space.settings and space.statistics and space.statistics.singular_values:
        vectors = vectors * np.array(space.statistics.singular_values, np.float32) ** (0.5 - space.settings.eig)
    vectors = unit_rows(vectors)
    return unit_rows(vectors - vectors.mean(axis=0))


def _attempt(start: str, x: Floats, y: Floats, mapping: Floats, seed: int) -> _Attempt:
    """Refine a first mapping, then refit it on either half of the words and see how far the two agree."""
    common_x, common_y = x[:_WORDS_FITTED], y[:_WORDS_FITTED]
    mapping, pairs = _refine(common_x, common_y, mapping, _ROUNDS)
    halves = np.array_split(np.random.default_rng(seed).permutation(len(common_x)), 2)
    half_maps = [_refine(common_x[half], common_y, mapping, _ROUNDS_A_HALF)[0] for half in halves]
    first, second = (_translations(x, y, half_map, _WORDS_JUDGED) for half_map in half_maps)
    return _Attempt(start, pairs, half_maps, float(np.mean(first == second)))


def _refine(x: Floats, y: Floats, mapping: Floats, rounds: int) -> tuple[Floats, Examples]:
    for _ in range(rounds):
        pairs = Examples(*mutual_neighbours(x @ mapping, y))
        earlier, mapping = mapping, _rotation_for(x, y, pairs)
        if np.array_equal(earlier, mapping):
            break
    return mapping, pairs


def _rotation_for(x: Floats, y: Floats, pairs: Examples) -> Floats:
    return rotation(x[pairs.source_rows], y[pairs.target_rows])


def _translations(x: Floats, y: Floats, mapping: Floats, words: int) -> Ints:
    return Retriever.of(y, x @ mapping).nearest(x[:words] @ mapping, 1)[:, 0]


def _to_common_space(x: Floats, y: Floats, pairs: Examples) -> tuple[Floats, Floats]:
    """Weigh each canonical direction by the sides' agreement on it, as Artetxe, Labaka and Agirre's last step does."""
    x_paired, y_paired = x[pairs.source_rows].astype(np.float64), y[pairs.target_rows].astype(np.float64)
    x_white, y_white = whitener(x_paired.T @ x_paired), whitener(y_paired.T @ y_paired)
    left, correlations, right = svd((x_paired @ x_white).T @ (y_paired @ y_white))
    return _project(x, x_paired, x_white @ left, correlations), _project(y, y_paired, y_white @ right.T, correlations)


def _project(vectors: Floats, paired: Floats, directions: Floats, correlations: Floats) -> Floats:
    # The root of the covariance in these directions undoes the whitening.
    _, strengths, axes = svd(paired.T @ paired @ directions)
    return unit_rows(vectors @ (directions * correlations @ (axes.T * strengths) @ axes).astype(np.float32))
