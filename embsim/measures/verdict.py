"""One word for how alike two corpora are, and why."""

from dataclasses import dataclass
from typing import Literal

from embsim.measures.similarity import Similarity

_ONE_SOURCE = 0.99
_LEAST_SAME = 0.975
_RELATED = 0.955
_FAR = 0.94
_UNRELATED = 0.9
_ENOUGH_TOKENS = 20_000


@dataclass(frozen=True)
class Verdict:
    name: Literal["same", "close", "different", "unknown"]
    reason: str
    """One sentence, which names neither corpus."""


_SAME = Verdict("same", "They differ in their words no more than two samples of one source do.")
_CLOSE = Verdict("close", "They use much the same words, but differ more than two samples of one source do.")
_BURST = Verdict("close", "They use much the same words, but part of one is on a subject that is rarer in the other.")
_DIFFERENT = Verdict("different", "They differ in their words as much as texts on separate subjects do.")
_TOO_LITTLE = Verdict(
    "unknown", "There is too little text to tell whether they are from one source; more documents would settle it."
)
_LONG_DOCUMENTS = Verdict(
    "unknown",
    "Neighbouring lines are alike, so a few long documents may be all that sets them apart; "
    "add more documents, or name them with `document_column` or `document_per_file`.",
)


def verdict_on(similarity: Similarity) -> Verdict:
    """Return the verdict, which goes by the score that weighs subjects most."""
    score = similarity.subjects.score
    low, high = similarity.subjects.interval
    # One long document can stretch an interval far, but in enough text it seldom pulls the score itself this low.
    is_far_below = score < _FAR and similarity.tokens >= _ENOUGH_TOKENS
    if high < _ONE_SOURCE or is_far_below:
        return _CLOSE if score >= _RELATED else _DIFFERENT
    if similarity.has_burst and not similarity.has_dependent_lines:
        return _BURST if score >= _RELATED else _DIFFERENT
    if score >= _LEAST_SAME and low >= _UNRELATED and not similarity.has_burst:
        return _SAME
    return _LONG_DOCUMENTS if similarity.has_dependent_lines else _TOO_LITTLE
