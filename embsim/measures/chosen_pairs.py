"""Noticing a dictionary whose pairs were chosen for agreeing, when nothing says where it came from."""

import numpy as np

from embsim.arrays import unit_rows
from embsim.mapping.induction import MOST_WORDS
from embsim.mapping.procrustes import rotation
from embsim.measures.shared_vocabulary import SharedVocabulary

_SAMPLED = 300
_RIVALS = 3000
_NEAR = 10
_CIPHER = 0.8


def seems_chosen(shared: SharedVocabulary) -> bool:
    """In a real dictionary, many a translation is far from its word. Only a cipher fits throughout, and is complete."""
    reached = len(np.unique(shared.b_rows)) / min(len(shared.a), len(shared.b))
    if len(np.unique(shared.a_rows)) < len(shared) or reached > _CIPHER or len(shared) < _SAMPLED:
        return False
    # A short list of common words can fit very well, and one that has every rare word and name cannot.
    return _share_near(shared) > (0.85 if len(shared) > 0.95 * min(len(shared.a), MOST_WORDS) else 0.985)


def _share_near(shared: SharedVocabulary) -> float:
    """Of the pairs, those whose second word is among the nearest to the first once the spaces are aligned."""
    fitted = shared.sample(_RIVALS, 0)
    x, y = (unit_rows(each - each.mean(axis=0)) for each in (fitted.x, fitted.y))
    asked = slice(None, None, len(fitted) // _SAMPLED)
    mapped, rivals = x[asked] @ rotation(x, y), y[np.unique(fitted.b_rows, return_index=True)[1]]
    own = np.einsum("ij,ij->i", mapped, y[asked])
    return float(np.mean((mapped @ rivals.T > own[:, None]).sum(axis=1) <= _NEAR))
