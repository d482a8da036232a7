"""Counts of words that one page cannot inflate, for corpora too large to be held and cut into stretches.

A word's run ends where many documents in a row lack it, as in the runs estimator of Smith and Weissman (1994). A word
that is scattered through a corpus has about as many runs as documents, and the word of one page has one.
"""

import numpy as np

from embsim.arrays import Ints
from embsim.compiled import kernel

_GAP = 256  # documents without the word
_RARE = 0.1  # the chance of a word within a gap, below which its runs tell of dependence
_EXCESS = 2.0  # times as many repeats within a gap as chance gives
_FEWEST_REPEATS = 50


@kernel
def count_runs(words: Ints, offsets: Ints, vocabulary: int) -> Ints:
    """Return each word's number of runs. `offsets` cut `words` into documents, which are in their order."""
    runs = np.zeros(vocabulary, np.int64)
    last_document = np.full(vocabulary, -_GAP - 1, np.int64)
    for document in range(len(offsets) - 1):
        for word in words[offsets[document] : offsets[document + 1]]:
            runs[word] += document - last_document[word] > _GAP
            last_document[word] = document
    return runs


def words_come_in_runs(document_frequency: Ints, runs: Ints, documents: int) -> bool:
    """Tell whether rare words recur nearby far more often than they would in shuffled documents."""
    chance = np.maximum(document_frequency - 1, 0) * (_GAP / documents)
    is_rare = chance < _RARE
    expected = document_frequency[is_rare] @ chance[is_rare]
    repeats = (document_frequency - runs)[is_rare].sum()
    return bool(repeats > _EXCESS * expected + _FEWEST_REPEATS)
