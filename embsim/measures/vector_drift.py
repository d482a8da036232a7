"""Two statistics of documents' vectors for the drift test: a small group that is nearly all new, and a shift of all.

`labels` has a row for each document and a column for each labelling, with 1 for new and 0 for reference.
"""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, unit_rows
from embsim.measures.clustering import nearest_rows

_SMOOTHED_OVER, _OWN_WEIGHT = 5, 0.3
_SIZES = (6, 8, 11, 15, 20, 27)
_ODDS_OF_NEW = 27
"""In the neighbourhood of a new subject, the odds of being new are taken to be so many times those elsewhere."""
_MOST_CENTRES = 4000


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    centred: Floats
    neighbours: Ints
    """For some documents, the rows of the nearest ones in their order."""

    @classmethod
    def of(cls, vectors: Floats, rng: np.random.Generator) -> "Neighbourhoods":
        """Each vector first moves towards its neighbours, which draws the documents of a subject together."""
        centred = unit_rows(vectors - vectors.mean(axis=0))
        tie_breaks = rng.random(len(vectors), np.float32) * 1e-5
        nearest = nearest_rows(centred, centred, _SMOOTHED_OVER, tie_breaks)
        smoothed = unit_rows(sum(centred[column] for column in nearest.T) / _SMOOTHED_OVER + _OWN_WEIGHT * centred)
        centres = rng.permutation(len(vectors))[:_MOST_CENTRES]
        return cls(centred, nearest_rows(smoothed[centres], smoothed, _SIZES[-1], tie_breaks))

    def enrichment(self, labels: Floats) -> Floats:
        """Return the log of the summed likelihood ratios of a new subject, after Chan and Walther (2013)."""
        share = float(labels[:, 0].mean())
        is_new = labels.astype(np.uint8)
        in_new = np.zeros((len(self.neighbours), labels.shape[1]), np.uint8)
        total = np.ones(labels.shape[1])
        for size, rows in enumerate(self.neighbours.T, 1):
            in_new += is_new[rows]
            if size in _SIZES:
                ratios = (float(_ODDS_OF_NEW) ** np.arange(size + 1)) / (1 + (_ODDS_OF_NEW - 1) * share) ** size
                total += ratios[in_new].sum(axis=0)
        return np.log(total)

    def shift(self, labels: Floats) -> Floats:
        """Return how far the new documents' mean lies from that of all, squared and not scaled."""
        return np.square((self.centred - self.centred.mean(axis=0)).T @ labels).sum(axis=0, dtype=np.float64)
