"""Many pairs as tasks. A task takes one tile of the matrix of pairs, so that a few spaces serve many scores."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from embsim.engines.blocks import Engine
from embsim.errors import EmbsimError
from embsim.progress import Countdown
from embsim.threads import thread_pool

_LONGEST_SIDE = 6
_BYTES_A_SIDE = 256 << 20
_TILES_A_CORE = 4


@dataclass(frozen=True)
class PairJob:
    needs: tuple[Hashable, ...]
    """The keys of its two spaces, and of any dictionaries."""
    work: Callable[..., Any]
    """It is given what those keys stand for, and must be picklable."""


def run_in_tiles(
    engine: Engine,
    jobs: Sequence[PairJob],
    fetch: Callable[[Any], Any],
    space_bytes: int,
    at_once: int,
    done: Callable[[int, Any], None],
) -> None:
    """Run the jobs, and tell `done` each one's place and result or exception as soon as its tile has finished.

    Each tile is a job of the engine's, so one that fails takes no other with it.
    """
    side = min(_LONGEST_SIDE, _BYTES_A_SIDE // max(space_bytes, 1), math.isqrt(len(jobs) // (_TILES_A_CORE * at_once)))
    countdown = Countdown("Pair", len(jobs))
    with engine.sharing(partial(_outcome, fetch)) as handle, thread_pool(at_once) as pool:

        def run(places: list[int]) -> int:
            tile = [jobs[place] for place in places]
            try:
                handles = {key: handle(key) for job in tile for key in job.needs}
                [outcomes] = engine.distribute([tile]).map(partial(_run_tile, handles)).collect()
            except EmbsimError as error:
                outcomes = [error] * len(tile)
            for place, outcome in zip(places, outcomes, strict=True):
                done(place, outcome)
            return len(places)

        for finished in as_completed([pool.submit(run, places) for places in _tiles(jobs, max(side, 1))]):
            countdown.tick(finished.result())


def _tiles(jobs: Sequence[PairJob], side: int) -> Iterator[list[int]]:
    order = {key: place for place, key in enumerate(dict.fromkeys(key for job in jobs for key in job.needs[:2]))}
    tiles: dict[tuple[int, ...], list[int]] = {}
    for place, job in enumerate(jobs):
        tiles.setdefault(tuple(order[key] // side for key in job.needs[:2]), []).append(place)
    return iter(tiles.values())


def _run_tile(handles: Mapping[Hashable, Callable[[], Any]], tile: Sequence[PairJob]) -> list[Any]:
    fetched = cache(lambda key: handles[key]())

    def run(job: PairJob) -> Any:
        needed = [fetched(key) for key in job.needs]
        return next((value for value in needed if isinstance(value, Exception)), None) or job.work(*needed)

    return [_outcome(run, job) for job in tile]


def _outcome(work: Callable[[Any], Any], item: Any) -> Any:
    try:
        return work(item)
    except EmbsimError as error:
        return error.with_traceback(None)  # its frames hold the spaces
    except Exception as error:
        return error
