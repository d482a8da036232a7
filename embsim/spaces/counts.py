"""Window counts. The matrix is symmetric, so only its lower triangle is kept, in blocks of rows.

The hot loops do not branch on the data, and index with unsigned integers, which spares numba a test for negatives.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from embsim.arrays import Floats, Ints, offsets_of
from embsim.compiled import kernel, prefetch
from embsim.spaces.sparse import Arrays, SparseRows, stack

COMMON_WORDS = 1024
_FETCHED_AT_ONCE = 1024
_FETCHED_AHEAD = 64


@dataclass(frozen=True, eq=False)
class CountBlock:
    first_row: int
    counts: SparseRows
    occurrences: Ints  # of each row's word

    @property
    def stop_row(self) -> int:
        return self.first_row + len(self.counts)

    def rows(self, start: int, stop: int) -> "CountBlock":
        return CountBlock(self.first_row + start, self.counts.rows(start, stop), self.occurrences[start:stop])

    def margins(self) -> Ints:
        """Return what these rows add to the whole matrix's row sums, which are its column sums too."""
        sums = np.zeros(self.stop_row, np.int64)
        _sum_margins(*self.counts.arrays, self.first_row, sums)
        return sums


def add(parts: Sequence[CountBlock]) -> CountBlock:
    """Add up blocks that cover the same rows. The result's columns are sorted."""
    first = parts[0]
    largest = sum(int(part.counts.values.max(initial=0)) for part in parts)
    stacked = stack([part.counts for part in parts], np.uint32 if largest < 2**32 else np.int64)
    total = SparseRows.allocate(len(first.counts), stacked.cells, stacked.values.dtype)
    totals = np.zeros(first.stop_row, stacked.values.dtype)
    present = np.zeros(len(totals) // 64 + 1, np.uint64)
    _add(stacked.arrays, first.first_row, totals, present, total.arrays)
    return CountBlock(first.first_row, total.trimmed(), np.sum([part.occurrences for part in parts], axis=0))


def assemble(blocks: Iterable[CountBlock]) -> CountBlock:
    """Join blocks into the whole triangle."""
    ordered = sorted(blocks, key=lambda block: block.first_row)
    counts = stack([block.counts for block in ordered])
    return CountBlock(0, counts, np.concatenate([block.occurrences for block in ordered]))


def expected_cells(word_counts: Floats, tokens: float, window: int) -> Floats:
    """Estimate how many cells each row of the triangle would fill if words fell at random.

    Real text is burstier and fills fewer. Words must come by falling count.
    """
    rate = 2 * window * word_counts / tokens
    running = np.concatenate([[0], np.cumsum(word_counts)])
    width = np.arange(1, len(word_counts) + 1)
    certain = np.minimum(np.searchsorted(-word_counts, -1 / rate), width)
    return certain + rate * (running[width] - running[certain])


def count_windows(
    ids: Ints, starts: Ints, lengths: Ints, renumbering: Ints, size: int, window: int, drop_rare: bool
) -> CountBlock:
    """Count the lower triangle over `size` words, commonest first. The result's columns are unsorted.

    A line is a run of `ids`, with a start and a length. `renumbering` gives each id its row, or `size` if it is rare.
    Pairs of two common words are most pairs, and go into a small dense table in one pass over the text. For the
    other rows, positions are grouped by word, so that one accumulator serves each row in turn.
    """
    narrow = np.uint16 if size < 2**16 else np.uint32  # more of the text then stays in the processor's cache
    tokens = np.full(lengths.sum() + (len(lengths) + 1) * window, size, narrow)
    occurrences = np.zeros(size + 1, np.int64)
    lines = starts, starts + lengths
    tokens = tokens[: _lay_out(ids, lines, renumbering.astype(narrow), window, drop_rare, tokens, occurrences)]

    common = min(size, COMMON_WORDS)
    table = np.zeros((common + 1, common + 1), np.uint32)
    others = np.empty(len(tokens), np.uint32)
    commons, places = np.empty((2, _FETCHED_AT_ONCE), np.uint32)
    others = others[: _count_common(tokens, size, window, common, commons, places, table.ravel(), others)]

    grouped = np.where(np.arange(size) < common, 0, occurrences[:size])
    groups = offsets_of(grouped)
    positions = np.empty_like(others)
    _group_by_word(tokens, others, groups.copy(), positions)
    most_cells = common * (common + 1) // 2 + int(np.minimum(np.arange(size) + 1, 2 * window * grouped).sum())
    triangle = SparseRows.allocate(size, most_cells, np.uint32)
    _fill_common_rows(table, *triangle.arrays)
    tally = np.zeros(size + 1, np.uint32)
    nearby = np.empty(_FETCHED_AT_ONCE + 2 * window + 1, np.uint32)
    _fill_other_rows(tokens, positions, groups, common, window, tally, nearby, triangle.arrays)
    return CountBlock(0, triangle.trimmed(), occurrences[:size])


@kernel
def _lay_out(
    ids: Ints, lines: tuple[Ints, Ints], renumbering: Ints, window: int, drop_rare: bool, out: Ints, occurrences: Ints
) -> int:
    """Put lines end to end with `window` blanks around each, so that counting needs no test for a line's end."""
    starts, stops = lines
    blank = len(occurrences) - 1
    filled = window
    for line in range(len(starts)):
        for position in range(np.uint64(starts[line]), np.uint64(stops[line])):
            word = renumbering[np.uint32(ids[position])]
            out[np.uint64(filled)] = word
            occurrences[word] += 1
            filled += (word != blank) | (not drop_rare)
        filled += window
    return filled


@kernel
def _count_common(
    tokens: Ints, size: int, window: int, last_row: int, commons: Ints, places: Ints, cells: Ints, others: Ints
) -> int:
    """Count common words that follow each other, and note where the other words stand."""
    common, width = np.uint32(last_row), np.uint32(last_row + 1)  # the table's last row takes what is not common
    end = len(tokens) - window
    filled = np.uint64(0)
    for start in range(0, end, _FETCHED_AT_ONCE):
        words = tokens[start : min(start + _FETCHED_AT_ONCE, end)]
        found = np.uint64(0)
        for index, word in enumerate(words):
            commons[found] = index
            found += np.uint64(word < common)
            others[filled] = start + index
            filled += np.uint64((word >= common) & (word < size))
        for step in range(1, window + 1):
            following = tokens[start + step :]
            for index in range(len(words)):  # a loop of its own, so that it is vectorised
                first, second = min(words[index], common), min(following[index], common)
                places[index] = max(first, second) * width + min(first, second)
            for entry in range(found):
                cells[places[commons[entry]]] += 1
    return int(filled)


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
    tokens: Ints, positions: Ints, groups: Ints, first_row: int, window: int, tally: Ints, nearby: Ints, out: Arrays
) -> None:
    offsets, columns, counts = out
    filled = offsets[first_row]
    for row in range(first_row, len(offsets) - 1):
        occurrence, stop = groups[row], groups[row + 1]
        while occurrence < stop:
            # Fetch first and tally later, so that the cache misses overlap.
            fetched = 0
            while occurrence < stop and fetched < _FETCHED_AT_ONCE:
                ahead = np.int64(positions[np.uint64(min(occurrence + _FETCHED_AHEAD, len(positions) - 1))])
                prefetch(tokens, ahead - window)
                prefetch(tokens, ahead + window)
                centre = np.int64(positions[np.uint64(occurrence)])
                for step in range(1, window + 1):
                    for word in (tokens[np.uint64(centre - step)], tokens[np.uint64(centre + step)]):
                        nearby[np.uint64(fetched)] = word
                        fetched += word <= row
                occurrence += 1
            for word in nearby[:fetched]:
                columns[np.uint64(filled)] = word
                filled += tally[word] == 0
                tally[word] += 1
        for cell in range(np.uint64(offsets[row]), np.uint64(filled)):
            counts[cell] = tally[columns[cell]]
            tally[columns[cell]] = 0
        offsets[row + 1] = filled


