"""Which rows of two spaces stand for the same thing: paired by spelling, or through a dictionary."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.errors import CodedWarning, InputError, TooLittleText
from embsim.mapping.lexicon import Lexicon
from embsim.measures.languages import same_language
from embsim.spaces.factorise import suggest_settings
from embsim.spaces.space import UNSURE_KEYS, Space, is_word, plain_number, shape_of_keys

_FEWEST_ROWS = 25  # one for each cell of the held-out folds
_SCREENING_WEIGHTS = np.sqrt([2, 3, 5, 7])  # the weighted sum of a vector's first numbers tells nearly all apart


@dataclass(frozen=True, eq=False)
class SharedVocabulary:
    a: Space
    b: Space
    a_rows: Ints
    b_rows: Ints

    def __len__(self) -> int:
        return len(self.a_rows)

    @property
    def x(self) -> Floats:
        return _at_least_float32(self.a.vectors[self.a_rows])

    @property
    def y(self) -> Floats:
        return _at_least_float32(self.b.vectors[self.b_rows])

    @property
    def word_pairs(self) -> list[tuple[str, str]]:
        rows = zip(self.a_rows.tolist(), self.b_rows.tolist(), strict=True)
        return [(self.a.words[a_row], self.b.words[b_row]) for a_row, b_row in rows]

    @property
    def fewest(self) -> int:
        """These spaces need this many rows for a score."""
        return max(self.a.dim + 2, self.b.dim + 2, _FEWEST_ROWS)

    def coverage(self) -> tuple[float, float]:
        return len(np.unique(self.a_rows)) / len(self.a), len(np.unique(self.b_rows)) / len(self.b)

    def identical_share(self) -> float:
        return sum(a.lower() == b.lower() for a, b in self.word_pairs) / len(self)

    @property
    def noun(self) -> str:
        return "words" if self.a.keys_are == self.b.keys_are == "words" else "items"

    def in_blocks(self, rows: int = 1 << 14) -> Iterator["SharedVocabulary"]:
        """Yield runs of rows, so that a large matrix is never copied whole."""
        return (self.take(np.arange(start, min(start + rows, len(self)))) for start in range(0, len(self), rows))

    def take(self, picks: Ints | Mask) -> "SharedVocabulary":
        return replace(self, a_rows=self.a_rows[picks], b_rows=self.b_rows[picks])

    def sample(self, size: int, seed: int) -> "SharedVocabulary":
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:size]))


def shared_words(spaces: Sequence[Space]) -> list[str]:
    """Return the words of all spaces, sorted so that seeded draws are the same whichever space comes first."""
    return sorted(set(spaces[0].words).intersection(*(space.words for space in spaces[1:])))


def rows_of(space: Space, words: Collection[str]) -> Ints:
    return np.fromiter(map(space.index.__getitem__, words), np.int64, len(words))


def pair_by_word(a: Space, b: Space) -> SharedVocabulary:
    words = shared_words([a, b])
    return SharedVocabulary(a, b, rows_of(a, words), rows_of(b, words))


def pair_rows(a: Space, b: Space, lexicon: Lexicon | None = None) -> tuple[SharedVocabulary, list[CodedWarning]]:
    """Pair the rows through the dictionary, or else by spelling. Raise an error if there are too few to score."""
    _require_pairable(a, b)
    if lexicon:
        lexicon, reversal = lexicon.oriented(a, b)
        shared = SharedVocabulary(a, b, *lexicon.rows(a, b))
        warnings = [*lexicon.warnings, *reversal]
    else:
        respelled, warnings = matching_case([a, b])
        shared = pair_by_word(*respelled)
        if not same_language(*respelled):
            text = f"{a.name} and {b.name} seem to be in different languages, so the only pairs are words"
            warnings.append(
                CodedWarning("different-languages", f"{text} spelled alike, often by accident. Give `dictionary`.")
            )
    if len(shared) < shared.fewest:
        error = TooLittleText if (a.settings or b.settings) and not lexicon else InputError
        raise error(_explain_too_few(replace(shared, a=a, b=b), lexicon))
    return shared, warnings


def matching_case(spaces: Sequence[Space]) -> tuple[list[Space], list[CodedWarning]]:
    """Lower-case the cased spaces if any other is lower-cased, which would otherwise lose every name and noun.

    Items have no case, but their numbers may be spelled in several ways.
    """
    if any(space.keys_are != "words" for space in spaces):
        matched = set(spaces[0].words).intersection(*(space.words for space in spaces[1:]))
        return [space if space.keys_are == "words" else _with_plain_numbers(space, matched) for space in spaces], []
    cased = [space.is_cased for space in spaces]
    if all(cased) or not any(cased):
        return list(spaces), []
    text = (
        "has capitals where another input has none, so its words were matched in lower case. "
        "Of forms such as Apple and apple, only the commonest is scored."
    )
    warnings = [CodedWarning("case-folded", f"{space.name} {text}") for space in spaces if space.is_cased]
    return [_lower_cased(space) if space.is_cased else space for space in spaces], warnings


def without_repeats(shared: SharedVocabulary) -> SharedVocabulary:
    """Keep each vector under one key only. The result is `shared` itself if no vector repeats."""
    copies = copies_of_pairs(shared)
    return shared if copies.all() else shared.take(copies > 0)


def copies_of_pairs(shared: SharedVocabulary) -> Ints:
    return count_copies([shared.a.vectors, shared.b.vectors], [shared.a_rows, shared.b_rows])


def count_copies(matrices: Sequence[Floats], paired_rows: Sequence[Ints]) -> Ints:
    """Count, for each pair of rows, the pairs that equal it on every side, itself included.

    The count is 0 if a pair of earlier rows has one of its vectors under another key. A word that a dictionary pairs
    several times has one key, and is no repeat.
    """
    sides = list(zip(matrices, paired_rows, strict=True))
    copies = np.ones(len(paired_rows[0]), np.int64)
    suspects = np.any([_may_repeat(matrix, rows) for matrix, rows in sides], axis=0)
    row_of_vector: dict[tuple[int, bytes], int] = {}
    pair_of_vectors: dict[tuple[tuple[int, bytes], ...], int] = {}
    commonest_first = np.argsort(np.sum(paired_rows, axis=0), kind="stable")
    for pair in commonest_first[suspects[commonest_first]].tolist():
        vectors = {(side, _digest(matrix[rows[pair]])): rows[pair] for side, (matrix, rows) in enumerate(sides)}
        if all(row_of_vector.get(vector, row) == row for vector, row in vectors.items()):
            row_of_vector.update(vectors)
            pair_of_vectors[tuple(vectors)] = pair
            continue
        copies[pair] = 0
        if tuple(vectors) in pair_of_vectors:
            copies[pair_of_vectors[tuple(vectors)]] += 1
    return copies


def _at_least_float32(vectors: Floats) -> Floats:
    return np.asarray(vectors, np.result_type(vectors.dtype, np.float32))


def _require_pairable(a: Space, b: Space) -> None:
    for warning in (*a.warnings, *b.warnings):
        if getattr(warning, "code", None) == UNSURE_KEYS:
            raise InputError(str(warning))
    a_has, b_has = (space.keys_are if space.keys_are.endswith("rows") else "keys" for space in (a, b))
    if a_has != b_has:
        text = f"{a.name} has {a_has} and {b.name} has {b_has}"
        raise InputError(f"{text}, so rows cannot be paired by their place. Give `keys`.")


def _explain_too_few(shared: SharedVocabulary, lexicon: Lexicon | None) -> str:
    a, b = shared.a, shared.b
    dim = max(a.dim, b.dim)
    counted = f"{len(shared):,} pairs of {lexicon.name}" if lexicon else f"{len(shared):,} {shared.noun}"
    why = f"for {dim} dimensions: CCA would be 1 whatever the text" if len(shared) < dim + 2 else "to score"
    advice = ["Give more text, or lower `min_count` or `dim`." if a.settings or b.settings else "Use larger spaces."]
    if a.word_counts and b.word_counts and not lexicon and same_language(a, b):
        advice = [suggest_settings([a, b])]
    if lexicon and lexicon.pairs:
        in_a = sum(a.find(word) is not None for word, _ in lexicon.pairs)
        in_b = sum(b.find(word) is not None for _, word in lexicon.pairs)
        advice.append(
            f"Of the dictionary's {len(lexicon.pairs):,} pairs, {in_a:,} have their first word in {a.name} and "
            f"{in_b:,} their second in {b.name}; check its languages and form."
        )
    elif not same_language(a, b) and all(is_word(word) for space in (a, b) for word in _some_keys(space)):
        advice.append("They seem to be in different languages: give `dictionary`.")
    shapes = [shape_of_keys(space.words) for space in (a, b)]
    if len(a) and len(b) and shapes[0] != shapes[1]:
        advice.append(f"Most keys of {a.name} {shapes[0]}, and most of {b.name} {shapes[1]}: spell them alike.")
    return f"{a.name} and {b.name} share {counted}, too few {why}. {' '.join(advice)}"


def _some_keys(space: Space) -> tuple[str, ...]:
    return (*space.words[:1], *space.words[20:100:20])


def _with_plain_numbers(space: Space, matched: Collection[str]) -> Space:
    """Give each key that is not yet `matched` its number's plain spelling, unless another key has that."""
    keys, taken = list(space.words), set(space.words)
    for row, key in enumerate(space.words):
        plain = key if key in matched else plain_number(key)
        if plain not in taken:
            keys[row] = plain
            taken.add(plain)
    return replace(space, words=tuple(keys)) if len(taken) > len(space) else space


def _lower_cased(space: Space) -> Space:
    """Of "Apple" and "apple", the commoner form stands for both."""
    rows: dict[str, int] = {}
    for row, word in enumerate(space.words):
        rows.setdefault(word.lower(), row)
    counts: Counter[str] = Counter()
    for word, count in (space.word_counts or {}).items():
        counts[word.lower()] += count
    vectors = space.vectors[list(rows.values())]
    return replace(space, words=tuple(rows), vectors=vectors, word_counts=dict(counts.most_common()) or None)


def _may_repeat(matrix: Floats, rows: Ints) -> Mask:
    distinct_rows, places = np.unique(rows, return_inverse=True)
    starts = matrix[distinct_rows, : len(_SCREENING_WEIGHTS)]
    sums = (starts * _SCREENING_WEIGHTS[: starts.shape[1]]).sum(axis=1)
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    return sizes[groups][places] > 1


def _digest(vector: Floats) -> bytes:
    """Adding zero turns -0.0 into 0.0."""
    return hashlib.blake2b((vector + 0.0).tobytes(), digest_size=16).digest()
