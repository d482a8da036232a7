"""`min_count` and `dim` from the data, the same for all corpora that are compared.

Beyer, Kauermann and Schütze (2020) use 50 and 100 on 40M tokens. On less text, that leaves too few words to fit so
many dimensions, so both fall with the size of the smallest corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from embsim.arrays import Ints

_WORDS_A_DIMENSION = 12
"""Of each corpus, since two unrelated ones share about a third of their words."""
_FEWEST_WORDS = 60


@dataclass(frozen=True)
class Step:
    fewest_tokens: int
    min_count: int
    dim: int


_FOR_LITTLE_TEXT = Step(20_000, 5, 20), Step(5_000, 3, 10), Step(0, 2, 5)
STEPS = Step(1_000_000, 50, 100), Step(400_000, 20, 50), Step(100_000, 10, 50), *_FOR_LITTLE_TEXT
STEPS_FOR_A_DICTIONARY = Step(100_000, 10, 100), Step(100_000, 10, 50), *_FOR_LITTLE_TEXT
"""Its start needs many words that are spelled alike, and those are rare."""


@dataclass(frozen=True, eq=False)
class CountedCorpus:
    tokens: int
    counts: Ints
    """Of its commonest words."""
    is_complete: bool
    """Whether no rarer words were left uncounted."""

    def words_at(self, min_count: int) -> int:
        return int((self.counts >= min_count).sum())


def choose_settings(
    corpora: Sequence[CountedCorpus], min_count: int | None, dim: int | None, steps: Sequence[Step] = STEPS
) -> tuple[int, int]:
    """Return the highest step's `min_count` and `dim` that all corpora have the text for. Given ones are kept."""
    # A corpus too small for any space must not spoil the others'.
    deciding = [corpus for corpus in corpora if is_enough(corpus)] or corpora
    # A large corpus at a small one's count would have a matrix of millions of words.
    lowest_count = max((int(corpus.counts.min()) + 1 for corpus in corpora if not corpus.is_complete), default=1)
    for step in steps:
        chosen = min_count or max(step.min_count, min(lowest_count, STEPS[0].min_count)), dim or step.dim
        has_tokens = all(corpus.tokens >= step.fewest_tokens for corpus in deciding)
        if has_tokens and all(corpus.words_at(chosen[0]) >= _WORDS_A_DIMENSION * chosen[1] for corpus in deciding):
            break
    return chosen


def is_enough(corpus: CountedCorpus) -> bool:
    """Tell whether the corpus has the words for a space at the lowest step."""
    return corpus.words_at(STEPS[-1].min_count) >= _FEWEST_WORDS
