"""A corpus to a space: counts and PPMI on the engine, the SVD on the driver."""

import math
from dataclasses import replace

import numpy as np

from embsim import machine
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.engines.local import LocalEngine
from embsim.errors import TooLittleText
from embsim.progress import stage
from embsim.spaces.factorise import TooFewWords, factorise, require_enough_words
from embsim.spaces.ppmi import PpmiBlock, as_matrix, to_ppmi
from embsim.spaces.space import Space, Statistics
from embsim.tasks.embed.counting import RowPlan, count_blocks
from embsim.tasks.embed.memory import CELLS_IN_ONE_FETCH, MemoryBudget, fetch
from embsim.tasks.embed.word2vec import train_word2vec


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
            space = replace(train_word2vec(corpus, vocabulary), statistics=statistics)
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
        ppmi = as_matrix(blocks)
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
            budget.require(sum(weighted.map(lambda block: block.cells).collect()))
        return fetch(weighted, cells)
