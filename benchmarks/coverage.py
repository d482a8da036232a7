"""Do the picks of `embsim select` follow a target's mix of subjects? DATA holds reviews/ and intents/.

A target is drawn from a few labels, and all other records are the pool. The method was settled on every second label,
and these trials take the others. Thai has too few labels to divide, so its trials are merely new draws.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

import embsim
from benchmarks.reviews import read_reviews
from benchmarks.streams import by_label


@dataclass(frozen=True)
class Setting:
    read: Callable[[Path], dict[str, Any]]
    sizes: Sequence[int]
    """Of the target's subjects."""
    picks: int


SETTINGS = {
    "reviews": Setting(lambda data: read_reviews(data / "reviews"), (240, 120, 40), 1000),
    "stackoverflow": Setting(lambda data: by_label(data / "intents/stackoverflow.en.jsonl.gz"), (120, 60, 20), 600),
    "truevoice": Setting(lambda data: by_label(data / "intents/truevoice.th.jsonl.gz"), (120, 60, 20), 500),
    "banking77": Setting(lambda data: by_label(data / "intents/banking77.en.jsonl.gz"), (40, 25, 20, 10, 5), 300),
}
_FEWEST_TO_DIVIDE = 10


def draw(texts: dict[str, Any], setting: Setting, trial: int) -> tuple[list[str], list[str], pa.Table]:
    """Return the target's labels and texts, and the pool. It holds at least three fifths of what each should give."""
    rng = np.random.default_rng([trial, 1])
    names = list(texts)[1::2] if len(texts) >= _FEWEST_TO_DIVIDE else list(texts)
    needed = [size * (1 + 0.6 * setting.picks / sum(setting.sizes)) for size in setting.sizes]
    while True:
        labels = rng.choice(names, len(setting.sizes), replace=False).tolist()
        if all(len(set(texts[label])) >= need for label, need in zip(labels, needed, strict=True)):
            break
    sizes = dict(zip(labels, setting.sizes, strict=True))
    target, rows = [], []
    for label, own in texts.items():
        shuffled = rng.permutation(np.array(sorted(set(own)), object)).tolist()
        target += shuffled[: sizes.get(label, 0)]
        rows += [{"text": text, "label": label} for text in shuffled[sizes.get(label, 0) :]]
    return labels, target, pa.Table.from_pylist(rows)


def measure(texts: dict[str, Any], setting: Setting, trials: int, **options: Any) -> str:
    wanted = np.array(setting.sizes) / sum(setting.sizes)
    counts, sizes = [], []
    for trial in range(trials):
        labels, target, pool = draw(texts, setting, trial)
        picked = embsim.select(target, pool, **options).to_pandas()["label"]
        counts.append([(picked == label).sum() for label in labels])
        sizes.append(len(picked))
    of_picks = np.array(counts) / np.array(sizes)[:, None]
    on_subject = of_picks / of_picks.sum(1, keepdims=True)
    shares = "/".join(f"{100 * share:.0f}" for share in on_subject.mean(0))
    errors = "/".join(f"{100 * error:.0f}" for error in np.abs(on_subject - wanted).mean(0))
    overlap = np.minimum(of_picks, wanted).sum(1).mean()
    missed = (of_picks[:, -1] == 0).sum()
    figures = (
        f"precision {of_picks.sum(1).mean():.3f}, overlap {overlap:.3f}, the smallest missed in {missed} of {trials}"
    )
    return f"{np.median(sizes):.0f} picks in shares of {shares}, off by {errors}; {figures}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(list(SETTINGS)), multiple=True)
@click.option("--trials", default=20, show_default=True)
@click.option("--no-budget", is_flag=True)
def main(data: Path, only: tuple[str, ...], trials: int, no_budget: bool) -> None:
    for name in only or SETTINGS:
        setting = SETTINGS[name]
        options = {} if no_budget else {"documents": setting.picks}
        print(f"{name}: {measure(setting.read(data), setting, trials, **options)}", flush=True)


if __name__ == "__main__":
    main()
