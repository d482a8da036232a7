"""Find the unusual days, weeks or months of a dated corpus: new topics and broken feeds."""

from typing import Annotated, Literal

from annotated_types import Interval

from embsim.option import Help
from embsim.options import DocumentOptions, EmbeddingOptions, EncoderOptions, QuotingOptions, RunOptions

FALSE_ALERTS = 0.07


class WatchOptions(QuotingOptions, EncoderOptions, total=False):
    every: Annotated[Literal["day", "week", "month"], Help("The length of a period. Weeks start on Monday.", "day")]
    group_by: Annotated[str | None, Help("Say which value of this column an incident is in.", metavar="COLUMN")]
    false_alerts: Annotated[
        float,
        Interval(ge=0.01, le=0.2),
        Help("The share of a lively stream's ordinary periods in which a topic may alert.", FALSE_ALERTS),
    ]


class TimelineOptions(WatchOptions, EmbeddingOptions, DocumentOptions, RunOptions, total=False):
    pass
