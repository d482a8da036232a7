"""The words by which a report names the target's subjects, and the regions of its map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from embsim.arrays import Ints, Mask
from embsim.corpus.documents import Documents
from embsim.corpus.sampling import Order, Purpose
from embsim.corpus.tokenizers import Tokenizer
from embsim.measures.subjects import marking_words
from embsim.report.masking import Masker
from embsim.tasks.document_map import DOCUMENTS_OF_A_GROUP, DocumentMap, map_documents
from embsim.tasks.naming import are_used_openly

_WORDS_OF_A_SUBJECT = 6


@dataclass(frozen=True, eq=False)
class Described:
    """Some groups of documents, one after another."""

    groups: Sequence[Documents]
    tokenizer: Tokenizer
    masker: Masker

    def subject_words(self, subject_of_document: Ints) -> list[tuple[str, ...]]:
        """The first group is the target, and each of its subjects is set against all the documents."""
        presence = self._presence
        rows = (np.flatnonzero(subject_of_document == subject) for subject in range(subject_of_document.max() + 1))
        return [tuple(self._spelled(marking_words(presence[own], presence), own))[:_WORDS_OF_A_SUBJECT] for own in rows]

    def drawn_map(self, names: Sequence[str], by_vectors: bool, seed: int) -> DocumentMap | None:
        groups = np.repeat(np.arange(len(self.groups)), list(map(len, self.groups)))
        vectors = self._documents.vectors() if by_vectors else None
        return map_documents(self._presence, vectors, groups, names, self._spelled, seed)

    @cached_property
    def _documents(self) -> Documents:
        columns = ["text", "vector"] if all(group.has_vectors for group in self.groups) else ["text"]
        return Documents.concatenate([group.only(*columns) for group in self.groups])

    @cached_property
    def _counts_and_words(self) -> tuple[sp.csr_matrix, pa.Array]:
        return self._documents.token_lists.as_alphabetical_counts()

    @cached_property
    def _presence(self) -> sp.csr_matrix:
        counts, _ = self._counts_and_words
        return counts.sign()

    def _spelled(self, columns: Ints, among: Ints | Mask) -> list[str]:
        _, all_words = self._counts_and_words
        rows = np.arange(len(self._documents))[among]
        words, texts = all_words.take(columns).to_pylist(), self._documents["text"].take(rows)
        is_open = are_used_openly(words, self._presence[rows][:, columns], texts, self.tokenizer.tokens, self.masker)
        return [word.lower() for word in compress(words, is_open)]


def few_of(documents: Documents, seed: int) -> Documents:
    """Return a random few for a map. Where only some have vectors, they are of those."""
    has_vector = documents.vectors().any(axis=1) if documents.has_vectors else np.ones(len(documents), bool)
    ranks = Order(seed, Purpose.SELECTION, 2).ranks(documents["wording"])
    rows = np.flatnonzero(has_vector)
    return documents.take(rows[np.argsort(ranks[rows])[:DOCUMENTS_OF_A_GROUP]])
