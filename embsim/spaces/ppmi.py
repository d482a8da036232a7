"""Positive pointwise mutual information as in Levy et al. (2015), computed on the triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.compiled import kernel
from embsim.spaces.counts import CountBlock
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.sparse import Arrays, SparseRows
from embsim.spaces.strips import Strip, cut_into_strips

_SMALL_LOGS = np.log(np.maximum(np.arange(4096), 1))


@dataclass(frozen=True, eq=False)
class PpmiBlock:
    first_row: int
    strips: Sequence[Strip]  # as in a `FoldedMatrix`: smoothing makes PPMI(row, column) and PPMI(column, row) differ
    cells: int
    """Those that PPMI keeps."""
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
    kept = folded.trimmed()
    return PpmiBlock(first_row, cut_into_strips(first_row, kept), kept.cells, nonzero, total)


def as_matrix(blocks: Iterable[PpmiBlock]) -> FoldedMatrix:
    """Join blocks that together cover the triangle."""
    ordered = sorted(blocks, key=lambda block: block.first_row)
    return FoldedMatrix([strip for block in ordered for strip in block.strips])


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
