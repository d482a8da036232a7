"""The whole `embsim embed` command against the baseline recipe and hyperhyper, on CORPUS or on generated text."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.generate import generate
from benchmarks.harness import report, run_embsim, run_module, scratch_folder
from benchmarks.in_process import open_in_process
from embsim.cli.options import Count

_TOKENISED_FILES = 40


def write_tokenised(corpus: str, folder: Path) -> Path:
    """hyperhyper works in parallel over files."""
    folder.mkdir()
    with ExitStack() as stack:
        files = [stack.enter_context((folder / f"{number}.txt").open("w")) for number in range(_TOKENISED_FILES)]
        for block in stack.enter_context(open_in_process(corpus)).lines.collect():
            for number, line in enumerate(block):
                files[number % len(files)].write(" ".join(line) + "\n")
    return folder


@click.command(help=__doc__)
@click.argument("corpus", required=False)
@click.option("--tokens", type=Count(), default="40M", show_default=True, help="To generate without CORPUS.")
def main(corpus: str | None, tokens: int) -> None:
    with scratch_folder() as folder:
        corpus = corpus or str(generate(folder / "corpus.txt", tokens))
        # Kernels are compiled once per installation, so that is not part of the measurement.
        run_embsim("embed", generate(folder / "warm-up.txt", 1_000_000), "--out", folder / "warm-up")
        embed = partial(run_embsim, "embed", corpus, "--out", folder / "space")
        before, baseline, between = embed(), run_module("benchmarks.baseline", corpus), embed()
        tokenised = write_tokenised(corpus, folder / "tokenised")
        other, after = run_module("benchmarks.hyperhyper_recipe", tokenised, before.result["vocabulary"]), embed()
    np.testing.assert_allclose(before.result["singular_values"], baseline.result["singular_values"], rtol=1e-3)
    # A machine's speed drifts, so each rival is set against the runs on either side of it.
    report("embed against the baseline recipe", (before.seconds + between.seconds) / 2, baseline.seconds, target=5)
    report("embed against hyperhyper", (between.seconds + after.seconds) / 2, other.seconds, target=10)
    for name, run in ("embsim", before), ("baseline", baseline), ("hyperhyper", other):
        values = run.result["singular_values"]
        print(f"{name}: peak {run.peak_gb:.1f} GB, singular values {values[0]:.1f} to {values[-1]:.1f}")


if __name__ == "__main__":
    main()
