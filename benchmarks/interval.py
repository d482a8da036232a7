"""How often `heldout_interval` covers the average score, on spaces with planted correlations."""

import click
import numpy as np

from embsim import Space
from embsim.measures.cca import heldout
from embsim.measures.shared_vocabulary import SharedVocabulary
from embsim.threads import single_threaded_blas


def planted(words: int, correlations: np.ndarray, rng: np.random.Generator) -> SharedVocabulary:
    x, noise = rng.standard_normal((2, words, len(correlations)), np.float32)
    y = x * correlations + noise * np.sqrt(1 - correlations**2)
    return SharedVocabulary(Space((), x), Space((), y), np.arange(words), np.arange(words))


@click.command(help=__doc__)
@click.option("--trials", default=200, show_default=True)
@click.option("--dim", default=50, show_default=True)
def main(trials: int, dim: int) -> None:
    rng = np.random.default_rng(0)
    print("| Planted correlations | Words | Average score | Coverage | Half-width |\n|---|--:|--:|--:|--:|")
    for highest, lowest in (0, 0), (0.8, 0), (0.95, 0.6):
        for words in 250, 1000, 5000:
            with single_threaded_blas():
                found = [heldout(planted(words, np.linspace(highest, lowest, dim), rng), 0) for _ in range(trials)]
            average = np.mean([each.score for each in found])
            lows, highs = np.transpose([each.interval for each in found])
            coverage, margin = np.mean((lows <= average) & (average <= highs)), np.mean(highs - lows) / 2
            print(f"| {highest} to {lowest} | {words:,} | {average:.3f} | {coverage:.1%} | {margin:.3f} |", flush=True)


if __name__ == "__main__":
    main()
