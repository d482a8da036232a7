"""Some reference and new documents side by side: what may move in a test of them, and what changed."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Ints
from embsim.measures import drift as statistics
from embsim.measures.dependence import Dependence, OrderedLines, find_dependence
from embsim.measures.drift import LabelledCounts
from embsim.measures.novelty import Novelty, estimate_new_share, foreignness
from embsim.measures.stretches import STRETCHES, stretches_of, words_moved_throughout
from embsim.measures.subjects import marking_words
from embsim.tasks.drift.pooled import PooledSample

_MARKER_T = 2.5


@dataclass(frozen=True, eq=False)
class Contrast:
    counts: LabelledCounts
    """What is tested."""
    by_meaning: LabelledCounts
    """What the shares and the examples go by."""
    words: LabelledCounts | None
    """The documents' own words, if those are not what is tested."""
    in_order: tuple[Ints, Ints]
    """The rows of the reference and of the new side, as they stand in their corpora."""
    dependence: Dependence

    @classmethod
    def of(cls, sample: PooledSample, rows: Ints, by_document: bool) -> "Contrast":
        """Documents that have been named are taken to be independent."""
        counts, words = sample.counts.take(rows), None
        by_meaning = counts if sample.features == "words" else sample.by_meaning.take(rows)
        if sample.features == "vectors":
            counts, words = by_meaning, counts
        order = np.argsort(sample.details["place"].to_numpy()[rows])
        in_order = order[~counts.is_new[order]], order[counts.is_new[order]]
        lines = (OrderedLines.of(counts.counts[side]) for side in in_order)
        return cls(counts, by_meaning, words, in_order, Dependence() if by_document else find_dependence(*lines))

    @property
    def sides(self) -> tuple[sp.csr_matrix, sp.csr_matrix]:
        reference, new = self.in_order
        return self.counts.counts[reference], self.counts.counts[new]

    def novelty(self, rng: np.random.Generator) -> Novelty:
        if not self.dependence.needs_stretches:
            return estimate_new_share(self.by_meaning, rng)
        stretches = STRETCHES * self.counts.is_new.astype(np.int64)
        for rows, side in zip(self.in_order, self.sides, strict=True):
            stretches[rows] += stretches_of(side)
        return estimate_new_share(self.by_meaning, rng, stretches)

    def foreign_first(self, novelty: Novelty) -> Ints:
        rows = np.flatnonzero(self.counts.is_new)
        return rows[np.argsort(-foreignness(self.by_meaning, novelty)[rows], kind="stable")]

    def moved_words(self, novelty: Novelty, foreign_first: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the words that came and went. Few words of a topic are certain alone, so its markers are added."""
        changed = round((novelty.share + novelty.shifted_share) * len(foreign_first))
        if self.words:  # in another language, only the new side's other documents can show what marks these
            presence = self.words.presence
            return marking_words(presence[foreign_first[:changed]], presence[foreign_first]), np.arange(0)
        markers = statistics.marker_words(self.counts, foreign_first[:changed])
        if self.dependence.needs_stretches:
            came, went = words_moved_throughout(*self.sides)
            beyond_one_page, _ = words_moved_throughout(*self.sides, _MARKER_T)
            markers = markers[np.isin(markers, beyond_one_page)]
        else:
            came, went = statistics.moved_words(self.counts, rng)
        return np.concatenate([came, markers[~np.isin(markers, came)]]), went
