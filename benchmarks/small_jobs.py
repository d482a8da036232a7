"""Comparing two generated 1M-token corpora on each engine, beside a trivial Spark job; then their saved spaces."""

from statistics import median

import click

from benchmarks.generate import generate
from benchmarks.harness import report, run_embsim, run_module, scratch_folder


@click.command(help=__doc__)
@click.option("--repeats", default=3, show_default=True)
def main(repeats: int) -> None:
    with scratch_folder() as folder:
        corpora = [generate(folder / f"{seed}.txt", 1_000_000, seed) for seed in range(2)]
        for corpus in corpora:
            run_embsim("embed", corpus, "--out", corpus.with_suffix(""))
        rounds = [
            (
                run_embsim("compare", *corpora),
                run_embsim("compare", *corpora, "--engine", "spark"),
                run_module("benchmarks.trivial_job"),
                run_embsim("compare", *(corpus.with_suffix("") for corpus in corpora)),
            )
            for _ in range(repeats)
        ]
    local, spark, stock, saved = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    report("two 1M-token corpora, in process against Spark", local, spark)
    print(f"on Spark: {spark / stock:.2f} times a trivial job's {stock:.1f} s")
    print(f"two saved spaces: {saved:.2f} s")


if __name__ == "__main__":
    main()
