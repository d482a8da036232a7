"""A corpus on Spark: tokenised once, cleaned, sampled, and cached as blocks of integer ids."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

from embsim.arrays import Hashes, Ints
from embsim.errors import InputError
from embsim.progress import log, stage
from embsim.settings import Settings
from embsim.spark.blocks import Blocks
from embsim.spark.census import MOST_WORDS, Census, take_census
from embsim.spark.reading import Texts
from embsim.spark.sampling import find_cuts
from embsim.storage.splits import parts_for
from embsim.text.encode import encode, translate
from embsim.text.lines import Lines, concatenate
from embsim.text.sampling import Order, Purpose, Sample
from embsim.text.tokenizers import TOKENIZERS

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

    @cached_property
    def census(self) -> Census:
        census = take_census(self.lines, self.partitions, self.settings)
        if len(census.words) > MOST_WORDS:
            raise InputError(
                f"{self.name} has over {MOST_WORDS:,} words at --min-count {self.settings.min_count}, which is "
                "more than embsim takes. Raise --min-count, or set --max-vocab."
            )
        return census

    @property
    def cores(self) -> int:
        return self.lines.cores

    def restricted_to(self, sample: Sample) -> "Corpus":
        def restrict(lines: Lines) -> Lines:
            inside = sample.holds(lines.units)
            return lines.take(inside).noting(unsampled_lines=int((~inside).sum()))

        return replace(self, lines=self.lines.map(restrict))

    def cut_to(self, tokens: int) -> "Corpus":
        """A random sample of this size, unless the corpus is no larger."""
        if self.census.tokens <= tokens:
            return self
        return _sampled(replace(self, settings=replace(self.settings, sample_tokens=tokens, sample_index=0)), tokens)

    @contextmanager
    def translated(self, translations: Mapping[str, str]) -> Iterator["Corpus"]:
        """Word by word, without the words that have no translation, and cleaned again like any text."""
        lines = self.lines.map(partial(translate, translations=translations))
        with _cleaned(lines, self.settings, self.partitions) as cached:
            yield replace(self, lines=cached)

    def halves(self) -> tuple["Corpus", "Corpus"]:
        order = Order(self.settings.seed, Purpose.HALVES)
        [middle], _ = find_cuts(self.lines.map(_units), [(order, self.census.tokens // 2)])
        return self.restricted_to(Sample(order, stop=middle)), self.restricted_to(Sample(order, start=middle))


@contextmanager
def open_corpus(name: str, texts: Texts, settings: Settings, partitions: int | None = None) -> Iterator[Corpus]:
    partitions = partitions or parts_for(texts.size, texts.chunks.cores, BLOCK_BYTES)
    encoded = texts.chunks.map(lambda text: encode(text, TOKENIZERS[settings.tokenizer]))
    with _cleaned(encoded, settings, partitions) as lines:
        with stage(f"{name}: tokenising"):
            corpus = Corpus(name, lines, partitions, settings)
            if settings.sample_tokens:
                corpus = _sampled(corpus, settings.sample_tokens)
            census = corpus.census
        log.info(
            "%s: %s; %s lines and %s tokens kept", name, census.accounting, f"{census.lines:,}", f"{census.tokens:,}"
        )
        census.accounting.require_sound(name)
        if not census.lines:
            raise InputError(
                f"{name} is empty: none of its {census.accounting.lines_read:,} lines holds two words. "
                + (" ".join(census.accounting.warnings(name)) or "Check the path and --text-column.")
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
            f"Lower --sample-tokens to {total // (index + 1):,}."
        )
    if not index and total < size:
        warning = f"{corpus.name} has {total:,} tokens, fewer than --sample-tokens {size:,}; all were used."
        return replace(corpus, warnings=(warning,))
    return corpus.restricted_to(Sample(order, start, stop))
