"""The PPMI matrix: weighed on the executors a row block at a time, then fetched."""

import numpy as np

from embsim.spaces.ppmi import PpmiBlock, weigh
from embsim.spark.corpus import Corpus
from embsim.spark.counting import RowPlan, count_blocks
from embsim.spark.driver_memory import Room, fetch
from embsim.text.vocabulary import WordCounts


def collect_ppmi(corpus: Corpus, vocabulary: WordCounts) -> list[PpmiBlock]:
    room = Room(corpus.name, len(vocabulary), corpus.settings.dim)
    room.require(0)
    smoothing, shift = corpus.settings.smoothing, corpus.settings.shift
    with count_blocks(corpus, vocabulary, RowPlan.of(corpus, vocabulary)).cached() as counts:
        measured = counts.map(lambda block: (block.counts.cells, block.margins())).collect()
        cells, margins = sum(cells for cells, _ in measured), np.zeros(len(vocabulary), np.int64)
        for _, part in measured:
            margins[: len(part)] += part

        weighed = counts.map(lambda block: weigh(block, margins, smoothing, shift))
        if not room.holds(cells):  # PPMI keeps only some of the cells, which may yet fit
            room.require(sum(weighed.map(lambda block: block.folded.cells).collect()))
        return fetch(weighed, cells)
