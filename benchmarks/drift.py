"""The drift test on real text: its level, and its power beside Evidently's.

DATA holds reviews/, docs.en.jsonl.gz and fiction.en.txt.gz.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.calibration import draw_sides, read_documents, write_side
from benchmarks.harness import scratch_folder
from benchmarks.reviews import lines_of, read_reviews

Sides = Sequence[Sequence[str]]
_SLOW_TRIALS = 30
_reviews, _pages = cache(read_reviews), cache(read_documents)


def drift_of(sides: Sides, seed: int) -> embsim.Drift:
    with scratch_folder() as folder:
        files = write_side(sides[0], folder / "a.jsonl"), write_side(sides[1], folder / "b.jsonl")
        return embsim.drift(*files, document_column="id", seed=seed)


def evidently_finds_drift(sides: Sides) -> bool:
    """By the test that it chooses for a text column, at its own threshold."""
    os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}
    import pandas as pd
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import DriftedColumnsCount

    definition = DataDefinition(text_columns=["text"])
    reference, new = (Dataset.from_pandas(pd.DataFrame({"text": side}), data_definition=definition) for side in sides)
    return Report([DriftedColumnsCount()]).run(new, reference).dict()["metrics"][0]["value"]["count"] > 0


def mixed(data: Path, home: str, foreign: str, sizes: tuple[int, int], share: float, trial: int) -> Sides:
    """The foreign documents come last."""
    rng, strangers = np.random.default_rng([trial, round(share * 100), *sizes]), round(share * sizes[1])
    reviews = _reviews(data / "reviews")
    own = rng.permutation(reviews[home] if home in reviews else lines_of(data / f"{home}.txt.gz"))
    new = [*own[sizes[0] : sum(sizes) - strangers], *rng.permutation(reviews[foreign])[:strangers]]
    assert len(new) == sizes[1]
    return own[: sizes[0]], new


def with_fiction(data: Path, share: float, trial: int) -> Sides:
    return draw_sides(*_pages(data / "docs.en.jsonl.gz", data / "fiction.en.txt.gz"), 60_000, share, trial)


def _is_found(draw: Callable[[int], Sides], trial: int) -> bool:
    return drift_of(draw(trial), trial).different


def level(data: Path, pool: ProcessPoolExecutor) -> None:
    cases = {"kitchen_housewares": (100, 100), "music": (1400, 200), "software": (150, 1000), "office.de": (600, 400)}
    draws = {f"{name}, {n[0]} and {n[1]}": partial(mixed, data, name, "baby", n, 0) for name, n in cases.items()}
    draws["Linux pages"] = partial(with_fiction, data, 0)
    rates = {name: np.mean(list(pool.map(partial(_is_found, draw), range(1000, 1080)))) for name, draw in draws.items()}
    print(*(f"{name}: {rate:.1%}" for name, rate in rates.items()), sep="\n")
    print(f"Without drift, {np.mean(list(rates.values())):.1%} of 400 trials reject.\n")


def power(data: Path, pool: ProcessPoolExecutor) -> None:
    among_electronics = partial(mixed, data, "electronics")
    draws = {
        **{f"Linux pages, {share:.0%} fiction": partial(with_fiction, data, share) for share in (0, 0.1)},
        "500 electronics reviews": partial(among_electronics, "baby", (500, 500), 0),
        **{f"The same, 10% {n}": partial(among_electronics, n, (500, 500), 0.1) for n in ("baby", "camera_photo")},
    }
    print("| New text | embsim | Evidently |\n|---|--:|--:|")
    for name, draw in draws.items():
        ours = np.mean(list(pool.map(partial(_is_found, draw), range(100))))
        theirs = np.mean(list(pool.map(evidently_finds_drift, map(draw, range(_SLOW_TRIALS)))))
        print(f"| {name} | {ours:.0%} | {theirs:.0%} |", flush=True)


_PARTS = {each.__name__: each for each in (level, power)}


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("parts", type=click.Choice(_PARTS), nargs=-1)
def main(data: Path, parts: tuple[str, ...]) -> None:
    with ProcessPoolExecutor() as pool:
        for part in parts or _PARTS:
            _PARTS[part](data, pool)


if __name__ == "__main__":
    main()
