"""An index of some texts, such as a test set, that finds the documents which copy or contain one of them.

It holds a sample of each text's shingles, so it is small enough to go to every executor. A leak of a test set costs
more than a lost document, so its index also finds excerpts of its texts, and copies with more changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask, look_up
from embsim.compiled import kernel
from embsim.corpus.documents import Documents
from embsim.corpus.repeats import copy_numbers, passages_in
from embsim.corpus.shingles import (
    FEWEST_WORDS,
    LEAST_SHARED,
    OVERLAP,
    SHORT,
    Outlines,
    Shingles,
    are_copies,
    contains,
    differ_in_one_word,
    say_the_same,
)

NO_MATCH = -1
_SHINGLES_OF_A_TEXT = 48
_TOKENS_OF_A_TEST_SET = 2_000_000
"""A test set of up to this size is indexed whole, so that short excerpts are found too."""
_TEXTS_OF_A_SHINGLE = 200
"""A phrase that more texts have tells little, and looking it up would take long."""
_SLOTS_FOR_A_SHINGLE = 16
_FEWEST_SHINGLES = FEWEST_WORDS - OVERLAP
_SHINGLES_OF_A_WORD = OVERLAP + 1
_LEAST_SHARED_WITH_A_TEST = 0.5
_SHARE_OF_AN_EXCERPT, _SHINGLES_OF_AN_EXCERPT = 0.9, 8
"""A long text holds many of any sentence's shingles by chance, so an excerpt needs nearly all, and more than a few."""
_NO_LIMIT = np.iinfo(np.uint64).max


@dataclass(frozen=True, eq=False)
class Postings:
    """Hashes, each with the row of a text that has it."""

    hashes: Hashes
    rows: Ints

    def where(self, is_kept: Mask) -> "Postings":
        return Postings(self.hashes[is_kept], self.rows[is_kept])

    def in_order(self) -> "Postings":
        order = np.lexsort((self.rows, self.hashes))
        return Postings(self.hashes[order], self.rows[order])

    def rows_of(self, hashes: Hashes) -> Ints:
        """Return the first row of each hash, or `NO_MATCH`. The postings must be in order."""
        if not len(self.hashes):
            return np.full(len(hashes), NO_MATCH)
        places, is_found = look_up(self.hashes, hashes)
        return np.where(is_found, self.rows[places], NO_MATCH)


@dataclass(frozen=True, eq=False)
class IndexPart:
    """What one block of documents adds to an index."""

    table: pa.Table
    """Their rows of the document table. Only the short texts of a test set are kept."""
    outlines: Outlines
    counts: Ints
    """Of each text's shingles."""
    passages: Postings
    shingles: Postings
    limits: Hashes
    """Each text's shingles are here up to this hash."""
    is_test_set: bool

    @classmethod
    def of(cls, documents: Documents, is_test_set: bool, tokens: int) -> "IndexPart":
        """`tokens` counts those of all the index's texts."""
        shingles = Shingles.of(documents["text"])
        sampling_rate = _TOKENS_OF_A_TEST_SET / max(tokens, 1) if is_test_set else 0
        sampled, limits = _least_of_each(shingles.distinct(), sampling_rate)
        outlines = Outlines.of(documents["text"], shingles.words)
        passages = Postings(*passages_in(documents["text"]))
        is_kept = is_test_set & (shingles.words >= FEWEST_WORDS) & (shingles.words < SHORT)
        kept = pc.if_else(is_kept, documents["text"], pa.scalar(None, documents["text"].type))
        return cls(
            documents.table.drop_columns("text").append_column("short_text", kept),
            outlines,
            shingles.counts,
            passages,
            sampled,
            limits,
            is_test_set,
        )


