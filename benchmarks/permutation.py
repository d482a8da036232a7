"""The cost of one more reshuffle against the baseline recipe's, on corpora A and B or on generated text."""

import re
from functools import partial

import click

from benchmarks.generate import generate
from benchmarks.harness import Count, Run, report, run_embsim, run_module, scratch_folder

_FEW = 4


def reshuffling_seconds(run: Run) -> float:
    return float(re.search(r"Reshuffling \d+ times: ([\d.]+) s", run.stderr)[1])


@click.command(help=__doc__)
@click.argument("corpora", metavar="[A B]", nargs=-1)
@click.option("--tokens", type=Count(), default="20M", show_default=True, help="A side, to generate.")
@click.option("--permutations", default=30, show_default=True, help="How many more the longer test draws.")
@click.option("--engine", default="spark", show_default=True)
def main(corpora: tuple[str, ...], tokens: int, permutations: int, engine: str) -> None:
    with scratch_folder() as folder:
        sides = corpora or [generate(folder / f"{side}.txt", tokens, side, side) for side in (0, 1)]
        # Kernels are compiled once per installation, which would make the shorter test look dearer.
        run_embsim("test", *(generate(folder / f"{n}.warm-up", 500_000, n) for n in (0, 1)), "--permutations", 1)
        test = partial(run_embsim, "test", *sides, "--preset", "paper", "--engine", engine, "--permutations")
        few, baseline, many = test(_FEW), run_module("benchmarks.baseline", *sides), test(_FEW + permutations)
    seconds = (reshuffling_seconds(many) - reshuffling_seconds(few)) / permutations
    report("one more reshuffle against the baseline recipe", seconds, baseline.result["seconds"], target=50)
    print(f"{_FEW + permutations} reshuffles: {many.seconds:.0f} s in all, peak {many.peak_gb:.1f} GB (target 5)")
    print(f"null cca: {many.result['null_cca'][0]:.3f} against {baseline.result['cca']:.3f}")


if __name__ == "__main__":
    main()
