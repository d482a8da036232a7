"""Whether the new side has drifted as a whole: by shuffles or by stretches, and by rare words beyond the sample."""

from dataclasses import replace

import numpy as np

from embsim.measures import drift as statistics
from embsim.measures.stretches import FEWEST_TOKENS, stretch_test
from embsim.settings import Options
from embsim.tasks.decision import Decision
from embsim.tasks.drift.contrast import Contrast
from embsim.tasks.drift.pooled import PooledSample
from embsim.tasks.drift.rare_words import FOR_RARE_WORDS, surging
from embsim.tasks.drift.sides import Side


def decide(
    reference: Side, new: Side, sample: PooledSample, whole: Contrast, options: Options, rng: np.random.Generator
) -> tuple[Decision, list[int]]:
    """Return the decision, and the words that are certain only in all the documents."""
    alpha = options["alpha"]
    stretches = None
    if whole.dependence.needs_stretches:
        stretches = stretch_test(*whole.sides, FEWEST_TOKENS if whole.dependence.may_be_pages else 0)
        p_value = stretches.p_value
    else:
        evidence = statistics.combined_statistic(whole.counts, options["permutations"], rng)
        [p_value] = statistics.adjusted_p_values([evidence])

    tested = len(whole.counts.is_new)
    is_sampled = tested < reference.stats.documents + new.stats.documents
    rare_words: list[int] = []
    notes: tuple[str, ...] = ()
    if is_sampled and sample.features == "vectors":
        notes = (f"The result comes from a random sample of {tested:,} documents.",)
    elif is_sampled:
        rare_words, p_rare = surging(reference, new, sample, whole.dependence, alpha)
        p_value = min(1, p_value / (1 - FOR_RARE_WORDS), p_rare / FOR_RARE_WORDS)
        notes = (f"Words were counted in all documents. The rest comes from a random sample of {tested:,}.",)

    if stretches:
        decision = Decision.of_stretches(replace(stretches, p_value=p_value), alpha)
    else:
        decision = Decision(p_value, p_value <= alpha, _unit(reference, new))
    return replace(decision, notes=(*notes, *decision.notes)), rare_words


def _unit(reference: Side, new: Side) -> str:
    if reference.by_document or new.by_document:
        return "document"
    return "line" if reference.is_plain_text and new.is_plain_text else "record"
