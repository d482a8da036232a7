"""How well drift's `new_share` and `shifted_share` say what happened, and how often their intervals hold the truth.

DATA holds reviews/, intents/, docs.en.jsonl.gz, and the fiction, game and python corpora in English. The method was
settled on the review domains of `TUNED_ON` and on every other label of Stack Overflow and banking77, so the rest are
the subjects here.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.reviews import TUNED_ON, lines_of, read_reviews

Sides = tuple[list[str], list[str]]
_FILMS = {"dvd", "video", "imdb"}
"""All three review films, so none is foreign to another."""
_OTHER_TEXT = ("fiction", "game", "python")
_PAIRS = 30
_SIZES = (1400, 500)
_TRIALS = 60
_PERMUTATIONS = 99
"""Fewer than by default, for speed. They decide only whether an interval may begin above 0."""


@dataclass(frozen=True)
class Corpus:
    texts: np.ndarray
    rows: dict[str, np.ndarray]
    """Each subject's rows, in their order."""

    @classmethod
    def of(cls, subjects: Mapping[str, Sequence[str]]) -> "Corpus":
        texts = np.array([" ".join(text.split()) for texts in subjects.values() for text in texts], object)
        ends = np.cumsum([len(texts) for texts in subjects.values()])
        return cls(texts, dict(zip(subjects, np.split(np.arange(len(texts)), ends[:-1]), strict=True)))

    def sides(self, reference: np.ndarray, new: np.ndarray) -> Sides:
        return self.texts[reference].tolist(), self.texts[new].tolist()

    def draw(self, parts: Iterable[tuple[Sequence[str], int]], rng: np.random.Generator) -> Sides:
        """Draw so many documents of each part's subjects, none twice. The first part is the reference."""
        drawn = [np.array([], int)]
        for subjects, size in parts:
            stock = np.setdiff1d(np.concatenate([self.rows[subject] for subject in subjects]), np.concatenate(drawn))
            drawn.append(rng.permutation(stock)[:size])
        return self.sides(drawn[1], np.concatenate(drawn[2:]))


@cache
def _reviews(data: Path) -> Corpus:
    other_text = {name: lines_of(data / f"{name}.en.txt.gz")[::8] for name in _OTHER_TEXT}
    return Corpus.of(read_reviews(data / "reviews") | other_text)


def _labelled(path: Path, column: str) -> Corpus:
    subjects: dict[str, list[str]] = {}
    for record in map(json.loads, lines_of(path)):
        subjects.setdefault(record[column], []).append(record["text"])
    return Corpus.of(dict(sorted(subjects.items())))


def _report(title: str, truth: float, draw: Callable[[int, np.random.Generator], Sides]) -> None:
    """Print a row of means."""
    figures = []
    for trial in range(_TRIALS):
        found = embsim.drift(*draw(trial, np.random.default_rng(trial)), permutations=_PERMUTATIONS, seed=trial)
        low, high = found.new_share_interval
        figures.append([found.new_share, found.shifted_share, low <= truth <= high, high - low])
    row = "| {} | {:.0%} | {:.3f} | {:.3f} | {:.0%} | {:.2f} |"
    print(row.format(title, truth, *np.mean(figures, axis=0)), flush=True)


def _start_table(title: str) -> None:
    print(f"\n| {title} | Truly new | new_share | shifted_share | Covered | Width |\n|---{'|--:' * 5}|")


def pairs(data: Path) -> None:
    corpus = _reviews(data)
    domains = [name for name in corpus.rows if name not in _OTHER_TEXT]
    homes = [name for name in domains if len(corpus.rows[name]) >= sum(_SIZES) and name not in TUNED_ON]
    eligible = [pair for pair in permutations(domains, 2) if pair[0] in homes and not set(pair) <= _FILMS]
    chosen = [eligible[at] for at in np.random.default_rng(0).permutation(len(eligible))[:_PAIRS]]

    def report(share: float) -> None:
        def draw(trial: int, rng: np.random.Generator) -> Sides:
            home, foreign = chosen[trial % _PAIRS]
            strangers = round(share * _SIZES[1])
            return corpus.draw([([home], _SIZES[0]), ([home], _SIZES[1] - strangers), ([foreign], strangers)], rng)

        _report("Another domain mixed in", share, draw)

    _start_table("One review domain")
    for share in (0, 0.1, 0.2, 1):
        report(share)


