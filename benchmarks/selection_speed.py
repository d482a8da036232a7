"""`embsim select` against DSIR on the text files in FOLDER as JSON Lines, and on a pool ten times as large."""

from itertools import islice
from pathlib import Path

import click

from benchmarks.generate import generate
from benchmarks.harness import report, run_embsim, run_module, scratch_folder
from benchmarks.reviews import write_records

_DOCUMENTS = 50_000


def write_pool(sources: list[Path], folder: Path, copy: int = 0) -> Path:
    """Each copy's lines differ from the others', so that none is a repeat."""
    for source in sources:
        with source.open() as lines:
            records = (
                {"id": number, "text": line.rstrip() + f" {copy}" * bool(copy)} for number, line in enumerate(lines)
            )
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
        arguments = "select", target, pool, "--documents", _DOCUMENTS, "--out", scratch / "out", "--engine"
        run_embsim(
            "select",
            target,
            write_pool([generate(scratch / "warm-up.txt", 10**5)], scratch / "w"),
            *arguments[3:],
            "local",
        )
        small = {engine: run_embsim(*arguments, engine) for engine in ("local", "spark")}
        report(
            "select against DSIR",
            small["local"].seconds,
            run_module("benchmarks.dsir", target, pool, _DOCUMENTS).seconds,
            10,
        )
        for copy in range(1, 10):
            write_pool(sources, pool, copy)
        for engine, before in small.items():
            after = run_embsim(*arguments, engine)
            growth = f"ten times the pool takes {after.seconds / before.seconds:.1f} times as long (target 11)"
            memory = (
                f"the driver's Python holds {after.python_peak_gb:.2f} GB against {before.python_peak_gb:.2f} GB, or "
                f"with any JVM {after.driver_peak_gb:.2f} GB against {before.driver_peak_gb:.2f} GB"
            )
            print(f"{engine}: {before.seconds:.1f} s; {growth}, and {memory}", flush=True)


if __name__ == "__main__":
    main()
