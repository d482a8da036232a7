"""A corpus to a space: counts and PPMI on Spark, the SVD on the driver."""

import math
from dataclasses import replace

import numpy as np

from embsim import machine
from embsim.progress import stage
from embsim.spaces.factorise import factorise, require_enough_words
from embsim.spaces.ppmi import PpmiBlock, unfold
from embsim.spaces.space import Space, Statistics
from embsim.spaces.sparse import SparseRows
from embsim.spaces.svd import load_kernel
from embsim.spark.corpus import Corpus
from embsim.spark.weighing import collect_ppmi
from embsim.spark.word2vec import train_word2vec
from embsim.text.vocabulary import WordCounts


def build_space(corpus: Corpus) -> Space:
    name, settings, census = corpus.name, corpus.settings, corpus.census
    vocabulary = census.vocabulary(settings)
    warnings = (*corpus.warnings, *census.accounting.warnings(name))
    require_enough_words(name, len(vocabulary), settings, warnings)
    statistics = Statistics(census.lines, census.tokens, len(vocabulary), input=census.accounting)
    if settings.model == "ppmi":
        space = _factorised(corpus, vocabulary, statistics)
    else:
        with stage(f"{name}: training {settings.model}"):
            space = replace(train_word2vec(corpus, vocabulary), statistics=statistics)
    return replace(space, word_counts=census.words.as_dict(), warnings=warnings)


def build_halves(corpus: Corpus) -> tuple[Space, Space]:
    """At half of `min_count`, so that the halves keep about the words that the whole does."""
    settings = replace(corpus.settings, min_count=math.ceil(corpus.settings.min_count / 2))
    first, second = (
        build_space(replace(half, name=f"{corpus.name} (half {number})", settings=settings))
        for number, half in enumerate(corpus.halves(), 1)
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
