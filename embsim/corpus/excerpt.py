"""A bounded random sample of a tokenised corpus on the driver, with its lines back in their order."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, offsets_of
from embsim.corpus.hashing import hash_strings, scramble
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.places import WITHIN_FILE_BITS
from embsim.corpus.sampling import END, Order, Purpose
from embsim.corpus.statistics import TokenStats
from embsim.engines.blocks import Blocks
from embsim.measures.dependence import equal_stretches, neighbours_are_alike
from embsim.measures.text_sample import TextSample
from embsim.settings import ReadSettings
from embsim.threads import lazy

EXCERPT_TOKENS = 500_000
_TOKENS_A_DOCUMENT = 2000
"""Of a corpus that is sampled, so that a few long documents do not fill the sample."""
_MOST_DOCUMENTS = 50_000
_LONG_LINE = 1000
_PIECE_TOKENS = 100
_ENOUGH_LINES = 32
_FEWEST_LINES = 6
"""Fewer have no profile, unless they are cut into pieces."""
_STRETCHES = 32
"""For halves. More would split long pages between them, and fewer would hide a changed word in their noise."""
_ANCHORS = 2000
_LONGEST_GAP = 8
"""Blank and repeated lines may stand between a line and the next one that was kept."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    text: TextSample
    keys: Hashes
    places: Hashes
    """Of the sample's lines."""
    knows_documents: bool
    """Whether the corpus names its documents, or has lines so long that each is one."""

    @lazy
    def stretch_starts(self) -> Hashes | None:
        """The places that cut the corpus into stretches of equal size, or None if its lines are independent."""
        if self.knows_documents or not neighbours_are_alike(self.text.with_records_as_lines()):
            return None
        stretches = equal_stretches(self.text.counts.getnnz(1), _STRETCHES)
        return self.places[np.flatnonzero(np.diff(stretches)) + 1]


def draw_excerpt(blocks: Blocks[Lines], stats: TokenStats, settings: ReadSettings) -> Excerpt:
    """Return all lines of a small corpus, and else a sample of whole documents, or of lines if it has none."""
    order = Order(settings.seed, Purpose.EXCERPT)
    by_document = settings.by_document
    has_long_lines = stats.tokens > (_LONG_LINE if stats.lines >= _FEWEST_LINES else _PIECE_TOKENS) * stats.lines
    if has_long_lines:
        by_document = by_document or stats.lines >= _ENOUGH_LINES
        blocks = blocks.map(partial(_in_pieces, by_document=by_document))

    is_whole = stats.tokens <= EXCERPT_TOKENS
    if is_whole:
        sampled = blocks
    elif by_document:
        sampled = _sample_of_documents(blocks, order)
    else:
        rate = EXCERPT_TOKENS / stats.tokens
        sampled = blocks.map(lambda lines: lines.take(order.ranks(lines.keys) / END < rate))
    lines = _in_order(sampled)

    if is_whole or by_document:
        anchors: Ints = np.arange(len(lines) - 1)
        successors = lines.take(anchors + 1)
    else:
        anchors, successors = _successors(blocks, lines, order)
    both = concatenate([lines, successors])
    words, columns = np.unique(hash_strings(both.words), return_inverse=True)
    counts = both.as_counts(columns, len(words))
    has_records = settings.found_documents == "record" and not has_long_lines
    text = TextSample(counts[: len(lines)], words, lines.documents, anchors, counts[len(lines) :], has_records)
    return Excerpt(text, lines.keys, _places(lines), settings.joins_records or has_long_lines)


def in_stretches(lines: Lines, starts: Hashes) -> Lines:
    """Make each stretch a document."""
    stretches = np.searchsorted(starts, _places(lines), side="right")
    return replace(lines, documents=scramble(stretches.astype(np.uint64) + np.uint64(1)))


def _places(lines: Lines) -> Hashes:
    assert lines.places is not None, "the lines were not read from a corpus"
    return lines.places


def _in_order(blocks: Blocks[Lines]) -> Lines:
    lines = concatenate(blocks.map(Lines.without_unused_words).collect())
    return lines.take(np.lexsort((lines.keys, _places(lines))))


def _in_pieces(lines: Lines, by_document: bool) -> Lines:
    """Cut up lines that are whole documents or books. Unless `by_document`, each is then like a file of lines."""
    pieces = -(-lines.lengths // _PIECE_TOKENS)
    line = np.repeat(np.arange(len(lines)), pieces)
    number = np.arange(len(line)) - offsets_of(pieces)[line]
    lengths = np.minimum(lines.lengths[line] - number * _PIECE_TOKENS, _PIECE_TOKENS)
    first_places = lines.keys >> np.uint64(WITHIN_FILE_BITS) << np.uint64(WITHIN_FILE_BITS)
    return replace(
        lines,
        lengths=lengths,
        keys=scramble(lines.keys[line] + number.astype(np.uint64)),
        documents=lines.units[line] if by_document else None,
        places=first_places[line] + number.astype(np.uint64),
    )


def _sample_of_documents(blocks: Blocks[Lines], order: Order) -> Blocks[Lines]:
    """Take documents in a random order until the sample is full, and of a long one only some lines."""

    def first_documents(ranks: Hashes, tokens: Ints) -> tuple[Hashes, Ints]:
        distinct, document = np.unique(ranks, return_inverse=True)
        return distinct[:_MOST_DOCUMENTS], np.bincount(document, tokens)[:_MOST_DOCUMENTS]

    parts = blocks.map(lambda lines: first_documents(order.ranks(lines.units), lines.lengths)).collect()
    ranks, tokens = first_documents(*map(np.concatenate, zip(*parts, strict=True)))
    wanted = np.minimum(tokens, _TOKENS_A_DOCUMENT)
    rates = np.where(np.cumsum(wanted) <= EXCERPT_TOKENS, wanted / tokens, 0)

    def sample(lines: Lines) -> Lines:
        line_ranks = order.ranks(lines.units)
        document = np.minimum(np.searchsorted(ranks, line_ranks), len(ranks) - 1)
        chances = order.ranks(scramble(lines.keys)) / END
        return lines.take((ranks[document] == line_ranks) & (chances < rates[document]))

    return blocks.map(sample)


def _successors(blocks: Blocks[Lines], sample: Lines, order: Order) -> tuple[Ints, Lines]:
    """Return some rows of the sample, and the line that follows each in the corpus."""
    anchors = np.sort(np.argsort(order.ranks(sample.keys))[:_ANCHORS])
    places = _places(sample)[anchors]
    wanted = pa.array((places[:, None] + np.arange(1, _LONGEST_GAP + 1, dtype=np.uint64)).ravel())
    following = _in_order(blocks.map(lambda lines: lines.take(np.flatnonzero(pc.is_in(_places(lines), wanted)))))
    rows = np.searchsorted(_places(following), places, side="right")
    is_found = rows < np.searchsorted(_places(following), places + np.uint64(_LONGEST_GAP), side="right")
    return anchors[is_found], following.take(rows[is_found])
