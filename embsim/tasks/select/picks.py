"""What a cut takes: from each source and of each subject, with a few documents from its top and from its margin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from embsim.arrays import Ints
from embsim.corpus.documents import Documents
from embsim.engines.blocks import Blocks
from embsim.report.masking import MARGIN, QUOTED, Masker
from embsim.tasks.select.budgets import Scored, is_below
from embsim.tasks.select.candidates import Candidates
from embsim.tasks.select.description import few_of
from embsim.tasks.select.ordering import Ordering

_QUOTED_PICKS = 5
_NEARLY_ITS_SHARE = 0.8


@dataclass(frozen=True)
class Pick:
    source: str
    score: float
    text: str | None


@dataclass(frozen=True)
class Subject:
    words: tuple[str, ...]
    target_share: float
    selected_share: float
    documents: int
    available: int
    """About how many documents of the pool fit it."""
    thin: bool
    """Whether the pool has too few for its share."""


@dataclass(frozen=True, eq=False)
class Taken:
    documents: Ints
    """For each corpus."""
    tokens: Ints
    by_subject: Ints
    """The last are those that fit none."""
    picks: Sequence[tuple[int, Pick]]
    """The best and the last, each with its wording."""
    drawn: Documents
    """A random few, for a map."""

    @classmethod
    def of(cls, scored: Blocks[Scored], limit: int, names: Sequence[str], subjects: int, seed: int) -> "Taken":
        blocks = scored.map(partial(_taken, limit=limit, names=names, subjects=subjects, seed=seed))
        return reduce(partial(cls._joined, seed=seed), blocks.stream())

    def _joined(self, other: "Taken", seed: int) -> "Taken":
        picks = sorted([*self.picks, *other.picks], key=lambda keyed: (-keyed[1].score, keyed[0]))
        del picks[_QUOTED_PICKS:-_QUOTED_PICKS]
        sums = self.documents + other.documents, self.tokens + other.tokens, self.by_subject + other.by_subject
        return Taken(*sums, picks, few_of(Documents.concatenate([self.drawn, other.drawn]), seed))

    def sources(self, pool: Candidates) -> tuple[dict[str, Any], ...]:
        total = int(self.documents.sum())
        columns = pool.names, self.documents.tolist(), self.tokens.tolist(), pool.documents.tolist()
        sources = (
            {"name": name, "documents": documents, "tokens": tokens, "share": documents / total, "available": available}
            for name, documents, tokens, available in zip(*columns, strict=True)
        )
        return tuple(sorted(sources, key=lambda source: -source["documents"]))

    def coverage(self, ordering: Ordering, subject_words: Sequence[tuple[str, ...]]) -> Iterator[Subject]:
        total = int(self.documents.sum())
        model = ordering.model
        columns = (
            subject_words,
            model.subject_shares.tolist(),
            self.by_subject.tolist(),
            ordering.available.tolist(),
        )
        for words, share, documents, available in zip(*columns, strict=False):
            is_thin = available + 1 < _NEARLY_ITS_SHARE * share * total
            yield Subject(words, share, documents / total, documents, available, is_thin)

    def quoted(self, masker: Masker, hide_text: bool) -> tuple[tuple[Pick, ...], tuple[Pick, ...]]:
        picks = tuple(
            replace(pick, text=None if hide_text else masker.excerpt(pick.text or "", 0, QUOTED))
            for _, pick in self.picks
        )
        return picks[:_QUOTED_PICKS], picks[_QUOTED_PICKS:]


def _taken(block: Scored, limit: int, names: Sequence[str], subjects: int, seed: int) -> Taken:
    documents = block.documents
    chosen = np.flatnonzero(is_below(block.ranks, limit))
    corpora = documents["corpus"][chosen]
    tokens = np.bincount(corpora, documents.token_lists.lengths[chosen], len(names)).astype(np.int64)
    best_first = chosen[np.argsort(-block.scores[chosen], kind="stable")]
    picks = []
    for row in [*best_first[:_QUOTED_PICKS], *best_first[_QUOTED_PICKS:][-_QUOTED_PICKS:]]:
        text = documents["text"][row].as_py()[: QUOTED + MARGIN]
        picks.append(
            (int(documents["wording"][row]), Pick(names[documents["corpus"][row]], float(block.scores[row]), text))
        )
    drawn = few_of(Documents(documents.table, documents.tokens).take(chosen), seed)
    by_subject = np.bincount(block.subjects[chosen], minlength=subjects + 1)
    return Taken(np.bincount(corpora, minlength=len(names)), tokens, by_subject, picks, drawn)
