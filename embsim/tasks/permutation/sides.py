"""The space of one side of a reshuffle, from counts over the pooled vocabulary."""

from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.compiled import kernel
from embsim.corpus.statistics import WordCounts
from embsim.settings import Settings
from embsim.spaces.counts import CountBlock
from embsim.spaces.factorise import factorise, require_enough_words
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.lanes import WIDTH
from embsim.spaces.ppmi import to_ppmi
from embsim.spaces.space import Space
from embsim.spaces.sparse import SparseRows
from embsim.spaces.svd import hint_from, truncated_svd


@dataclass(frozen=True, eq=False)
class SideEmbedder:
    """It works on one thread: sides are scored side by side, and the result is then the same on any machine."""

    vocabulary: WordCounts
    settings: Settings
    hint: Floats | None = None
    """For the SVD, with a row for each pooled word."""

    def rows(self, occurrences: Ints) -> Ints:
        """Return the pooled words that a side would keep if it were embedded from text."""
        words = replace(self.vocabulary, counts=occurrences)
        return np.sort(words.ids_of(words.commonest(self.settings.min_count, self.settings.max_vocab).words))

    def hinted_by(self, pooled: CountBlock) -> "SideEmbedder":
        """Each side is a random part of the pool, so its subspace lies near the pool's."""
        rows, ppmi = self._ppmi_of("the pool", pooled, None)
        hint = np.zeros((len(self.vocabulary), WIDTH), np.float32)
        hint[rows] = hint_from(ppmi, *truncated_svd(ppmi, self.settings.dim, threads=1))
        return replace(self, hint=hint)

    def space(self, name: str, whole: CountBlock, without: CountBlock | None = None) -> Space:
        """Return the space of the side whose counts are `whole`, less any `without`."""
        rows, ppmi = self._ppmi_of(name, whole, without)
        hint = None if self.hint is None else self.hint[rows]
        return factorise(name, self.vocabulary.words.take(rows).to_pylist(), ppmi, self.settings, 1, hint)[0]

    def _ppmi_of(self, name: str, whole: CountBlock, without: CountBlock | None) -> tuple[Ints, FoldedMatrix]:
        """Return the rows that are kept, and their PPMI matrix."""
        occurrences = whole.occurrences - (without.occurrences if without else 0)
        rows = self.rows(occurrences)
        require_enough_words(name, len(rows), self.settings)
        side = CountBlock(0, _sub_matrix(whole.counts, rows, without.counts if without else None), occurrences[rows])
        ppmi = to_ppmi(side, side.margins(), self.settings.smoothing, self.settings.shift)
        return rows, FoldedMatrix(ppmi.strips)


def _sub_matrix(counts: SparseRows, rows: Ints, without: SparseRows | None) -> SparseRows:
    renumbering = np.full(len(counts), len(rows), np.uint32)
    renumbering[rows] = np.arange(len(rows))
    part = without or SparseRows(np.zeros_like(counts.offsets), counts.columns[:0], counts.values[:0])
    side = SparseRows.allocate(len(rows), counts.cells, counts.values.dtype)
    _restrict(*counts.arrays, *part.arrays, renumbering, *side.arrays)
    return side.trimmed()


@kernel
def _restrict(
    offsets: Ints,
    columns: Ints,
    counts: Ints,
    part_offsets: Ints,
    part_columns: Ints,
    part_counts: Ints,
    renumbering: Ints,
    kept_offsets: Ints,
    kept_columns: Ints,
    kept_counts: Ints,
) -> None:
    size = len(kept_offsets) - 1
    removed = np.zeros(len(renumbering), np.int64)
    filled = np.uint64(0)
    for row in range(len(renumbering)):
        if renumbering[row] == size:
            continue
        for cell in range(np.uint64(part_offsets[row]), np.uint64(part_offsets[row + 1])):
            removed[part_columns[cell]] = part_counts[cell]
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            column = columns[cell]
            count = counts[cell] - removed[column]
            removed[column] = 0
            kept_columns[filled] = renumbering[column]
            kept_counts[filled] = count
            filled += np.uint64((count != 0) & (renumbering[column] != size))
        kept_offsets[renumbering[row] + 1] = filled
