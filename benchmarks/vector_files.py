"""Comparing two large text vector files, loading included, against gensim merely loading them."""

import time

import click
import numpy as np
from gensim.models import KeyedVectors

from benchmarks.generate import spell
from benchmarks.harness import report, run_embsim, scratch_folder
from embsim import Space, export


@click.command(help=__doc__)
@click.option("--words", default=200_000, show_default=True)
@click.option("--dim", default=300, show_default=True)
def main(words: int, dim: int) -> None:
    rng = np.random.default_rng(0)
    names = tuple(spell(np.arange(words)).to_pylist())
    common = rng.standard_normal((words, dim), np.float32)
    with scratch_folder() as folder:
        paths = [folder / "a.vec", folder / "b.vec"]
        for path in paths:
            export(Space(names, np.round((common + rng.standard_normal(common.shape, np.float32)) / 10, 4)), path)
        ours = run_embsim("compare", *paths)
        started = time.perf_counter()
        for path in paths:
            KeyedVectors.load_word2vec_format(path)
        report("compare against gensim's loading", ours.seconds, time.perf_counter() - started)
    print(f"peak memory: {ours.peak_gb:.1f} GB")


if __name__ == "__main__":
    main()
