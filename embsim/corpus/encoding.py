"""Raw text to lines of integer ids. Python sees only the distinct pieces between separators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints
from embsim.compiled import kernel, prefetch
from embsim.corpus.hashing import hash_sequences, hash_strings
from embsim.corpus.lines import Lines, count_ids
from embsim.corpus.tokenizers import TOKEN_LISTS, Tokenizer
from embsim.io.records.records import Text, as_lines, count_lines
from embsim.read_stats import ReadStats

SHORTEST_LINE = 2
_WHITE_SPACE = b" \t\n\r\v\f"
_FIRST_SLOTS = 1 << 19
_PIECES_AT_ONCE = 64
_ONE, _EIGHT, _HALF = map(np.uint64, (1, 8, 32))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_KEPT_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


@dataclass(frozen=True, eq=False)
class Pieces:
    distinct: pa.Array
    ids: Ints
    line_bounds: Ints  # where in `ids` each line starts, and where the last one ends


def encode(text: Text, tokenizer: Tokenizer, shortest: int = SHORTEST_LINE) -> Lines:
    """Tokenise, and drop the lines that are too short to hold a pair of words."""
    wording = tokenizer.wording(text.data)
    pieces = cut_into_pieces(wording, tokenizer.separators_for(wording))
    tokens = tokenizer.split_each(pieces.distinct)
    lines, uses = _expand(tokens, pieces.ids, pieces.line_bounds, shortest)
    letters = _count_letters(pieces.distinct)
    letters_kept = _count_letters(pc.binary_join(tokens, pa.scalar("", pa.large_string())))
    read_stats = text.read_stats + ReadStats(
        lines_read=len(pieces.line_bounds) - 1,
        letters=int(uses @ letters),
        letters_dropped=int(uses @ np.maximum(letters - letters_kept, 0)),
    )
    return _without_short(replace(lines, documents=text.documents, read_stats=read_stats, places=text.places), shortest)


def encode_cells(cells: pa.Array, tokenizer: Tokenizer) -> Lines:
    """Return one line for each cell, however short."""
    # A carriage return ends no line here, but markup stops at it as it does at the end of one.
    return encode(Text(as_lines(pc.replace_substring(cells, "\n", "\r"))), tokenizer, shortest=0)


def translate(lines: Lines, translations: Mapping[str, str]) -> Lines:
    replacements = [[translations[word]] if word in translations else [] for word in lines.words.to_pylist()]
    tokens = pa.array(replacements, TOKEN_LISTS)
    translated, _ = _expand(tokens, lines.ids, lines.offsets, SHORTEST_LINE)
    translated = replace(translated, documents=lines.documents, read_stats=lines.read_stats, places=lines.places)
    return _without_short(translated, SHORTEST_LINE)


def cut_into_pieces(data: bytes | bytearray, separators: bytes) -> Pieces:
    """`data` is valid UTF-8 that ends with a line feed, and `separators` are ASCII."""
    text = np.append(np.frombuffer(data, np.uint8), np.zeros(8, np.uint8))
    octets: Hashes = np.ndarray(len(data), "<u8", text.data, strides=(1,))  # the eight bytes from each place on
    in_piece = np.ones(256, np.uint8)
    in_piece[list(separators + _WHITE_SPACE)] = 0
    edges: Ints = np.empty(len(data) + 1, np.uint32 if len(data) < 2**32 else np.int64)
    line_bounds = np.zeros(count_lines(data) + 1, np.int64)
    _find_edges(text[: len(data)], in_piece, edges, line_bounds)
    edges = edges[: 2 * line_bounds[-1]].reshape(-1, 2)

    # A small table stays in the cache. Text with more distinct pieces starts over with a larger one.
    ids = np.empty(len(edges), np.int32)
    slots = _FIRST_SLOTS
    while True:
        known = np.empty((slots // 2, 4), np.uint64)
        marks = np.empty((_PIECES_AT_ONCE, 3), np.uint64)
        count = _number_pieces(octets, edges, np.zeros(slots, np.uint32), known, marks, ids)
        if count >= 0:
            break
        slots *= 8
    lengths, starts = known[:count, 2:].T.astype(np.int64)
    return Pieces(_substrings(text, starts, lengths), ids, line_bounds)


def _count_letters(strings: pa.Array) -> Ints:
    strings = pc.replace_substring(strings, "_", "")  # which spares most names in code the slow pattern
    counts = pc.utf8_length(strings).to_numpy().astype(np.int64)
    mixed = np.flatnonzero(~pc.utf8_is_alpha(strings).to_numpy(zero_copy_only=False))
    counts[mixed] = pc.utf8_length(pc.replace_substring_regex(strings.take(mixed), r"[^\pL\pM]+", "")).to_numpy()
    return counts


def _expand(tokens: pa.Array, piece_ids: Ints, line_bounds: Ints, shortest: int) -> tuple[Lines, Ints]:
    """Return lines in which each piece is replaced by its tokens, and the number of uses of each piece.

    A line that is too short is left without any.
    """
    coded = pc.dictionary_encode(tokens.values)
    token_bounds = tokens.offsets.to_numpy().copy()
    uses = count_ids(piece_ids, len(tokens))
    ids = np.empty(uses @ np.diff(token_bounds) + 1, np.int32)
    offsets = np.zeros(len(line_bounds), np.int64)
    token_ids = np.append(coded.indices.to_numpy(), np.int32(0))
    _replace_pieces(piece_ids, line_bounds, token_ids, token_bounds, shortest, ids, offsets)
    keys = hash_sequences(hash_strings(coded.dictionary), ids, offsets)
    return Lines(coded.dictionary, ids[: offsets[-1]], np.diff(offsets), keys), uses


def _without_short(lines: Lines, shortest: int) -> Lines:
    """Drop the lines that `_expand` has emptied. No token has to move for that."""
    is_kept = lines.lengths >= shortest
    documents, places = (None if labels is None else labels[is_kept] for labels in (lines.documents, lines.places))
    kept = replace(lines, lengths=lines.lengths[is_kept], keys=lines.keys[is_kept], documents=documents, places=places)
    return kept.noting(short_lines=len(lines) - len(kept))


def _substrings(text: Ints, starts: Ints, lengths: Ints) -> pa.Array:
    """They must be in order, and not overlap."""
    edges = np.append(np.column_stack([starts, starts + lengths]), len(text))
    with_gaps = pa.Array.from_buffers(
        pa.large_string(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(text)]
    )
    return with_gaps.take(np.arange(0, len(with_gaps), 2))


@kernel
def _replace_pieces(
    pieces: Ints, line_bounds: Ints, tokens: Ints, token_bounds: Ints, shortest: int, ids: Ints, offsets: Ints
) -> None:
    """Fill `ids` and `offsets`. A piece's first token is written even if it has none, so both arrays have one spare."""
    filled = 0
    for line in range(len(line_bounds) - 1):
        for position in range(np.uint64(line_bounds[line]), np.uint64(line_bounds[line + 1])):
            piece = np.uint32(pieces[position])
            first, count = token_bounds[piece], token_bounds[piece + np.uint32(1)] - token_bounds[piece]
            ids[np.uint64(filled)] = tokens[np.uint64(first)]
            for further in range(1, count):
                ids[filled + further] = tokens[first + further]
            filled += count
        if filled - offsets[line] < shortest:
            filled = offsets[line]
        offsets[line + 1] = filled