@dataclass(frozen=True, eq=False)
class TextIndex:
    table: pa.Table
    outlines: Outlines
    counts: Ints
    wordings: Postings
    """Of the texts, and of the passages that only one has. Those that recur are boilerplate."""
    shingles: Postings
    indexed: Ints
    """How many shingles of each text are there."""
    limits: Hashes
    is_slot_used: Ints
    """A bit for each value of a shingle's last bits, which spares most of them the search."""
    is_test_set: bool

    @classmethod
    def of(cls, parts: Sequence[IndexPart]) -> "TextIndex":
        """The parts must be in the order of their wordings, so that no match depends on the partitions."""
        table = pa.concat_tables(part.table for part in parts).combine_chunks()
        outlines = Outlines(*map(np.concatenate, zip(*(vars(part.outlines).values() for part in parts), strict=True)))
        rows_before = np.cumsum([0, *(len(part.table) for part in parts)])

        def joined(postings: Sequence[Postings]) -> Postings:
            rows = [(own.rows + before).astype(np.int32) for own, before in zip(postings, rows_before, strict=False)]
            return Postings(np.concatenate([own.hashes for own in postings]), np.concatenate(rows)).in_order()

        passages = joined([part.passages for part in parts])
        passages = passages.where(~np.isin(passages.hashes, passages.hashes[copy_numbers(passages.hashes) > 0]))
        wordings = Postings(
            np.append(table["wording"].to_numpy(), passages.hashes), np.append(np.arange(len(table)), passages.rows)
        )
        shingles = joined([part.shingles for part in parts])
        shingles = shingles.where(copy_numbers(shingles.hashes) < _TEXTS_OF_A_SHINGLE)
        indexed = np.bincount(shingles.rows, minlength=len(table))
        shingles = shingles.where(indexed[shingles.rows] >= _FEWEST_SHINGLES)
        is_slot_used = np.zeros(8 << (_SLOTS_FOR_A_SHINGLE * len(shingles.hashes) // 8).bit_length(), bool)
        is_slot_used[shingles.hashes % np.uint64(len(is_slot_used))] = True
        slots = np.packbits(is_slot_used, bitorder="little")
        counts = np.concatenate([part.counts for part in parts])
        limits = np.concatenate([part.limits for part in parts])
        is_test_set = parts[0].is_test_set
        return cls(table, outlines, counts, wordings.in_order(), shingles, indexed, limits, slots, is_test_set)

    def matches(self, documents: Documents, shingles: Shingles) -> Ints:
        """Return, for each document, the row of a text that it copies or contains, or else `NO_MATCH`."""
        matches = np.full(len(documents), NO_MATCH)
        postings = self.shingles.hashes, self.shingles.rows, self.is_slot_used
        fewest = _FEWEST_SHINGLES - self.is_test_set * _SHINGLES_OF_A_WORD
        overlaps = _overlaps(shingles.hashes, shingles.offsets, *postings, self.indexed, self.counts, fewest)
        rows, texts, hits = np.array(overlaps, np.int64).reshape(-1, 3).T
        distinct, own_rows = np.unique(rows, return_inverse=True)
        own = Outlines.of(documents["text"].take(distinct), shingles.words[distinct]).take(own_rows)
        known = self.outlines.take(texts)
        of_known = hits / self.indexed[texts]
        of_shorter = of_known * np.maximum(self.counts[texts] / shingles.counts[rows], 1)
        is_copy = are_copies(own, known, of_shorter, _LEAST_SHARED_WITH_A_TEST if self.is_test_set else LEAST_SHARED)
        is_match = (hits >= _FEWEST_SHINGLES) & (contains(own, known, of_known) | is_copy)
        if self.is_test_set:
            comparable = shingles.take(distinct).distinct().count_up_to(own_rows, self.limits[texts])
            is_match |= (hits >= _SHINGLES_OF_AN_EXCERPT) & (hits >= _SHARE_OF_AN_EXCERPT * comparable)
            is_short = np.asarray(self.table["short_text"].take(texts).is_valid())
            is_match |= is_short & (of_known >= 1)
            is_close = is_short & say_the_same(own, known) & (np.abs(own.words - known.words) <= OVERLAP)
            doubtful = np.flatnonzero(is_close & ~is_match)
            is_match[doubtful] = self._are_one_word_off(texts[doubtful], documents["text"].take(rows[doubtful]))
        found = np.flatnonzero(is_match)
        best_last = found[np.argsort(of_known[found], kind="stable")]
        matches[rows[best_last]] = texts[best_last]

        passages, row_of_passage = passages_in(documents["text"])
        for hashes, owners in ((passages, row_of_passage), (documents["wording"], np.arange(len(documents)))):
            equal = self.wordings.rows_of(hashes)
            matches[owners[equal != NO_MATCH]] = equal[equal != NO_MATCH]
        return matches

    def _are_one_word_off(self, short_rows: Ints, others: pa.Array) -> list[bool]:
        """One word does not make a test set's short texts distinct."""
        short_texts = self.table["short_text"].take(short_rows).to_pylist()
        return list(map(differ_in_one_word, short_texts, others.to_pylist(), self.outlines.words[short_rows]))


def _least_of_each(distinct: Shingles, rate: float) -> tuple[Postings, Hashes]:
    """Return a random sample of each text's shingles, and the hash up to which it has them all."""
    sizes = np.maximum(_SHINGLES_OF_A_TEXT, (rate * distinct.counts).astype(np.int64))
    limits = np.full(len(sizes), _NO_LIMIT, np.uint64)
    cut = np.flatnonzero(sizes < distinct.counts)
    limits[cut] = distinct.hashes[distinct.offsets[cut] + sizes[cut] - 1]
    return Postings(distinct.hashes, distinct.rows).where(distinct.hashes <= limits[distinct.rows]), limits


@kernel
def _overlaps(
    shingles: Hashes,
    offsets: Ints,
    known: Hashes,
    texts: Ints,
    is_slot_used: Ints,
    indexed: Ints,
    counts: Ints,
    fewest: int,
) -> list[tuple[int, int, int]]:
    """Return each document and indexed text that share a third of the shorter one's shingles, and their number."""
    found = []
    last_slot, three, seven = np.uint64(8 * len(is_slot_used) - 1), np.uint64(3), np.uint64(7)
    hits = np.zeros(len(indexed), np.int64)
    touched = np.empty(len(indexed), np.int64)
    last_row = np.full(len(known), -1, np.int32)
    for row in range(len(offsets) - 1):
        count = 0
        for shingle in shingles[offsets[row] : offsets[row + 1]]:
            slot = shingle & last_slot
            if not np.uint64(is_slot_used[slot >> three]) >> (slot & seven) & np.uint64(1):
                continue
            place = _first_not_below(known, shingle)
            while place < len(known) and known[place] == shingle and last_row[place] != row:
                last_row[place] = row
                if not hits[texts[place]]:
                    touched[count] = texts[place]
                    count += 1
                hits[texts[place]] += 1
                place += 1
        for text in touched[:count]:
            comparable = indexed[text] * min(1.0, (offsets[row + 1] - offsets[row]) / counts[text])
            if 3 * hits[text] >= comparable and hits[text] >= fewest:
                found.append((row, text, hits[text]))
            hits[text] = 0
    return found


@kernel
def _first_not_below(ordered: Hashes, value: np.uint64) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low
