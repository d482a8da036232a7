"""For each of many words, lines in which it is used, as they were written but for personal data."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from embsim.corpus.encoding import encode
from embsim.corpus.sampling import Order, Purpose
from embsim.corpus.tokenizers import Tokenizer
from embsim.io.records.records import Text
from embsim.pipeline.reading import Texts
from embsim.report.masking import Masker

_EXAMPLES = 3
_TELLING_TOKENS = (6, 40)
_WIDTH = 200
Examples = dict[int, list[tuple[int, str]]]
"""By the word's place, each line with its rank in a random order."""


def example_lines(
    texts: Texts, words: Sequence[str], tokenizer: Tokenizer, seed: int, masker: Masker
) -> list[tuple[str, ...]]:
    wanted, order = pa.array(words, pa.large_string()), Order(seed, Purpose.SAMPLE)

    def gather(chunks: Iterable[Text]) -> Iterator[Examples]:
        found: Examples = {}
        limits = np.full(len(words) + 1, 2**63, np.uint64)
        limits[-1] = 0
        for text in chunks:
            lines, written = encode(text, tokenizer, shortest=0).without_repeated_words(), text.data.split(b"\n")
            awkward = (lines.lengths < _TELLING_TOKENS[0]) | (lines.lengths > _TELLING_TOKENS[1])
            ranks = order.ranks(lines.keys) >> np.uint64(2) | awkward.astype(np.uint64) << np.uint64(62)
            rows: np.ndarray = np.repeat(np.arange(len(lines)), lines.lengths)
            places = lines.places_in(wanted)[lines.ids]
            for _ in range(_EXAMPLES):
                rows, places = (each[ranks[rows] < limits[places]] for each in (rows, places))
                lowest = limits.copy()
                np.minimum.at(lowest, places, ranks[rows])
                best = ranks[rows] == lowest[places]
                for place, row in zip(*(each.tolist() for each in _one_each(places[best], rows[best])), strict=True):
                    context = _around(written[row].decode(), words[place], masker)
                    _add(found, place, [(int(ranks[row]), context)])
                rows, places = rows[~best], places[~best]
            full = [place for place, kept in found.items() if len(kept) == _EXAMPLES]
            limits[full] = np.array([found[place][-1][0] for place in full], np.uint64)
        yield found

    whole: Examples = {}
    for part in texts.chunks.map_partitions(gather).stream():
        for place, examples in part.items():
            _add(whole, place, examples)
    return [tuple(line for _, line in whole.get(place, ())) for place in range(len(words))]


def _one_each(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, first = np.unique(places, return_index=True)
    return distinct, rows[first]


def _add(found: Examples, place: int, examples: list[tuple[int, str]]) -> None:
    found[place] = sorted(dict([*examples, *found.get(place, ())]).items())[:_EXAMPLES]


def _around(line: str, word: str, masker: Masker) -> str:
    if len(line) <= _WIDTH:
        return masker.excerpt(line, 0, _WIDTH)
    at = (
        found.start()
        if (found := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line, re.IGNORECASE))
        else line.lower().find(word)
    )
    start = max(0, min(at - _WIDTH // 2, len(line) - _WIDTH))
    return masker.excerpt(line, start, start + _WIDTH)
