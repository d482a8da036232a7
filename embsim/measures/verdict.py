"""One word for how alike two corpora are, and why."""

from dataclasses import dataclass
from typing import Literal

from embsim.measures.similarity import Similarity

# Levels of the score that weighs subjects most. `benchmarks/similarity.py` tells how often each verdict is right.
_ONE_SOURCE = 0.99  # Reviews of DVDs and of videos score 0.996.
_LEAST_SAME = 0.975
_RELATED = 0.955  # Reviews of kitchenware and of sports goods score 0.97.
_SEPARATE = 0.945  # Random pages of the Linux and of the Python manual stay below this.
_UNRELATED = 0.9  # Reviews of books and of kitchenware score less.
_FEW_SHARED_WORDS = 0.5

_FEWEST_TOKENS = 1000
_ENOUGH_TOKENS = 20_000


@dataclass(frozen=True)
class Verdict:
    name: Literal["same", "close", "different", "unknown"]
    reason: str
    """One sentence, which names neither corpus."""


_SAME = Verdict("same", "Their words are about as alike as those of two samples of one source.")
_CLOSE = Verdict("close", "They use much the same words, but differ more than two samples of one source do.")
_BURST = Verdict("close", "They use much the same words, but part of one is on a subject that is rarer in the other.")
_DIFFERENT = Verdict("different", "They differ in their words as much as texts on separate subjects do.")
_TOO_LITTLE = Verdict(
    "unknown", "There is too little text to tell whether they are from one source; add more documents."
)
_LONG_DOCUMENTS = Verdict(
    "unknown",
    "Neighbouring lines are alike, so a few long documents may be all that sets them apart; "
    "add more documents, name them with `document_column`, or save a file for each.",
)


def verdict_on(similarity: Similarity) -> Verdict:
    """Return the verdict, which goes by the score that weighs subjects most."""
    score = similarity.subjects.score
    low, high = similarity.subjects.interval
    if similarity.tokens < _FEWEST_TOKENS:
        return _DIFFERENT if high < _FEW_SHARED_WORDS else _TOO_LITTLE
    # One long document can stretch an interval far, but in enough text it seldom pulls the score itself this low.
    if similarity.tokens >= _ENOUGH_TOKENS and score < _SEPARATE:
        return _DIFFERENT
    if high < _ONE_SOURCE:
        return _CLOSE if score >= _RELATED else _DIFFERENT
    if similarity.has_burst and not similarity.has_dependent_lines:
        return _BURST if score >= _RELATED else _DIFFERENT
    if score >= _LEAST_SAME and low >= _UNRELATED and not similarity.has_burst:
        return _SAME
    return _LONG_DOCUMENTS if similarity.has_dependent_lines else _TOO_LITTLE
