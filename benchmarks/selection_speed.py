"""`embsim select` against DSIR on the text files in FOLDER as JSON Lines, and as a third of them grows tenfold."""

import random
from itertools import islice
from pathlib import Path

import click

from benchmarks.generate import generate
from benchmarks.harness import Run, report, run_embsim, run_module, scratch_folder
from benchmarks.reviews import write_records

_DOCUMENTS = 50_000
_ONE_LINE_IN = 3


def write_pool(sources: list[Path], folder: Path, copy: int = 0, one_line_in: int = 1) -> Path:
    """In each further copy the words of a line are shuffled, so that it is no near-copy."""
    rng = random.Random(copy)

    def varied(line: str) -> str:
        words = line.split()
        return " ".join(rng.sample(words, len(words))) if copy else line.rstrip()

    for source in sources:
        with source.open() as lines:
            kept = enumerate(islice(lines, 0, None, one_line_in))
            records = ({"id": number, "text": varied(line)} for number, line in kept)
            write_records(folder / f"{source.stem}-{copy}.jsonl", records)
    return folder


@click.command(help=__doc__)
@click.argument("folder", type=Path, required=False)
def main(folder: Path | None) -> None:
    with scratch_folder() as scratch:
        sources = (
            sorted(folder.iterdir()) if folder else [generate(scratch / f"{n}.txt", 20_000_000, n, n) for n in (0, 1)]
        )
        with sources[-1].open() as lines:
            target = write_records(scratch / "target.jsonl", ({"text": line} for line in islice(lines, 5000, 7000)))
        pool = write_pool(sources, scratch / "pool")

        def select(pool: Path, engine: str) -> Run:
            options = "--documents", _DOCUMENTS, "--out", scratch / "out", "--engine", engine
            return run_embsim("select", target, pool, *options)

        select(write_pool([generate(scratch / "warm-up.txt", 10**5)], scratch / "warm-up"), "local")
        ours, theirs = select(pool, "local"), run_module("benchmarks.dsir", target, pool, _DOCUMENTS)
        report("select against DSIR", ours.seconds, theirs.seconds)

        pool = write_pool(sources, scratch / "growing", one_line_in=_ONE_LINE_IN)
        small = {engine: select(pool, engine) for engine in ("local", "spark")}
        for copy in range(1, 10):
            write_pool(sources, pool, copy, _ONE_LINE_IN)
        for engine, before in small.items():
            after = select(pool, engine)
            growth = f"ten times the pool takes {after.seconds / before.seconds:.1f} times as long"
            memory = f"the driver's Python holds {after.python_peak_gb:.2f} GB against {before.python_peak_gb:.2f} GB"
            print(f"{engine}: {before.seconds:.1f} s; {growth}, and {memory}", flush=True)


if __name__ == "__main__":
    main()
