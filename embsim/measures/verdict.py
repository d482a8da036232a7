"""One word for how alike two corpora are, and why."""

from dataclasses import dataclass
from typing import Literal

from embsim.measures.similarity import Similarity

_ONE_SOURCE = 0.995
"""Reviews of DVDs and of videos score above this."""
_RELATED = 0.955
"""Reviews of two kinds of household goods mostly score above this, and those of books and of such goods far below."""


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
    "name the documents with `document_column` or `document_per_file` to settle it.",
)


def verdict_on(similarity: Similarity) -> Verdict:
    """Return the verdict, which goes by the score that weighs subjects most."""
    low, high = similarity.subjects.interval
    is_related = similarity.subjects.score >= _RELATED
    if high < _ONE_SOURCE:
        return _CLOSE if is_related else _DIFFERENT
    if similarity.has_burst and not similarity.has_dependent_lines:
        return _BURST if is_related else _DIFFERENT
    if low >= _RELATED and not similarity.has_burst:
        return _SAME
    return _LONG_DOCUMENTS if similarity.has_dependent_lines else _TOO_LITTLE
