"""How much of each command's CPU time is the driver's, on a standalone cluster of two one-core executors.

FOLDER holds two corpora as plain text files; without it, text is generated. Starting Spark is not counted.
"""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import click
import psutil

import embsim
from benchmarks.generate import generate
from benchmarks.harness import cpu_seconds, scratch_folder
from benchmarks.spark_stages import start_executors
from benchmarks.timeline_speed import write_days

_EXECUTORS = (10, 100)


def driver_seconds() -> float:
    """Of this process and its JVM, whose children are the executors."""
    python = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (python, *python.children()))


def measure(name: str, command: Callable[[], object]) -> None:
    """The speed-up is Amdahl's, over one executor that has as many cores as the driver."""
    driver, everywhere = driver_seconds(), cpu_seconds()
    command()
    driver, everywhere = driver_seconds() - driver, cpu_seconds() - everywhere
    share = driver / everywhere
    speed_ups = " | ".join(f"{1 / (share + (1 - share) / executors):.1f}" for executors in _EXECUTORS)
    print(f"| {name} | {everywhere:.0f} s | {share:.0%} | {speed_ups} |", flush=True)


@click.command(help=__doc__)
@click.argument("folder", type=Path, required=False)
@click.option("--permutations", default=100, show_default=True)
def main(folder: Path | None, permutations: int) -> None:
    with scratch_folder() as scratch:
        sides = sorted(folder.iterdir()) if folder else [generate(scratch / f"{n}", 20_000_000, n, n) for n in (0, 1)]
        write_days(scratch / "days", 36, 50_000)
        with sides[1].open() as lines:
            target = list(islice(lines, 5000, 7000))
        start_executors(2)
        embsim.embed(generate(scratch / "warm-up", 1_000_000), engine="spark")

        print("| Command | CPU time | The driver's | Speed-up at 10 executors | At 100 |\n|---|--:|--:|--:|--:|")
        measure("embed", lambda: embsim.embed(folder or scratch / "[01]", engine="spark"))
        measure("timeline", lambda: embsim.timeline(scratch / "days", time_column="created", engine="spark"))
        measure("select", lambda: embsim.select(target, *sides, documents=50_000, out=scratch / "out", engine="spark"))
        measure("test", lambda: embsim.permutation_test(*sides, permutations=permutations, engine="spark"))


if __name__ == "__main__":
    main()
