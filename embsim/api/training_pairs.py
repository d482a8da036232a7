"""Training and test words for a mapping."""

import numpy as np

from embsim.errors import CodedWarning, InputError
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.lmd import Examples
from embsim.measures.shared_vocabulary import pair_rows
from embsim.spaces.space import Space

_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT = 1500
_FEWEST_WORDS = 5


def split_examples(
    source: Space, target: Space, training: Lexicon | None, testing: Lexicon | None, seed: int
) -> tuple[Examples, Examples, list[CodedWarning]]:
    """Without a test dictionary, some source words are held out with all their translations."""
    train, warnings = _examples(source, target, training)
    if testing:
        test, more = _examples(source, target, testing)
        warnings += more
        if seen := len(np.intersect1d(train.source_rows, test.source_rows)):
            text = f"{seen:,} test words are in the training dictionary too, which flatters the test score."
            warnings.append(CodedWarning("test-words-seen", text))
    else:
        words = np.random.default_rng(seed).permutation(np.unique(train.source_rows))
        if len(words) < _FEWEST_WORDS:
            raise InputError(f"Only {len(words)} words of {source.name} are paired, too few to hold any out.")
        held = min(round(len(words) * _HELD_OUT_SHARE), _MOST_HELD_OUT)
        train, test = train.of_words(words[held:]), train.of_words(words[:held])
    if len(train) < source.dim:
        text = f"{len(train):,} pairs cannot pin down a mapping of {source.dim} dimensions."
        warnings.append(CodedWarning("few-training-pairs", text))
    return train, test, warnings


def _examples(source: Space, target: Space, lexicon: Lexicon | None) -> tuple[Examples, list[CodedWarning]]:
    if lexicon is None:
        shared, warnings = pair_rows(source, target)
        # The shared words may be of lower-cased copies, whose rows differ.
        return Examples(*Lexicon("", tuple(shared.word_pairs)).rows(source, target)), warnings
    lexicon, warnings = lexicon.oriented(source, target)
    source_rows, target_rows = lexicon.rows(source, target)
    if not len(source_rows):
        raise InputError(f"No pair of {lexicon.name} is in both {source.name} and {target.name}. Check its languages.")
    listed = {word if (row := source.find(word)) is None else row for word, _ in lexicon.pairs}
    return Examples(source_rows, target_rows, len(np.unique(source_rows)) / len(listed)), [*lexicon.warnings, *warnings]
