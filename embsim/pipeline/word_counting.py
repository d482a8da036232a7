"""A corpus's size and commonest words. The long tail of rare words stays on the executors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from embsim.corpus.lines import Lines
from embsim.corpus.vocabulary import WordCounts
from embsim.engines.blocks import Blocks
from embsim.options import Settings
from embsim.read_stats import ReadStats

MOST_WORDS = 2_000_000
COUNTED_WORDS = 50_000
"""Counts are kept for at least this many words, even below `min_count`, for the measures of word frequency."""


@dataclass(frozen=True)
class Totals:
    words: WordCounts
    lines: int = 0
    tokens: int = 0
    read_stats: ReadStats = field(default_factory=ReadStats)

    def vocabulary(self, settings: Settings) -> WordCounts:
        return self.words.commonest(settings.min_count, settings.max_vocab)


def count_words(lines: Blocks[Lines], partitions: int, settings: Settings) -> Totals:
    reducers = max(min(partitions, 64), partitions // 8)  # so none holds more than eight blocks' words

    def scatter(block: Lines) -> Iterator[tuple[int, Totals]]:
        for reducer, words in WordCounts.of(block).scatter(reducers):
            yield (
                reducer,
                Totals(words) if reducer else Totals(words, len(block), len(block.ids), block.read_stats),
            )

    def commonest(parts: Sequence[Totals], among: int) -> Totals:
        # Words are spread by hash, so twice the fair share is a margin that is never used up.
        most, fewest = (min(n, 2 * n // among + 1000) for n in (limit, COUNTED_WORDS))
        whole = _sum(parts)
        return replace(whole, words=whole.words.commonest(settings.min_count, most, fewest))

    limit = min(settings.max_vocab or MOST_WORDS + 1, MOST_WORDS + 1)
    parts = lines.flat_map(scatter).shuffle(reducers).reduce_partitions(partial(commonest, among=reducers))
    return commonest(parts.collect(), 1)


def _sum(parts: Sequence[Totals]) -> Totals:
    return Totals(
        WordCounts.sum([part.words for part in parts]),
        sum(part.lines for part in parts),
        sum(part.tokens for part in parts),
        sum((part.read_stats for part in parts), ReadStats()),
    )
