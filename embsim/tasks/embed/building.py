"""A corpus to a space: counts and PPMI on the engine, the SVD on the driver."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim import machine
from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.engines.blocks import Blocks, T
from embsim.engines.local import LocalEngine
from embsim.errors import InputError, TooLittleText
from embsim.progress import stage
from embsim.scratch import temporary_folder
from embsim.spaces.counts import CountBlock, add, count_windows, expected_cells
from embsim.spaces.factorise import TooFewWords, factorise, require_enough_words
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.ppmi import PpmiBlock, to_ppmi
from embsim.spaces.space import Space, Statistics
from embsim.spaces.sparse import balanced_bounds
from embsim.spaces.svd import is_done_densely

Key = TypeVar("Key", bound=Hashable)
_CELLS_A_BLOCK = 24_000_000
_MOST_CORES = 32
_FEWEST_CELLS_A_BLOCK = 500_000
_CELLS_BEFORE_SUMMING = 16_000_000
CELLS_IN_ONE_FETCH = 32_000_000
_BYTES_A_CELL = 20
"""For a cell of the triangle: 12 for its column and PPMI both ways, and 8 for its count while that is weighted."""
_LANCZOS_VECTORS_A_DIMENSION = 10
_DENSE_COPIES = 10
"""LAPACK's five, in double precision."""
_INTERPRETER_BYTES = 500 << 20


def build_space(corpus: TokenisedCorpus) -> Space:
    name = corpus.name
    settings = corpus.settings
    stats = corpus.stats
    vocabulary = stats.vocabulary(settings)
    warnings = (*corpus.warnings, *stats.read_stats.warnings(name))
    statistics = Statistics(stats.lines, stats.tokens, len(vocabulary), input=stats.read_stats, layouts=corpus.layouts)
    try:
        require_enough_words(name, len(vocabulary), settings, warnings)
    except TooLittleText as error:
        vectors = np.empty((0, settings.dim), np.float32)
        counted = Space((), vectors, name, stats.words.as_dict(), settings, statistics, warnings, corpus.engine.name)
        raise TooFewWords(str(error), counted) from None
    if settings.model == "ppmi":
        space = _factorised(corpus, vocabulary, statistics)
    else:
        with stage(f"{name}: training {settings.model}"):
            space = replace(_train_word2vec(corpus, vocabulary), statistics=statistics)
    return replace(space, word_counts=stats.words.as_dict(), warnings=warnings, engine=corpus.engine.name)


def build_halves(corpus: TokenisedCorpus, split: int = 0) -> tuple[Space, Space]:
    """Embed two random halves at half of `min_count`, so that they keep about the words that the whole does."""
    min_count = math.ceil(corpus.settings.min_count / 2)
    spaces = []
    for number, half in enumerate(corpus.halves(split), 1):
        settings = replace(half.settings, min_count=min_count)
        spaces.append(build_space(replace(half, name=f"{corpus.name} (half {number})", settings=settings)))
    first, second = spaces
    return first, second


def _factorised(corpus: TokenisedCorpus, vocabulary: WordCounts, statistics: Statistics) -> Space:
    with stage(f"{corpus.name}: counting {statistics.tokens:,} tokens of {len(vocabulary):,} words"):
        blocks = collect_ppmi(corpus, vocabulary)
    nonzero = sum(block.nonzero_counts for block in blocks)
    total = sum(block.total_count for block in blocks)
    with stage(f"{corpus.name}: SVD"):
        ppmi = FoldedMatrix([block.folded for block in blocks])
        space, values = factorise(corpus.name, vocabulary.words.to_pylist(), ppmi, corpus.settings, machine.cores())
    statistics = replace(statistics, nonzero_counts=nonzero, total_count=total, singular_values=tuple(values.tolist()))
    return replace(space, statistics=statistics)


def collect_ppmi(corpus: TokenisedCorpus, vocabulary: WordCounts) -> list[PpmiBlock]:
    """Weight the counts a block of rows at a time, on the engine if they are many, and fetch the result."""
    budget = MemoryBudget(corpus.name, len(vocabulary), corpus.settings.dim, corpus.engine.driver_memory)
    budget.require(0)
    smoothing, shift = corpus.settings.smoothing, corpus.settings.shift
    plan = RowPlan.of(corpus, vocabulary)
    summed = count_blocks(corpus, vocabulary, plan)
    if plan.expected_cells <= CELLS_IN_ONE_FETCH and budget.holds(plan.expected_cells):
        # Counts take a third of PPMI's bytes, and weighting so few is quicker than caching and fetching them.
        summed = LocalEngine().distribute(summed.collect())
    with summed.cached() as counts:
        measured = counts.map(lambda block: (block.counts.cells, block.margins())).collect()
        cells = sum(cells for cells, _ in measured)
        margins = np.zeros(len(vocabulary), np.int64)
        for _, part in measured:
            margins[: len(part)] += part

        weighted = counts.map(lambda block: to_ppmi(block, margins, smoothing, shift))
        if not budget.holds(cells):  # PPMI keeps only some of the cells, which may yet fit
            budget.require(sum(weighted.map(lambda block: block.folded.cells).collect()))
        return fetch(weighted, cells)


