"""Language Model Distance (Conley and Kalita): is the true word among the k nearest to a prediction?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.compiled import kernel

_KS = (1, 5, 10)
_NO_RANK = np.iinfo(np.int64).max
_SCORES_AT_ONCE = 16_000_000
_CSLS_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Retriever:
    """A retriever ranks a target vocabulary for query vectors, a block of queries at a time."""

    targets: Floats  # of unit length
    penalty: Floats | None = None

    @classmethod
    def of(cls, targets: Floats, csls_pool: Floats | None = None) -> "Retriever":
        """Rank by cosine or, given the mapped source vocabulary, by CSLS (Lample et al. 2018), which demotes hubs."""
        targets = unit_rows(np.asarray(targets, np.float32))
        if csls_pool is None:
            return cls(targets)
        crowding = list(map(_crowding, cls.of(csls_pool)._scores(targets)))
        # CSLS's other term is the same for all of a query's candidates.
        return cls(targets, np.concatenate(crowding) / 2)

    def ranks(self, queries: Floats, golds: Sequence[Sequence[int]]) -> Ints:
        """Return the rank, from 1, of each query's best gold row. Ties count against it."""
        ranks = np.full(len(golds), _NO_RANK)
        rows = (row for scores in self._scores(queries) for row in scores)
        for query, (row, gold) in enumerate(zip(rows, golds, strict=True)):
            if len(gold):
                best = row[gold].max()
                ranks[query] = 1 + np.count_nonzero(row >= best) - np.count_nonzero(row[gold] == best)
        return ranks

    def nearest(self, queries: Floats, k: int) -> Ints:
        k = min(k, len(self.targets))
        blocks = [np.empty((0, k), np.int64)]
        for scores in self._scores(queries):
            top = scores.argmax(axis=1)[:, None] if k == 1 else np.argpartition(scores, -k, axis=1)[:, -k:]
            order = np.argsort(-np.take_along_axis(scores, top, 1), axis=1)
            blocks.append(np.take_along_axis(top, order, 1))
        return np.concatenate(blocks)

    def _scores(self, queries: Floats) -> Iterator[Floats]:
        step = max(_SCORES_AT_ONCE // len(self.targets), 1)
        for start in range(0, len(queries), step):
            scores = unit_rows(np.asarray(queries[start : start + step], np.float32)) @ self.targets.T
            if self.penalty is not None:
                scores -= self.penalty
            yield scores


@dataclass(frozen=True, eq=False)
class Translations:
    """For each word of one language, the nearest of another by CSLS."""

    rows: Ints
    similarities: Floats
    is_mutual: Mask

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "Translations":
        forward = Retriever.of(y, x).nearest(x, 1)[:, 0]
        backward = Retriever.of(x, y).nearest(y, 1)[:, 0]
        return cls(forward, np.einsum("ij,ij->i", x, y[forward]), backward[forward] == np.arange(len(x)))


@dataclass(frozen=True)
class Accuracy:
    lmd_accuracy: Mapping[int, float]  # by k, the share of source words with a true translation among the k nearest
    cosine: float  # the mean cosine between a prediction and its nearest true translation
    words: int
    coverage: float  # the share of the dictionary's source words that the spaces hold, with a translation


@dataclass(frozen=True, eq=False)
class Examples:
    """Each example pairs a row of a source space with a row of a target space."""

    source_rows: Ints
    target_rows: Ints
    coverage: float = 1.0

    def __len__(self) -> int:
        return len(self.source_rows)

    def of_words(self, sources: Ints) -> "Examples":
        kept = np.isin(self.source_rows, sources)
        return Examples(self.source_rows[kept], self.target_rows[kept], self.coverage)

    def golds(self) -> tuple[Ints, list[list[int]]]:
        """Return the distinct source rows, and all the translations of each."""
        grouped: dict[int, list[int]] = {}
        for source, target in zip(self.source_rows.tolist(), self.target_rows.tolist(), strict=True):
            grouped.setdefault(source, []).append(target)
        return np.array(list(grouped), np.int64), list(grouped.values())


def accuracy(predicted: Floats, golds: list[list[int]], retriever: Retriever, coverage: float) -> Accuracy:
    ranks = retriever.ranks(predicted, golds)
    cosines = [(retriever.targets[gold] @ row).max() for row, gold in zip(unit_rows(predicted), golds, strict=True)]
    return Accuracy({k: float(np.mean(ranks <= k)) for k in _KS}, float(np.mean(cosines)), len(golds), coverage)


def mutual_neighbours(x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """Return the rows that are each other's nearest by CSLS. This is quicker than `Translations`, for few rows:
    it holds all their similarities at once.
    """
    x, y = (unit_rows(np.asarray(side, np.float32)) for side in (x, y))
    scores, mirrored = x @ y.T, y @ x.T
    x_crowding, y_crowding = _crowding(scores), _crowding(mirrored)
    scores -= y_crowding / 2
    mirrored -= x_crowding / 2
    forward, backward = scores.argmax(axis=1), mirrored.argmax(axis=1)
    rows = np.flatnonzero(backward[forward] == np.arange(len(x)))
    return rows, forward[rows]


@kernel
def _crowding(scores: Floats) -> Floats:
    """Return the mean of each row's highest scores, which is large for a hub."""
    means = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        highest = scores[row, :_CSLS_NEIGHBOURS].copy()
        lowest = highest.min()
        for score in scores[row, _CSLS_NEIGHBOURS:]:
            if score > lowest:
                highest[highest.argmin()] = score
                lowest = highest.min()
        means[row] = highest.mean()
    return means
