"""Does the similarity rank corpora of unequal sizes rightly, and how often is its verdict right?

DATA is the folder of real corpora. PARTS are any of ranking, sizes, verdicts, pages, bursts and topics.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import scipy.sparse as sp

from benchmarks.adaptation import accuracies
from benchmarks.reviews import TUNED_ON, lines_of
from embsim.arrays import Hashes, Ints
from embsim.corpus import excerpt
from embsim.corpus.hashing import hash_strings
from embsim.measures.similarity import profile_of, similarity
from embsim.measures.text_sample import TextSample
from embsim.measures.verdict import verdict_on
from embsim.spaces.profile import Profile
from embsim.tasks.inputs import resolve

_TOKENS = 30_000
_ENGLISH = tuple(
    f"{name}.en" for name in ("bible", "commentary", "dictionary", "fiction", "game", "linux", "office", "python")
)
_SHORT = ("streams/health.en", "streams/airline.en", "streams/curl.en", "intents/banking77.en", "intents/stackoverflow.en")
_FOREIGN = ("bible.de", "game.cs", "office.es", "streams/weibo.zh", "intents/truevoice.th")
_FILMS = {"reviews/dvd.en", "reviews/imdb.en", "reviews/video.en"}
_VERDICTS = ("same", "close", "different", "unknown")
rng = np.random.default_rng(0)


@dataclass(frozen=True, eq=False)
class Source:
    counts: sp.csr_matrix
    words: Hashes
    lengths: Ints
    labels: np.ndarray
    """Each line's page or topic."""

    def sample(self, rows: Ints, is_named: bool = False) -> TextSample:
        counts = self.counts[rows]
        documents = np.unique(self.labels[rows], return_inverse=True)[1].astype(np.uint64) if is_named else None
        return TextSample(counts, self.words, documents, rows[:0], counts[:0])

    def profile(self, rows: Ints, is_named: bool = False) -> Profile:
        return profiled(self.sample(rows, is_named))

    def lines(self, *tokens: float) -> list[Ints]:
        """Return disjoint sets of random lines."""
        order = rng.permutation(len(self.lengths))
        return np.split(order, np.searchsorted(np.cumsum(self.lengths[order]), np.cumsum(tokens)))[:-1]

    def pages(self, *tokens: float) -> list[Ints]:
        """Return disjoint sets of random whole pages, each with at least so many tokens."""
        pages = np.split(np.arange(len(self.labels)), np.flatnonzero(self.labels[1:] != self.labels[:-1]) + 1)
        order, sets = rng.permutation(len(pages)), []
        for wanted in tokens:
            count = np.searchsorted(np.cumsum(np.bincount(self.labels, self.lengths)[order]), wanted) + 1
            sets.append(np.concatenate([pages[page] for page in order[:count]]))
            order = order[count:]
        return sets

    def stretch(self, tokens: int) -> Ints:
        ends = np.cumsum(self.lengths)
        start = rng.uniform(0, ends[-1] - tokens)
        return np.arange(*np.searchsorted(ends, [start, start + tokens]))
