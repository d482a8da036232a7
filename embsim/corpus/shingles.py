"""Texts as runs of three words (shingles; Broder 1997), and when two texts that share many are copies.

These words are not the tokeniser's, which drops numbers. They are runs of letters and digits, without case or
accents. Scripts that use no spaces are cut after certain characters, into pieces a little shorter than their words.
"""

import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from embsim.arrays import Floats, Hashes, Ints, Mask, offsets_of
from embsim.compiled import kernel
from embsim.corpus.hashing import GOLDEN, bytes_and_offsets, hash_strings

FEWEST_WORDS = 8
"""A shorter text is a copy only of one with the same wording, and is contained in none."""
OVERLAP = 2
"""A text has about this many more words than shingles."""
SHORT = 20
"""In a shorter text one word may be the whole point, so it counts only where it stands unchanged."""
_MIDDLING = 40
"""In a shorter text, another number or a negation still makes a difference."""
LEAST_SHARED = 0.7
"""Of a text's shingles, this share survives a change to one word in ten."""
_SHORTEST_HEADER = 3
_MOST_GROWTH, _LONGEST_HEADER = 1.5, 15
_LONGEST_WORD = 3
"""In a text's mean word lengths."""
_NUMBER = r"(?s)\D*?(-?\d+(?:[.,:]\d+)*|$)"
NEGATION = (
    r"(?i)n['’]t\b|\b(?:not|no|never|cannot|without|nicht|kein\w*|nie|ohne|non|pas|jamais|sans|nunca|sin|não|nao|niet"
    r"|geen|ne|inte|ikke)\b|(?:^|\s)(?:не|нет|لا|لم|नहीं)(?:\s|$)|[不没沒無无未]|ない|ません|않|ไม่"
)
_SEPARATOR, _IGNORED = 0, 1
# The first and the last character, and how many make a word.
_UNSPACED = (
    *((0x3040, 0x30FF, 1.7), (0x3400, 0x9FFF, 1.5)),
    *((0x0E00, 0x0EFF, 3.3), (0x1000, 0x109F, 3.3), (0x1780, 0x17FF, 3.3)),
)
_PIECES_OF_A_WORD = 1.1
_ACCENTS = range(0x300, 0x370)
_PLANE = 0x10000


@dataclass(frozen=True, eq=False)
class Shingles:
    hashes: Hashes
    """Those of all the texts, end to end and in their order."""
    offsets: Ints
    words: Ints
    """The length of each text. Where there are no spaces, it is reckoned from the characters."""

    @classmethod
    def of(cls, texts: pa.Array) -> "Shingles":
        data, offsets = bytes_and_offsets(texts)
        hashes = np.empty((offsets[-1] - offsets[0]) // 2 + 2, np.uint64)
        bounds, words = np.zeros(len(offsets), np.int64), np.zeros(len(texts), np.int64)
        _fill_shingles(data, offsets, *_character_tables(), hashes, bounds, words)
        return cls(hashes[: bounds[-1]].copy(), bounds, words)

    @property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def rows(self) -> Ints:
        """Each hash's text."""
        return np.repeat(np.arange(len(self.words), dtype=np.int32), self.counts)

    def take(self, rows: Ints) -> "Shingles":
        counts = self.counts[rows]
        offsets = offsets_of(counts)
        places = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], counts)
        return Shingles(self.hashes[places], offsets, self.words[rows])

    def sorted_by_text(self) -> "Shingles":
        return replace(self, hashes=self.hashes[np.argsort(self._sort_keys(self.rows, self.hashes))])

    def distinct(self) -> "Shingles":
        """Return each text's distinct hashes, sorted."""
        hashes, rows = self.sorted_by_text().hashes, self.rows
        is_first = np.ones(len(hashes), bool)
        is_first[1:] = (hashes[1:] != hashes[:-1]) | (rows[1:] != rows[:-1])
        return Shingles(hashes[is_first], offsets_of(is_first)[self.offsets], self.words)

    def count_up_to(self, rows: Ints, limits: Hashes) -> Ints:
        """Count the hashes of each of these texts that do not exceed its limit. They must be sorted."""
        keys = self._sort_keys(self.rows, self.hashes)
        return np.searchsorted(keys, self._sort_keys(rows, limits), "right") - self.offsets[rows]

    def _sort_keys(self, rows: Ints, hashes: Hashes) -> Hashes:
        """Put the row before the hash's first bits, so that one sort or search serves all texts."""
        row_bits = np.uint64(max(len(self.words).bit_length(), 1))
        return rows.astype(np.uint64) << (np.uint64(64) - row_bits) | hashes >> row_bits


@dataclass(frozen=True, eq=False)
class Outlines:
    """What decides, beside their shingles, whether texts are copies."""

    words: Ints
    numbers: Hashes
    negations: Ints

    @classmethod
    def of(cls, texts: pa.Array, words: Ints) -> "Outlines":
        blank = pa.scalar("", texts.type)
        short = pc.if_else(words < 2 * _MIDDLING, texts, blank)
        with_digits = pc.if_else(pc.match_substring_regex(short, r"\d"), short, blank)  # the next pattern is slow
        numbers = hash_strings(pc.utf8_rtrim_whitespace(pc.replace_substring_regex(with_digits, _NUMBER, r"\1 ")))
        return cls(words, numbers, pc.count_substring_regex(short, NEGATION).to_numpy())

    def take(self, rows: Ints) -> "Outlines":
        return Outlines(self.words[rows], self.numbers[rows], self.negations[rows])


