"""Dictionaries into English from text alone, and what a pivot costs. DATA holds the parallel corpora and MUSE.

Precision is that of the first translation, on the 1,500 commonest words with one in MUSE that is spelled differently.
"""

import gzip
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import embsim
from benchmarks.harness import run_embsim, scratch_folder
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_dictionary
from embsim.mapping.lexicon import Lexicon, compose

_DOMAINS = ("bible", "office", "game")
_OTHER_ALPHABET = str.maketrans("abcdefghijklmnopqrstuvwxyzáéíóúüñ", "абвгдежзийклмнопрстуфхцчшщъыьэюяё")


def text_of(data: Path, language: str, domains: tuple[str, ...] = _DOMAINS) -> str:
    return "".join(gzip.decompress((data / f"{each}.{language}.txt.gz").read_bytes()).decode() for each in domains)


def muse(data: Path, language: str) -> Lexicon:
    return read_dictionary(Location.of(data / f"dict.en-{language}.txt.gz"))


def precision(found: dict[str, str], gold: Lexicon, source: embsim.Space, target: embsim.Space) -> float:
    right: dict[str, set[str]] = {}
    for word, translation in gold.pairs:
        if word != translation and word in source and translation in target:
            right.setdefault(word, set()).add(translation)
    return float(np.mean([found.get(word) in right[word] for word in sorted(right, key=source.index.get)[:1500]]))


def aligned(data: Path, source: str, target: str) -> Lexicon:
    """From the text that is parallel line by line: the words that are each other's best by Dice's coefficient."""
    counters = [CountVectorizer(binary=True, min_df=5) for _ in range(2)]
    texts = (text_of(data, language, ("bible", "game")).split("\n") for language in (source, target))
    x, y = (counter.fit_transform(lines).astype(np.float32) for counter, lines in zip(counters, texts, strict=True))
    dice = (x.T @ y).toarray() / np.add.outer(*(np.ravel(each.sum(axis=0)) for each in (x, y)))
    there, back = dice.argmax(axis=1), dice.argmax(axis=0)
    own, other = (counter.get_feature_names_out() for counter in counters)
    return Lexicon("", tuple((own[row], other[column]) for row, column in enumerate(there) if back[column] == row))


def induction(data: Path, folder: Path) -> None:
    (folder / "en.txt").write_text(text_of(data, "en"))
    english = embsim.embed(folder / "en.txt", preset="paper", min_count=10)
    for language, letters in (*((each, {}) for each in ("es", "de", "cs")), ("es", _OTHER_ALPHABET)):
        (source := folder / "source.txt").write_text(text_of(data, language).lower().translate(letters))
        run = run_embsim(
            "dictionary",
            source,
            folder / "en.txt",
            "--preset",
            "paper",
            "--min-count",
            10,
            "--out",
            folder / "pairs.txt",
        )
        found = dict(map(str.split, (folder / "pairs.txt").read_text().splitlines()))
        gold = muse(data, language)
        gold = replace(gold, pairs=tuple((b.translate(letters), a) for a, b in gold.pairs if a != b))
        space = embsim.embed(source, preset="paper", min_count=10)
        print(
            f"{language}{', in another alphabet' * bool(letters)}: precision "
            f"{precision(found, gold, space, english):.3f} in {run.seconds:.0f} s, "
            "from {start}, trust {trust:.2f}, {verdict}".format(**run.result),
            flush=True,
        )
    try:
        print(
            embsim.induce_dictionary(data / "bible.es.txt.gz", data / "linux.en.txt.gz", preset="paper", min_count=10)
        )
    except embsim.InputError as error:
        print(error)


def scores_through_induced(data: Path) -> None:
    for language in ("es", "de", "cs"):
        office, game = (
            [embsim.embed(data / f"{domain}.{each}.txt.gz", preset="paper", min_count=10) for each in (language, "en")]
            for domain in ("office", "game")
        )
        dictionaries = muse(data, language).reversed().pairs, embsim.induce_dictionary(*office)
        for name, spaces in (("office", office), ("game", game)):
            real, induced = (embsim.compare(*spaces, dictionary=each).pairs[0].heldout for each in dictionaries)
            print(f"{name}.{language}: {real:.3f} through MUSE, {induced:.3f} induced from office", flush=True)


def pivots(data: Path) -> None:
    for source, target in (("de", "es"), ("de", "cs"), ("es", "cs")):
        spaces = [
            [embsim.embed(data / f"{d}.{each}.txt.gz", preset="paper", min_count=10) for d in _DOMAINS]
            for each in (source, target)
        ]
        routes = {
            "aligned, direct": [aligned(data, source, target)],
            "aligned, through en": [aligned(data, source, "en"), aligned(data, "en", target)],
            "MUSE, through en": [muse(data, source).reversed(), muse(data, target)],
        }
        for name, legs in routes.items():
            scores = np.empty((len(_DOMAINS),) * 2)
            for row, a in enumerate(spaces[0]):
                pairs = (compose(legs, ["en"], a) if legs[1:] else legs[0]).pairs
                scores[row] = [embsim.compare(a, b, dictionary=pairs).pairs[0].heldout for b in spaces[1]]
            others = scores[~np.eye(len(scores), dtype=bool)]
            wins = int((scores.argmax(axis=1) == np.arange(len(scores))).sum())
            same = f"same domain {scores.diagonal().round(3)}, nearest in {wins} of {len(scores)}"
            print(f"{source}-{target}, {name}: {same}; others {others.mean():.3f}", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    with scratch_folder() as folder:
        induction(data, folder)
    scores_through_induced(data)
    pivots(data)


if __name__ == "__main__":
    main()
