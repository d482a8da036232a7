"""A target in another language than the pool, put into the pool's words by a dictionary."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from embsim.corpus.lines import Lines
from embsim.errors import CodedWarning, InputError
from embsim.mapping.lexicon import Lexicon
from embsim.measures.languages import same_language
from embsim.spaces.space import Space
from embsim.tasks.bridging import vocabulary_of


def in_the_pools_language(
    name: str, target: Lines, pool: Lines, lexicon: Lexicon | None
) -> tuple[Lines, list[CodedWarning]]:
    target_words, pool_words = vocabulary_of(name, target), vocabulary_of("the pool", pool)
    if lexicon:
        lexicon, about_direction = lexicon.oriented(target_words, pool_words)
        return _translated(target, lexicon, target_words, pool_words), [*lexicon.warnings, *about_direction]
    if same_language(target_words, pool_words):
        return target, []
    text = f"{name} seems to be in another language than most of the pool."
    return target, [
        CodedWarning("different-languages", f"{text} If it is, give `dictionary` or a multilingual `encoder`.")
    ]


def _translated(lines: Lines, lexicon: Lexicon, target: Space, pool: Space) -> Lines:
    """Replace each word by its translation that is commonest in the pool. Names and others without one stay."""
    target_rows, pool_rows = lexicon.rows(target, pool)
    if not len(target_rows):
        raise InputError(f"{lexicon.name} pairs no word of {target.name} with one of the pool. Check its languages.")
    into = {target.words[a]: pool.words[b] for a, b in zip(target_rows[::-1], pool_rows[::-1], strict=True)}
    coded = pc.dictionary_encode(
        pa.array([into.get(word, word) for word in lines.words.to_pylist()], pa.large_string())
    )
    return replace(lines, words=coded.dictionary, ids=coded.indices.to_numpy()[lines.ids])
