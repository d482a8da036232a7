"""The whole `embsim embed` command on each engine against the baseline recipe, on CORPUS or on generated text."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks.generate import generate
from benchmarks.harness import Count, open_locally, report, run_embsim, run_module, scratch_folder

_TARGETS = {"local": 12, "spark": 9}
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
        embed = partial(run_embsim, "embed", corpus, "--preset", "paper", "--out", folder / "space", "--engine")
        # Kernels are compiled once per installation, and only a first run finds the files cold.
        for engine in _TARGETS:
            embed(engine)
        before = {engine: embed(engine) for engine in _TARGETS}
        baseline = run_module("benchmarks.baseline", corpus)
        after = {engine: embed(engine) for engine in _TARGETS}
        local, spark = (after[engine].result for engine in _TARGETS)
        assert all(local[key] == spark[key] for key in ("tokens", "vocabulary", "nonzero_counts", "total_count"))
        np.testing.assert_allclose(local["singular_values"], baseline.result["singular_values"], rtol=1e-3)
        for engine, target in _TARGETS.items():
            # A machine's speed drifts, so the baseline is set against the runs on either side of it.
            runs = before[engine], after[engine]
            report(f"embed, {engine}", fmean(run.seconds for run in runs), baseline.seconds, target)
            print(f"  peak {max(run.peak_gb for run in runs):.1f} GB against {baseline.peak_gb:.1f} GB")
        warm_up = generate(folder / "warm-up.txt", 1_000_000)
        stages = partial(run_module, "benchmarks.spark_stages", warm_up, corpus, "--engine")
        rounds = [[stages(engine).result["cpu_seconds"] for engine in _TARGETS] for _ in range(3)]
        in_process, on_spark = np.median(rounds, axis=0)
        print(f"Spark's stages: {on_spark:.1f} CPU s, {on_spark / in_process:.2f} times those in process (target 1.4)")
        if hyperhyper:
            tokenised = write_tokenised(corpus, folder / "tokenised")
            other = run_module("benchmarks.hyperhyper_recipe", tokenised, local["vocabulary"])
            report("embed on Spark against hyperhyper", embed("spark").seconds, other.seconds, target=10)


if __name__ == "__main__":
    main()
