"""One word for how alike two corpora are, and why."""

from dataclasses import dataclass
from typing import Literal

from embsim.measures.similarity import Similarity


@dataclass(frozen=True)
class Verdict:
    name: Literal["same", "close", "different", "unknown"]
    reason: str


def verdict_on(similarity: Similarity) -> Verdict:
    low, high = similarity.interval
    if high < 0.99 and similarity.score < 0.9:
        return Verdict("different", "They use different words, as texts on unrelated subjects do.")
    if high < 0.99:
        return Verdict("close", "They use much the same words, but differ more than two samples of one source.")
    if low > 0.9:
        return Verdict("same", "They differ no more than two samples of one source.")
    return Verdict("unknown", "There is too little text to tell; add more.")
