"""A bounded random sample of a tokenised corpus on the driver, with its lines back in their order."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, look_up, offsets_of
from embsim.corpus.hashing import hash_strings, scramble
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.places import WITHIN_FILE_BITS
from embsim.corpus.sampling import END, Order, Purpose
from embsim.corpus.statistics import TokenStats
from embsim.engines.blocks import Blocks
from embsim.measures.dependence import OrderedLines, equal_stretches
from embsim.measures.text_sample import TextSample
from embsim.settings import ReadSettings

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
    lines: Lines
    text: TextSample
    """The same lines as word counts."""
    knows_documents: bool
    """Whether the corpus names its documents, or has lines so long that each is one."""
    order: Order | None
    """That in which lines were drawn, if it was one by one. Then their neighbours in the corpus are not here."""
    has_pieces: bool
    """Whether long lines were cut up."""

    def with_successors(self, blocks: Blocks[Lines]) -> tuple[OrderedLines, Hashes]:
        """Return the units whose independence is in doubt, and their words' hashes. `blocks` are the whole corpus."""
        if not self.order:
            return OrderedLines.of(self.text.with_records_as_lines().counts), self.text.words
        if self.has_pieces:
            blocks = blocks.map(partial(_in_pieces, by_document=False))
        anchors, successors = _successors(blocks, self.lines, self.order)
        counts, words = _by_hashed_word(concatenate([self.lines, successors]))
        return OrderedLines(counts[: len(self.lines)], anchors, counts[len(self.lines) :]), words

    def stretch_starts(self) -> Hashes:
        """Return the places that cut the corpus into stretches of equal size."""
        stretches = equal_stretches(self.text.counts.getnnz(1), _STRETCHES)
        return _places(self.lines)[np.flatnonzero(np.diff(stretches)) + 1]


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

    has_records = settings.found_documents == "record" and not has_long_lines
    text = TextSample(*_by_hashed_word(lines), lines.documents, has_records)
    knows_documents = settings.joins_records or has_long_lines
    return Excerpt(lines, text, knows_documents, None if is_whole or by_document else order, has_long_lines)


def in_stretches(lines: Lines, starts: Hashes) -> Lines:
    """Make each stretch a document."""
    stretches = np.searchsorted(starts, _places(lines), side="right")
    return replace(lines, documents=scramble(stretches.astype(np.uint64) + np.uint64(1)))


def _by_hashed_word(lines: Lines) -> tuple[Any, Hashes]:
    words, columns = np.unique(hash_strings(lines.words), return_inverse=True)
    return lines.as_counts(columns, len(words)).sorted_indices(), words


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
        document, is_listed = look_up(ranks, order.ranks(lines.units))
        chances = order.ranks(scramble(lines.keys)) / END
        return lines.take(is_listed & (chances < rates[document]))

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
