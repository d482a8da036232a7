"""The first `compare` of two 1M-token corpora, which compiles the kernels, against the second."""

import os

import click

from benchmarks.generate import generate
from benchmarks.harness import ROUNDS, report_ratios, run_embsim, scratch_folder


@click.command(help=__doc__)
def main() -> None:
    rounds = []
    with scratch_folder() as folder:
        corpora = [generate(folder / f"{seed}.txt", 1_000_000, seed) for seed in range(2)]
        for number in range(ROUNDS):
            os.environ["NUMBA_CACHE_DIR"] = str(folder / f"kernels-{number}")  # as empty as after an installation
            rounds.append([run_embsim("compare", *corpora).seconds for _ in range(2)])
    report_ratios("the first run over the second", *zip(*rounds, strict=True))


if __name__ == "__main__":
    main()
