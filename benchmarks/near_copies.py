"""Which copies does `embsim select` leave out, and which distinct documents? DATA holds reviews/, intents/ and topics/.

Copies have one word in 20 replaced, or a header. Only texts that are long enough for that to count are copied. No
number or negation is touched or added, since that makes a short text another.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

import embsim
from benchmarks.reviews import read_reviews
from benchmarks.streams import read_json_lines
from embsim.corpus.repeats import wording_keys
from embsim.corpus.shingles import NEGATION
from embsim.corpus.tokenizers import TOKENIZERS

_COPIES, _SHOWN = 200, 12
_FEWEST_TO_EDIT, _FEWEST_TO_CONTAIN, _FEWEST_TO_HALVE = 20, 10, 24
_HEADER = "Posted by user{} on 12 March 2024 in General discussion\n"
_UNSPACED = ("zho", "jpn", "th")


def corpora(data: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the label of each text."""
    reviews = [(text, domain) for domain, texts in read_reviews(data / "reviews").items() for text in texts]
    yield "reviews", dict(reviews[::3])
    for name in ("banking77.en", "stackoverflow.en", "truevoice.th"):
        yield name, {record["text"]: record["label"] for record in read_json_lines(data / f"intents/{name}.jsonl.gz")}
    languages: dict[str, dict[str, str]] = {}
    for record in read_json_lines(data / "topics/sib200.jsonl.gz"):
        languages.setdefault(record["language"], {})[record["text"]] = record["label"]
    yield from languages.items()


def words_of(text: str, name: str) -> list[str]:
    if name.rpartition(".")[2].startswith(_UNSPACED):
        return TOKENIZERS["unicode"].split(text)
    return [word for word in text.split() if any(map(str.isalnum, word))]


def may_change(word: str) -> bool:
    return not any(map(str.isdigit, word)) and not re.search(NEGATION, word)


def edited(text: str, name: str, vocabulary: list[str], rng: np.random.Generator) -> str:
    words = words_of(text, name)
    position, places = 0, []
    for word in words:
        position = max(text.lower().find(word.lower(), position), position)
        places.append((position, position + len(word)))
        position += len(word)
    changeable = [place for place, word in enumerate(words) if may_change(word)]
    for place in sorted(rng.permutation(changeable)[: len(words) // 20], reverse=True):
        text = text[: places[place][0]] + vocabulary[rng.integers(len(vocabulary))] + text[places[place][1] :]
    return text


def share_left_out(
    target: list[str], pool: list[str], planted: list[str], pairs: list[str], **options: object
) -> float:
    """A copy counts if it is gone, or the text that it is paired with is."""
    kept = set(embsim.select(target, [*pool, *planted], all=True, **options).to_pandas()["text"])
    return float(np.mean([not {copy, original} <= kept for copy, original in zip(planted, pairs, strict=True)]))


def pairs_left_out(selection: Any, sides: dict[str, list[str]], pool: list[str]) -> list[tuple[str, str]]:
    """Return each document that went for one of the reasons in `sides`, with the text that it matched there."""

    def text_at(place: str, side: list[str]) -> str:
        return side[int(place.rpartition(":")[2]) - 1]

    rows = (row for row in selection.to_pandas("left-out").itertuples() if row.reason in sides)
    return [(text_at(row.id, pool), text_at(row.matched_id, sides[row.reason])) for row in rows]


def measure(name: str, labels: dict[str, str], show: bool) -> str:
    rng = np.random.default_rng(0)
    texts = list(labels)
    _, distinct = np.unique(wording_keys(pa.array(texts)), return_index=True)
    texts = [texts[row] for row in rng.permutation(distinct)]
    target, pool = texts[: len(texts) // 4], texts[len(texts) // 4 :]
    vocabulary = [word for text in texts[:200] for word in words_of(text, name) if may_change(word)]

    def long_enough(among: list[str], words: int) -> list[str]:
        return [text for text in among if len(words_of(text, name)) >= words][:_COPIES]

    changes: dict[str, tuple[int, Callable[[str], str]]] = {
        "edited": (_FEWEST_TO_EDIT, lambda text: edited(text, name, vocabulary, rng)),
        "header": (_FEWEST_TO_CONTAIN, lambda text: _HEADER.format(rng.integers(999)) + text),
    }
    figures = []
    for change, (fewest, copy_of) in changes.items():
        of_target, of_pool = long_enough(target, fewest), long_enough(pool, fewest)
        copies = [copy_of(text) for text in (*of_target, *of_pool)]
        share = share_left_out(target, pool, copies, [*copies[: len(of_target)], *of_pool])
        figures.append(f"{change} {share:.1%} of {len(copies)}")
    tests = long_enough(target[20:], _FEWEST_TO_CONTAIN)
    pages = [" ".join(rng.permutation(np.array([*rng.choice(pool, 8), text], object))) for text in tests]
    figures.append(f"contained {share_left_out(target[:20], pool, pages, pages, exclude=tests):.1%} of {len(pages)}")
    halved = long_enough(tests, _FEWEST_TO_HALVE)
    halves = [text[: len(text) // 2] for text in halved]
    if halves:
        figures.append(
            f"halves {share_left_out(target[:20], pool, halves, halves, exclude=halved):.1%} of {len(halves)}"
        )

    as_copies = pairs_left_out(embsim.select(target, pool, all=True), {"in_target": target, "near_copies": pool}, pool)
    tested = embsim.select(target[:20], pool, all=True, exclude=target[20:])
    for why, pairs in (("copies", as_copies), ("excluded", pairs_left_out(tested, {"excluded": target[20:]}, pool))):
        mislabelled = sum(labels[text] != labels[match] for text, match in pairs)
        figures.append(f"unplanted {why} {len(pairs) / len(pool):.2%}, of another label {mislabelled / len(pool):.2%}")
        for text, match in pairs[:_SHOWN] if show else ():
            print(f"  {text[:200]}\n    {match[:200]}")
    return "; ".join(figures)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="Print pairs that were not planted.")
def main(data: Path, show: bool) -> None:
    for name, labels in corpora(data):
        print(f"{name}: {measure(name, labels, show)}", flush=True)


if __name__ == "__main__":
    main()
