"""Does the similarity rank corpora of unequal sizes rightly, and how often is its verdict right?

DATA is the folder of real corpora. PARTS are any of ranking, sizes, verdicts, pages, bursts and topics.
"""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import scipy.sparse as sp

from benchmarks.adaptation import accuracies
from benchmarks.harness import scratch_folder
from benchmarks.reviews import TUNED_ON, lines_of
from embsim.arrays import Hashes, Ints
from embsim.corpus import excerpt
from embsim.corpus.places import WITHIN_FILE_BITS
from embsim.measures.similarity import profile_of, similarity
from embsim.measures.text_sample import TextSample
from embsim.measures.verdict import verdict_on
from embsim.spaces.profile import Profile
from embsim.tasks.inputs import resolve

_TOKENS = 30_000
_ENGLISH = tuple(
    f"{name}.en" for name in ("bible", "commentary", "dictionary", "fiction", "game", "linux", "office", "python")
)
_SHORT = (
    "streams/health.en",
    "streams/airline.en",
    "streams/curl.en",
    "intents/banking77.en",
    "intents/stackoverflow.en",
)
_FOREIGN = ("bible.de", "game.cs", "office.es", "streams/weibo.zh", "intents/truevoice.th")
_FILMS = {"reviews/dvd.en", "reviews/imdb.en", "reviews/video.en"}
_VERDICTS = ("same", "close", "different", "unknown")
rng = np.random.default_rng(0)


@dataclass(frozen=True, eq=False)
class Source:
    counts: sp.csr_matrix
    words: Hashes
    lengths: Ints
    labels: np.ndarray
    """Each line's page or topic."""

    def sample(self, rows: Ints, is_named: bool = False) -> TextSample:
        counts = self.counts[rows]
        documents = np.unique(self.labels[rows], return_inverse=True)[1].astype(np.uint64) if is_named else None
        return TextSample(counts, self.words, documents)

    def profile(self, rows: Ints, is_named: bool = False) -> Profile:
        return profiled(self.sample(rows, is_named))

    def lines(self, *tokens: float) -> list[Ints]:
        """Return disjoint sets of random lines."""
        order = rng.permutation(len(self.lengths))
        return np.split(order, np.searchsorted(np.cumsum(self.lengths[order]), np.cumsum(tokens)))[:-1]

    def pages(self, *tokens: float) -> list[Ints]:
        """Return disjoint sets of random whole pages, each with at least so many tokens."""
        pages = np.split(np.arange(len(self.labels)), np.flatnonzero(self.labels[1:] != self.labels[:-1]) + 1)
        order, sets = rng.permutation(len(pages)), []
        for wanted in tokens:
            count = np.searchsorted(np.cumsum(np.bincount(self.labels, self.lengths)[order]), wanted) + 1
            sets.append(np.concatenate([pages[page] for page in order[:count]]))
            order = order[count:]
        return sets

    def stretch(self, tokens: int) -> Ints:
        ends = np.cumsum(self.lengths)
        start = rng.uniform(0, ends[-1] - tokens)
        return np.arange(*np.searchsorted(ends, [start, start + tokens]))

    def in_order(self, tokens: float) -> Profile:
        """Return the profile of random lines in their order, as a large corpus's excerpt has them."""
        return self.profile(np.sort(self.lines(tokens)[0]))


def tokenised(texts: Iterable[str], labels: Iterable[str] = ()) -> Source:
    with scratch_folder() as scratch, patch.object(excerpt, "EXCERPT_TOKENS", 10**9):
        file = scratch / "lines.txt.gz"
        file.write_bytes(gzip.compress("\n".join(" ".join(text.split()) for text in texts).encode(), 1))
        [source] = resolve([file], {"engine": "local"})
        with source.tokenised() as corpus:
            text, places = corpus.excerpt.text, corpus.excerpt.lines.places
    numbers = np.cumsum([0, *(one != other for one, other in pairwise(labels))])
    rows = np.minimum(places % 2**WITHIN_FILE_BITS, len(numbers) - 1)
    return Source(text.counts, text.words, np.asarray(text.counts.sum(axis=1), int).ravel(), numbers[rows])


