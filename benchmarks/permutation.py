"""The cost of one more reshuffle against the baseline recipe's, on corpora A and B or on generated text."""

import re
from functools import partial

import click

from benchmarks.generate import generate
from benchmarks.harness import ROUNDS, Count, Run, report_ratios, run_embsim, run_module, scratch_folder

_FEW = 4


def reshuffling_seconds(run: Run) -> float:
    return float(re.search(r"Reshuffling \d+ times: ([\d.]+) s", run.stderr)[1])


@click.command(help=__doc__)
@click.argument("corpora", metavar="[A B]", nargs=-1)
@click.option("--tokens", type=Count(), default="20M", show_default=True, help="A side, to generate.")
@click.option("--permutations", default=16, show_default=True, help="How many more the longer test draws.")
def main(corpora: tuple[str, ...], tokens: int, permutations: int) -> None:
    seconds: dict[str, list[float]] = {"baseline": [], "local": [], "spark": []}
    with scratch_folder() as folder:
        sides = corpora or [generate(folder / f"{side}.txt", tokens, side, side) for side in (0, 1)]
        # Kernels are compiled once per installation, which would make the shorter test look dearer.
        run_embsim("test", *(generate(folder / f"{n}.warm-up", 500_000, n) for n in (0, 1)), "--permutations", 1)
        for _ in range(ROUNDS):
            baseline = run_module("benchmarks.baseline", *sides).result
            seconds["baseline"].append(baseline["seconds"])
            for engine in ("local", "spark"):
                test = partial(run_embsim, "test", *sides, "--preset", "paper", "--engine", engine, "--permutations")
                few, many = test(_FEW), test(_FEW + permutations)
                seconds[engine].append((reshuffling_seconds(many) - reshuffling_seconds(few)) / permutations)
    for engine in ("local", "spark"):
        report_ratios(f"the baseline's reshuffle over one more, {engine}", seconds["baseline"], seconds[engine])
    print(
        f"peak on Spark {many.peak_gb:.1f} GB; null cca {many.result['null_cca'][0]:.3f} against {baseline['cca']:.3f}"
    )


if __name__ == "__main__":
    main()
