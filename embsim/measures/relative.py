"""A score that barely depends on corpus size: agreement across corpora over agreement within them."""

import math

from embsim.errors import InputError
from embsim.measures.noise import Halves, Noise
from embsim.measures.shared_vocabulary import SharedVocabulary

_WEAKEST_AGREEMENT = 0.05


def relative_score(shared: SharedVocabulary, a_halves: Halves, b_halves: Halves, seed: int) -> float:
    """All four scores use one word list.

    Only opposite halves are crossed. Both corpora are halved along one random order, so text that they
    share does not stand on both sides of a score, and a corpus against itself gives exactly 1.
    """
    noise = Noise(shared, a_halves, b_halves)
    if not noise.is_enough:
        raise InputError(f"their halves share only {len(noise.measured):,} words. Lower `min_count` or `dim`.")
    within_a, within_b = noise.within(seed)
    if min(within_a, within_b) < _WEAKEST_AGREEMENT:
        raise InputError("the halves of one corpus hardly agree with each other. Give more text.")
    return sum(noise.across(seed)) / 2 / math.sqrt(within_a * within_b)
