"""Scores on the part of a dictionary that noise-aware alignment finds clean."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Mask, unit_rows
from embsim.errors import CodedWarning
from embsim.mapping.induction import MOST_WORDS
from embsim.mapping.procrustes import MOST_ROUNDS, align, rotation
from embsim.measures.cca import LEFT_OUT, Heldout, Moments, assign_cells_by_word, cell_moments, cross_validate, fit_cca
from embsim.measures.shared_vocabulary import SharedVocabulary, without_repeats

Entries = tuple[tuple[str, str], ...]
_NO_AGREEMENT = 0.01
_QUERIES = 300
_RIVALS = 3000
_NEAR_RANK = 10
_CIPHER_COVERAGE = 0.8
_FULL_COVERAGE = 0.95
# A short list of common words can fit very well, but one that has every rare word and name cannot.
_MOST_NEAR_IF_FULL = 0.85
_MOST_NEAR_IF_SHORT = 0.985


@dataclass(frozen=True, eq=False)
class Cleaning:
    shared: SharedVocabulary
    soft: bool
    clean: Mask
    cosines: Floats  # of each pair, after the alignment
    converged: bool

    @property
    def kept(self) -> int:
        return int(self.clean.sum())

    def entries(self, clean: bool) -> Entries:
        """Return the clean pairs or the others, best fit first."""
        order = np.argsort(-self.cosines, kind="stable")
        return tuple(self.shared.take(order[self.clean[order] == clean]).word_pairs)

    def cca(self) -> float | None:
        kept = self.shared.take(self.clean)
        return float(fit_cca(Moments.of(kept.x, kept.y)).correlations.mean()) if self._is_enough(self.kept) else None

    def heldout(self, seed: int) -> float | None:
        """Cleaning picks pairs that agree, so it sees training words only, and every test pair is scored."""
        if not self._is_enough(self.kept):
            return None
        distinct = without_repeats(self.shared)
        cells = assign_cells_by_word(distinct, seed)

        def cleaned_training(test_cells: list[int]) -> Moments:
            training = distinct.take(~np.isin(cells, [*test_cells, LEFT_OUT]))
            clean = training.take(align(training.x, training.y, self.soft).clean)
            chosen = clean if self._is_enough(len(clean)) else training
            return Moments.of(chosen.x, chosen.y)

        return cross_validate(cell_moments(distinct, cells)[:LEFT_OUT], cleaned_training).score

    def warnings(self, uncleaned: Heldout) -> Iterator[CodedWarning]:
        names = f"{self.shared.a.name} and {self.shared.b.name}"
        if not self.converged:
            text = (
                f"{names}: cleaning had not settled after {MOST_ROUNDS} rounds, so the cleaned scores are rough. "
                "Go by heldout."
            )
            yield CodedWarning("cleaning-unsettled", text)
        if not self._is_enough(self.kept):
            yield CodedWarning(
                "few-clean-pairs",
                f"{names}: cleaning kept {self.kept:,} of {len(self.shared):,} pairs, too few to score. Check the "
                "dictionary's languages, or lower `dim`.",
            )
        elif uncleaned.interval[0] < _NO_AGREEMENT:
            text = (
                f"{names} hardly agree on unseen words, so the pairs that cleaning kept fit by chance. "
                "Ignore the cleaned scores, and check the dictionary's languages."
            )
            yield CodedWarning("clean-by-chance", text)

    def _is_enough(self, rows: int) -> bool:
        return rows > max(self.shared.a.dim, self.shared.b.dim) + 1


def clean_pairs(shared: SharedVocabulary, soft: bool) -> Cleaning:
    x, y = unit_rows(shared.x), unit_rows(shared.y)
    alignment = align(x, y, soft)
    cosines = np.einsum("ij,ij->i", unit_rows(x @ alignment.rotation), y)
    return Cleaning(shared, soft, alignment.clean, cosines, alignment.converged)


def seems_induced(shared: SharedVocabulary) -> bool:
    """Tell whether the pairs fit too well for a real dictionary. A cipher may fit so well, but it covers a space."""
    is_cipher = len(np.unique(shared.b_rows)) / min(len(shared.a), len(shared.b)) > _CIPHER_COVERAGE
    has_alternatives = len(np.unique(shared.a_rows)) < len(shared)
    if is_cipher or has_alternatives or len(shared) < _QUERIES:
        return False
    is_full = len(shared) > _FULL_COVERAGE * min(len(shared.a), MOST_WORDS)
    return _share_near(shared) > (_MOST_NEAR_IF_FULL if is_full else _MOST_NEAR_IF_SHORT)


def _share_near(shared: SharedVocabulary) -> float:
    """Return the share of pairs whose second word is among the nearest to the first once the spaces are aligned."""
    sample = shared.sample(_RIVALS, 0)
    x, y = (unit_rows(side - side.mean(axis=0)) for side in (sample.x, sample.y))
    queries = slice(None, None, len(sample) // _QUERIES)
    mapped = x[queries] @ rotation(x, y)
    rivals = y[np.unique(sample.b_rows, return_index=True)[1]]
    paired_cosines = np.einsum("ij,ij->i", mapped, y[queries])
    nearer_rivals = (mapped @ rivals.T > paired_cosines[:, None]).sum(axis=1)
    return float(np.mean(nearer_rivals <= _NEAR_RANK))
