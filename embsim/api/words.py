"""How far each shared word, or each of a list, has moved between two corpora or spaces."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from embsim.api.embeddings import attempt_each, embed_input, engine_of, succeeded
from embsim.api.inputs import CorpusInput, Input, Source, resolve
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary, lexicon_from
from embsim.api.pair import masked_word
from embsim.api.vector_inputs import Keys
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.errors import InputError
from embsim.io.stores.locations import Location, PathLike
from embsim.io.word_lists import read_keys
from embsim.measures.changed_words import Changes, commonest_first
from embsim.measures.noise import Noise
from embsim.measures.shared_vocabulary import SharedVocabulary, pair_rows
from embsim.options import EngineOptions, OutputOptions, Settings, WordsOptions
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.results import Result, require_free, saved
from embsim.spaces.space import Space

_MOST_WORDS = 100_000
_SPLITS = 5
"""Into halves. With one, the seed decides for many words near the threshold."""


@dataclass(frozen=True)
class Word:
    word: str
    word_b: str
    distance: float
    excess: float
    neighbours_a: tuple[str, ...]
    neighbours_b: tuple[str, ...]
    significant: bool | None
    count_a: int | None
    count_b: int | None
    examples_a: tuple[str, ...]
    examples_b: tuple[str, ...]


@dataclass(frozen=True)
class Missing:
    word: str
    reason: str


@dataclass(frozen=True)
class Words(Result):
    command = "words"

    a: str
    b: str
    words: tuple[Word, ...] = field(repr=False)
    """By falling `excess`."""
    missing: tuple[Missing, ...]
    scored: int
    """How many there were before `top`."""
    significant: int | None
    """How many of those are. None if noise could not be measured."""
    listed: bool
    """Whether they were asked for by name."""
    keys_are: str
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...]
    engine: str


@accepts(WordsOptions, Settings, EngineOptions, OutputOptions)
def words(
    a: Source,
    b: Source,
    words: PathLike | Iterable[str] | None = None,
    *,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Words:
    """Score how differently each shared word is used, with its counts, neighbours and example lines.

    Parameters
    ----------
    a, b : path, URL, table, list of texts, matrix, Space or KeyedVectors
        Only corpora give examples and significance.
    words : list, or the path of one, optional
        The words of interest. Significance then allows for their number, and not for that of all words.
    dictionary, keys, out
        As for `compare`.

    Examples
    --------
    >>> found = embsim.words("scipy-1.txt", "wikipedia.txt", ["order", "numpy"], min_count=10, dim=50)
    >>> [each.word for each in found.words], [each.word for each in found.missing]
    (['order'], ['numpy'])
    """
    chosen, options = Settings.of(settings), WordsOptions.of(settings)
    masker = Masker(options.show_personal)
    require_free("words", out, settings)
    asked, lexicon = _asked(words, chosen), lexicon_from(dictionary, chosen)
    inputs = resolve([a, b], chosen, EngineOptions.of(settings), keys=keys)
    first, second = map(succeeded, attempt_each(lambda each: embed_input(each, True, _SPLITS), inputs))
    with stage("Scoring the words"):
        shared, warnings = pair_rows(first.space, second.space, lexicon)
        shared = commonest_first(shared)
        splits = zip(*((each.halves, *each.other_splits) for each in (first, second)), strict=False)
        changes = Changes.of(shared, *(Noise(shared, a, b) for a, b in splits if a and b))
        rows, missing = changes.most_changed_first(), list[Missing]()
        if asked is not None:
            own = {word: shared.a.find(word) for word in asked}
            rows = rows[np.isin(shared.a_rows[rows], [row for row in own.values() if row is not None])]
            paired = set(shared.a_rows[rows].tolist())
            unpaired = (word for word in asked if own[word] not in paired)
            missing = [Missing(masker.mask(word), _why(word, shared, bool(lexicon), masker)) for word in unpaired]
        if len(rows[: options.top]) > _MOST_WORDS:
            raise InputError(f"{len(rows):,} {shared.noun} are shared. Give `words`, or `top` up to {_MOST_WORDS:,}.")
        found = changes.described(rows[: options.top], len(rows))
    spelled = [each.word for each in found], [each.word_b for each in found]
    counts = ([(s.word_counts or {}).get(w) for w in own] for s, own in zip((shared.a, shared.b), spelled, strict=True))
    examples = (_examples(each, own, options) for each, own in zip(inputs, spelled, strict=True))
    shown = (masked_word(word, masker) for word in found)
    result = Words(
        a=first.space.name,
        b=second.space.name,
        words=tuple(Word(*vars(each).values(), *rest) for each, *rest in zip(shown, *counts, *examples, strict=True)),
        missing=tuple(missing),
        scored=len(rows),
        significant=None if changes.movement is None else sum(map(bool, changes.significant(rows, len(rows)))),
        listed=asked is not None,
        keys_are=shared.noun,
        inputs=(first.space.summary(), second.space.summary()),
        warnings=(*first.space.warnings, *second.space.warnings, *warnings),
        engine=engine_of([first.space, second.space]),
    )
    return saved(result, out, settings)


def _asked(given: PathLike | Iterable[str] | None, settings: Settings) -> list[str] | None:
    if given is None:
        return None
    listed = read_keys(Location.of(given), settings.encoding) if isinstance(given, str | os.PathLike) else given
    if len(getattr(listed, "shape", ())) > 1:
        raise InputError("`words` is a table. Give the column that holds them.")
    filled = (str(word).strip() for word in listed if isinstance(word, str | int | np.integer))
    if not (distinct := list(dict.fromkeys(unicodedata.normalize("NFC", word) for word in filled if word))):
        raise InputError("`words` lists none. Put one on each line.")
    return distinct


def _why(word: str, shared: SharedVocabulary, translated: bool, masker: Masker) -> str:
    settings = shared.a.settings
    if settings and (tokens := TOKENIZERS[settings.tokenizer].split(word)) not in ([word], [word.lower()]):
        pieces = ", ".join(tokens) if masker.mask(word) == word else "pieces"
        became = f"cuts it into {pieces}" if tokens else "drops it"
        return f"`tokenizer={settings.tokenizer}` {became}" + "; `tokenizer=whitespace` would not" * (" " not in word)
    lacking = [each for each in (shared.a, shared.b)[: 2 - translated] if each.find(word) is None]
    return "; ".join(_lack(word, each) for each in lacking) or f"no translation of it is in {shared.b.name}"


def _lack(word: str, space: Space) -> str:
    if not (space.word_counts and space.settings and space.statistics):
        return f"not in {space.name}"
    if not (count := space.word_counts.get(word) or space.word_counts.get(word.lower())):
        all_counted = sum(space.word_counts.values()) == space.statistics.tokens
        return f"{'not' if all_counted else 'rare or not'} in {space.name}"
    if count < space.settings.min_count:
        times = "once" if count == 1 else f"{count:,} times"
        return f"seen {times} in {space.name}, below `min_count={space.settings.min_count}`"
    return f"beyond `max_vocab`, or without any associate, in {space.name}"


def _examples(source: Input, wanted: Sequence[str], options: WordsOptions) -> list[tuple[str, ...]]:
    from embsim.pipeline.example_lines import example_lines

    if options.hide_text or not wanted or not isinstance(source, CorpusInput):
        return [()] * len(wanted)
    with stage(f"{source.name}: finding examples"):
        texts, settings = source.texts(source.records()), source.settings
        tokenizer, masker = TOKENIZERS[settings.tokenizer], Masker(options.show_personal)
        return example_lines(texts, wanted, tokenizer, settings.seed, masker)
