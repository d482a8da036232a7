"""Generated text at ten times the size, and on one executor against two."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from benchmarks.generate import generate
from benchmarks.harness import Count, Run, report, run_module, scratch_folder


def generate_files(folder: Path, count: int, tokens: int) -> list[Path]:
    folder.mkdir()
    with ProcessPoolExecutor() as pool:
        return list(pool.map(generate, [folder / f"{n}.txt" for n in range(count)], [tokens] * count, range(count)))


def describe(run: Run) -> str:
    return (
        "{tokens:,} tokens: {words:,} words, {nonzero_counts:,} nonzero counts, {shuffled_gb:.2f} GB shuffled, "
        "Spark stages {spark_seconds:.1f} s, SVD {svd_seconds:.1f} s; the heaviest of {row_blocks} row blocks reads "
        "{heaviest:.2f} times the mean; ".format(**run.result)
        + f"peak {run.peak_gb:.1f} GB in all, {run.driver_peak_gb:.1f} GB in the driver and its JVM, "
        f"{run.python_peak_gb:.1f} GB in its Python, "
        f"{run.worker_peak_gb:.2f} GB in one worker"
    )


@click.command(help=__doc__)
@click.option("--tokens", type=Count(), default="40M", show_default=True, help="The smaller size.")
@click.option("--only", is_flag=True, help="Only the larger size, once. From 270M, that is the paper's Wikipedia.")
def main(tokens: int, only: bool) -> None:
    with scratch_folder() as folder:
        files = generate_files(folder / "text", 10, tokens)
        stages = partial(run_module, "benchmarks.spark_stages", generate(folder / "warm-up.txt", 2_000_000))

        if only:
            print(describe(stages(folder / "text")))
            return
        small, large = stages(files[0]), stages(folder / "text")
        print(describe(small), describe(large), sep="\n")
        ratio = large.result["spark_seconds"] / small.result["spark_seconds"]
        print(f"ten times the text: the Spark stages take {ratio:.2f} times as long", flush=True)

        one, two = (stages(folder / "text", "--executors", count).result["spark_seconds"] for count in (1, 2))
        report("two one-core executors against one", two, one)


if __name__ == "__main__":
    main()
