"""For each of many words, lines in which it is used, as they were written but for personal data."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from embsim.corpus.encoding import encode
from embsim.corpus.sampling import Order, Purpose
from embsim.corpus.table import Corpus
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.io.records.records import Text
from embsim.report.masking import Masker

_EXAMPLES = 3
_FEWEST_TOKENS, _MOST_TOKENS = 6, 40
"""Lines of other lengths tell less, and rank after all these."""
_WIDTH = 200
Examples = dict[int, list[tuple[int, str]]]
"""By the word's place, each line with its rank in a random order."""


def example_lines(corpus: Corpus, words: Sequence[str], masker: Masker) -> list[tuple[str, ...]]:
    """Return the lines that hold each word and come first in a random order."""
    wanted = pa.array(words, pa.large_string())
    order = Order(corpus.settings.seed, Purpose.SAMPLE)
    tokenizer = TOKENIZERS[corpus.settings.tokenizer]

    def gather(chunks: Iterable[Text]) -> Iterator[Examples]:
        examples: Examples = {}
        # A line counts for a word only if it ranks below that word's limit. The last stands for all other words.
        limits = np.append(np.full(len(words), 2**63, np.uint64), np.uint64(0))
        for text in chunks:
            lines = encode(text, tokenizer, shortest=0).without_repeated_words()
            written = text.data.split(b"\n")
            is_awkward = (lines.lengths < _FEWEST_TOKENS) | (lines.lengths > _MOST_TOKENS)
            ranks = order.ranks(lines.keys) >> np.uint64(2) | is_awkward.astype(np.uint64) << np.uint64(62)
            rows: np.ndarray = np.repeat(np.arange(len(lines)), lines.lengths)
            places = lines.places_in(wanted)[lines.ids]
            for _ in range(_EXAMPLES):  # each round takes every word's best line that is left
                counts = ranks[rows] < limits[places]
                rows, places = rows[counts], places[counts]
                lowest = limits.copy()
                np.minimum.at(lowest, places, ranks[rows])
                is_best = ranks[rows] == lowest[places]
                best_places, first = np.unique(places[is_best], return_index=True)
                for place, row in zip(best_places.tolist(), rows[is_best][first].tolist(), strict=True):
                    _add(examples, place, [(int(ranks[row]), _around(written[row].decode(), words[place], masker))])
                rows, places = rows[~is_best], places[~is_best]
            full = [place for place, kept in examples.items() if len(kept) == _EXAMPLES]
            limits[full] = np.array([examples[place][-1][0] for place in full], np.uint64)
        yield examples

    whole: Examples = {}
    for part in corpus.texts().map_partitions(gather).stream():
        for place, ranked_lines in part.items():
            _add(whole, place, ranked_lines)
    return [tuple(line for _, line in whole.get(place, ())) for place in range(len(words))]


def _add(examples: Examples, place: int, ranked_lines: list[tuple[int, str]]) -> None:
    examples[place] = sorted(dict([*ranked_lines, *examples.get(place, ())]).items())[:_EXAMPLES]


def _around(line: str, word: str, masker: Masker) -> str:
    if len(line) <= _WIDTH:
        return masker.excerpt(line, 0, _WIDTH)
    match = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line, re.IGNORECASE)
    position = match.start() if match else line.lower().find(word)
    start = max(0, min(position - _WIDTH // 2, len(line) - _WIDTH))
    return masker.excerpt(line, start, start + _WIDTH)
