"""Conley and Kalita's two experiments, and the methods that improve on them.

SOURCE and TARGET are corpora or saved spaces. Each split draws 1,000 training and 500 test words from the
1,500 commonest source words that have a translation other than themselves.
"""

from dataclasses import replace

import click
import numpy as np

import embsim
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_dictionary

METHODS = {
    "procrustes": {},
    "procrustes --self-learning": {"self_learning": True},
    "noise-aware": {"method": "noise-aware"},
    "cca": {"method": "cca"},
    "least-squares": {"method": "least-squares"},
    "mlp (the paper's)": {"method": "mlp"},
    "procrustes --loss lmd": {"loss": "lmd"},
    "mlp --loss lmd": {"method": "mlp", "loss": "lmd"},
    "mlp --loss lmd --self-learning": {"method": "mlp", "loss": "lmd", "self_learning": True},
}


def draw_split(source: embsim.Space, target: embsim.Space, dictionary: str, seed: int) -> list[list[tuple[str, str]]]:
    lexicon, _ = read_dictionary(Location.of(dictionary)).oriented(source, target)
    sources, targets = replace(lexicon, pairs=[(a, b) for a, b in lexicon.pairs if a != b]).rows(source, target)
    words = np.random.default_rng(seed).permutation(np.unique(sources)[:1500])
    return [
        [(source.words[a], target.words[b]) for a, b in zip(sources, targets, strict=True) if a in part]
        for part in (set(words[:1000]), set(words[1000:]))
    ]


@click.command(help=__doc__)
@click.argument("source")
@click.argument("target")
@click.argument("dictionary")
@click.option("--model", default="ppmi", show_default=True)
@click.option("--splits", default=5, show_default=True)
def main(source: str, target: str, dictionary: str, model: str, splits: int) -> None:
    spaces = [embsim.embed(each, preset="paper", min_count=10, model=model) for each in (source, target)]
    drawn = [draw_split(*spaces, dictionary, seed) for seed in range(splits)]
    print("| Method | Seen LMD(1) | Seen cosine | Unseen LMD(1) | Unseen LMD(10) | Unseen cosine |\n|---|" + "--:|" * 5)
    for name, options in METHODS.items():
        fits = [embsim.fit_mapping(*spaces, train, test_dictionary=test, **options) for train, test in drawn]
        scores = [
            (f.train.lmd_accuracy[1], f.train.cosine, f.test.lmd_accuracy[1], f.test.lmd_accuracy[10], f.test.cosine)
            for f in fits
        ]
        cells = [f"{mean:.3f}" for mean in np.mean(scores, axis=0)]
        cells[2] += f" ± {np.std(scores, axis=0)[2]:.3f}"
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