@kernel
def _add(stacked: Arrays, first_row: int, totals: Ints, present: Ints, summed: Arrays) -> None:
    """Sum one row at a time in `totals`. `present` has a bit for each column, and reading those back sorts them."""
    offsets, columns, counts = stacked
    summed_offsets, summed_columns, sums = summed
    rows = len(summed_offsets) - 1
    one = np.uint64(1)
    filled = np.uint64(0)
    for row in range(rows):
        for part_row in range(row, len(offsets) - 1, rows):
            for cell in range(np.uint64(offsets[part_row]), np.uint64(offsets[part_row + 1])):
                column = columns[cell]
                totals[column] += counts[cell]
                present[np.uint64(column >> 6)] |= one << np.uint64(column & 63)
        for group in range((first_row + row) // 64 + 1):
            bits = present[group]
            while bits:
                next_column = np.uint64(group * 64) + trailing_zeros(bits)
                summed_columns[filled] = next_column
                sums[filled] = totals[next_column]
                totals[next_column] = 0
                filled += one
                bits &= bits - one
            present[group] = 0
        summed_offsets[row + 1] = filled


@kernel
def _sum_margins(offsets: Ints, columns: Ints, counts: Ints, first_row: int, sums: Ints) -> None:
    for local in range(len(offsets) - 1):
        total = 0
        for cell in range(np.uint64(offsets[local]), np.uint64(offsets[local + 1])):
            total += counts[cell]
            sums[columns[cell]] += counts[cell]
        sums[first_row + local] = total  # no earlier row reaches this column, and the diagonal counts once
