"""Positive pointwise mutual information as in Levy et al. (2015), computed on the triangle and then unfolded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints, offsets_of
from embsim.compiled import kernel, prefetch
from embsim.spaces.counts import CountBlock
from embsim.spaces.sparse import Arrays, SparseRows

_SMALL_LOGS = np.log(np.maximum(np.arange(4096), 1))
_CELLS_A_CACHE_LINE = np.uint64(16)


@dataclass(frozen=True, eq=False)
class PpmiBlock:
    first_row: int
    folded: SparseRows  # two values a cell, PPMI(row, column) and PPMI(column, row), which smoothing makes differ
    nonzero_counts: int
    total_count: int


def to_ppmi(block: CountBlock, margins: Ints, smoothing: float, shift: float) -> PpmiBlock:
    """Compute PPMI for some rows of the triangle, given the margins of the whole matrix."""
    counts, first_row = block.counts, block.first_row
    logs = np.log(np.maximum(margins, 1))
    normaliser = max(float((margins[margins > 0] ** float(smoothing)).sum()), 1)
    as_word = np.log(normaliser / shift) - logs
    as_context = -smoothing * logs
    folded = SparseRows.allocate(len(counts), counts.cells, (np.float32, 2))
    forward, mirrored = np.empty((2, len(margins)), np.float32)
    nonzero = _to_ppmi(counts.arrays, first_row, as_word, as_context, _SMALL_LOGS, forward, mirrored, folded.arrays)
    total = int(margins[first_row : block.stop_row].sum())
    return PpmiBlock(first_row, folded.trimmed(), nonzero, total)


def unfold(blocks: Sequence[PpmiBlock]) -> SparseRows:
    """Build the square PPMI matrix from blocks that together cover its triangle."""
    lengths = np.zeros(sum(len(block.folded) for block in blocks), np.int64)
    for block in blocks:
        _measure_rows(*block.folded.arrays, block.first_row, lengths)
    bounds = offsets_of(lengths)
    matrix = SparseRows(bounds, np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.float32))
    cursor = bounds[:-1].copy()
    for block in sorted(blocks, key=lambda block: block.first_row):
        _fill_rows(*block.folded.arrays, block.first_row, cursor, matrix.columns, matrix.values)
    return matrix


@kernel
def _to_ppmi(
    counted: Arrays,
    first_row: int,
    as_word: Floats,
    as_context: Floats,
    logs: Floats,
    forward: Floats,
    mirrored: Floats,
    kept: Arrays,
) -> int:
    offsets, columns, counts = counted
    kept_offsets, kept_columns, values = kept
    filled, nonzero = np.uint64(0), 0
    for local in range(len(offsets) - 1):
        row = first_row + local
        row_columns = columns[offsets[local] : offsets[local + 1]]
        row_counts = counts[offsets[local] : offsets[local + 1]]
        for cell in range(len(row_columns)):
            column, count = row_columns[cell], row_counts[cell]
            joint = logs[count] if count < len(logs) else np.log(count)
            forward[cell] = max(joint + as_word[row] + as_context[column], 0.0)
            mirrored[cell] = max(joint + as_word[column] + as_context[row], 0.0) if column != row else 0.0
            nonzero += 1 + (column != row)
        # This loop is apart, so that no cell's arithmetic waits to learn whether the one before was kept.
        for cell in range(len(row_columns)):
            kept_columns[filled] = row_columns[cell]
            values[filled, 0], values[filled, 1] = forward[cell], mirrored[cell]
            filled += np.uint64(forward[cell] + mirrored[cell] > 0)
        kept_offsets[local + 1] = filled
    return nonzero


@kernel
def _measure_rows(offsets: Ints, columns: Ints, values: Floats, first_row: int, lengths: Ints) -> None:
    for local in range(len(offsets) - 1):
        length = 0
        for cell in range(offsets[local], offsets[local + 1]):
            length += values[cell, 0] > 0
            lengths[columns[cell]] += values[cell, 1] > 0
        lengths[first_row + local] += length


@kernel
def _fill_rows(
    offsets: Ints, columns: Ints, values: Floats, first_row: int, cursor: Ints, out_columns: Ints, out_values: Floats
) -> None:
    for local in range(len(offsets) - 1):
        row = first_row + local
        first, stop = np.uint64(offsets[local]), np.uint64(offsets[local + 1])
        place = np.uint64(cursor[row])
        for cell in range(first, stop):
            if values[cell, 0] > 0:
                out_columns[place], out_values[place] = columns[cell], values[cell, 0]
                place += np.uint64(1)
        cursor[row] = place
        for cell in range(first, stop):
            if values[cell, 1] > 0:
                place = np.uint64(cursor[columns[cell]])
                out_columns[place], out_values[place] = row, values[cell, 1]
                cursor[columns[cell]] += 1
                # Each row is written to now and then, which no processor foresees.
                prefetch(out_columns, place + _CELLS_A_CACHE_LINE)
                prefetch(out_values, place + _CELLS_A_CACHE_LINE)
