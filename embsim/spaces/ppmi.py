"""Positive pointwise mutual information as in Levy et al. (2015), computed on the triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.compiled import kernel, prefetch
from embsim.spaces.counts import CountBlock
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.sparse import Arrays, SparseRows
from embsim.spaces.strips import STEP, Strip, strip_edges

_SMALL_LOGS = np.log(np.maximum(np.arange(4096), 1))
_ROWS_AHEAD = 4
_CELLS_FETCHED, _CELLS_A_CACHE_LINE = 128, 16


@dataclass(frozen=True, eq=False)
class PpmiBlock:
    first_row: int
    strips: Sequence[Strip]  # as in a `FoldedMatrix`: smoothing makes PPMI(row, column) and PPMI(column, row) differ
    cells: int
    """Those that PPMI keeps."""
    nonzero_counts: int
    total_count: int


def to_ppmi(block: CountBlock, margins: Ints, smoothing: float, shift: float) -> PpmiBlock:
    """Compute PPMI for some rows of the triangle, whose columns are sorted, given the margins of the whole matrix."""
    counts, first_row = block.counts, block.first_row
    logs = np.log(np.maximum(margins, 1))
    normaliser = max(float((margins[margins > 0] ** float(smoothing)).sum()), 1)
    as_word = np.log(normaliser / shift) - logs
    as_context = -smoothing * logs
    height, edges = len(counts), strip_edges(block.stop_row)
    stacked = SparseRows.allocate(len(edges) * height, counts.cells + STEP * len(edges) * height, (np.float32, 2))
    terms = _SMALL_LOGS, as_word, as_context
    pairs = np.empty((len(margins), 2), np.float32)
    kept, diagonal = _to_ppmi(counts.arrays, first_row, terms, edges, counts.offsets.copy(), pairs, stacked.arrays)
    strips = [Strip(first_row, stacked.rows(strip * height, (strip + 1) * height)) for strip in range(len(edges))]
    total = int(margins[first_row : block.stop_row].sum())
    return PpmiBlock(first_row, strips, kept, 2 * counts.cells - diagonal, total)


def as_matrix(blocks: Iterable[PpmiBlock]) -> FoldedMatrix:
    """Join blocks that together cover the triangle."""
    ordered = sorted(blocks, key=lambda block: block.first_row)
    return FoldedMatrix([strip for block in ordered for strip in block.strips])


@kernel
def _to_ppmi(
    counted: Arrays,
    first_row: int,
    terms: tuple[Floats, Floats, Floats],
    edges: Ints,
    next_cells: Ints,
    pairs: Floats,
    stacked: Arrays,
) -> tuple[int, int]:
    """Write the strips one below the other. Return how many cells are kept, and how many counts are on the diagonal.

    `next_cells` has, for each row, the first cell that no strip has taken. Weighting and cutting are one pass, since
    fresh memory for a matrix between them would cost as much as the arithmetic.
    """
    offsets, columns, counts = counted
    logs, as_word, as_context = terms
    stacked_offsets, stacked_columns, values = stacked
    height = len(offsets) - 1
    one, filled, padding, diagonal = np.uint64(1), np.uint64(0), 0, 0
    for strip, edge in enumerate(edges):
        for local in range(height):
            coming = next_cells[min(local + _ROWS_AHEAD, height)]
            for cell in range(coming, coming + _CELLS_FETCHED, _CELLS_A_CACHE_LINE):
                prefetch(columns, cell)
                prefetch(counts, cell)
            row = first_row + local
            row_as_word, row_as_context = as_word[row], as_context[row]
            start, stop = np.uint64(next_cells[local]), np.uint64(offsets[local + 1])
            taken = np.uint64(0)
            while start + taken < stop and columns[start + taken] < edge:
                column, count = columns[start + taken], counts[start + taken]
                joint = logs[count] if count < len(logs) else np.log(count)
                pairs[taken, 0] = max(joint + row_as_word + as_context[column], 0.0)
                pairs[taken, 1] = max(joint + as_word[column] + row_as_context, 0.0) if column != row else 0.0
                diagonal += column == row
                taken += one
            next_cells[local] = start + taken
            # This loop is apart, so that no cell's arithmetic waits to learn whether the one before was kept.
            for place in range(taken):
                forward, mirrored = pairs[place, 0], pairs[place, 1]
                stacked_columns[filled] = columns[start + place]
                values[filled, 0], values[filled, 1] = forward, mirrored
                filled += np.uint64(forward + mirrored > 0)
            while filled % np.uint64(STEP):
                stacked_columns[filled] = values[filled, 0] = values[filled, 1] = 0
                filled += one
                padding += 1
            stacked_offsets[strip * height + local + 1] = filled
    return int(stacked_offsets[-1]) - padding, diagonal
