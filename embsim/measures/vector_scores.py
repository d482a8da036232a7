"""How well documents fit a target's facets, by their vectors."""

from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Mask, unit_rows
from embsim.measures.clustering import in_leading_directions
from embsim.measures.subjects import TOPICS, Facets


@dataclass(frozen=True, eq=False)
class FacetVectors:
    centre: Floats
    """Of the pool."""
    directions: Floats
    """A column for each facet and last one for the whole target, each scaled to the pool's standard deviation."""

    def scores(self, vectors: Floats) -> Floats:
        """A document that was not encoded has a vector of zeros, and scores as the pool does on average."""
        centred = unit_rows(vectors - self.centre) * vectors.any(axis=1, keepdims=True)
        # Unlike BLAS, this sums a row in the same order whatever block it is in.
        return np.einsum("ij,kj->ik", centred, np.ascontiguousarray(self.directions.T))


def vector_points(target: Floats, centre: Floats) -> Floats:
    """Return the target's vectors in their leading directions, in which its subjects differ."""
    return in_leading_directions(unit_rows(target - centre), TOPICS)


def fit_facet_vectors(target: Floats, pool: Floats, facets: Facets, is_seen: Mask) -> tuple[FacetVectors, Floats]:
    """Return the directions, which have learnt from the rows that are seen, and held-out scores of all the target."""
    centre = pool.mean(axis=0)
    centred, centred_pool = unit_rows(target - centre), unit_rows(pool - centre)
    membership = np.column_stack([facets.membership, np.ones(len(target))]).astype(np.float32)

    def fitted(rows: Mask) -> FacetVectors:
        directions = centred[rows].T @ membership[rows]
        spreads = (centred_pool @ directions).std(axis=0)
        return FacetVectors(centre, directions / np.where(spreads > 0, spreads, np.inf))

    return fitted(is_seen), facets.held_out_scores(lambda train, test: fitted(train).scores(target[test])[:, :-1])
