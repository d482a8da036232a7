"""Pairing the words of two languages by their vectors from one multilingual encoder.

The pairs owe nothing to how the two corpora agree, so they do not flatter them as an induced dictionary's do.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import InputError
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.lmd import Translations

VERSION = 1  # raise it when the same vectors would give other pairs
MOST_WORDS = 20_000
_COMMONEST = 100
JUDGED_AMONG = 1000
LEAST_TRUST = 0.13
"""Between what an English and a multilingual MiniLM reach on the corpora of `benchmarks/`."""
_FUNCTION_WORDS, _NEAR_ENOUGH = 30, 0.56
"""The multilingual MiniLM reaches 0.6 or more in ten languages that it was trained on, and 0.52 in Swahili."""


@dataclass(frozen=True, eq=False)
class EncodedWords:
    """A corpus's commonest words, in their order."""

    name: str
    words: tuple[str, ...]
    vectors: Floats
    encoder: str
    revision: str | None

    def centred(self, count: int | None = None) -> Floats:
        """Return the first vectors without what the language's words have in common."""
        vectors = self.vectors[:count]
        return unit_rows(vectors - vectors.mean(axis=0))


def pair_words(a: EncodedWords, b: EncodedWords) -> Lexicon:
    """Return the words that are each other's nearest."""
    require_bridge(a, b)
    found = Translations.of(a.centred(), b.centred())
    pairs = ((a.words[row], b.words[found.rows[row]]) for row in np.flatnonzero(found.is_mutual))
    return Lexicon(f"the encoder {a.encoder}", tuple(pairs))


def require_bridge(a: EncodedWords, b: EncodedWords) -> float:
    """Refuse an encoder that does not know both languages, and else return how far it is trusted, from 0 to 1."""
    trust = trust_in(a, b)
    if trust < LEAST_TRUST:
        raise InputError(
            f"{a.name} and {b.name} are in different languages, and {a.encoder} does not seem to know both. Give a "
            "multilingual `encoder`, such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
        )
    return trust


def is_weak_bridge(a: EncodedWords, b: EncodedWords) -> bool:
    """Tell whether the very commonest words lack near translations, which they have whatever the subject."""
    similarities = a.centred(JUDGED_AMONG) @ b.centred(JUDGED_AMONG).T
    return any(np.median(side[:_FUNCTION_WORDS].max(axis=1)) < _NEAR_ENOUGH for side in (similarities, similarities.T))


def trust_in(a: EncodedWords, b: EncodedWords) -> float:
    """Return the commonest words' mean similarity to their mutual neighbours, and 0 for one that is spelled alike.

    Languages share their function words' meanings. An encoder that knows only one pairs by spelling, or loosely.
    """
    found = Translations.of(a.centred(JUDGED_AMONG), b.centred(JUDGED_AMONG))
    is_unlike = [word[:2] != b.words[found.rows[row]][:2] for row, word in enumerate(a.words[:_COMMONEST])]
    return float(np.mean((found.similarities * found.is_mutual)[:_COMMONEST] * is_unlike))
