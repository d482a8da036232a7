"""Hashes of a corpus's lines, by which text that two corpora share is found without the text."""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Hashes, Ints, Mask, look_up


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Of a large corpus, only those up to a limit: the bottom-k sketch of Cohen and Kaplan (2007)."""

    hashes: Hashes
    """In rising order."""
    lengths: Ints
    """The tokens of each line."""
    limit: int
    """Every line with a hash up to this is here."""

    def share_in(self, other: "Fingerprints") -> float:
        """Estimate the share of this corpus's tokens that stand in lines which the other has too."""
        comparable = np.searchsorted(self.hashes, np.uint64(other.limit), side="right")
        lengths = self.lengths[:comparable]
        return float(lengths[other.holds(self.hashes[:comparable])].sum() / max(lengths.sum(), 1))

    def holds(self, hashes: Hashes) -> Mask:
        _, is_found = look_up(self.hashes, hashes)
        return is_found