@kernel
def _find_edges(text: Ints, in_piece: Ints, edges: Ints, line_bounds: Ints) -> None:
    """Note where pieces start and stop, in turn. It does not branch on them, since no length can be foreseen."""
    filled = np.uint64(0)
    was_in_piece = np.uint8(0)
    lines = np.uint64(0)
    for position in range(np.uint64(len(text))):
        byte = text[position]
        is_in_piece = in_piece[byte]
        edges[filled] = position
        filled += np.uint64(is_in_piece ^ was_in_piece)
        was_in_piece = is_in_piece
        if byte == 10:
            lines += _ONE
            line_bounds[lines] = filled >> _ONE


@kernel
def _number_pieces(octets: Hashes, edges: Ints, table: Ints, known: Hashes, marks: Hashes, ids: Ints) -> int:
    """Fill `ids` through a hash table, and return the number of distinct pieces, or -1 if the table is too small.

    A slot holds a piece's id plus 1. `known` has each piece's first and last eight bytes, its length and its start.
    Up to 16 bytes, that is all of it.
    """
    mask, distinct = np.uint64(len(table) - 1), np.uint32(0)
    for first in range(0, len(ids), len(marks)):
        batch = edges[first : first + len(marks)]
        _look_ahead(octets, batch, table, known, marks)
        for index in range(len(batch)):
            start, length = np.uint64(batch[index, 0]), np.uint64(batch[index, 1] - batch[index, 0])
            head, tail, slot = marks[index, 0], marks[index, 1], marks[index, 2]
            while True:
                if not table[slot]:
                    if distinct == len(known):
                        return -1
                    known[distinct, 0], known[distinct, 1] = head, tail
                    known[distinct, 2], known[distinct, 3] = length, start
                    table[slot] = distinct = np.uint32(distinct + 1)
                piece = np.uint32(table[slot] - 1)
                differences = (known[piece, 0] ^ head) | (known[piece, 1] ^ tail) | (known[piece, 2] ^ length)
                if length > 16 and not differences:
                    for offset in range(_EIGHT, length - _EIGHT, _EIGHT):
                        differences |= octets[known[piece, 3] + offset] ^ octets[start + offset]
                if not differences:
                    break
                slot = (slot + _ONE) & mask
            ids[np.uint64(first + index)] = piece
    return int(distinct)


@kernel
def _look_ahead(octets: Hashes, edges: Ints, table: Ints, known: Hashes, marks: Hashes) -> None:
    """Note each piece's first and last eight bytes and its slot, and fetch what is there, so that misses overlap."""
    for index in range(len(edges)):
        start, length = np.uint64(edges[index, 0]), np.uint64(edges[index, 1] - edges[index, 0])
        short = min(length, _EIGHT)
        head, tail = octets[start] & _KEPT_BYTES[short], octets[start + length - short] & _KEPT_BYTES[short]
        state = head * _MIXER
        if length > 16:
            for offset in range(_EIGHT, length - _EIGHT, _EIGHT):
                state = (state ^ (state >> _HALF) ^ octets[start + offset]) * _MIXER
        slot = ((((state ^ (state >> _HALF)) + tail + length) * _MIXER) >> _HALF) & np.uint64(len(table) - 1)
        marks[index, 0], marks[index, 1], marks[index, 2] = head, tail, slot
        prefetch(table, slot)
    for index in range(len(edges)):
        prefetch(known, 4 * (np.int64(table[marks[index, 2]]) - 1))
