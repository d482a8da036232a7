"""The order of choosing, in which any first part of the pool follows the target's mix of subjects.

1. Each facet ranks the whole pool. It has a supply: so many of its best documents fit it.
2. Facets draw in turn, each as often as its share says. A document belongs to the subject that would draw it first.
3. Subjects then give their documents in turn, by their shares. Documents that fit none come last, the likeliest first.

A document's rank among all others is read from histograms, so nothing is sorted and the driver sees no document.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.engines.blocks import Blocks
from embsim.tasks.select.model import Scores, TargetModel

_BINS, _WIDEST = 1 << 13, 32.0
"""The bins are even in the inverse hyperbolic sine of a value, which is like its logarithm but takes any sign."""


@dataclass(frozen=True, eq=False)
class Histograms:
    """Of the values in each of several groups."""

    counts: Ints

    @classmethod
    def of(cls, values: Floats, groups: Ints, count: int) -> "Histograms":
        cells = groups * _BINS + _on_the_scale(values).astype(np.int64)
        return cls(np.bincount(cells.ravel(), minlength=count * _BINS).reshape(count, _BINS))

    def __add__(self, other: "Histograms") -> "Histograms":
        return Histograms(self.counts + other.counts)

    @cached_property
    def _at_or_above(self) -> Ints:
        return self.counts[:, ::-1].cumsum(axis=1)[:, ::-1].copy()

    def ranks(self, values: Floats, groups: Ints) -> Floats:
        """Return about how many values of its group exceed each one. A higher value always has a lower rank."""
        places = _on_the_scale(values)
        bins = places.astype(np.int64)
        cells = groups * _BINS + bins
        return np.subtract(self._at_or_above.take(cells), self.counts.take(cells) * (places - bins))

    def values_at(self, ranks: Floats, group: int = 0) -> Floats:
        """Return about which value of a group has each rank."""
        filled = np.flatnonzero(self.counts[group])[::-1]
        edges = np.append(filled[0] + 1, filled)
        places = np.interp(ranks, np.append(0, self._at_or_above[group, filled]), edges)
        return np.sinh((2 * places / _BINS - 1) * _WIDEST)


@dataclass(frozen=True, eq=False)
class Draft:
    """Steps 1 and 2."""

    by_facet: Histograms
    shares: Floats
    supplies: Floats
    subject_of_facet: Ints

    @property
    def no_subject(self) -> int:
        return int(self.subject_of_facet.max()) + 1

    def assign(self, scores: Scores) -> tuple[Ints, Floats]:
        """Return each document's subject, and a value by which those of one subject are ordered, highest first."""
        subjects = np.full(len(scores.log_odds), self.no_subject)
        values = scores.log_odds.astype(float)
        rows = np.flatnonzero((scores.by_facet >= self._floors).any(axis=1))  # which spares most of a large pool
        ranks = self.by_facet.ranks(scores.by_facet[rows], np.arange(len(self.shares)))
        turns = np.where(ranks <= self.supplies, ranks / self.shares, np.inf)
        fits = np.isfinite(turns).any(axis=1)
        subjects[rows[fits]] = self.subject_of_facet[turns[fits].argmin(axis=1)]
        values[rows[fits]] = -turns[fits].min(axis=1)
        return subjects, values

    @cached_property
    def _floors(self) -> Floats:
        return np.array([self.by_facet.values_at(supply, facet) for facet, supply in enumerate(self.supplies)])


@dataclass(frozen=True, eq=False)
class Ordering:
    model: TargetModel
    draft: Draft
    by_subject: Histograms
    log_odds: Histograms

    @classmethod
    def of(cls, scores: Blocks[Scores], model: TargetModel) -> "Ordering":
        """Go twice through the scores of the pool."""
        facets = np.arange(len(model.facet_shares))

        def survey(block: Scores) -> tuple[Histograms, Histograms, Ints]:
            of_all = Histograms.of(block.log_odds, np.zeros(1, int), 1)
            return Histograms.of(block.by_facet, facets, len(facets)), of_all, block.typical

        by_facet, log_odds, typical = reduce(lambda a, b: tuple(map(add, a, b)), scores.map(survey).stream())
        draft = Draft(by_facet, model.facet_shares, model.gauge.supplies(typical), model.subject_of_facet)

        def survey_subjects(block: Scores) -> Histograms:
            subjects, values = draft.assign(block)
            return Histograms.of(values, subjects, draft.no_subject + 1)

        return cls(model, draft, reduce(add, scores.map(survey_subjects).stream()), log_odds)

    @property
    def available(self) -> Ints:
        """For each subject, the documents that fit it."""
        return self.by_subject.counts.sum(axis=1)[:-1]

    def place(self, scores: Scores) -> tuple[Ints, Floats]:
        """Return each document's subject, and log-odds that follow the order of choosing.

        The tenth document to be chosen gets the log-odds of the tenth likeliest, so the best are always the first.
        """
        subjects, values = self.draft.assign(scores)
        ranks = self.by_subject.ranks(values, subjects)
        shares = self.model.subject_shares
        turns = ranks / np.append(shares, 1)[subjects]
        taken_before = sum(np.minimum(turns * share, size) for share, size in zip(shares, self.available, strict=True))
        places = np.where(subjects == self.draft.no_subject, self.available.sum() + ranks, taken_before)
        return subjects, self.log_odds.values_at(places).astype(np.float32)


def _on_the_scale(values: Floats) -> Floats:
    return np.clip((np.arcsinh(values, dtype=float) / _WIDEST + 1) * (_BINS / 2), 0, _BINS - 1)
