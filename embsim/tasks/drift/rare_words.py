"""Words that are too rare to stand out in a sample, but are certain in all the documents."""

import numpy as np

from embsim.measures import drift as statistics
from embsim.measures.dependence import Dependence
from embsim.measures.word_runs import words_come_in_runs
from embsim.tasks.drift.pooled import PooledSample
from embsim.tasks.drift.sides import Side, buckets_of

FOR_RARE_WORDS = 0.2
"""Where the test sees only a sample, this share of its level goes to the words of all documents."""


def surging(
    reference: Side, new: Side, sample: PooledSample, dependence: Dependence, alpha: float
) -> tuple[list[int], float]:
    """Return those words, and the least p-value."""
    sizes = reference.stats.documents, new.stats.documents
    frequencies = reference.document_frequency, new.document_frequency
    if _is_in_runs(reference, new, dependence):
        # A common word has more runs as it grows rarer, so its documents must have grown too.
        frequencies = reference.runs, new.runs * statistics.has_grown(*frequencies, sizes)
    buckets, p_values = statistics.surging_words(*frequencies, sizes)
    # A bucket is named by the commonest of its words among the sample's new documents.
    in_new = sample.counts.presence[sample.counts.is_new].getnnz(0)
    rarest_first = np.argsort(in_new, kind="stable")[np.count_nonzero(in_new == 0) :]
    word_of_bucket = dict(zip(buckets_of(sample.words)[rarest_first].tolist(), rarest_first.tolist(), strict=True))
    certain = buckets[p_values <= alpha * FOR_RARE_WORDS].tolist()
    return [word_of_bucket[bucket] for bucket in certain if bucket in word_of_bucket], float(p_values.min(initial=1))


def _is_in_runs(reference: Side, new: Side, dependence: Dependence) -> bool:
    """Tell whether a word's documents depend on each other, which a sparse sample of them may be unable to show."""
    if reference.by_document and new.by_document:
        return False
    if dependence.needs_stretches or all(dependence.alike):
        return dependence.needs_stretches
    return all(
        is_alike or words_come_in_runs(side.document_frequency, side.runs, side.stats.documents)
        for side, is_alike in zip((reference, new), dependence.alike, strict=True)
    )
