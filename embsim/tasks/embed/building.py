"""A corpus to a space: counts and PPMI on the engine, the SVD on the driver."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim import machine
from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenised import TokenisedCorpus
from embsim.errors import TooLittleText
from embsim.progress import stage
from embsim.scratch import temporary_folder
from embsim.spaces.factorise import TooFewWords, factorise, require_enough_words
from embsim.spaces.ppmi import PpmiBlock, to_ppmi, unfold
from embsim.spaces.space import Space, Statistics
from embsim.tasks.embed.counting import MemoryBudget, RowPlan, count_blocks, fetch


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
    settings = replace(corpus.settings, min_count=math.ceil(corpus.settings.min_count / 2))
    first, second = (
        build_space(replace(half, name=f"{corpus.name} (half {number})", settings=settings))
        for number, half in enumerate(corpus.halves(split), 1)
    )
    return first, second


def _factorised(corpus: TokenisedCorpus, vocabulary: WordCounts, statistics: Statistics) -> Space:
    with stage(f"{corpus.name}: counting {statistics.tokens:,} tokens of {len(vocabulary):,} words"):
        blocks = collect_ppmi(corpus, vocabulary)
    nonzero = sum(block.nonzero_counts for block in blocks)
    total = sum(block.total_count for block in blocks)
    with stage(f"{corpus.name}: SVD"):
        ppmi = unfold(blocks)
        del blocks
        space, values = factorise(corpus.name, vocabulary.words.to_pylist(), ppmi, corpus.settings, machine.cores())
    statistics = replace(statistics, nonzero_counts=nonzero, total_count=total, singular_values=tuple(values.tolist()))
    return replace(space, statistics=statistics)


def collect_ppmi(corpus: TokenisedCorpus, vocabulary: WordCounts) -> list[PpmiBlock]:
    """Weight the counts a block of rows at a time on the engine, and fetch the result."""
    budget = MemoryBudget(corpus.name, len(vocabulary), corpus.settings.dim, corpus.engine.driver_memory)
    budget.require(0)
    smoothing, shift = corpus.settings.smoothing, corpus.settings.shift
    with count_blocks(corpus, vocabulary, RowPlan.of(corpus, vocabulary)).cached() as counts:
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
