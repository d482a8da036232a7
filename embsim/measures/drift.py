"""The drift test: do new documents differ from the reference by more than a random division of them all would?

1. Six statistics, each for another kind of drift, are computed for the real labels and for many shuffles of them.
2. Each statistic becomes minus the log of its p-value, and the six are added up, as in Fisher's method.
   If the documents have vectors, the sum is set against two statistics of those, and the most surprising counts.
3. The test's p-value is the share of labellings whose sum is at least that of the real one.

`combined_statistic` takes steps 1 and 2, and `adjusted_p_values` step 3. What the statistics rest on, such as each
document's neighbours, is worked out without the labels, so the test is exact. Throughout, `labels` has a row for each
document and a column for each labelling, with 1 for new and 0 for reference; and `by_word` is a matrix of words by
documents.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.clustering import nearest_rows, tf_idf_topics
from embsim.measures.deviance import signed_deviance
from embsim.measures.vector_drift import Neighbourhoods
from embsim.threads import lazy

VERSION = 2  # raise it when the same documents would give another result
_BLOCK_SIZE = 1000  # labellings, and words, that are held at once
_SKEW = 0.01  # the new side's share of the mixture that it is compared with
_USUAL_LENGTH = 90  # in distinct words; with documents this long, the skew divergence weighs as much as the others
_MOST_LENGTH_RATIO = 3
_HANDICAP = np.log(6)  # a small subject is the hardest to find, so its statistic gets most of the level

_TOPICS = 40
_NEIGHBOURHOOD_SIZES = (4, 8, 16, 32, 64)
_MOST_CENTRES = 2000
_ENRICHED_DEVIANCE = 3.0  # of a neighbourhood

_FALSE_DISCOVERY_RATE = 0.05
_SHUFFLES_FOR_WORDS = 100
_SMALLEST_RATIO = 1.5  # between a word's rates on the two sides, for it to be named
_GROWING_DEVIANCE = 5.0
_MARKING_DEVIANCE = 15.0


@dataclass(frozen=True, eq=False)
class LabelledCounts:
    """Both sides' documents. `counts` is a matrix of documents by words."""

    counts: sp.csr_matrix
    is_new: Mask
    vectors: Floats | None = None
    """Of length 1, if the documents have embeddings."""

    @lazy
    def presence(self) -> sp.csr_matrix:
        """A cell is 1 where the document holds the word."""
        return self.counts.sign()

    def take(self, rows: Ints | Mask) -> "LabelledCounts":
        return LabelledCounts(
            self.counts[rows], self.is_new[rows], None if self.vectors is None else self.vectors[rows]
        )

    def shuffled_labels(self, count: int, rng: np.random.Generator) -> Floats:
        return np.ascontiguousarray(rng.permuted(np.tile(self.is_new, (count, 1)), axis=1).T, np.float32)


def combined_statistic(documents: LabelledCounts, permutations: int, rng: np.random.Generator) -> Floats:
    """Return the combined statistic of the real labels, followed by that of each shuffle."""
    counts = documents.counts[:, documents.counts.getnnz(0) > 0]
    counts_by_word = counts.T.tocsr()
    recurring = counts[:, counts.getnnz(0) > 1]
    presence_by_word = recurring.sign().T.tocsr()
    rings = _neighbour_rings(tf_idf_topics(recurring.sqrt(), _TOPICS, rng), rng)
    by_meaning = None if documents.vectors is None else Neighbourhoods.of(documents.vectors, rng)

    blocks, blocks_by_meaning = [], []
    for start in range(0, permutations + 1, _BLOCK_SIZE):
        labels = documents.shuffled_labels(min(_BLOCK_SIZE, permutations + 1 - start), rng)
        if start == 0:
            labels[:, 0] = documents.is_new
        skew = _divergence(counts_by_word.sqrt(), labels, _skew_term)
        hellinger = _divergence(counts_by_word, labels, _hellinger_term)
        bhattacharyya, top_word = _word_statistics(presence_by_word, labels)
        top_neighbourhood, all_neighbourhoods = _neighbourhood_statistics(rings, labels)
        blocks.append([skew, hellinger, bhattacharyya, top_word, top_neighbourhood, all_neighbourhoods])
        if by_meaning:
            blocks_by_meaning.append([by_meaning.enrichment(labels), by_meaning.shift(labels)])
    surprises = [_surprise(statistic) for statistic in np.hstack(blocks)]

    # A few long documents bring many words of their own, which the skew divergence sees, but fill no neighbourhood.
    mean_length = counts.nnz / counts.shape[0]
    surprises[0] *= min(mean_length / _USUAL_LENGTH, _MOST_LENGTH_RATIO) ** 3
    of_words = sum(surprises[1:], surprises[0])
    if not by_meaning:
        return of_words
    enrichment, shift = map(_surprise, np.hstack(blocks_by_meaning))
    return np.max([enrichment, shift - _HANDICAP, _surprise(of_words) - _HANDICAP], axis=0)


