"""The test of words' next neighbours, for corpora that are too small for their halves' spaces to show a change."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.corpus.excerpt import EXCERPT_TOKENS
from embsim.corpus.lines import Lines, concatenate
from embsim.measures.contexts import ContextGaps, RunningText, context_gaps
from embsim.measures.shared_vocabulary import SharedVocabulary
from embsim.tasks.inputs import CorpusInput


def gaps_of_shared_words(a: CorpusInput, b: CorpusInput, shared: SharedVocabulary) -> ContextGaps:
    """Return the gap of each row of `shared`."""
    sides = _lines_in_order(a), _lines_in_order(b)
    shared_words = pa.array([word for word, _ in shared.word_pairs], sides[0].words.type)
    # Sorted, so that words of equal counts rank alike on every engine.
    vocabulary = pc.unique(pa.concat_arrays([shared_words, *(lines.words for lines in sides)])).sort()
    first, second = (RunningText(lines.places_in(vocabulary)[lines.ids], lines.lengths) for lines in sides)
    found = context_gaps(first, second, len(vocabulary))
    return replace(found, gaps=found.gaps[pc.index_in(shared_words, vocabulary).to_numpy()])


def _lines_in_order(source: CorpusInput) -> Lines:
    """Return a bounded sample: in its own order if neighbours are alike, and else shuffled by document."""
    with source.tokenised() as corpus:
        keeps_order = corpus.has_dependent_lines
        lines = concatenate(corpus.cut_to(EXCERPT_TOKENS).lines.map(Lines.without_unused_words).collect())
    order = lines.places if keeps_order and lines.places is not None else lines.units
    return lines.take(np.lexsort((lines.keys, order)))
