"""A corpus as spaces need it: tokenised once, without repeated lines, sampled, and cached as blocks of integer ids."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from embsim.arrays import Hashes, Ints
from embsim.corpus.encoding import encode, translate
from embsim.corpus.excerpt import Excerpt, draw_excerpt, in_stretches
from embsim.corpus.lines import Lines
from embsim.corpus.repeats import gather_equal_lines
from embsim.corpus.sampling import Order, Purpose, RankRange, find_cuts
from embsim.corpus.statistics import MOST_WORDS, TokenStats, count_words
from embsim.corpus.table import Corpus
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.engines.blocks import Blocks, Engine
from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.records.splits import parts_for
from embsim.measures.dependence import OrderedLines, neighbours_are_alike
from embsim.progress import log, stage
from embsim.settings import Settings
from embsim.threads import lazy

BLOCK_BYTES = 80 << 20
"""Text in one block. It bounds a task's memory, whatever the size of the corpus."""
_NEAR_ENOUGH = 0.1
_NEARLY_FULL = 0.99


@dataclass(frozen=True)
class TokenisedCorpus:
    name: str
    lines: Blocks[Lines]
    """One block a partition."""
    partitions: int
    settings: Settings
    warnings: tuple[str, ...] = ()
    layouts: tuple[dict[str, Any], ...] = ()

    @lazy
    def stats(self) -> TokenStats:
        stats = count_words(self.lines, self.partitions, self.settings)
        if len(stats.words) > MOST_WORDS:
            raise InputError(
                f"{self.name} has over {MOST_WORDS:,} words at `min_count={self.settings.min_count}`, which is "
                "more than embsim takes. Raise `min_count`, or set `max_vocab`."
            )
        return stats

    @lazy
    def excerpt(self) -> Excerpt:
        return draw_excerpt(self.lines, self.stats, self.settings)

    @lazy
    def ordered_excerpt(self) -> tuple[OrderedLines, Hashes]:
        return self.excerpt.with_successors(self.lines)

    @lazy
    def has_dependent_lines(self) -> bool:
        """Whether neighbouring lines are alike, with no known documents to account for it."""
        return not self.excerpt.knows_documents and neighbours_are_alike(self.ordered_excerpt[0])

    @property
    def engine(self) -> Engine:
        return self.lines.engine

    def with_shape(self, min_count: int, dim: int) -> "TokenisedCorpus":
        """Set what was chosen from `stats`, which has all words of that count and need not be counted again."""
        return self._with_same_text(settings=replace(self.settings, min_count=min_count, dim=dim))

    def moved_to(self, engine: Engine) -> "TokenisedCorpus":
        """Fetch all lines and hand them to another engine, which draws the excerpt for both."""
        moved = self._with_same_text(lines=engine.distribute(self.lines.collect()))
        vars(self)["excerpt"] = moved.excerpt
        return moved

    def _with_same_text(self, **changes: Any) -> "TokenisedCorpus":
        changed = replace(self, **changes)
        vars(changed)["stats"] = self.stats
        return changed

    def restricted_to(self, sample: RankRange) -> "TokenisedCorpus":
        def restrict(lines: Lines) -> Lines:
            is_inside = sample.holds(lines.units)
            return lines.take(is_inside).noting(unsampled_lines=int((~is_inside).sum()))

        return replace(self, lines=self.lines.map(restrict))

    def cut_to(self, tokens: int) -> "TokenisedCorpus":
        """Return a random sample of this size, unless the corpus is no larger."""
        if self.stats.tokens <= tokens:
            return self
        return _sampled(replace(self, settings=replace(self.settings, sample_tokens=tokens, sample_index=0)), tokens)

    @contextmanager
    def translated(self, translations: Mapping[str, str]) -> Iterator["TokenisedCorpus"]:
        """Translate word by word. Words without a translation are dropped, and so are lines that then repeat."""
        lines = self.lines.map(partial(translate, translations=translations))
        with gather_equal_lines(lines, self.partitions, self.settings.keep_duplicates) as cached:
            yield replace(self, lines=cached)

    def halves(self, split: int = 0) -> tuple["TokenisedCorpus", "TokenisedCorpus"]:
        """Divide the documents at random, or else the lines, or stretches of them if neighbours are alike.

        The halves' `find_documents` says whether they are of stretches.
        """
        may_find = self.settings.find_documents and not self.settings.joins_records
        starts = self.excerpt.stretch_starts() if may_find and self.has_dependent_lines else None
        lines = self.lines if starts is None else self.lines.map(partial(in_stretches, starts=starts))
        corpus = replace(self, lines=lines, settings=replace(self.settings, find_documents=starts is not None))
        order = Order(self.settings.seed, Purpose.HALVES, split)
        [middle], _ = find_cuts(corpus.lines.map(_units), [(order, self.stats.tokens // 2)])
        return corpus.restricted_to(RankRange(order, stop=middle)), corpus.restricted_to(RankRange(order, start=middle))


@contextmanager
def tokenised(corpus: Corpus, settings: Settings, partitions: int | None = None) -> Iterator[TokenisedCorpus]:
    name = corpus.name
    partitions = partitions or parts_for(corpus.size, corpus.engine.cores, BLOCK_BYTES)
    encoded = corpus.texts().map(lambda text: encode(text, TOKENIZERS[settings.tokenizer]))
    with ExitStack() as cached:
        with stage(f"{name}: tokenising"):
            lines = cached.enter_context(gather_equal_lines(encoded, partitions, settings.keep_duplicates))
            result = TokenisedCorpus(
                name, lines, partitions, settings, corpus.schema.warnings, corpus.schema.described()
            )
            if settings.sample_tokens:
                result = _sampled(result, settings.sample_tokens)
            stats = result.stats
        log.info("%s: %s; %s lines and %s tokens kept", name, stats.read_stats, f"{stats.lines:,}", f"{stats.tokens:,}")
        stats.read_stats.require_few_broken(name)
        if not stats.lines:
            cure = " ".join(stats.read_stats.warnings(name)) or "Check the path, `text_column` and any filter."
            raise NoText(f"{name} is empty: none of its {stats.read_stats.lines_read:,} lines holds two words. {cure}")
        yield result


def _units(lines: Lines) -> tuple[Hashes, Ints]:
    return lines.units, lines.lengths


def _sampled(corpus: TokenisedCorpus, size: int) -> TokenisedCorpus:
    index = corpus.settings.sample_index
    order = Order(corpus.settings.seed, Purpose.SAMPLE)
    (start, stop), total = find_cuts(corpus.lines.map(_units), [(order, index * size), (order, (index + 1) * size)])
    if index and total < (index + _NEARLY_FULL) * size:
        raise InputError(
            f"{corpus.name} has {total:,} tokens, too few for {index + 1} disjoint samples of {size:,}. "
            f"Lower `sample_tokens` to {total // (index + 1):,}."
        )
    if not index and total < size:
        warning = f"{corpus.name} has {total:,} tokens, fewer than the {size:,} of `sample_tokens`; all were used."
        return replace(corpus, warnings=(*corpus.warnings, CodedWarning("small-sample", warning)))
    sample = corpus.restricted_to(RankRange(order, start, stop))
    if abs(sample.stats.tokens - size) <= _NEAR_ENOUGH * size:
        return sample
    warning = (
        f"{corpus.name}: the sample holds {sample.stats.tokens:,} tokens where {size:,} were wanted, because whole "
        f"{'documents' if corpus.settings.by_document else 'lines'} are drawn and some are very long. Cut them up."
    )
    if not sample.stats.tokens:
        raise InputError(warning)
    return replace(sample, warnings=(*corpus.warnings, CodedWarning("uneven-sample", warning)))