def adjusted_p_values(evidence: Sequence[Floats]) -> list[float]:
    """Return a p-value for each of several tests on disjoint documents, corrected by Westfall and Young's maximum."""
    null = np.max(evidence, axis=0)[1:]
    return [float(1 + (null >= test[0] - 1e-9).sum()) / len(test) for test in evidence]


def moved_words(documents: LabelledCounts, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the words that grew commoner and those that grew rarer by more than chance, surest first."""
    shuffles = documents.shuffled_labels(_SHUFFLES_FOR_WORDS, rng)
    labels = np.column_stack([documents.is_new, shuffles]).astype(np.float32)
    document_frequency = documents.presence.getnnz(0).astype(np.float32)
    in_new = documents.presence.T @ labels
    share = _new_share_of_cells(documents.presence.T, labels)
    deviances = signed_deviance(in_new, document_frequency[:, None], share)
    commoner, rarer = _discoveries(deviances), _discoveries(-deviances)

    # With many documents a slight change is certain too, so the rates must also lie well apart.
    new_rate = in_new[:, 0] * (1 - share[0])
    reference_rate = (document_frequency - in_new[:, 0]) * share[0]
    rose = new_rate >= _SMALLEST_RATIO * reference_rate
    fell = reference_rate >= _SMALLEST_RATIO * new_rate
    return commoner[rose[commoner]], rarer[fell[rarer]]


def marker_words(documents: LabelledCounts, picked: Ints) -> Ints:
    """Return the words that mark the `picked` new documents and grew commoner. They describe, and prove nothing."""
    marking = _deviance_in_rows(documents.presence, picked)
    growing = _deviance_in_rows(documents.presence, documents.is_new)
    order = np.argsort(-marking - growing, kind="stable")
    return order[(marking[order] > _MARKING_DEVIANCE) & (growing[order] > _GROWING_DEVIANCE)]


def surging_words(reference: Ints, new: Ints, sizes: tuple[int, int], most: int = 200) -> tuple[Ints, Floats]:
    """From document frequencies, return the most enriched words and Fisher's exact p-values, Bonferroni-corrected."""
    from scipy.stats import hypergeom  # a second to import, which most studies can do without

    _, new_size = sizes
    totals = reference + new
    top = np.argsort(-signed_deviance(new, totals, np.array(new_size / sum(sizes))), kind="stable")[:most]
    top = top[has_grown(reference[top], new[top], sizes)]
    uncorrected = hypergeom.sf(new[top] - 1, sum(sizes), totals[top], new_size)
    return top, np.minimum(uncorrected * np.count_nonzero(totals), 1)


def has_grown(reference: Ints, new: Ints, sizes: tuple[int, int]) -> Mask:
    """From document frequencies, tell which words' rates rose by enough to be named."""
    reference_size, new_size = sizes
    return new * reference_size >= _SMALLEST_RATIO * reference * new_size


def mix_p_value(reference: Ints, new: Ints, permutations: int, rng: np.random.Generator) -> float:
    """Test whether the segments' shares of the documents differ, given each side's documents by segment."""
    totals = reference + new
    in_new = np.vstack([new, rng.multivariate_hypergeometric(totals, new.sum(), permutations)])
    deviances = signed_deviance(in_new, totals, new.sum() / totals.sum())
    return adjusted_p_values([np.abs(deviances).sum(axis=1)])[0]


def _divergence(by_word: sp.csr_matrix, labels: Floats, term: Callable[[Floats, Floats], Floats]) -> Floats:
    """Sum a `term` over the words, which takes their relative frequencies in the new documents and in the reference."""
    lengths = by_word.sum(axis=0).A1
    new_length = np.maximum(lengths @ labels, 1)
    reference_length = np.maximum(lengths @ (1 - labels), 1)
    # The words that only one document has all move with it, so they count as one word.
    recurs = by_word.getnnz(1) > 1
    singletons = by_word[~recurs].sum(axis=0).A1 @ labels / new_length
    total = term(singletons, np.zeros_like(singletons)).astype(np.float64)
    recurring = by_word[recurs]
    for start in range(0, recurring.shape[0], _BLOCK_SIZE):
        block = recurring[start : start + _BLOCK_SIZE]
        in_new = block @ labels
        in_reference = np.maximum(block @ np.ones((len(labels), 1), np.float32) - in_new, 0)
        total += term(in_new / new_length, in_reference / reference_length).sum(axis=0, dtype=np.float64)
    return total


def _skew_term(new: Floats, reference: Floats) -> Floats:
    """Lee's skew divergence gives most weight to the words that the reference lacks."""
    return -new * np.log(_SKEW + (1 - _SKEW) * reference / np.maximum(new, 1e-12))


def _hellinger_term(new: Floats, reference: Floats) -> Floats:
    """Only the words that grew commoner count."""
    return np.square(np.maximum(np.sqrt(new) - np.sqrt(reference), 0))


def _word_statistics(by_word: sp.csr_matrix, labels: Floats) -> tuple[Floats, Floats]:
    """Return minus the Bhattacharyya overlap of the document frequencies, and the most enriched word's deviance."""
    share = _new_share_of_cells(by_word, labels)
    overlap, largest = np.zeros((2, labels.shape[1]))
    for start in range(0, by_word.shape[0], _BLOCK_SIZE):
        block = by_word[start : start + _BLOCK_SIZE]
        in_new = block @ labels
        document_frequency = block.getnnz(1)[:, None].astype(np.float32)
        overlap += np.sqrt(in_new * (document_frequency - in_new)).sum(axis=0, dtype=np.float64)
        largest = np.maximum(largest, signed_deviance(in_new, document_frequency, share).max(axis=0))
    return -overlap / np.sqrt(share * (1 - share)), largest


def _new_share_of_cells(by_word: sp.spmatrix, labels: Floats) -> Floats:
    """Return the share of a word that new documents hold by chance. It allows for their being longer or shorter."""
    return np.clip(by_word.getnnz(0).astype(np.float32) @ labels / max(by_word.nnz, 1), 1e-6, 1 - 1e-6)


def _neighbourhood_statistics(rings: Sequence[sp.csr_matrix], labels: Floats) -> tuple[Floats, Floats]:
    """Return the deviance of the neighbourhood richest in new documents, and the excess of all large enriched ones."""
    share = labels[:, 0].mean()
    new_neighbours = np.zeros((rings[0].shape[0], labels.shape[1]), np.intp)
    size = 0
    largest = np.zeros(labels.shape[1])
    excess_by_size = []
    for ring in rings:
        new_neighbours += (ring @ labels).astype(np.intp)
        size += ring.getnnz(1)[0]
        deviance_by_count = signed_deviance(np.arange(size + 1), size, share).astype(np.float32)
        deviances = deviance_by_count[new_neighbours]
        largest = np.maximum(largest, deviances.max(axis=0))
        excess_by_size.append(np.maximum(deviances - _ENRICHED_DEVIANCE, 0).sum(axis=0, dtype=np.float64))
    return largest, np.sum(excess_by_size[-2:], axis=0)


def _neighbour_rings(topics: Floats, rng: np.random.Generator) -> list[sp.csr_matrix]:
    """For each size of neighbourhood, mark the neighbours that it adds, in a matrix of sampled centres by documents."""
    documents = len(topics)
    sizes = [size for size in _NEIGHBOURHOOD_SIZES if size <= documents / 2] or [1]
    centres = rng.permutation(documents)[:_MOST_CENTRES]
    tie_breaks = rng.random(documents, np.float32) * 1e-5
    nearest = nearest_rows(topics[centres], topics, sizes[-1], tie_breaks)
    rings = []
    for members in np.split(nearest, sizes[:-1], axis=1):
        ones = np.ones(members.size, np.float32)
        offsets = np.arange(0, members.size + 1, members.shape[1])
        rings.append(sp.csr_matrix((ones, members.ravel(), offsets), (len(centres), documents)))
    return rings


def _surprise(statistic: Floats) -> Floats:
    """Return minus the log of each labelling's p-value, from its rank among them all.

    Ranks stop at one in the number of shuffles, which would let several quiet statistics outvote one that is certain.
    So the top is continued as an exponential tail, in which p keeps falling as from the 90th percentile to the 99th.
    """
    from scipy.stats import rankdata

    surprise = -np.log(rankdata(-statistic, "max") / len(statistic))
    p90, p99 = np.quantile(statistic, [0.9, 0.99], method="lower")
    if p99 <= p90:
        return surprise
    extrapolated = np.log(10) * (2 + (statistic - p99) / (p99 - p90))
    return np.where(statistic > p99, np.maximum(surprise, extrapolated), surprise)


def _discoveries(scores: Floats) -> Ints:
    """Return the rows with the highest real score (column 0), as far as the shuffles' scores show few to be false."""
    order = np.argsort(-scores[:, 0], kind="stable")
    null = np.sort(scores[:, 1:], axis=None)
    expected_false = (len(null) - np.searchsorted(null, scores[order, 0])) / _SHUFFLES_FOR_WORDS
    passing = np.flatnonzero(expected_false <= _FALSE_DISCOVERY_RATE * (np.arange(len(order)) + 1))
    return order[: passing.max(initial=-1) + 1]


def _deviance_in_rows(presence: sp.csr_matrix, rows: Ints | Mask) -> Floats:
    subset = presence[rows]
    share = np.clip(subset.nnz / presence.nnz, 1e-6, 1 - 1e-6)
    return signed_deviance(subset.getnnz(0), presence.getnnz(0), np.array(share))
