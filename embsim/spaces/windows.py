"""The counting kernel. The matrix is symmetric, so only its lower triangle is counted.

Pairs of two common words are most pairs, and go into a small dense table in one pass over the text. For
the other rows, positions are grouped by word, so that one accumulator serves each row in turn. The hot
loops do not branch on the data, and index with unsigned integers, which spares numba a test for negatives.
"""

import numpy as np

from embsim.arrays import Ints, offsets_of
from embsim.compiled import kernel, prefetch
from embsim.spaces.counts import CountBlock
from embsim.spaces.sparse import SparseRows
from embsim.text.lines import Lines

COMMON_WORDS = 1024
_FETCHED_AT_ONCE = 1024
_FETCHED_AHEAD = 16


def count_windows(lines: Lines, renumbering: Ints, size: int, window: int, drop_rare: bool) -> CountBlock:
    """The lower triangle over `size` words, commonest first, with unsorted columns.

    `renumbering` gives each of the block's words its row, or `size` if it is rare.
    """
    tokens = np.full(len(lines.ids) + (len(lines) + 1) * window, size, np.uint32)
    rows, occurrences = renumbering.astype(np.uint32), np.zeros(size + 1, np.int64)
    tokens = tokens[: _lay_out(lines.ids, lines.offsets, rows, window, drop_rare, tokens, occurrences)]

    common = min(size, COMMON_WORDS)
    table = np.zeros((common + 1, common + 1), np.uint32)
    others = np.empty(len(tokens), np.uint32)
    others = others[: _count_common(tokens, size, window, table, others)]

    grouped = np.where(np.arange(size) < common, 0, occurrences[:size])
    starts, positions = offsets_of(grouped), np.empty_like(others)
    _group_by_word(tokens, others, starts.copy(), positions)
    most_cells = common * (common + 1) // 2 + int(np.minimum(np.arange(size) + 1, 2 * window * grouped).sum())
    triangle = SparseRows.allocate(size, most_cells, np.uint32)
    _fill_common_rows(table, *triangle.arrays)
    _fill_other_rows(tokens, positions, starts, common, window, *triangle.arrays)
    return CountBlock(0, triangle.trimmed(), occurrences[:size])


@kernel
def _lay_out(
    ids: Ints, offsets: Ints, renumbering: Ints, window: int, drop_rare: bool, out: Ints, occurrences: Ints
) -> int:
    """Lines end to end with `window` blanks around each, so that counting needs no test for a line's end."""
    filled, blank = window, len(occurrences) - 1
    for line in range(len(offsets) - 1):
        for position in range(np.uint64(offsets[line]), np.uint64(offsets[line + 1])):
            word = renumbering[np.uint32(ids[position])]
            out[np.uint64(filled)] = word
            occurrences[word] += 1
            filled += (word != blank) | (not drop_rare)
        filled += window
    return filled


@kernel
def _count_common(tokens: Ints, size: int, window: int, table: Ints, others: Ints) -> int:
    """Count common words that follow each other, and note where the other words stand."""
    common = np.uint32(len(table) - 1)  # the last row takes what is not common
    width, cells = np.uint32(len(table)), table.reshape(-1)
    found, end = np.uint64(0), len(tokens) - window
    places = np.empty(_FETCHED_AT_ONCE, np.uint32)
    for start in range(0, end, _FETCHED_AT_ONCE):
        words = tokens[start : min(start + _FETCHED_AT_ONCE, end)]
        for at, word in enumerate(words):
            others[found] = start + at
            found += np.uint64((word >= common) & (word < size))
        for step in range(1, window + 1):
            following = tokens[start + step :]
            for at in range(len(words)):  # a loop of its own, so that it is vectorised
                first, second = min(words[at], common), min(following[at], common)
                places[at] = max(first, second) * width + min(first, second)
            for at in range(len(words)):
                cells[places[at]] += 1
    return int(found)


@kernel
def _group_by_word(tokens: Ints, positions: Ints, cursor: Ints, grouped: Ints) -> None:
    for position in positions:
        grouped[cursor[tokens[position]]] = position
        cursor[tokens[position]] += 1


@kernel
def _fill_common_rows(table: Ints, offsets: Ints, columns: Ints, counts: Ints) -> None:
    filled = 0
    for row in range(len(table) - 1):
        for column in range(row + 1):
            columns[filled] = column
            counts[filled] = table[row, column] * (1 + (column == row))
            filled += table[row, column] != 0
        offsets[row + 1] = filled


@kernel
def _fill_other_rows(
    tokens: Ints, positions: Ints, starts: Ints, first_row: int, window: int, offsets: Ints, columns: Ints, counts: Ints
) -> None:
    seen = np.zeros(len(offsets), np.uint32)
    nearby = np.empty(_FETCHED_AT_ONCE + 2 * window + 1, np.uint32)
    filled = offsets[first_row]
    for row in range(first_row, len(offsets) - 1):
        occurrence, stop = starts[row], starts[row + 1]
        while occurrence < stop:
            # Fetch first and tally later, so that the cache misses overlap.
            found = 0
            while occurrence < stop and found < _FETCHED_AT_ONCE:
                ahead = np.int64(positions[np.uint64(min(occurrence + _FETCHED_AHEAD, len(positions) - 1))])
                prefetch(tokens, ahead - window)
                prefetch(tokens, ahead + window)
                centre = np.int64(positions[np.uint64(occurrence)])
                for step in range(1, window + 1):
                    for word in (tokens[np.uint64(centre - step)], tokens[np.uint64(centre + step)]):
                        nearby[np.uint64(found)] = word
                        found += word <= row
                occurrence += 1
            for word in nearby[:found]:
                columns[np.uint64(filled)] = word
                filled += seen[word] == 0
                seen[word] += 1
        for cell in range(np.uint64(offsets[row]), np.uint64(filled)):
            counts[cell] = seen[columns[cell]]
            seen[columns[cell]] = 0
        offsets[row + 1] = filled
