"""Verdicts through a dictionary, for text on the same subjects and on others. DATA is the folder of real corpora."""

from collections import Counter
from itertools import product
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.reviews import lines_of

_DOMAINS = ("bible", "game", "office")
_DICTIONARIES = (("de", "dict"), ("cs", "dict"), ("es", "dict"), ("de", "freedict"))


def sample(data: Path, domain: str, language: str, tokens: int) -> list[str]:
    """Return English's half of the lines, or the other half, so that no line meets its own translation."""
    lines = np.random.default_rng(0).permutation(lines_of(data / f"{domain}.{language}.txt.gz"))
    half = lines[int(language == "en") :: 2]
    return half[np.cumsum([len(line.split()) for line in half]) <= tokens].tolist()


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    for tokens in (30_000, 120_000):
        verdicts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
        for (language, kind), target in product(_DICTIONARIES, _DOMAINS):
            candidates = {domain: sample(data, domain, language, tokens) for domain in _DOMAINS}
            dictionary = data / f"{kind}.en-{language}.txt.gz"
            for pair in embsim.rank(sample(data, target, "en", tokens), candidates, dictionary=dictionary).pairs:
                verdicts[pair.b == target][pair.verdict] += 1
        print(f"{tokens:,} tokens. Same subjects: {dict(verdicts[True])}. Others: {dict(verdicts[False])}.", flush=True)


if __name__ == "__main__":
    main()
