"""Changed words on real text: how often noise is called change, and agreement with people's ratings of change.

DATA holds the English corpora, and change/ with each language's two periods and gold.tsv.
"""

from pathlib import Path

import click
import numpy as np
from scipy.stats import spearmanr

import embsim
from benchmarks.reviews import lines_of

_HALVED = ("bible.en", "fiction.en", "game.en", "office.en", "linux.en")
"""The threshold and the yardstick were settled on others."""
_SETTINGS = {"english": (5, 50), "german": (5, 50), "swedish": (5, 50), "latin": (20, 100)}


def halves(data: Path) -> None:
    named, typical, errors = 0, 0, []
    for name in _HALVED:
        for seed, (min_count, dim) in enumerate([(10, 50), (50, 100)] * 2):
            lines = np.random.default_rng(seed).permutation(sorted(set(lines_of(data / f"{name}.txt.gz")))).tolist()
            [pair] = embsim.compare(lines[::2], lines[1::2], preset="paper", min_count=min_count, dim=dim).pairs
            named += any(each.significant for each in pair.changed_words)
            typical += bool(pair.typical_a or pair.typical_b)
            errors.append(abs(pair.one_domain - pair.heldout))
    print(f"Of {len(errors)} pairs of random halves, {named} name a changed word and {typical} a typical one.")
    print(f"one_domain is off their score by {np.mean(errors):.3f} on average, and by {max(errors):.3f} at most.")


def ratings(data: Path) -> None:
    for language, (min_count, dim) in _SETTINGS.items():
        gold = {
            row.split()[0]: float(row.split()[1])
            for row in (data / f"change/{language}.gold.tsv").read_text().splitlines()
        }
        sides = sorted(data.glob(f"change/{language}.[12].txt.*"))
        for further in ({}, {"window": 10, "eig": 0.5}):
            settings = {"tokenizer": "whitespace", "min_count": min_count, "dim": dim, "hide_text": True, **further}
            found = embsim.words(*sides, gold, **settings).words
            agreement = spearmanr([each.excess for each in found], [gold.get(each.word, 0) for each in found])[0]
            print(f"{language} {further}: {agreement:.2f} on {len(found)} of {len(gold)} words", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    halves(data)
    ratings(data)


if __name__ == "__main__":
    main()