def _train_word2vec(corpus: TokenisedCorpus, vocabulary: WordCounts) -> Space:
    """Train CBOW or skip-gram (Mikolov et al., 2013) with gensim, on text that passes through a temporary file."""
    from gensim.models import Word2Vec

    settings = corpus.settings
    model = Word2Vec(
        vector_size=settings.dim,
        window=settings.window,
        min_count=settings.min_count,
        sg=int(settings.model == "skipgram"),
        ns_exponent=settings.smoothing,
        seed=settings.seed % 2**32,
        workers=settings.workers,
        sorted_vocab=0,
    )
    model.build_vocab_from_freq(vocabulary.as_dict())
    with temporary_folder() as folder, open(f"{folder}/text", "wb") as spool:
        # Blocks come in the order of their lines' hashes: shuffled, yet the same for any partitioning.
        spool.writelines(corpus.lines.map(_as_text).stream())
        spool.flush()
        model.train(corpus_file=spool.name, total_words=corpus.stats.tokens, epochs=settings.epochs)
    return Space(tuple(model.wv.index_to_key), model.wv.get_normed_vectors(), corpus.name, settings=settings)


def _as_text(lines: Lines) -> bytes:
    tokens = pa.LargeListArray.from_arrays(lines.offsets, lines.words.take(lines.ids))
    joined = pc.binary_join(tokens, pa.scalar(" ", pa.large_string()))
    return "".join(line + "\n" for line in joined.to_pylist()).encode()


@dataclass(frozen=True)
class RowPlan:
    """Row blocks of about equal work: the cells that arrive from all partitions, and those of their sum."""

    bounds: list[int]
    expected_cells: int
    """Of the summed triangle."""

    @classmethod
    def of(cls, corpus: TokenisedCorpus, vocabulary: WordCounts) -> "RowPlan":
        summed, arriving = (
            parts * expected_cells(vocabulary.counts / parts, corpus.stats.tokens / parts, corpus.settings.window)
            for parts in (1, corpus.partitions)
        )
        work = summed + arriving
        cores = min(corpus.engine.cores, _MOST_CORES)
        whole_waves = math.ceil(work.sum() / (_CELLS_A_BLOCK * cores)) * cores
        blocks = max(1, min(whole_waves, int(work.sum() / _FEWEST_CELLS_A_BLOCK)))
        return cls(balanced_bounds(work, blocks), int(summed.sum()))

    @property
    def blocks(self) -> int:
        return len(self.bounds) - 1

    def scatter(self, triangle: CountBlock) -> Iterator[tuple[int, CountBlock]]:
        return enumerate(triangle.rows(start, stop) for start, stop in pairwise(self.bounds))


def sum_blocks(parts: Iterable[tuple[Key, CountBlock]]) -> Iterator[tuple[Key, CountBlock]]:
    """Add up the parts that share a key and their rows, in rounds so that memory stays bounded."""
    waiting: dict[tuple[Key, int], list[CountBlock]] = {}
    for key, part in parts:
        group = waiting.setdefault((key, part.first_row), [])
        if sum(other.counts.cells for other in group[1:]) > _CELLS_BEFORE_SUMMING:
            group[:] = [add(group)]
        group.append(part)
    while waiting:
        (key, _), group = waiting.popitem()
        yield key, add(group)


def count_blocks(corpus: TokenisedCorpus, vocabulary: WordCounts, plan: RowPlan) -> Blocks[CountBlock]:
    window, drop_rare = corpus.settings.window, corpus.settings.drop_rare

    def count(lines: Lines) -> Iterator[tuple[int, CountBlock]]:
        return plan.scatter(
            count_windows(lines.ids, lines.offsets, vocabulary.ids_of(lines.words), len(vocabulary), window, drop_rare)
        )

    parts = corpus.lines.flat_map(count).shuffle(plan.blocks)
    return parts.map(lambda part: (None, part)).map_partitions(sum_blocks).map(lambda keyed: keyed[1])


def needed_bytes(words: int, cells: int, dim: int) -> int:
    vectors = _DENSE_COPIES * words if is_done_densely(words, dim) else _LANCZOS_VECTORS_A_DIMENSION * dim + 200
    return _INTERPRETER_BYTES + _BYTES_A_CELL * cells + 4 * words * vectors


@dataclass(frozen=True)
class MemoryBudget:
    """The driver's memory for one corpus's matrix and its SVD."""

    name: str
    words: int
    dim: int
    available: int

    def holds(self, cells: int) -> bool:
        return needed_bytes(self.words, cells, self.dim) <= self.available

    def require(self, cells: int) -> None:
        if not self.holds(cells):
            needed = needed_bytes(self.words, cells, self.dim) / 1e9
            raise InputError(
                f"{self.name}: the matrix of {self.words:,} words needs at least {needed:.1f} GB on the driver, which "
                f"has {self.available / 1e9:.1f} GB. Raise `min_count`, set `max_vocab`, or give it more memory."
            )


def fetch(blocks: Blocks[T], cells: int) -> list[T]:
    """Collect in one go if that fits Spark's default result limit."""
    return blocks.collect() if cells <= CELLS_IN_ONE_FETCH else list(blocks.stream())
