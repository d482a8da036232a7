"""Which test answers for a pair: its reshuffles, or the stretch test if they would tear apart unnamed documents."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from embsim.measures.dependence import find_dependence, over_same_words
from embsim.measures.stretches import FEWEST_TOKENS, stretch_test
from embsim.tasks.decision import Decision

if TYPE_CHECKING:
    from embsim.corpus.tokenised import TokenisedCorpus


def decide(corpora: Sequence["TokenisedCorpus"], reshuffled_p_value: float, unit: str, alpha: float) -> Decision:
    """`unit` is what the reshuffles moved."""
    by_reshuffles = Decision(reshuffled_p_value, reshuffled_p_value <= alpha, unit)
    if all(corpus.excerpt.knows_documents for corpus in corpora):
        return by_reshuffles
    a, b = over_same_words(*(corpus.ordered_excerpt for corpus in corpora))
    dependence = find_dependence(a, b)
    if not dependence.needs_stretches:
        return by_reshuffles
    test = stretch_test(a.counts, b.counts, FEWEST_TOKENS if dependence.may_be_pages else 0)
    return Decision.of_stretches(test, alpha)
