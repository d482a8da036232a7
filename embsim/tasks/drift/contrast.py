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
from embsim.tasks.drift.sides import PooledSample


@dataclass(frozen=True, eq=False)
class Contrast:
    counts: LabelledCounts
    in_order: tuple[Ints, Ints]
    """The rows of the reference and of the new side, as they stand in their corpora."""
    dependence: Dependence

    @classmethod
    def of(cls, sample: PooledSample, rows: Ints, by_document: bool) -> "Contrast":
        """Documents that have been named are taken to be independent."""
        counts = sample.counts.take(rows)
        order = np.argsort(sample.details["place"].to_numpy()[rows])
        in_order = order[~counts.is_new[order]], order[counts.is_new[order]]
        if by_document:
            return cls(counts, in_order, Dependence())
        return cls(counts, in_order, find_dependence(*(OrderedLines.of(counts.counts[side]) for side in in_order)))

    @property
    def sides(self) -> tuple[sp.csr_matrix, sp.csr_matrix]:
        reference, new = self.in_order
        return self.counts.counts[reference], self.counts.counts[new]

    def novelty(self, rng: np.random.Generator) -> Novelty:
        if not self.dependence.needs_stretches:
            return estimate_new_share(self.counts, rng)
        stretches = STRETCHES * self.counts.is_new.astype(np.int64)
        for rows, side in zip(self.in_order, self.sides, strict=True):
            stretches[rows] += stretches_of(side)
        return estimate_new_share(self.counts, rng, stretches)

    def foreign_first(self, novelty: Novelty) -> Ints:
        rows = np.flatnonzero(self.counts.is_new)
        return rows[np.argsort(-foreignness(self.counts, novelty)[rows], kind="stable")]

    def moved_words(self, novelty: Novelty, foreign_first: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the words that came and went. Few words of a topic are certain alone, so its markers are added."""
        if self.dependence.needs_stretches:
            came, went = words_moved_throughout(*self.sides)
        else:
            came, went = statistics.moved_words(self.counts, rng)
        changed = round((novelty.share + novelty.shifted_share) * len(foreign_first))
        markers = statistics.marker_words(self.counts, foreign_first[:changed])
        return np.concatenate([came, markers[~np.isin(markers, came)]]), went