@cache
def read(data: Path, name: str) -> Source:
    if (data / f"{name}.txt.gz").exists():
        return tokenised(lines_of(data / f"{name}.txt.gz"))
    records = [json.loads(line) for line in lines_of(data / f"{name}.jsonl.gz")]
    return tokenised([record["text"] for record in records], [record.get("doc") for record in records])


def domains_in(data: Path) -> list[str]:
    return [path.name.split(".")[0] for path in sorted((data / "reviews").glob("*.en.txt.gz"))]


def profiled(sample: TextSample) -> Profile:
    profile = profile_of(sample, seed=0)
    assert profile is not None
    return profile


def joined(first: TextSample, second: TextSample) -> TextSample:
    words = np.union1d(first.words, second.words)
    parts = [
        sp.csr_matrix(
            (part.counts.data, np.searchsorted(words, part.words)[part.counts.indices], part.counts.indptr),
            (part.counts.shape[0], len(words)),
        )
        for part in (first, second)
    ]
    counts = sp.vstack(parts, "csr")
    return TextSample(counts, words, None)


def verdict(a: Profile, b: Profile) -> str:
    return verdict_on(similarity(a, b)).name


def tally(label: str, verdicts: Iterable[str]) -> None:
    counts = Counter(verdicts)
    shares = ", ".join(f"{name} {counts[name] / counts.total():.1%}" for name in _VERDICTS)
    print(f"{label}: {shares} of {counts.total()}", flush=True)


def ranking(data: Path) -> None:
    accuracy, domains = accuracies(data / "reviews"), domains_in(data)
    reviews = {name: read(data, f"reviews/{name}.en") for name in domains}
    own_first, losses = [], {name: [] for name in domains}
    for _ in range(30):
        orders = {name: rng.permutation(len(source.lengths)) for name, source in reviews.items()}
        sizes = dict(zip(domains, rng.permutation(np.geomspace(100, 2000, len(domains)).astype(int)), strict=True))
        cut = {name: source.profile(orders[name][: sizes[name]]) for name, source in reviews.items()}
        for name, source in reviews.items():
            own, target = map(source.profile, np.split(orders[name], [100]))
            scores = {other: similarity(target, cut[other]).score for other in domains if other != name}
            best = max(scores, key=scores.get)
            own_first.append(similarity(target, own).score > scores[best])
            losses[name].append(100 * (max(accuracy[other, name] for other in scores) - accuracy[best, name]))
    held_out = np.mean([losses[name] for name in domains if name not in TUNED_ON])
    print(f"Its own 100 reviews come first: {np.mean(own_first):.1%} of {len(own_first)}")
    print(f"Points lost without them: {np.mean([*losses.values()]):.2f}; on domains not tuned on {held_out:.2f}")

    whole = {name: read(data, name).in_order(excerpt.EXCERPT_TOKENS) for name in _ENGLISH}
    for cut_as in ("random lines", "one stretch"):
        firsts = []
        for name in _ENGLISH * 5:
            source = read(data, name)
            own = source.lines(_TOKENS)[0] if cut_as == "random lines" else source.stretch(_TOKENS)
            target = source.profile(np.setdiff1d(source.lines(excerpt.EXCERPT_TOKENS)[0], own))
            best = max(similarity(target, whole[other]).score for other in _ENGLISH if other != name)
            firsts.append(similarity(target, source.profile(own)).score > best)
        print(f"30,000 tokens of an English corpus come first, as {cut_as}: {sum(firsts)} of {len(firsts)}")


def sizes(data: Path) -> None:
    target, linux = read(data, "python.en").in_order(excerpt.EXCERPT_TOKENS), read(data, "docs.en")
    cuts: dict[str, Callable[[int], Profile]] = {
        "random lines": lambda tokens: linux.profile(linux.lines(tokens)[0]),
        "named pages": lambda tokens: linux.profile(linux.pages(tokens)[0], is_named=True),
        "unnamed pages": lambda tokens: linux.profile(linux.pages(tokens)[0]),
    }
    for label, cut in cuts.items():
        for tokens in (500_000, 100_000, 30_000, 10_000):
            found = [similarity(target, cut(tokens)) for _ in range(40)]
            mean = np.mean([pair.score for pair in found])
            width = np.median([pair.interval[1] - pair.interval[0] for pair in found])
            print(f"Python against {tokens:,} tokens of Linux as {label}: {mean:.3f}, width {width:.3f}", flush=True)


