"""A pair's verdict, from the best evidence that its inputs allow."""

from collections.abc import Mapping
from typing import Any

from embsim.measures.evidence import Evidence
from embsim.measures.likeness import Likeness
from embsim.measures.verdict import Verdict, verdict_on

_LIKE_A_TRANSLATION = 0.4
_UNLIKE_A_TRANSLATION = 0.3
"""Bounds of `relative` across languages."""
_SAME_VECTORS = 0.98
_RELATED_VECTORS = 0.5
"""Bounds of `heldout` for vectors without their text."""


def verdict_of(evidence: Evidence, figures: Mapping[str, Any]) -> Verdict:
    if evidence.likeness:
        return _by_text(evidence.likeness)
    if evidence.lexicon:
        return _across_languages(figures["relative"])
    a, b = evidence.a, evidence.b
    if not (a.settings and b.settings):
        return _by_vectors(*figures["heldout_interval"])
    if a.settings.tokenizer != b.settings.tokenizer:
        return Verdict("unknown", "They were cut into words in different ways. Build both with one `tokenizer`.")
    return Verdict("unknown", "A space lacks the counts that a verdict needs. Embed its corpus again.")


def _by_text(likeness: Likeness) -> Verdict:
    if likeness.is_copy:
        return Verdict("same", "The text of the second stands in the first, line for line.")
    if likeness.similarity is None and not likeness.shares_text:
        return Verdict("unknown", "There is too little text to tell; add more documents.")
    if likeness.similarity is None:
        text = "They share so many lines that the rest cannot be judged; for a saved space, give its corpus."
        return Verdict("unknown", text)
    return verdict_on(likeness.similarity)


def _across_languages(relative: float | None) -> Verdict:
    """Two languages are never one source, so `close` is the most that can be said."""
    if relative is None:
        return Verdict(
            "unknown", "Across languages a verdict needs `noise`, and enough of both corpora's text to halve it."
        )
    if relative >= _LIKE_A_TRANSLATION:
        return Verdict("close", "Through the dictionary, they are about as alike as a text and its translation.")
    if relative < _UNLIKE_A_TRANSLATION:
        return Verdict("different", "Through the dictionary, they are far less alike than a text and its translation.")
    return Verdict("unknown", "They lie between what translations and what unrelated texts score through a dictionary.")


def _by_vectors(low: float, high: float) -> Verdict:
    if low >= _SAME_VECTORS:
        return Verdict("same", "One side's vectors give the other's, by a linear map, nearly without error.")
    if low >= _RELATED_VECTORS:
        return Verdict("close", "One side's vectors predict the other's well, though not exactly.")
    if high < _RELATED_VECTORS:
        return Verdict("different", "One side's vectors predict the other's poorly. Their text may still be alike.")
    return Verdict("unknown", "Too few vectors are shared to tell whether one side's predict the other's well.")
