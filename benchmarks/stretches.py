"""`drift`, `test` and `words` on lines whose documents nobody names: their level, and what power is left.

DATA holds docs.en.jsonl.gz, the python, office, fiction and game corpora, reviews/, streams/ and intents/. Pages stand
in the manual's order in odd trials, and shuffled in even ones.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.reviews import lines_of

Lines = list[str]
Sides = tuple[Lines, Lines]
Draw = Callable[[int], Sides]
_MEAN_LOG_LINES, _SPREAD_LOG_LINES = 4.0, 1.0  # of a page that is cut from a manual without any
_SWAPS = (("kernel", "memory"), ("device", "function"), ("driver", "should"), ("can", "file"))
_COMMON_WORDS = 100
_FEWEST_IN_A_WEEK = 100
_lines = cache(lines_of)


@cache
def _records(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in lines_of(path)]


@cache
def _pages(data: Path, name: str) -> list[Lines]:
    if name == "linux":
        records = _records(data / "docs.en.jsonl.gz")
        return [[record["text"] for record in page] for _, page in groupby(records, lambda record: record["doc"])]
    if name.startswith("reviews/"):
        return [review.split(" . ") for review in _lines(data / f"{name}.txt.gz")]
    lines = _lines(data / f"{name}.txt.gz")
    lengths = np.random.default_rng(0).lognormal(_MEAN_LOG_LINES, _SPREAD_LOG_LINES, len(lines))
    ends = np.cumsum(np.ceil(lengths).astype(int))
    return [list(page) for page in np.split(np.array(lines, object), ends[ends < len(lines)])]


def pages(data: Path, home: str, tokens: tuple[int, int], foreign: str, share: float, trial: int) -> Sides:
    """Deal random pages into two sides. A `share` of the second is from `foreign`."""
    rng = np.random.default_rng([trial, *tokens])
    stock = {name: rng.permutation(len(_pages(data, name))).tolist() for name in dict.fromkeys((home, foreign))}

    def deal(name: str, wanted: float) -> Iterator[tuple[str, int]]:
        while wanted > 0 and stock[name]:
            number = stock[name].pop()
            wanted -= sum(len(line.split()) for line in _pages(data, name)[number])
            yield name, number

    def as_lines(dealt: list[tuple[str, int]]) -> Lines:
        ordered = sorted(dealt) if trial % 2 else [dealt[at] for at in rng.permutation(len(dealt))]
        return [line for name, number in ordered for line in _pages(data, name)[number]]

    first = list(deal(home, tokens[0]))
    return as_lines(first), as_lines([*deal(home, tokens[1] * (1 - share)), *deal(foreign, tokens[1] * share)])


def topic(data: Path, trial: int) -> Lines:
    """Return the texts of a banking intent in even trials, and of a Stack Overflow tag in odd ones."""
    records = _records(data / f"intents/{('banking77', 'stackoverflow')[trial % 2]}.en.jsonl.gz")
    rng = np.random.default_rng(trial)
    label = records[rng.integers(len(records))]["label"]
    return rng.permutation([record["text"] for record in records if record["label"] == label]).tolist()


def period(data: Path, stream: str, days: int, share: float, is_burst: bool, trial: int) -> Sides:
    """Return a period with a topic planted in it, after the 1 to 4 periods before it."""
    records = _records(data / f"streams/{stream}.jsonl.gz")
    day = np.array([date.fromisoformat(record["created"][:10]).toordinal() for record in records])
    rng = np.random.default_rng([trial, days])
    sides: list[Lines] = [[]]
    while min(map(len, sides)) < _FEWEST_IN_A_WEEK:
        start = rng.choice(day)
        spans = (start - days * rng.integers(1, 5), start), (start, start + days)
        sides = [[records[at]["text"] for at in np.flatnonzero((low <= day) & (day < high))] for low, high in spans]
    before, now = sides
    planted = np.resize(topic(data, trial), round(len(now) * share / (1 - share))).tolist()
    places = np.full(len(planted), len(now)) if is_burst else rng.integers(len(now), size=len(planted))
    return before, np.insert(np.array(now, object), places, planted).tolist()


def sorted_table(data: Path, name: str, share: float, trial: int) -> Sides:
    """Return 1,500 and 500 rows, each sorted by label. A `share` of the second has a label that the first lacks."""
    rng = np.random.default_rng(trial)
    records = rng.permutation(_records(data / f"intents/{name}.en.jsonl.gz")).tolist()
    new = [record for record in records if record["label"] == records[0]["label"]][: round(500 * share)]
    known = [record for record in records if record["label"] != records[0]["label"]]
    sides = known[:1500], known[1500 : 2000 - len(new)] + new
    first, second = ([row["text"] for row in sorted(side, key=lambda row: row["label"])] for side in sides)
    return first, second


def mixed_reviews(data: Path, home: str, share: float, trial: int) -> Sides:
    """Return two sets of 500 reviews, which are independent lines. A `share` of the second is of baby products."""
    rng = np.random.default_rng(trial)
    own, foreign = (rng.permutation(_lines(data / f"reviews/{name}.en.txt.gz")) for name in (home, "baby"))
    strangers = round(500 * share)
    return own[:500].tolist(), rng.permutation([*own[500 : 1000 - strangers], *foreign[:strangers]]).tolist()


def _drift(sides: Sides, trial: int) -> Iterator[str]:
    found = embsim.drift(*sides, permutations=199, seed=trial)
    yield from _outcome(found.different, found.unit)


def _test(sides: Sides, trial: int) -> Iterator[str]:
    # The reshuffles decide only for independent lines, and then the first that scores as low may stop them.
    found = embsim.permutation_test(*sides, permutations=19, stop_after=1, seed=trial)
    yield from _outcome(found.different, found.unit)


def _outcome(different: bool | None, unit: str) -> Iterator[str]:
    yield {True: "different", False: "not different", None: "not settled"}[different]
    if unit == "stretch":
        yield "by stretches"


def _drift_and_its_words(data: Path, sides: Sides, trial: int) -> Iterator[str]:
    found = embsim.drift(*sides, permutations=199, seed=trial)
    yield from _outcome(found.different, found.unit)
    in_topic = Counter(re.findall(r"\w+", " ".join(topic(data, trial)).lower()))
    before = Counter(re.findall(r"\w+", " ".join(sides[0]).lower()))
    own = [word for word, count in in_topic.most_common() if before[word] < count][:10]
    if set(own) & set(found.new_words[:10]):
        yield "topic named"


def _words(sides: Sides, trial: int) -> Iterator[str]:
    if embsim.words(*sides, hide_text=True, top=1, seed=trial).significant:
        yield "a word named"


def _swapped_words(sides: Sides, trial: int) -> Iterator[str]:
    return _after_swapping(*_SWAPS[trial // 2 % len(_SWAPS)], sides, trial)


def _after_swapping(first: str, second: str, sides: Sides, trial: int) -> Iterator[str]:
    other = {first: second, second: first}
    swapped = [re.sub(rf"\b({first}|{second})\b", lambda match: other[match[0]], line.lower()) for line in sides[1]]
    found = embsim.words(sides[0], swapped, hide_text=True, seed=trial)
    if any(word.significant for word in found.words if word.word in other):
        yield "a swapped word named"
    if any(word.significant for word in found.words if word.word not in other):
        yield "another word named"


def _swapped_at_random(sides: Sides, trial: int) -> Iterator[str]:
    """Swap two of the 100 words that are commonest on both sides."""
    in_a, in_b = (Counter(re.findall(r"\b[^\W\d_]{2,}\b", " ".join(side).lower())) for side in sides)
    common = [word for word, _ in (in_a & in_b).most_common(_COMMON_WORDS)]
    return _after_swapping(*np.random.default_rng(trial).choice(common, 2, replace=False).tolist(), sides, trial)


def _cases(data: Path) -> dict[str, tuple[Callable[[Sides, int], Iterator[str]], Draw, int]]:
    """Return, by name, what is run, on which sides, and how often."""
    small, medium, unequal, large = (30_000, 30_000), (200_000, 200_000), (300_000, 30_000), (1_400_000, 1_400_000)
    sizes = {"30k": small, "200k": medium, "300k-30k": unequal, "1.4M": large}
    trials = {"drift": (200, 40, 60, 10), "test": (50, 10, 10, 0)}
    cases: dict[str, tuple[Callable[[Sides, int], Iterator[str]], Draw, int]] = {}
    for command, run in (("drift", _drift), ("test", _test)):
        for (size, tokens), count in zip(sizes.items(), trials[command], strict=True):
            cases[f"{command}/linux/{size}"] = run, partial(pages, data, "linux", tokens, "linux", 0), count
            cases[f"{command}/linux-python/{size}"] = (
                run,
                partial(pages, data, "linux", tokens, "python.en", 1),
                count // 2,
            )
    for name in ("python.en", "office.en", "fiction.en", "reviews/music.en"):
        cases[f"drift/{name}/30k"] = _drift, partial(pages, data, name, small, name, 0), 60
    for share in (0.3, 0.5):
        cases[f"drift/admixed/{share}"] = _drift, partial(pages, data, "linux", medium, "python.en", share), 20
    for stream, days, count in (("health.en", 7, 60), ("curl.en", 30, 20), ("weibo.zh", 1, 20), ("airline.en", 1, 10)):
        for form, share in (("ordinary", 0), ("burst", 0.2), ("scattered", 0.2)):
            draw = partial(period, data, stream, days, share, form == "burst")
            cases[f"stream/{stream}/{form}"] = partial(_drift_and_its_words, data), draw, count
    for name in ("banking77", "stackoverflow"):
        cases[f"sorted/{name}"] = _drift, partial(sorted_table, data, name, 0.1), 20
    for size, count in (("30k", 40), ("200k", 24), ("1.4M", 4)):
        draw = partial(pages, data, "linux", sizes[size], "linux", 0)
        cases[f"words/linux/{size}"] = _words, draw, count
        cases[f"words/swapped/{size}"] = _swapped_words, draw, min(count, 16)
    cases["words/linux/300k-30k"] = _words, partial(pages, data, "linux", unequal, "linux", 0), 10
    for name, run in (("linux", _words), ("swapped", _swapped_words)):
        cases[f"words/{name}/600k-120k"] = run, partial(pages, data, "linux", (600_000, 120_000), "linux", 0), 8
    for name in ("python.en", "office.en", "fiction.en", "game.de", "reviews/music.en"):
        draw = partial(pages, data, name, small, name, 0)
        cases[f"words/other/{name}"] = _words, draw, 16
        cases[f"words/other/{name}/swapped"] = _swapped_at_random, draw, 8
    for name in ("electronics", "music"):
        cases[f"independent/drift/{name}"] = _drift, partial(mixed_reviews, data, name, 0.06), 50
    cases["independent/test"] = _test, partial(mixed_reviews, data, "electronics", 0.5), 16
    return cases


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("pattern", default="")
def main(data: Path, pattern: str) -> None:
    for name, (run, draw, trials) in _cases(data).items():
        if trials and re.search(pattern, name):
            outcomes = Counter(outcome for trial in range(trials) for outcome in run(draw(trial), trial))
            counts = ", ".join(f"{outcome} {count}" for outcome, count in sorted(outcomes.items()))
            print(f"{name}, {trials} trials: {counts or 'none'}", flush=True)


if __name__ == "__main__":
    main()
