"""A corpus to a space: counts and PPMI on the engine, the SVD on the driver."""

import math
from dataclasses import replace

import numpy as np

from embsim import machine
from embsim.corpus.vocabulary import WordCounts
from embsim.errors import TooLittleText
from embsim.pipeline.corpus import Corpus
from embsim.pipeline.memory_budget import MemoryBudget, fetch
from embsim.pipeline.window_counting import RowPlan, count_blocks
from embsim.pipeline.word2vec import train_word2vec
from embsim.progress import stage
from embsim.spaces.factorise import TooFewWords, factorise, require_enough_words
from embsim.spaces.ppmi import PpmiBlock, to_ppmi, unfold
from embsim.spaces.space import Space, Statistics
from embsim.spaces.sparse import SparseRows
from embsim.spaces.svd import load_kernel


def build_space(corpus: Corpus) -> Space:
    name, settings, totals = corpus.name, corpus.settings, corpus.totals
    vocabulary = totals.vocabulary(settings)
    warnings = (*corpus.warnings, *totals.read_stats.warnings(name))
    statistics = Statistics(
        totals.lines, totals.tokens, len(vocabulary), input=totals.read_stats, layouts=corpus.layouts
    )
    try:
        require_enough_words(name, len(vocabulary), settings, warnings)
    except TooLittleText as error:
        vectors = np.empty((0, settings.dim), np.float32)
        counted = Space((), vectors, name, totals.words.as_dict(), settings, statistics, warnings, corpus.engine.name)
        raise TooFewWords(str(error), counted) from None
    if settings.model == "ppmi":
        space = _factorised(corpus, vocabulary, statistics)
    else:
        with stage(f"{name}: training {settings.model}"):
            space = replace(train_word2vec(corpus, vocabulary), statistics=statistics)
    return replace(space, word_counts=totals.words.as_dict(), warnings=warnings, engine=corpus.engine.name)


def build_halves(corpus: Corpus, split: int = 0) -> tuple[Space, Space]:
    """At half of `min_count`, so that the halves keep about the words that the whole does."""
    settings = replace(corpus.settings, min_count=math.ceil(corpus.settings.min_count / 2))
    first, second = (
        build_space(replace(half, name=f"{corpus.name} (half {number})", settings=settings))
        for number, half in enumerate(corpus.halves(split), 1)
    )
    return first, second


def load_driver_kernels() -> None:
    """It takes a second, which the wait for a JVM can hide."""
    load_kernel(unfold([PpmiBlock(0, SparseRows.allocate(1, 0, (np.float32, 2)).trimmed(), 0, 0)]))


def _factorised(corpus: Corpus, vocabulary: WordCounts, statistics: Statistics) -> Space:
    with stage(f"{corpus.name}: counting {statistics.tokens:,} tokens of {len(vocabulary):,} words"):
        blocks = collect_ppmi(corpus, vocabulary)
    nonzero, total = sum(block.nonzero_counts for block in blocks), sum(block.total_count for block in blocks)
    with stage(f"{corpus.name}: SVD"):
        ppmi = unfold(blocks)
        del blocks
        space, values = factorise(corpus.name, vocabulary.words.to_pylist(), ppmi, corpus.settings, machine.cores())
    statistics = replace(statistics, nonzero_counts=nonzero, total_count=total, singular_values=tuple(values.tolist()))
    return replace(space, statistics=statistics)


def collect_ppmi(corpus: Corpus, vocabulary: WordCounts) -> list[PpmiBlock]:
    """Weighted a row block at a time, then fetched."""
    budget = MemoryBudget(corpus.name, len(vocabulary), corpus.settings.dim, corpus.engine.driver_memory)
    budget.require(0)
    smoothing, shift = corpus.settings.smoothing, corpus.settings.shift
    with count_blocks(corpus, vocabulary, RowPlan.of(corpus, vocabulary)).cached() as counts:
        measured = counts.map(lambda block: (block.counts.cells, block.margins())).collect()
        cells, margins = sum(cells for cells, _ in measured), np.zeros(len(vocabulary), np.int64)
        for _, part in measured:
            margins[: len(part)] += part

        weighted = counts.map(lambda block: to_ppmi(block, margins, smoothing, shift))
        if not budget.holds(cells):  # PPMI keeps only some of the cells, which may yet fit
            budget.require(sum(weighted.map(lambda block: block.folded.cells).collect()))
        return fetch(weighted, cells)
