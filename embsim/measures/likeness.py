"""How alike two corpora are on the text that each has of its own.

Lines that both hold would make any two corpora look alike, and a copy of the target the best candidate.
"""

from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Hashes
from embsim.measures.similarity import Similarity, profile_of, similarity
from embsim.measures.text_sample import TextSample
from embsim.spaces.fingerprints import Fingerprints
from embsim.spaces.profile import Profile
from embsim.spaces.space import Space

NOTABLE_SHARE = 0.01
"""Less shared text than this moves no score, and stays in."""
BEARABLE_SHARE = 0.05
"""Up to this much calls for no warning, and stays in the score of a saved space, whose text is not at hand."""
_NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class FingerprintedSample:
    text: TextSample
    hashes: Hashes
    """The fingerprint of each line."""

    def apart_from(self, other: Fingerprints) -> TextSample:
        """Return the lines that the other corpus is known to lack."""
        is_own = (self.hashes <= np.uint64(other.limit)) & ~other.holds(self.hashes)
        text = self.text
        documents = None if text.documents is None else text.documents[is_own]
        return replace(text, counts=text.counts[is_own], documents=documents)


@dataclass(frozen=True)
class Likeness:
    similarity: Similarity | None
    """None if there is too little text of their own, or if the shared text could not be left out."""
    shared_text: tuple[float, float]
    """For each side, the share of its tokens in lines that the other has too."""

    @property
    def shares_text(self) -> bool:
        return max(self.shared_text) >= NOTABLE_SHARE

    @property
    def is_copy(self) -> bool:
        """Whether nearly all of b stands in a."""
        return self.shared_text[1] >= _NEARLY_ALL


Samples = tuple[FingerprintedSample | None, FingerprintedSample | None]
"""Of a pair's two sides. Only text that was just read has one."""


def likeness_of(a: Space, b: Space, samples: Samples, seed: int) -> Likeness | None:
    """Return None unless both spaces know their text, and have cut it into words in the same way."""
    if not (a.fingerprints and b.fingerprints and a.settings and b.settings):
        return None
    if a.settings.tokenizer != b.settings.tokenizer:
        return None
    shares = a.fingerprints.share_in(b.fingerprints), b.fingerprints.share_in(a.fingerprints)
    if shares[1] >= _NEARLY_ALL:
        return Likeness(None, shares)
    # A corpus that the other holds whole keeps its text, or nothing would be left to compare with.
    first = a.profile if shares[0] >= _NEARLY_ALL else _own_profile(a, samples[0], b.fingerprints, shares[0], seed)
    second = _own_profile(b, samples[1], a.fingerprints, shares[1], seed)
    first = first or a.profile
    return Likeness(similarity(first, second) if first and second else None, shares)


def _own_profile(
    space: Space, sample: FingerprintedSample | None, other: Fingerprints, share: float, seed: int
) -> Profile | None:
    if sample and share >= NOTABLE_SHARE:
        return profile_of(sample.apart_from(other), seed)
    return space.profile if share < BEARABLE_SHARE else None
