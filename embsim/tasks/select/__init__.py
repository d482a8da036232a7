"""Choose the documents of a pool that cover a target, as a training set."""

from typing import Annotated, Literal

from embsim.option import POSITIVE, Help
from embsim.options import DocumentOptions, FeatureOptions, QuotingOptions, RunOptions


class SelectOptions(QuotingOptions, FeatureOptions, DocumentOptions, RunOptions, total=False):
    documents: Annotated[int | None, POSITIVE, Help("Take this many documents. By default, as many as help.")]
    tokens: Annotated[int | None, POSITIVE, Help("Take documents up to this many tokens.")]
    all: Annotated[bool, Help("Write every document with its score, without choosing.")]
    sample: Annotated[bool, Help("Draw in proportion to the scores, for diversity, in place of taking the best.")]
    write: Annotated[Literal["parquet", "jsonl", "csv"], Help("The format of the selected records.", "parquet")]
    target_column: Annotated[str | None, Help("The target's text column, if it is not the pool's.")]
    exclude_column: Annotated[str | None, Help("The text column of what is excluded, if it is not the target's.")]
