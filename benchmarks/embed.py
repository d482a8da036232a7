"""The whole `embsim embed` command on each engine against the baseline recipe, on CORPUS or on generated text."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.generate import generate
from benchmarks.harness import (
    ROUNDS,
    Count,
    open_locally,
    report,
    report_ratios,
    run_embsim,
    run_module,
    scratch_folder,
)

_TOKENISED_FILES = 40


def write_tokenised(corpus: str, folder: Path) -> Path:
    """hyperhyper works in parallel over files."""
    folder.mkdir()
    with ExitStack() as stack:
        files = [stack.enter_context((folder / f"{number}.txt").open("w")) for number in range(_TOKENISED_FILES)]
        for block in stack.enter_context(open_locally(corpus)).lines.collect():
            for number, line in enumerate(block):
                files[number % len(files)].write(" ".join(line) + "\n")
    return folder


@click.command(help=__doc__)
@click.argument("corpus", required=False)
@click.option("--tokens", type=Count(), default="40M", show_default=True, help="To generate without CORPUS.")
@click.option("--hyperhyper", is_flag=True, help="Against that too, which takes long.")
def main(corpus: str | None, tokens: int, hyperhyper: bool) -> None:
    with scratch_folder() as folder:
        corpus = corpus or str(generate(folder / "corpus.txt", tokens))
        embed = partial(run_embsim, "embed", corpus, "--out", folder / "space")
        ways = {
            "local": partial(embed, "--preset", "paper", "--engine", "local"),
            "spark": partial(embed, "--preset", "paper", "--engine", "spark"),
            "defaults": embed,
            "baseline": partial(run_module, "benchmarks.baseline", corpus),
        }
        # Kernels are compiled once per installation, and only a first run finds the files cold.
        for name in ("defaults", "spark"):
            ways[name]()
        rounds = [{name: run() for name, run in ways.items()} for _ in range(ROUNDS)]
        local, spark, baseline = (rounds[0][name].result for name in ("local", "spark", "baseline"))
        assert all(local[key] == spark[key] for key in ("tokens", "vocabulary", "nonzero_counts", "total_count"))
        np.testing.assert_allclose(local["singular_values"], baseline["singular_values"], rtol=1e-3)
        seconds = {name: [runs[name].seconds for runs in rounds] for name in ways}
        report_ratios("the baseline over embed in process", seconds["baseline"], seconds["local"])
        report_ratios("the baseline over embed on Spark", seconds["baseline"], seconds["spark"])
        report_ratios("no options over the paper's", seconds["defaults"], seconds["local"])
        print("peaks:", ", ".join(f"{name} {run.peak_gb:.1f} GB" for name, run in rounds[-1].items()))

        stages = partial(run_module, "benchmarks.spark_stages", generate(folder / "warm-up.txt", 1_000_000), corpus)
        cpu = [[stages("--engine", name).result["cpu_seconds"] for name in ("spark", "local")] for _ in range(ROUNDS)]
        report_ratios("the CPU time of Spark's stages over that in process", *zip(*cpu, strict=True))
        if hyperhyper:
            tokenised = write_tokenised(corpus, folder / "tokenised")
            other = run_module("benchmarks.hyperhyper_recipe", tokenised, local["vocabulary"])
            report("embed on Spark against hyperhyper", ways["spark"]().seconds, other.seconds)


if __name__ == "__main__":
    main()
