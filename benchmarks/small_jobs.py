"""Comparing two generated 1M-token corpora against a trivial Spark job, and comparing their saved spaces."""

from statistics import median

import click

from benchmarks.generate import generate
from benchmarks.harness import run_embsim, run_module, scratch_folder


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
                run_module("benchmarks.trivial_job"),
                run_embsim("compare", *(corpus.with_suffix("") for corpus in corpora)),
            )
            for _ in range(repeats)
        ]
    ours, stock, saved = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    print(f"two 1M-token corpora: {ours:.1f} s, {ours / stock:.2f} times a trivial job's {stock:.1f} s (target 1.5)")
    print(f"two saved spaces: {saved:.2f} s (target 2)")


if __name__ == "__main__":
    main()