def _mixtures(corpus: Corpus, subjects: list[str], homes: list[str], new_size: int, other_text: Sequence[str]) -> None:
    """Report on new sides that are narrower than a reference of many subjects, or hold one that it lacks, or both."""

    def report(title: str, everything: float, home: float, foreign: float, strangers: Sequence[str]) -> None:
        def draw(trial: int, rng: np.random.Generator) -> Sides:
            own = homes[trial % len(homes)]
            stranger = rng.choice([name for name in strangers if name != own and name not in _FILMS])
            known = [name for name in subjects if name != stranger or not foreign]
            parts = (known, everything), ([own], home), ([stranger], foreign)
            return corpus.draw([(known, _SIZES[0]), *((names, round(share * new_size)) for names, share in parts)], rng)

        _report(title, foreign, draw)

    report("No drift", 1, 0, 0, homes)
    report("One known subject alone", 0, 1, 0, homes)
    if other_text:
        report("The same, with other text", 0, 0.8, 0.2, other_text)
    report("The same, with a subject left out of the reference", 0, 0.8, 0.2, homes)
    report("A known subject grows by 20%", 0.8, 0.2, 0, homes)
    report("A subject left out of the reference", 0.8, 0, 0.2, homes)
    report("Both at once", 0.6, 0.2, 0.2, homes)
    report("A subject left out of the reference, alone", 0, 0, 1, homes)


def reviews(data: Path) -> None:
    corpus = _reviews(data)
    domains = [name for name in corpus.rows if name not in _OTHER_TEXT]
    _start_table("All review domains")
    _mixtures(corpus, domains, [name for name in domains if name not in TUNED_ON], _SIZES[1], _OTHER_TEXT)


def intents(data: Path) -> None:
    for name, new_size, homes in (
        ("stackoverflow.en", 500, slice(1, None, 2)),
        ("banking77.en", 100, slice(1, None, 2)),
        ("truevoice.th", 250, slice(None)),
    ):
        corpus = _labelled(data / "intents" / f"{name}.jsonl.gz", "label")
        _start_table(name)
        _mixtures(corpus, list(corpus.rows), list(corpus.rows)[homes], new_size, ())


def unnamed_pages(data: Path) -> None:
    """Both sides are random pages of one manual, taken as lines, so both intervals should hold 0."""
    corpus = _labelled(data / "docs.en.jsonl.gz", "doc")
    pages = list(corpus.rows.values())
    line_tokens = np.array([len(text.split()) for text in corpus.texts])
    page_tokens = np.array([line_tokens[page].sum() for page in pages])
    print(
        "\n| Tokens a side | Trials | new_share | shifted_share | Holds 0: new | Shifted |\n|--:|--:|--:|--:|--:|--:|"
    )
    for tokens, trials in ((30_000, 200), (200_000, 60)):
        figures = []
        for trial in range(trials):
            rng = np.random.default_rng([tokens, trial])
            sides = []
            for stock in np.array_split(rng.permutation(len(pages)), 2):
                enough = np.searchsorted(np.cumsum(page_tokens[stock]), tokens) + 1
                sides.append(np.concatenate([pages[page] for page in stock[:enough]]))
            found = embsim.drift(*corpus.sides(*sides), permutations=_PERMUTATIONS, seed=trial)
            intervals = found.new_share_interval, found.shifted_share_interval
            figures.append([found.new_share, found.shifted_share, *(low == 0 for low, _ in intervals)])
        print("| {:,} | {} | {:.3f} | {:.3f} | {:.0%} | {:.0%} |".format(tokens, trials, *np.mean(figures, axis=0)))


_PARTS = {part.__name__: part for part in (pairs, reviews, intents, unnamed_pages)}


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("parts", type=click.Choice(_PARTS), nargs=-1)
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in parts or _PARTS:
        _PARTS[part](data)


if __name__ == "__main__":
    main()
