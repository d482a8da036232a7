"""The drift test within each segment, and of the segments' shares of the documents."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from embsim.measures import drift as statistics
from embsim.measures.dependence import LINES_TO_TELL, Dependence
from embsim.measures.stretches import FEWEST_TOKENS, least_word_p_value, stretch_test
from embsim.settings import Options
from embsim.tasks.drift.contrast import Contrast
from embsim.tasks.drift.pooled import PooledSample
from embsim.tasks.drift.sides import Side

_FEWEST_DOCUMENTS = 10
_FEWEST_TOKENS = 3 * FEWEST_TOKENS
"""Of a segment of pages. Among many small segments, some would be a single page."""


@dataclass(frozen=True)
class Segment:
    name: str
    documents: int
    reference_documents: int
    p_value: float | None = None
    """Corrected for the number of segments. None if a side has too few documents."""
    different: bool | None = False
    """None if its lines are too alike for the text to settle it."""
    new_share: float | None = None
    new_words: tuple[str, ...] = ()
    shifted_share: float | None = None


@dataclass(frozen=True)
class Mix:
    """Whether the segments' shares of the documents changed."""

    p_value: float
    different: bool


def judge_segments(
    reference: Side, new: Side, sample: PooledSample, whole: Contrast, options: Options, rng: np.random.Generator
) -> tuple[tuple[Segment, ...], Mix]:
    """Test within each segment that has enough documents, and test whether the segments' shares changed."""
    names = sorted(reference.stats.segments | new.stats.segments)
    segments = {name: Segment(name, new.stats.segments[name], reference.stats.segments[name]) for name in names}
    labels = np.array([label.decode(errors="replace") for label in sample.details["segment"].to_pylist()], object)
    tested = {}
    for name in names:
        rows = np.flatnonzero(labels == name)
        if min(np.bincount(sample.counts.is_new[rows], minlength=2)) >= _FEWEST_DOCUMENTS:
            contrast = Contrast.of(sample, rows, reference.by_document and new.by_document)
            tested[name] = _as_part_of(whole.dependence, contrast)

    verdicts = _verdicts(tested, whole.dependence, options, rng)
    for name, contrast in tested.items():
        p_value, different = verdicts[name]
        novelty = contrast.novelty(rng)
        words: tuple[str, ...] = ()
        if different:
            came, _ = contrast.moved_words(novelty, contrast.foreign_first(novelty), rng)
            words = sample.quotable_words(came, sample.counts.is_new & (labels == name))
        segments[name] = replace(
            segments[name],
            p_value=p_value,
            different=different,
            new_share=novelty.share,
            shifted_share=novelty.shifted_share,
            new_words=words,
        )

    if whole.dependence.needs_stretches:
        p_mix = _mix_by_stretches(labels[np.flatnonzero(sample.details["uniform"])], whole)
    else:
        earlier, later = (np.array([side.stats.segments[name] for name in names]) for side in (reference, new))
        p_mix = statistics.mix_p_value(earlier, later, options["permutations"], rng)
    return tuple(sorted(segments.values(), key=_most_changed_first)), Mix(p_mix, p_mix <= options["alpha"])


def _as_part_of(whole: Dependence, segment: Contrast) -> Contrast:
    """A segment may be too small to show the dependence that the whole has."""
    if whole.needs_stretches and not whole.is_faint and min(map(len, segment.in_order)) < LINES_TO_TELL:
        return replace(segment, dependence=whole)
    return segment


def _verdicts(
    tested: Mapping[str, Contrast], whole: Dependence, options: Options, rng: np.random.Generator
) -> dict[str, tuple[float, bool | None]]:
    """Return each segment's p-value and whether it differs. All segments get an equal share of the level."""
    verdicts: dict[str, tuple[float, bool | None]] = {}
    evidence = {}
    for name, contrast in tested.items():
        if contrast.dependence.needs_stretches:
            test = stretch_test(*contrast.sides, _FEWEST_TOKENS if whole.may_be_pages else 0)
            test = replace(test, p_value=min(1.0, test.p_value * len(tested)))
            verdicts[name] = test.p_value, test.different(options["alpha"])
        else:
            evidence[name] = statistics.combined_statistic(contrast.counts, options["permutations"], rng)
    if evidence:
        for name, among_shuffled in zip(evidence, statistics.adjusted_p_values(list(evidence.values())), strict=True):
            p_value = min(1.0, among_shuffled * (len(tested) / len(evidence)))
            verdicts[name] = p_value, p_value <= options["alpha"]
    return verdicts


def _mix_by_stretches(labels: np.ndarray, whole: Contrast) -> float:
    """Test each segment's share as the stretch test does a word's rate."""
    names, columns = np.unique(labels, return_inverse=True)
    membership = sp.identity(len(names), np.float32, "csr")[columns]
    reference, new = whole.in_order
    return least_word_p_value(membership[reference], membership[new])


def _most_changed_first(segment: Segment) -> tuple[float, float]:
    changed_share = (segment.new_share or 0) + (segment.shifted_share or 0)
    return segment.p_value or 2, -changed_share * segment.documents
