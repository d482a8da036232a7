"""Choose the documents of a pool that are most like a target."""

from typing import Annotated

from embsim.options import POSITIVE, DocumentOptions, Help, QuotingOptions, RunOptions


class SelectOptions(QuotingOptions, DocumentOptions, RunOptions, total=False):
    documents: Annotated[int | None, POSITIVE, Help("Take this many documents.")]
    tokens: Annotated[int | None, POSITIVE, Help("Take documents up to this many tokens.")]
    all: Annotated[bool, Help("Write every document with its score, without choosing.")]
    sample: Annotated[bool, Help("Draw in proportion to the scores, for diversity, in place of taking the best.")]
    target_column: Annotated[str | None, Help("The target's text column, if it is not the pool's.")]
