"""Which copies does `embsim select` leave out, and which distinct documents? DATA holds reviews/, intents/ and topics/.

Copies have one word in 20 replaced, or a header. Only texts that are long enough for that to count are copied, and no
number is touched.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

import embsim
from benchmarks.reviews import read_reviews
from benchmarks.streams import read_json_lines
from embsim.corpus.repeats import wording_keys
from embsim.corpus.tokenizers import TOKENIZERS

_COPIES = 200
_FEWEST_TO_EDIT, _FEWEST_TO_CONTAIN = 20, 10
_HEADER = "Posted by user{} on 12 March 2024 in General discussion\n"
_UNSPACED = ("zho", "jpn", "th")


def corpora(data: Path) -> Iterator[tuple[str, list[str]]]:
    yield "reviews", np.concatenate(list(read_reviews(data / "reviews").values()))[::3].tolist()
    for name in ("banking77.en", "stackoverflow.en", "truevoice.th"):
        yield name, [record["text"] for record in read_json_lines(data / f"intents/{name}.jsonl.gz")]
    languages: dict[str, list[str]] = {}
    for record in read_json_lines(data / "topics/sib200.jsonl.gz"):
        languages.setdefault(record["language"], []).append(record["text"])
    yield from languages.items()


def words_of(text: str, name: str) -> list[str]:
    return TOKENIZERS["unicode"].split(text) if name.rpartition(".")[2].startswith(_UNSPACED) else text.split()


def edited(text: str, name: str, vocabulary: list[str], rng: np.random.Generator) -> str:
    words = words_of(text, name)
    position, places = 0, []
    for word in words:
        position = max(text.lower().find(word.lower(), position), position)
        places.append((position, position + len(word)))
        position += len(word)
    without_digits = [place for place, word in enumerate(words) if not any(map(str.isdigit, word))]
    for place in sorted(rng.permutation(without_digits)[: len(words) // 20], reverse=True):
        text = text[: places[place][0]] + vocabulary[rng.integers(len(vocabulary))] + text[places[place][1] :]
    return text


def share_left_out(
    target: list[str], pool: list[str], planted: list[str], pairs: list[str], **options: object
) -> float:
    """A copy counts if it is gone, or the text that it is paired with is."""
    kept = set(embsim.select(target, [*pool, *planted], all=True, **options).to_pandas()["text"])
    return float(np.mean([not {copy, original} <= kept for copy, original in zip(planted, pairs, strict=True)]))


def measure(name: str, texts: list[str], show: bool) -> str:
    rng = np.random.default_rng(0)
    _, distinct = np.unique(wording_keys(pa.array(texts)), return_index=True)
    texts = [texts[row] for row in rng.permutation(distinct)]
    target, pool = texts[: len(texts) // 4], texts[len(texts) // 4 :]
    vocabulary = [word for text in texts[:200] for word in words_of(text, name) if not any(map(str.isdigit, word))]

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

    left_out = embsim.select(target, pool, all=True).to_pandas("left-out")
    suspects = left_out[left_out["reason"].isin(["in_target", "near_copies"])]
    for row in suspects.head(12).itertuples() if show else ():
        sides = pool, pool if row.reason == "near_copies" else target
        for side, place in zip(sides, (row.id, row.matched_id), strict=True):
            print("   ", side[int(place.rpartition(":")[2]) - 1][:200])
    excluded = embsim.select(target[:20], pool, all=True, exclude=target[20:]).left_out["excluded"]
    mistakes = (
        f"{len(suspects) / len(pool):.2%} of {len(pool):,} go as copies, and {excluded / len(pool):.2%} as excluded"
    )
    return f"{', '.join(figures)}; with none planted, {mistakes}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="Print pairs that were not planted.")
def main(data: Path, show: bool) -> None:
    for name, texts in corpora(data):
        print(f"{name}: {measure(name, texts, show)}", flush=True)


if __name__ == "__main__":
    main()
