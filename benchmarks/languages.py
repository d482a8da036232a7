"""How often `same_language` is wrong, on pairs of the corpora in DATA and at several sizes."""

import gzip
import json
import lzma
from collections.abc import Iterator
from itertools import islice, permutations
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from embsim.corpus.encoding import encode_cells
from embsim.corpus.lines import Lines
from embsim.corpus.statistics import COUNTED_WORDS, WordCounts
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.measures.languages import same_language
from embsim.spaces.space import Space

_LINES_READ = 30_000
_SIZES = ((300, 300), (1000, 1000), (300, 100_000), (5000, 5000), (300_000, 300_000))
_PAIRS_OF_A_KIND = 300
_CODES = {"english": "en", "german": "de", "latin": "la", "swedish": "sv", "ces": "cs", "spa": "es"}


def corpora(data: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each corpus's name, language and texts. Each topic of sib200 in each language is one."""
    for path in sorted([*data.rglob("*.gz"), *data.glob("change/*.xz")]):
        if "dict." in path.name or path.name.startswith("docs."):
            continue
        with (lzma if path.suffix == ".xz" else gzip).open(path, "rt") as stream:
            lines = list(islice(stream, _LINES_READ))
        stem, language, *_ = path.name.split(".")
        if stem != "sib200":
            texts = [json.loads(line)["text"] for line in lines] if ".jsonl" in path.name else lines
            yield f"{path.parent.name}/{stem}.{language}", _CODES.get(stem, language), texts
            continue
        topics: dict[tuple[str, str], list[str]] = {}
        for record in map(json.loads, lines):
            topics.setdefault((record["label"], record["language"][:3]), []).append(record["text"])
        for (topic, code), texts in topics.items():
            yield f"sib200/{topic}.{code}", _CODES.get(code, code[:2]), texts


def stretch_of(lines: Lines, tokens: int, as_vector_file: bool, rng: np.random.Generator) -> Space:
    start = rng.integers(max(1, len(lines.ids) - tokens))
    counts = np.bincount(lines.ids[start : start + tokens], minlength=len(lines.words))
    commonest = WordCounts(lines.words, counts).commonest(2 if as_vector_file else 1, COUNTED_WORDS).as_dict()
    if as_vector_file:
        return Space(tuple(commonest), np.zeros((len(commonest), 1), np.float32))
    return Space((), np.zeros((0, 1), np.float32), word_counts=commonest)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0)
def main(data: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    language, tokenised = {}, {}
    for name, code, texts in corpora(data):
        language[name] = code
        tokenised[name] = encode_cells(pa.array(texts, pa.large_string()), TOKENIZERS["prose"])
    kinds = [
        [(a, b) for a, b in permutations(language, 2) if (language[a] == language[b]) == is_one]
        for is_one in (True, False)
    ]
    print("| Tokens | From | One language called two | Two called one |\n|--:|---|--:|--:|")
    for sizes, as_vector_file in [*((sizes, False) for sizes in _SIZES), (_SIZES[-1], True)]:
        first, second = (
            {name: stretch_of(lines, tokens, as_vector_file, rng) for name, lines in tokenised.items()}
            for tokens in sizes
        )
        cells = []
        for is_one, pairs in zip((True, False), kinds, strict=True):
            drawn = [pairs[pick] for pick in rng.permutation(len(pairs))[:_PAIRS_OF_A_KIND]]
            cells.append(f"{sum(same_language(first[a], second[b]) != is_one for a, b in drawn)} of {len(drawn)}")
        source = "order" if as_vector_file else "counts"
        print(f"| {sizes[0]:,} and {sizes[1]:,} | {source} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
