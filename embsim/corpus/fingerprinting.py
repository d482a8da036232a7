"""The fingerprints of a tokenised corpus's lines."""

import numpy as np

from embsim.arrays import Hashes, Ints
from embsim.corpus.excerpt import Excerpt
from embsim.corpus.lines import Lines
from embsim.corpus.sampling import END, Order, Purpose
from embsim.engines.blocks import Blocks
from embsim.measures.likeness import FingerprintedSample
from embsim.spaces.fingerprints import Fingerprints

_MOST_LINES = 250_000
_ORDER = Order(0, Purpose.EXCERPT)
"""Excerpts take the lines that come first in this order too, so those of one corpus can be looked up in another."""


def fingerprints_of(blocks: Blocks[Lines], lines: int) -> Fingerprints:
    limit = min(END * _MOST_LINES // lines, END - 1)

    def up_to_limit(block: Lines) -> tuple[Hashes, Ints]:
        hashes = _ORDER.ranks(block.keys)
        is_kept = hashes <= np.uint64(limit)
        return hashes[is_kept], block.lengths[is_kept].astype(np.int32)

    hashes, lengths = map(np.concatenate, zip(*blocks.map(up_to_limit).collect(), strict=True))
    order = np.argsort(hashes)
    return Fingerprints(hashes[order], lengths[order], limit)


def fingerprinted(excerpt: Excerpt) -> FingerprintedSample:
    return FingerprintedSample(excerpt.text, _ORDER.ranks(excerpt.lines.keys))
