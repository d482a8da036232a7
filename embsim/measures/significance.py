"""p-values from reshuffles. A low score speaks for a difference, so the tail is the lower one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from embsim.errors import CodedWarning
from embsim.measures.catalogue import Measure
from embsim.measures.evidence import Evidence
from embsim.spaces.space import Space

_TIE = 2e-5  # scores this close are equal but for the SVD's tolerance, and a tie counts against a difference


@dataclass(frozen=True)
class NullScore:
    index: int
    scores: dict[str, Any]  # by the key of each tested measure


def null_score(index: int, a: Space, b: Space, measures: Sequence[Measure], seed: int) -> NullScore:
    evidence = Evidence(a, b, seed)
    return NullScore(index, {measure.key: measure.compute(evidence) for measure in measures if measure.compute})


def stopping_point(observed: float, null: Sequence[float], stop_after: int | None) -> int | None:
    """Return how many reshuffles it takes, in index order, until `stop_after` score no higher than `observed`."""
    as_low = np.flatnonzero(np.asarray(null) <= observed + _TIE)
    return int(as_low[stop_after - 1]) + 1 if stop_after and len(as_low) >= stop_after else None


def p_value(observed: float, null: Sequence[float], stop_after: int | None = None) -> float:
    """Return (b + 1) / (B + 1), or Besag and Clifford's h / L if the sequential test stopped."""
    used = stopping_point(observed, null, stop_after)
    if stop_after and used:
        return stop_after / used
    return (int((np.asarray(null) <= observed + _TIE).sum()) + 1) / (len(null) + 1)


def too_few_permutations(permutations: int, alpha: float) -> Iterator[CodedWarning]:
    if 1 / (permutations + 1) > alpha:
        yield CodedWarning(
            "few-permutations",
            f"With {permutations} permutations the p-value cannot reach {alpha:g}. "
            f"Use `permutations={math.ceil(1 / alpha - 1 - 1e-9)}` or more.",
        )
