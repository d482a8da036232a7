"""Languages bridged by encoding their vocabularies, with no dictionary. DATA holds the parallel corpora and MUSE."""

from itertools import product
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.encodings import MULTILINGUAL, remembering
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_dictionary

_DOMAINS, _LANGUAGES = ("bible", "office", "game"), ("de", "es", "cs")
_TOKENS, _JUDGED = 300_000, 1000


def nearest_domains(data: Path, vectors: Path) -> None:
    encode = remembering(MULTILINGUAL, vectors)
    for language, domain in product(_LANGUAGES, _DOMAINS):
        english = {other: data / f"{other}.en.txt.gz" for other in _DOMAINS}
        ranking = embsim.rank(data / f"{domain}.{language}.txt.gz", english, encoder=encode)
        scores = ", ".join(f"{pair.b} {pair.heldout:.3f}" for pair in ranking.pairs)
        print(f"{domain}.{language}: {scores}", flush=True)


def dictionary(data: Path, vectors: Path) -> None:
    """MUSE can judge a word if one of its translations is among the English corpus's words."""
    spaces = [
        embsim.embed(data / f"office.{language}.txt.gz", sample_tokens=_TOKENS, min_count=10, dim=100)
        for language in ("de", "en")
    ]
    found = dict(embsim.induce_dictionary(*spaces, encoder=remembering(MULTILINGUAL, vectors)).pairs)
    right: dict[str, set[str]] = {}
    for english, german in read_dictionary(Location.of(data / "dict.en-de.txt.gz")).pairs:
        if english in spaces[1]:
            right.setdefault(german, set()).add(english)
    judged = [word for word in spaces[0].words if word in right][:_JUDGED]
    precision = np.mean([found.get(word) in right[word] for word in judged])
    print(f"{len(found):,} of {len(spaces[0].words):,} words translated; {precision:.1%} right of {len(judged):,}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--vectors", type=Path, required=True, help="A folder that keeps the vectors for later runs.")
def main(data: Path, vectors: Path) -> None:
    dictionary(data, vectors)
    nearest_domains(data, vectors)


if __name__ == "__main__":
    main()
