"""From candidates to a cut: by words, and then once more by vectors if an encoder can add them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np

from embsim.arrays import Mask
from embsim.corpus.documents import Documents
from embsim.encoders.encoder import Encode, Encoder, encode_column
from embsim.engines.blocks import Blocks, Engine
from embsim.progress import Countdown, stage
from embsim.tasks.select.budgets import Point, Scored, budgets_to_try, curve_of, is_below, limits_at, score
from embsim.tasks.select.candidates import Candidates
from embsim.tasks.select.model import TargetModel
from embsim.tasks.select.ordering import Ordering

_TIMES_THE_CUT, _SHORTEST_SHORTLIST = 4, 2000
_BACKGROUND = 1500
"""So many of the pool's sample are encoded, to show what is ordinary there."""


@dataclass(frozen=True)
class Choice:
    ordering: Ordering
    scored: Blocks[Scored]
    curve: list[Point]
    similarity_of_pool: float | None
    cut: Point


@dataclass(frozen=True)
class Chooser:
    pool: Candidates
    unit: str
    asked: int | None
    seed: int
    is_sampling: bool
    cached: ExitStack

    @property
    def available(self) -> int:
        return int(getattr(self.pool, self.unit).sum())

    def choose(self, documents: Blocks[Documents], model: TargetModel) -> Choice:
        with stage(f"Scoring {self.pool.documents.sum():,} documents"):
            with documents.map(model.scores).cached() as scores:
                ordering = Ordering.of(scores, model)
            scoring = partial(score, ordering=ordering, seed=self.seed, is_sampling=self.is_sampling)
            scored = self.cached.enter_context(documents.map(scoring).cached())
            curve, of_pool = curve_of(scored, model.held_out, budgets_to_try(self.asked, self.available), self.unit)
        if self.asked:
            cut = next(point for point in curve if point.budget == min(self.asked, self.available))
        else:  # where the documents are most like the held-out part of the target
            cut = max(curve, key=lambda point: point.selected or 0)
        return Choice(ordering, scored, curve, of_pool, cut)

    def shortlist(self, by_words: Choice) -> Blocks[tuple[Documents, Mask]]:
        """Return the blocks, each with the rows that are near enough to the cut by words to be worth encoding."""
        mean_cost = self.available / self.pool.documents.sum()
        wanted = max(_TIMES_THE_CUT * by_words.cut.budget, round(_SHORTEST_SHORTLIST * mean_cost))
        [[limit], _] = limits_at(by_words.scored, [min(wanted, self.available)], self.unit)
        return by_words.scored.map(lambda block: (block.documents, is_below(block.ranks, limit)))

    def encoded(self, marked: Blocks[tuple[Documents, Mask]], encoder: Encoder) -> Blocks[Documents]:
        """Give the marked documents their vectors."""
        count = sum(marked.map(lambda block: int(block[1].sum())).collect())
        # Executors cannot report their progress, which Spark's own page shows.
        tick = Countdown("Encoding document", count).tick if marked.engine.name == "local" else None
        with stage(f"Encoding {count:,} documents of the pool"):
            work = partial(_with_vectors, encode=encoder.on(marked.engine), tick=tick)
            documents = self.cached.enter_context(marked.map(work).cached())
            documents.map(len).collect()
        return documents


def with_vectors(
    sample: Documents, encoder: Encoder, engine: Engine, name: str, is_background: bool = False
) -> Documents:
    """Encode a sample that is in a random order: all of it, or as the pool's background its first documents."""
    is_encoded = np.arange(len(sample)) < (_BACKGROUND if is_background else len(sample))
    return sample.with_vectors(encoder.encode(sample["text"].filter(is_encoded).to_pylist(), engine, name), is_encoded)


def _with_vectors(marked: tuple[Documents, Mask], encode: Encode, tick: Callable[[int], None] | None) -> Documents:
    documents, is_encoded = marked
    return documents.with_vectors(encode_column(encode, documents["text"].filter(is_encoded), tick), is_encoded)