def verdicts(data: Path) -> None:
    reviews = [f"reviews/{name}.en" for name in domains_in(data)]
    sources = {name: read(data, name) for name in (*reviews, *_ENGLISH, *_SHORT, *_FOREIGN)}
    shuffled, in_order, grown, small, large = [], [], [], {}, {}
    for name, source in sources.items():
        most = min(10 * _TOKENS, source.lengths.sum() - 2 * _TOKENS)
        for _ in range(5):
            rows = source.lines(_TOKENS, _TOKENS, most)
            first, second, third = map(source.profile, rows)
            shuffled += [verdict(first, second), verdict(first, third)]
            grown.append(verdict(first, second) != verdict(first, third))
            first, second, third = (source.profile(np.sort(part)) for part in rows)
            in_order += [verdict(first, second), verdict(first, third)]
            small.setdefault(name, []).append(first)
            large.setdefault(name, []).append(third)
    tally("One source, shuffled", shuffled)
    print(f"  changed as one side grew, up to tenfold: {np.mean(grown):.1%}")
    tally("One source, in its order", in_order)
    for label, names in (("Review domains", reviews), ("All sources", sources)):
        pairs = [pair for pair in combinations(names, 2) if not _FILMS.issuperset(pair)]
        before = [verdict(*two) for a, b in pairs for two in zip(small[a], small[b], strict=True)]
        after = [verdict(*two) for a, b in pairs for two in zip(small[a], large[b], strict=True)]
        tally(f"{label}, distinct", before)
        print(f"  changed as one side grew, up to tenfold: {np.mean(np.array(before) != after):.1%}")


def pages(data: Path) -> None:
    linux, python = read(data, "docs.en"), read(data, "python.en")
    for tokens, trials in ((_TOKENS, 200), (10 * _TOKENS, 40)):
        draws = [linux.pages(_TOKENS, tokens) for _ in range(trials)]
        label = f"Linux's pages, 30,000 against {tokens:,} tokens"
        tally(f"{label}, named", (verdict(*(linux.profile(rows, True) for rows in draw)) for draw in draws))
        tally(f"{label}, shuffled", (verdict(*map(linux.profile, draw)) for draw in draws))
        in_order = [[linux.profile(np.sort(rows)) for rows in draw] for draw in draws]
        tally(f"{label}, in order", (verdict(*two) for two in in_order))
        tally(
            "  against a stretch of Python's", (verdict(a, python.profile(python.stretch(tokens))) for a, _ in in_order)
        )


def bursts(data: Path) -> None:
    found: dict[str, list[str]] = {"20% of another subject": [], "A flood of 20%": []}
    for usual, other in (("kitchen_housewares", "music"), ("dvd", "software"), ("baby", "camera_photo")) * 20:
        source, foreign = read(data, f"reviews/{usual}.en"), read(data, f"reviews/{other}.en")
        reference, rows = source.lines(_TOKENS, 0.8 * _TOKENS)
        [planted] = foreign.lines(0.2 * _TOKENS)
        flood = np.repeat(rows[0], len(rows) // 4)
        for results, burst in zip(found.values(), (foreign.sample(planted), source.sample(flood)), strict=True):
            results.append(verdict(source.profile(reference), profiled(joined(source.sample(rows), burst))))
    for label, results in found.items():
        tally(label, results)


def topics(data: Path) -> None:
    for name in ("topics/sib200", "intents/stackoverflow.en"):
        texts: dict[str, dict[str, list[str]]] = {}
        for record in map(json.loads, lines_of(data / f"{name}.jsonl.gz")):
            texts.setdefault(record.get("language", name), {}).setdefault(record["label"], []).append(record["text"])
        for language, by_topic in texts.items():
            sources = [tokenised(lines) for lines in by_topic.values()]
            profiles = [source.profile(np.arange(len(source.lengths))) for source in sources]
            tally(f"Two topics of {language}", (verdict(*two) for two in combinations(profiles, 2)))


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("parts", nargs=-1)
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in (ranking, sizes, verdicts, pages, bursts, topics):
        if not parts or part.__name__ in parts:
            part(data)


if __name__ == "__main__":
    main()
