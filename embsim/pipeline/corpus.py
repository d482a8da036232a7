"""A corpus on an engine: tokenised once, cleaned, sampled, and cached as blocks of integer ids."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from embsim.arrays import Hashes, Ints
from embsim.corpus.encoding import encode, translate
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.sampling import Order, Purpose, Sample
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.engines.blocks import Blocks, Engine
from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.records.schema import CorpusSchema
from embsim.io.records.splits import parts_for
from embsim.options import Settings
from embsim.pipeline.reading import Texts
from embsim.pipeline.sampling import find_cuts
from embsim.pipeline.word_counting import MOST_WORDS, Totals, count_words
from embsim.progress import log, stage
from embsim.threads import lazy

_NEAR_ENOUGH = 0.1
BLOCK_BYTES = 80 << 20
"""Text in one block. It bounds a task's memory, whatever the size of the corpus."""


@dataclass(frozen=True)
class Corpus:
    name: str
    lines: Blocks[Lines]
    """One block a partition."""
    partitions: int
    settings: Settings
    warnings: tuple[str, ...] = ()
    layouts: tuple[dict[str, Any], ...] = ()

    @lazy
    def totals(self) -> Totals:
        totals = count_words(self.lines, self.partitions, self.settings)
        if len(totals.words) > MOST_WORDS:
            raise InputError(
                f"{self.name} has over {MOST_WORDS:,} words at `min_count={self.settings.min_count}`, which is "
                "more than embsim takes. Raise `min_count`, or set `max_vocab`."
            )
        return totals

    @property
    def engine(self) -> Engine:
        return self.lines.engine

    def restricted_to(self, sample: Sample) -> "Corpus":
        def restrict(lines: Lines) -> Lines:
            inside = sample.holds(lines.units)
            return lines.take(inside).noting(unsampled_lines=int((~inside).sum()))

        return replace(self, lines=self.lines.map(restrict))

    def cut_to(self, tokens: int) -> "Corpus":
        """A random sample of this size, unless the corpus is no larger."""
        if self.totals.tokens <= tokens:
            return self
        return _sampled(replace(self, settings=replace(self.settings, sample_tokens=tokens, sample_index=0)), tokens)

    @contextmanager
    def translated(self, translations: Mapping[str, str]) -> Iterator["Corpus"]:
        """Word by word, without the words that have no translation, and cleaned again like any text."""
        lines = self.lines.map(partial(translate, translations=translations))
        with _cleaned(lines, self.settings, self.partitions) as cached:
            yield replace(self, lines=cached)

    def halves(self, split: int = 0) -> tuple["Corpus", "Corpus"]:
        order = Order(self.settings.seed, Purpose.HALVES, split)
        [middle], _ = find_cuts(self.lines.map(_units), [(order, self.totals.tokens // 2)])
        return self.restricted_to(Sample(order, stop=middle)), self.restricted_to(Sample(order, start=middle))


@contextmanager
def open_corpus(
    name: str, texts: Texts, settings: Settings, reading: CorpusSchema, partitions: int | None = None
) -> Iterator[Corpus]:
    partitions = partitions or parts_for(texts.size, texts.chunks.engine.cores, BLOCK_BYTES)
    encoded = texts.chunks.map(lambda text: encode(text, TOKENIZERS[settings.tokenizer]))
    with ExitStack() as cached:
        with stage(f"{name}: tokenising"):
            lines = cached.enter_context(_cleaned(encoded, settings, partitions))
            corpus = Corpus(name, lines, partitions, settings, reading.warnings, reading.described())
            if settings.sample_tokens:
                corpus = _sampled(corpus, settings.sample_tokens)
            totals = corpus.totals
        log.info(
            "%s: %s; %s lines and %s tokens kept", name, totals.read_stats, f"{totals.lines:,}", f"{totals.tokens:,}"
        )
        totals.read_stats.require_sound(name)
        if not totals.lines:
            raise NoText(
                f"{name} is empty: none of its {totals.read_stats.lines_read:,} lines holds two words. "
                + (" ".join(totals.read_stats.warnings(name)) or "Check the path, `text_column` and any filter.")
            )
        yield corpus


def _units(lines: Lines) -> tuple[Hashes, Ints]:
    return lines.units, lines.lengths


def _cleaned(lines: Blocks[Lines], settings: Settings, partitions: int) -> AbstractContextManager[Blocks[Lines]]:
    """Equal lines brought together, and one of each kept."""

    def scatter(block: Lines) -> Iterator[tuple[int, Lines]]:
        # Dropping repeats early keeps a much-repeated line from swamping its partition.
        return (block if settings.keep_duplicates else block.distinct()).scatter(partitions)

    def merge(pieces: list[Lines]) -> Lines:
        block = concatenate(pieces)
        return block.with_distinct_keys() if settings.keep_duplicates else block.distinct()

    return lines.flat_map(scatter).shuffle(partitions).reduce_partitions(merge).cached()


def _sampled(corpus: Corpus, size: int) -> Corpus:
    index = corpus.settings.sample_index
    order = Order(corpus.settings.seed, Purpose.SAMPLE)
    (start, stop), total = find_cuts(corpus.lines.map(_units), [(order, index * size), (order, (index + 1) * size)])
    if index and total < (index + 0.99) * size:
        raise InputError(
            f"{corpus.name} has {total:,} tokens, too few for {index + 1} disjoint samples of {size:,}. "
            f"Lower `sample_tokens` to {total // (index + 1):,}."
        )
    if not index and total < size:
        warning = f"{corpus.name} has {total:,} tokens, fewer than the {size:,} of `sample_tokens`; all were used."
        return replace(corpus, warnings=(*corpus.warnings, CodedWarning("small-sample", warning)))
    sample = corpus.restricted_to(Sample(order, start, stop))
    if abs(sample.totals.tokens - size) <= _NEAR_ENOUGH * size:
        return sample
    warning = (
        f"{corpus.name}: the sample holds {sample.totals.tokens:,} tokens where {size:,} were wanted, because whole "
        f"{'documents' if corpus.settings.by_document else 'lines'} are drawn and some are very long. Cut them up."
    )
    if not sample.totals.tokens:
        raise InputError(warning)
    return replace(sample, warnings=(*corpus.warnings, CodedWarning("uneven-sample", warning)))
