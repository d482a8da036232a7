"""Does `rank` find the source whose sentiment classifier does best on the target? (Beyer et al., section 5)

FOLDER holds DOMAIN.en.txt.gz with one review a line, and DOMAIN.labels.txt with each line's label.
"""

from pathlib import Path

import click
import numpy as np
from scipy.stats import spearmanr

import embsim
from benchmarks.harness import scratch_folder
from benchmarks.reviews import classifier, read_labels, read_reviews

_TRAINING_REVIEWS = 1100
_DRAWS = 3


def accuracies(folder: Path) -> dict[tuple[str, str], float]:
    """By (trained on, tested on)."""
    reviews, rng = read_reviews(folder), np.random.default_rng(0)
    labels, found = {name: read_labels(folder, name) for name in reviews}, {}
    for source, texts in reviews.items():
        draws = (rng.permutation(len(texts))[:_TRAINING_REVIEWS] for _ in range(_DRAWS))
        models = [classifier().fit(texts[each], labels[source][each]) for each in draws]
        for target in reviews.keys() - {source}:
            found[source, target] = float(np.mean([each.score(reviews[target], labels[target]) for each in models]))
    return found


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    reviews, accuracy = read_reviews(folder), accuracies(folder)
    spaces = {name: embsim.embed(folder / f"{name}.en.txt.gz", preset="paper") for name in reviews}
    print("| Target | Ordered by | Targets | Spearman | Regret |\n|---|---|--:|--:|--:|")
    for size in (100, 400, None):
        outcomes: dict[str, list[tuple[float, float]]] = {"`rank`": [], "`heldout`": [], "`cca`": []}
        for target, texts in reviews.items():
            with scratch_folder() as scratch:
                (file := scratch / "target.txt").write_text(
                    "\n".join(np.random.default_rng(1).permutation(texts)[:size])
                )
                pairs = embsim.rank(file, [space for name, space in spaces.items() if name != target]).pairs
            assert len(pairs) == len(reviews) - 1
            truth = np.array([accuracy[pair.b.removesuffix(".en"), target] for pair in pairs])
            orders = [-np.arange(len(pairs)), [pair.heldout for pair in pairs], [pair.cca for pair in pairs]]
            for found, scores in zip(outcomes.values(), orders, strict=True):
                if None not in scores:
                    found.append((spearmanr(scores, truth)[0], 100 * (truth.max() - truth[np.argmax(scores)])))
        for name, found in outcomes.items():
            means = " {:.2f} | {:.2f} |".format(*np.mean(found, axis=0)) if found else " | |"
            print(f"| {f'{size} reviews' if size else 'whole'} | {name} | {len(found)} |{means}", flush=True)


if __name__ == "__main__":
    main()
