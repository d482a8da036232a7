"""Scoring reshuffles, on the driver or as Spark tasks, while the next ones are being counted."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from embsim import machine
from embsim.blas import single_threaded
from embsim.measures.significance import NullScore
from embsim.settings import Settings
from embsim.spaces.counts import CountBlock, assemble
from embsim.spaces.sides import Sides
from embsim.spark.blocks import Blocks
from embsim.spark.counting import RowPlan, count_blocks
from embsim.spark.driver_memory import CELLS_IN_ONE_FETCH, Room, available_bytes, fetch
from embsim.spark.pool import Pool
from embsim.spark.reshuffles import POOLED, Reshuffler, Tagged, by_reshuffle, draw_samples
from embsim.text.sampling import Sample
from embsim.threads import thread_pool

T = TypeVar("T")
_CUTS_AT_ONCE = 128
_LARGEST_BATCH = 20
_BYTES_A_CELL = 40
"""Driver memory that scoring one reshuffle takes, for each expected cell of the pooled triangle."""


def null_scores(
    pool: Pool, settings: Settings, indices: Sequence[int], score_on: str
) -> Generator[NullScore, None, None]:
    """In the order of `indices`. Work runs only a batch ahead of the caller, so memory does not grow."""
    if not indices:
        return
    vocabulary = pool.whole.census.vocabulary(pool.whole.settings)
    plan = RowPlan.of(pool.whole, vocabulary)
    reshuffler = Reshuffler(Sides(vocabulary, settings), plan)
    pooled = None if settings.drop_rare else count_blocks(pool.whole, vocabulary, plan)
    if score_on == "executors":
        size = max(pool.whole.cores, 2)
        yield from _on_executors(pool, reshuffler, pooled, _batches(pool, settings.seed, indices, size))
    else:
        size = min(max(4 * CELLS_IN_ONE_FETCH // max(plan.expected_cells, 1), 1), _LARGEST_BATCH)
        yield from _on_driver(pool, reshuffler, pooled, _batches(pool, settings.seed, indices, size))


def _batches(pool: Pool, seed: int, indices: Sequence[int], size: int) -> Iterator[list[Sample]]:
    step = max(_CUTS_AT_ONCE // size, 1) * size
    for start in range(0, len(indices), step):
        samples = draw_samples(pool, seed, indices[start : start + step])
        yield from (samples[first : first + size] for first in range(0, len(samples), size))


def _on_driver(
    pool: Pool, reshuffler: Reshuffler, pooled: Blocks[CountBlock] | None, batches: Iterable[list[Sample]]
) -> Iterator[NullScore]:
    cells = reshuffler.plan.expected_cells
    room = Room("the pooled corpora", len(reshuffler.vocabulary), reshuffler.settings.dim)
    room.require(0)
    triangle = assemble(_fetch_counts(pooled, cells, lambda block: block.counts.cells, room)) if pooled else None
    workers = max(1, min(machine.cores(), available_bytes() // 4 // max(_BYTES_A_CELL * cells, 1)))

    def count(samples: list[Sample]) -> list[Tagged]:
        # Counts without PPMI's values take a third of the bytes, and a side fills about half of the cells.
        expected = cells * len(samples) // (2 if pooled is None else 4)
        return _fetch_counts(reshuffler.count(pool, samples), expected, lambda tagged: tagged[2].counts.cells, room)

    def score(index: int, counts: dict[int, list[CountBlock]]) -> NullScore:
        return hinted.result().score(index, counts, triangle)

    scoring: deque[Future[NullScore]] = deque()
    with single_threaded(), thread_pool(1) as counter, thread_pool(workers) as scorers:
        hinted = scorers.submit(lambda: reshuffler.hinted_by(triangle) if triangle else reshuffler)
        for batch in batches:
            counting = counter.submit(count, batch)
            while len(scoring) > workers or (scoring and not counting.done()):
                yield scoring.popleft().result()
            for index, counts in by_reshuffle(counting.result()).items():
                scoring.append(scorers.submit(score, index, counts))
        while scoring:
            yield scoring.popleft().result()


def _on_executors(
    pool: Pool, reshuffler: Reshuffler, pooled: Blocks[CountBlock] | None, batches: Iterable[list[Sample]]
) -> Iterator[NullScore]:
    def score(tagged: list[Tagged]) -> NullScore:
        [(index, counts)] = by_reshuffle(tagged).items()
        with single_threaded():
            return reshuffler.score(index, counts, assemble(counts[POOLED]) if POOLED in counts else None)

    def score_batch(samples: list[Sample]) -> list[NullScore]:
        slots = {sample.order.index: slot for slot, sample in enumerate(samples)}
        tagged = reshuffler.count(pool, samples)
        if pooled:
            tagged = tagged.union(pooled.flat_map(lambda block: ((index, POOLED, block) for index in slots)))
        return tagged.map(lambda item: (slots[item[0]], item)).shuffle(len(slots)).reduce_partitions(score).collect()

    with ExitStack() as stack:
        if pooled:
            pooled = stack.enter_context(pooled.cached())
            together = pooled.map(lambda block: (0, block)).shuffle(1).reduce_partitions(assemble)
            [reshuffler] = together.map(reshuffler.hinted_by).collect()
        for batch in batches:
            yield from score_batch(batch)


def _fetch_counts(blocks: Blocks[T], expected: int, cells_of: Callable[[T], int], room: Room) -> list[T]:
    """Large counts are measured on the executors first, since the estimate can be several times too high."""
    if expected <= CELLS_IN_ONE_FETCH:
        return blocks.collect()
    with blocks.cached() as cached:
        room.require(cells := sum(cached.map(cells_of).collect()))
        return fetch(cached, cells)
