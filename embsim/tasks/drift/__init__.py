"""Test whether new documents differ from a reference, and say what happened."""

from typing import Annotated

from annotated_types import Interval

from embsim.option import Help
from embsim.options import Alpha, DocumentOptions, FeatureOptions, QuotingOptions, RunOptions


class SegmentOptions(QuotingOptions, total=False):
    group_by: Annotated[str | None, Help("Also test each segment that this column names.", metavar="COLUMN")]


class DriftTestOptions(SegmentOptions, total=False):
    permutations: Annotated[int, Interval(ge=1, le=1_000_000), Help("Shuffles of the documents to draw.", 999)]
    alpha: Alpha


class DriftOptions(DriftTestOptions, FeatureOptions, DocumentOptions, RunOptions, total=False):
    reference_days: Annotated[
        str | None,
        Help(
            "As --days, for the reference. By default all, or in the same file all earlier days.", metavar="FIRST..LAST"
        ),
    ]
