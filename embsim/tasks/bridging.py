"""Bridging languages with a multilingual encoder, which has to encode only each side's vocabulary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from embsim.encoders.encoder import Encoder, encoder_from
from embsim.engines.local import LocalEngine
from embsim.errors import InputError
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.pairing import JUDGED_AMONG, MOST_WORDS, EncodedWords, is_weak_bridge, pair_words, require_bridge
from embsim.measures.languages import same_language
from embsim.settings import Options
from embsim.spaces.space import Space
from embsim.tasks.embed.embedding import Embedding

if TYPE_CHECKING:
    from embsim.corpus.lines import Lines


@dataclass(frozen=True)
class Bridge:
    doubt: str | None
    """Why the encoder's vectors of the two languages may not be comparable."""

    @classmethod
    def between(cls, a: EncodedWords, b: EncodedWords) -> "Bridge":
        require_bridge(a, b)
        if not is_weak_bridge(a, b):
            return cls(None)
        return cls(
            f"{a.encoder} seems to know the language of {a.name} or of {b.name} only slightly, so it may take one "
            "subject for two. Give an `encoder` that was trained on both."
        )


def bridge_from(options: Options, dictionary: object) -> Encoder | None:
    if dictionary is not None and options.get("encoder") is not None:
        raise InputError("Give `dictionary` or `encoder`, and not both: each would pair the two languages' words.")
    return encoder_from(options)


def encoded_words(space: Space, encoder: Encoder, most: int = MOST_WORDS) -> EncodedWords:
    words = tuple(islice(space.words or space.word_counts or (), most))
    vectors = encoder.encode(words, LocalEngine(), space.name)
    return EncodedWords(space.name, words, vectors, encoder.name, encoder.revision)


def with_encoded_words(
    embeddings: Sequence[object], pairs: Sequence[tuple[int, int]], encoder: Encoder
) -> list[object]:
    """Encode the vocabulary of each embedding that meets another language, once. Errors stay as they are."""
    spaces = {place: side.space for place, side in enumerate(embeddings) if isinstance(side, Embedding)}
    across = {
        place
        for a, b in pairs
        if {a, b} <= spaces.keys() and not same_language(spaces[a], spaces[b])
        for place in (a, b)
    }
    return [
        replace(side, encoded=encoded_words(side.space, encoder))
        if place in across and isinstance(side, Embedding)
        else side
        for place, side in enumerate(embeddings)
    ]


def lexicon_between(a: Space, b: Space, encoder: Encoder | None) -> Lexicon | None:
    """Pair the words of two languages. One language needs nothing."""
    if not encoder or same_language(a, b):
        return None
    return pair_words(encoded_words(a, encoder), encoded_words(b, encoder))


def vocabulary_of(name: str, lines: "Lines") -> Space:
    """Return a space that has the words of these lines with their counts, and no vectors."""
    from embsim.corpus.statistics import WordCounts

    counts = WordCounts.of(lines).commonest(1)
    return Space(tuple(counts.words.to_pylist()), np.empty((len(counts), 0)), name, counts.as_dict())


def bridges_from(home: Space, others: Iterable[Space], encoder: Encoder) -> list[Bridge]:
    """Return one for each of the others that is in another language. An encoder that does not know it is refused."""
    foreign = [other for other in others if not same_language(home, other)]
    if not foreign:
        return []
    home_words = encoded_words(home, encoder, JUDGED_AMONG)
    return [Bridge.between(home_words, encoded_words(other, encoder, JUDGED_AMONG)) for other in foreign]
