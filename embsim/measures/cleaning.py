"""Scores on the part of a dictionary that noise-aware alignment finds clean."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embsim.arrays import Floats, Mask, unit_rows
from embsim.errors import CodedWarning
from embsim.mapping.induction import MOST_WORDS
from embsim.mapping.procrustes import MOST_ROUNDS, align, rotation
from embsim.measures.cca import LEFT_OUT, Heldout, Moments, cell_moments, cross_validate, deal_words, fit_cca
from embsim.measures.shared_vocabulary import SharedVocabulary, without_repeats

Entries = tuple[tuple[str, str], ...]
_NO_AGREEMENT = 0.01


@dataclass(frozen=True, eq=False)
class Cleaning:
    shared: SharedVocabulary
    soft: bool
    clean: Mask
    fit: Floats
    """Each pair's cosine after the alignment."""
    converged: bool

    @property
    def kept(self) -> int:
        return int(self.clean.sum())

    def entries(self, clean: bool) -> Entries:
        """Best fit first."""
        order = np.argsort(-self.fit, kind="stable")
        return tuple(self.shared.take(order[self.clean[order] == clean]).word_pairs)

    def cca(self) -> float | None:
        kept = self.shared.take(self.clean)
        return float(fit_cca(Moments.of(kept.x, kept.y)).correlations.mean()) if self._enough(len(kept)) else None

    def heldout(self, seed: int) -> float | None:
        """Cleaning picks pairs that agree, so it sees training words only, and every test pair is scored."""
        if not self._enough(self.kept):
            return None
        distinct = without_repeats(self.shared)
        homes = deal_words(distinct, seed)

        def cleaned_training(held: list[int]) -> Moments:
            training = distinct.take(~np.isin(homes, [*held, LEFT_OUT]))
            clean = training.take(align(training.x, training.y, self.soft).clean)
            chosen = clean if self._enough(len(clean)) else training
            return Moments.of(chosen.x, chosen.y)

        return cross_validate(cell_moments(distinct, homes)[:LEFT_OUT], cleaned_training).score

    def warnings(self, uncleaned: Heldout) -> Iterator[CodedWarning]:
        names = f"{self.shared.a.name} and {self.shared.b.name}"
        if not self.converged:
            yield CodedWarning(
                "cleaning-unsettled",
                f"{names}: cleaning had not settled after {MOST_ROUNDS} rounds; the last was used.",
            )
        if not self._enough(self.kept):
            yield CodedWarning(
                "few-clean-pairs",
                f"{names}: cleaning kept {self.kept:,} of {len(self.shared):,} pairs, too few to score. Check the "
                "dictionary's languages, or lower `dim`.",
            )
        elif uncleaned.interval[0] < _NO_AGREEMENT:
            yield CodedWarning(
                "clean-by-chance",
                f"{names} hardly agree on unseen words, so the pairs that cleaning kept fit by chance.",
            )

    def _enough(self, rows: int) -> bool:
        return rows > max(self.shared.a.dim, self.shared.b.dim) + 1


def clean_pairs(shared: SharedVocabulary, soft: bool) -> Cleaning:
    x, y = unit_rows(shared.x), unit_rows(shared.y)
    alignment = align(x, y, soft)
    fit = np.einsum("ij,ij->i", unit_rows(x @ alignment.rotation), y)
    return Cleaning(shared, soft, alignment.clean, fit, alignment.converged)


_SAMPLED = 300
_RIVALS = 3000
_NEAR = 10
_CIPHER = 0.8


def seems_chosen(shared: SharedVocabulary) -> bool:
    """In a real dictionary, many a translation is far from its word. Only a cipher fits throughout, and is complete."""
    reached = len(np.unique(shared.b_rows)) / min(len(shared.a), len(shared.b))
    if len(np.unique(shared.a_rows)) < len(shared) or reached > _CIPHER or len(shared) < _SAMPLED:
        return False
    # A short list of common words can fit very well, and one that has every rare word and name cannot.
    return _share_near(shared) > (0.85 if len(shared) > 0.95 * min(len(shared.a), MOST_WORDS) else 0.985)


def _share_near(shared: SharedVocabulary) -> float:
    """Of the pairs, those whose second word is among the nearest to the first once the spaces are aligned."""
    fitted = shared.sample(_RIVALS, 0)
    x, y = (unit_rows(each - each.mean(axis=0)) for each in (fitted.x, fitted.y))
    asked = slice(None, None, len(fitted) // _SAMPLED)
    mapped, rivals = x[asked] @ rotation(x, y), y[np.unique(fitted.b_rows, return_index=True)[1]]
    own = np.einsum("ij,ij->i", mapped, y[asked])
    return float(np.mean((mapped @ rivals.T > own[:, None]).sum(axis=1) <= _NEAR))
