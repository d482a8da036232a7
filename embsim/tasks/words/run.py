"""How far each shared word, or each of a list, has moved between two corpora or spaces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click
import numpy as np
from typing_extensions import Unpack

from embsim.arrays import Ints
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.errors import InputError
from embsim.io.stores.locations import PathLike
from embsim.io.vectors.reading import Keys
from embsim.io.word_lists import words_of_interest
from embsim.measures.changed_words import ChangedWord, Changes, commonest_first
from embsim.measures.noise import Noise
from embsim.measures.shared_vocabulary import SharedVocabulary, pair_rows
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.settings import Options
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, lexicon_from
from embsim.tasks.bridging import bridge_from, lexicon_between
from embsim.tasks.command import dictionary_flag, keys_flag, out_flag, task, task_command
from embsim.tasks.compare.pairs import masked_word, require_one_language
from embsim.tasks.embed.embedding import embed_all, engine_of, succeeded
from embsim.tasks.inputs import CorpusInput, Input, resolve
from embsim.tasks.results import Result, check_out, saved
from embsim.tasks.words import WordsOptions
from embsim.tasks.words.view import WordsView

_MOST_WORDS = 100_000
_SPLITS = 5
"""Divisions into halves. With one, the seed decides for many words near the threshold."""
_TOKENS_FOR_HALVES = 100_000
"""With fewer on either side, the halves' spaces seldom show a change, so words' next neighbours are tested too."""


@dataclass(frozen=True, kw_only=True)
class Word(ChangedWord):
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
    view_type = WordsView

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

    def to_pandas(self, table: str | None = None) -> Any:
        """Return the words, with lists of neighbours and examples, unless another table is named."""
        import pandas as pd

        return pd.DataFrame(self.to_dict()["words"]) if table in (None, "words") else super().to_pandas(table)


@task
def words(
    a: Source,
    b: Source,
    words: PathLike | Iterable[str] | None = None,
    *,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **options: Unpack[WordsOptions],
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
    >>> moved = embsim.words("scipy-1.txt", "wikipedia.txt", ["order", "numpy"], min_count=10, dim=50)
    >>> [word.word for word in moved.words], [word.word for word in moved.missing]
    (['order'], ['numpy'])
    """
    check_out(Words, out, options)
    masker = Masker(options["show_personal"])
    asked = None if words is None else words_of_interest(words, options.get("encoding"))
    encoder = bridge_from(options, dictionary)
    lexicon = lexicon_from(dictionary, options)
    inputs = resolve([a, b], options, keys)
    # A preset keeps the paper's spaces, but halves of dependent lines would call words changed that are not.
    inputs = [source.asking(find_documents=True) if isinstance(source, CorpusInput) else source for source in inputs]
    first, second = map(succeeded, embed_all(inputs, noise=True, splits=_SPLITS))
    lexicon = lexicon or lexicon_between(first.space, second.space, encoder)
    if not lexicon:
        require_one_language(first.space, second.space)
    with stage("Scoring the words"):
        shared, warnings = pair_rows(first.space, second.space, lexicon)
        shared = commonest_first(shared)
        splits = zip((first.halves, *first.other_splits), (second.halves, *second.other_splits), strict=False)
        noises = [Noise(shared, a, b) for a, b in splits if a and b]
        changes = Changes.of(shared, *noises)
        if not lexicon:
            changes = _with_contexts(changes, noises, *inputs)
        rows = changes.most_changed_first()
        unpaired: list[str] = []
        if asked is not None:
            rows, unpaired = _only_asked(rows, shared, asked)
        if len(rows[: options["top"]]) > _MOST_WORDS:
            raise InputError(f"{len(rows):,} {shared.noun} are shared. Give `words`, or `top` up to {_MOST_WORDS:,}.")
        changed = changes.described(rows[: options["top"]], len(rows))

    examples_a = _examples(inputs[0], [word.word for word in changed], options)
    examples_b = _examples(inputs[1], [word.word_b for word in changed], options)
    described = []
    for word, in_a, in_b in zip(changed, examples_a, examples_b, strict=True):
        count_a = (shared.a.word_counts or {}).get(word.word)
        count_b = (shared.b.word_counts or {}).get(word.word_b)
        shown = vars(masked_word(word, masker))
        described.append(Word(**shown, count_a=count_a, count_b=count_b, examples_a=in_a, examples_b=in_b))
    result = Words(
        a=first.space.name,
        b=second.space.name,
        words=tuple(described),
        missing=tuple(
            Missing(masker.mask(word), _why_missing(word, shared, bool(lexicon), masker)) for word in unpaired
        ),
        scored=len(rows),
        significant=None if changes.movement is None else sum(map(bool, changes.significant(rows, len(rows)))),
        listed=asked is not None,
        keys_are=shared.noun,
        inputs=(first.space.summary(), second.space.summary()),
        warnings=(*first.space.warnings, *second.space.warnings, *warnings),
        engine=engine_of([first.space, second.space]),
    )
    return saved(result, out, options)