def may_be_copies(first_words: Ints, second_words: Ints) -> Mask:
    """Tell from their lengths which pairs of texts could be near-copies."""
    shorter, longer = np.minimum(first_words, second_words), np.maximum(first_words, second_words)
    may_differ_so = (shorter >= SHORT) | (longer - shorter >= _SHORTEST_HEADER)
    return (shorter >= FEWEST_WORDS) & may_differ_so & (longer <= _MOST_GROWTH * shorter + _LONGEST_HEADER)


def are_copies(first: Outlines, second: Outlines, shared: Floats, least: float = LEAST_SHARED) -> Mask:
    """Tell which pairs are near-copies. `shared` is the share of the shorter text's shingles that the other has."""
    shorter = np.minimum(first.words, second.words)
    has_header = np.abs(first.words - second.words) >= _SHORTEST_HEADER
    agree = say_the_same(first, second) | (has_header & (first.negations == second.negations))
    is_alike = _is_enough(shared, shorter, least) & (agree | (shorter >= _MIDDLING))
    return may_be_copies(first.words, second.words) & is_alike


def say_the_same(first: Outlines, second: Outlines) -> Mask:
    """Tell which pairs of short texts have the same numbers, and as many negations."""
    return (first.numbers == second.numbers) & (first.negations == second.negations)


def contains(whole: Outlines, part: Outlines, shared: Floats) -> Mask:
    """Tell which texts hold another among more. `shared` is the share of the part's shingles that the whole has."""
    has_more = whole.words - part.words >= _SHORTEST_HEADER
    return (part.words >= FEWEST_WORDS) & has_more & _is_enough(shared, part.words, LEAST_SHARED)


def differ_in_one_word(text: str, other: str, words: int) -> bool:
    """Tell whether adding, dropping or changing one word makes a text of so many words the other."""
    plain = [" ".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", each.casefold())) for each in (text, other)]
    start = _common_length(*plain)
    rests = [each[start:] for each in plain]
    end = _common_length(*(rest[::-1] for rest in rests))
    middles = [rest[: len(rest) - end] for rest in rests]
    # An added word brings a space along.
    spaces = sum(middle.count(" ") for middle in middles)
    return spaces <= (not all(middles)) and max(map(len, middles)) <= _LONGEST_WORD * len(plain[0]) / words


def _common_length(first: str, second: str) -> int:
    differences = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def _is_enough(shared: Floats, words: Ints, least: float) -> Mask:
    return shared >= np.where(words < SHORT, 1, least)


@cache
def _character_tables() -> tuple[Ints, Floats]:
    """Return, for each character of the basic plane, its plain form and its share of a word without spaces."""
    plain = np.zeros(_PLANE, np.uint32)
    for code in range(_PLANE):
        if unicodedata.category(chr(code))[0] in "LMN":
            parts = unicodedata.normalize("NFKD", chr(code).lower())
            plain[code] = ord(parts[0]) if all(ord(mark) in _ACCENTS for mark in parts[1:]) else code
    plain[_ACCENTS] = plain[0xAD] = _IGNORED
    share_of_word = np.zeros(_PLANE, np.float32)
    for first, last, word_length in _UNSPACED:
        share_of_word[first : last + 1] = 1 / word_length
    return plain, share_of_word


@kernel
def _fill_shingles(
    data: Ints, offsets: Ints, plain: Ints, share_of_word: Floats, hashes: Hashes, bounds: Ints, lengths: Ints
) -> None:
    """A piece is a word, or what stands for one. Whether it ends is never a branch, which could not be predicted."""
    nothing, shift = np.uint64(0), np.uint64(29)
    for text in range(len(lengths)):
        position, end = np.uint64(offsets[text]), np.uint64(offsets[text + 1])
        filled, piece, letter = np.uint64(bounds[text]), nothing, _SEPARATOR
        spaced_words, unspaced_words = 0, 0.0
        while position < end:
            previous = letter
            code, size = _character_at(data, position)
            position += np.uint64(size)
            letter = int(plain[np.uint64(code)]) if code < _PLANE else code
            if letter == _IGNORED:
                continue
            is_letter = goes_on = letter != _SEPARATOR
            share = 0 if code < 0x80 else share_of_word[code] if code < _PLANE else 1
            if share and is_letter:
                unspaced_words += share
                goes_on = not _ends_piece(previous, code, share)
            else:
                spaced_words += is_letter & (piece == nothing)
            longer = (piece ^ np.uint64(letter)) * GOLDEN
            longer ^= longer >> shift
            hashes[filled] = whole = longer if is_letter else piece
            filled += np.uint64((whole != nothing) & (not goes_on))
            piece = longer & -np.uint64(goes_on)
        hashes[filled] = piece
        bounds[text + 1] = max(bounds[text], np.int64(filled) + (piece != nothing) - OVERLAP)
        lengths[text] = round(spaced_words + unspaced_words)
        pieces = hashes[bounds[text] :]
        for place in range(bounds[text + 1] - bounds[text]):
            pieces[place] = (pieces[place] * GOLDEN + pieces[place + 1]) * GOLDEN + pieces[place + 2]


@kernel
def _ends_piece(previous: int, code: int, share_of_word: float) -> bool:
    """An alphabet has too few letters for one to decide, or the pieces' length would depend on which are common."""
    mixed = np.uint64(code if share_of_word > 0.5 else previous << 16 | code) * GOLDEN
    mixed = (mixed ^ mixed >> np.uint64(29)) * GOLDEN
    return bool(mixed < _PIECES_OF_A_WORD * share_of_word * 2.0**64)


@kernel
def _character_at(data: Ints, position: np.uint64) -> tuple[int, int]:
    """Return a character of valid UTF-8, and its number of bytes."""
    code: Any = np.int64(data[position])
    if code < 0x80:
        return code, 1
    size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> size
    for following in range(1, size):
        code = code << 6 | data[np.int64(position) + following] & 0x3F
    return code, size
