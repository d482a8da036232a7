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
        little = generate(folder / "little.txt", 1_000_000)
        embed = partial(run_embsim, "embed", "--out", folder / "space")
        as_paper = partial(embed, "--preset", "paper", "--engine")
        ways = {
            # Kernels compile once. But a system may drop idle files from memory during each of the baseline's runs.
            "warm-up": partial(embed, corpus, "--engine", "spark"),
            "local": partial(as_paper, "local", corpus),
            "spark": partial(as_paper, "spark", corpus),
            "defaults": partial(embed, corpus),
            "little, local": partial(as_paper, "local", little),
            "little, spark": partial(as_paper, "spark", little),
            "baseline": partial(run_module, "benchmarks.baseline", corpus),
        }
        rounds = [{name: run() for name, run in ways.items()} for _ in range(ROUNDS)]
        local, spark, baseline = (rounds[0][name].result for name in ("local", "spark", "baseline"))
        assert all(local[key] == spark[key] for key in ("tokens", "vocabulary", "nonzero_counts", "total_count"))
        np.testing.assert_allclose(local["singular_values"], baseline["singular_values"], rtol=1e-3)
        seconds = {name: [runs[name].seconds for runs in rounds] for name in ways}
        report_ratios("the baseline over embed in process", seconds["baseline"], seconds["local"])
        report_ratios("the baseline over embed on Spark", seconds["baseline"], seconds["spark"])
        report_ratios("no options over the paper's", seconds["defaults"], seconds["local"])
        for engine in ("local", "spark"):
            report_ratios(f"1M tokens over the corpus, {engine}", seconds[f"little, {engine}"], seconds[engine])
        print("peaks:", ", ".join(f"{name} {run.peak_gb:.1f} GB" for name, run in rounds[-1].items()))

        stages = partial(run_module, "benchmarks.spark_stages", little, corpus, "--engine")
        staged = [(stages("spark").result, stages("local").result) for _ in range(ROUNDS)]
        in_process = [local["cpu_seconds"] for _, local in staged]
        for whose, key in (("Spark's stages", "cpu_seconds"), ("their JVM alone", "jvm_cpu_seconds")):
            on_spark = [spark[key] for spark, _ in staged]
            report_ratios(f"the CPU time of {whose} over that in process", on_spark, in_process)
        if hyperhyper:
            tokenised = write_tokenised(corpus, folder / "tokenised")
            other = run_module("benchmarks.hyperhyper_recipe", tokenised, local["vocabulary"])
            report("embed on Spark against hyperhyper", ways["spark"]().seconds, other.seconds)


if __name__ == "__main__":
    main()