@task_command(WordsOptions, WordsView)
@click.argument("a")
@click.argument("b")
@click.option("--words", "listed", metavar="FILE", help="Score these: one a line, or a column of a table.")
@dictionary_flag
@keys_flag
@out_flag("Write words.csv, results.json and report.html here.")
def command(a: str, b: str, listed: str | None, **options: Any) -> Words:
    return words(a, b, listed, **options)


def _with_contexts(changes: Changes, noises: Sequence[Noise], a: Input, b: Input) -> Changes:
    if changes.movement is None or not (isinstance(a, CorpusInput) and isinstance(b, CorpusInput)):
        return changes
    spaces = changes.shared.a, changes.shared.b
    if all(space.statistics and space.statistics.tokens >= _TOKENS_FOR_HALVES for space in spaces):
        return changes
    from embsim.tasks.words.contexts import gaps_of_shared_words

    if noises[0].is_lopsided:  # the spaces would call the ways of those few pages a change
        changes = replace(changes, movement=np.zeros(len(changes.shared)))
    return replace(changes, contexts=gaps_of_shared_words(a, b, changes.shared))


def _only_asked(rows: Ints, shared: SharedVocabulary, asked: Sequence[str]) -> tuple[Ints, list[str]]:
    """Return the rows of the asked words, and the words that have none."""
    row_in_a = {word: shared.a.find(word) for word in asked}
    rows = rows[np.isin(shared.a_rows[rows], [row for row in row_in_a.values() if row is not None])]
    paired = set(shared.a_rows[rows].tolist())
    return rows, [word for word in asked if row_in_a[word] not in paired]


def _why_missing(word: str, shared: SharedVocabulary, is_translated: bool, masker: Masker) -> str:
    settings = shared.a.settings
    tokens = TOKENIZERS[settings.tokenizer].tokens(word) if settings else [word]
    if settings and tokens not in ([word], [word.lower()]):
        pieces = ", ".join(tokens) if masker.mask(word) == word else "pieces"
        cause = f"`tokenizer={settings.tokenizer}` " + (f"cuts it into {pieces}" if tokens else "drops it")
        return cause if " " in word else f"{cause}; `tokenizer=whitespace` would not"
    sides = [shared.a] if is_translated else [shared.a, shared.b]
    lacks = [_lack(word, space) for space in sides if space.find(word) is None]
    return "; ".join(lacks) or f"no translation of it is in {shared.b.name}"


def _lack(word: str, space: Space) -> str:
    if not (space.word_counts and space.settings and space.statistics):
        return f"not in {space.name}"
    count = space.word_counts.get(word) or space.word_counts.get(word.lower())
    if not count:
        all_counted = sum(space.word_counts.values()) == space.statistics.tokens
        return f"{'not' if all_counted else 'rare or not'} in {space.name}"
    if count < space.settings.min_count:
        times = "once" if count == 1 else f"{count:,} times"
        return f"seen {times} in {space.name}, below `min_count={space.settings.min_count}`"
    return f"beyond `max_vocab`, or without any associate, in {space.name}"


def _examples(source: Input, wanted: Sequence[str], options: Options) -> list[tuple[str, ...]]:
    if options["hide_text"] or not wanted or not isinstance(source, CorpusInput):
        return [()] * len(wanted)
    from embsim.tasks.words.examples import example_lines

    with stage(f"{source.name}: finding examples"):
        return example_lines(source.read(), wanted, Masker(options["show_personal"]))
