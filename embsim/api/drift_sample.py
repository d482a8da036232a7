"""The documents of both sides that the drift test sees, and the words of theirs that may be shown."""

import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from embsim.arrays import Ints, Mask
from embsim.corpus.lines import concatenate
from embsim.corpus.tokenizers import Tokenizer
from embsim.measures.drift import Documents
from embsim.pipeline.document_counts import DocumentCounts
from embsim.report.masking import Masker

_WORDS_LISTED = 20


@dataclass(frozen=True)
class DriftSample:
    documents: Documents
    words: pa.Array
    details: pa.Table
    """Each document's `id`, `segment` and `text`, and its `key`, which is a hash of its tokens."""
    tokenizer: Tokenizer
    masker: Masker
    _open_words_by_row: dict[int, set[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, reference: DocumentCounts, new: DocumentCounts, tokenizer: Tokenizer, masker: Masker) -> "DriftSample":
        """The documents are put in an order that follows from their content alone, so that seeded draws do too."""
        parts = [*reference.sample, *new.sample]
        lines = concatenate([lines for lines, _ in parts])
        is_new = np.arange(len(lines)) >= sum(len(lines) for lines, _ in reference.sample)
        details = pa.concat_tables(table for _, table in parts)
        details = details.append_column("key", [lines.keys]).append_column("is_new", [is_new])
        sort_keys = [(name, "ascending") for name in ("key", "is_new", "segment", "id")]
        order = pc.sort_indices(details, sort_keys).to_numpy()
        alphabetical = pc.sort_indices(lines.words).to_numpy()
        counts = lines.as_counts(np.argsort(alphabetical), len(alphabetical))[order]
        documents = Documents(counts, is_new[order])
        return cls(documents, lines.words.take(alphabetical), details.take(order), tokenizer, masker)

    def quotable_words(self, columns: Ints, among: Mask) -> tuple[str, ...]:
        """Returns the first of these words that the documents `among` use outside of personal data.

        A tokeniser cuts jane.doe@example.com into words that no pattern could tell from others, so the documents
        that hold a word are asked where it stands.
        """
        listed: list[str] = []
        for column in columns.tolist():
            word = self.words[column].as_py()
            shown = self.masker.mask(word)
            if shown not in listed and (shown != word or self._is_used_openly(column, among)):
                listed.append(shown)
            if len(listed) == _WORDS_LISTED:
                break
        return tuple(listed)

    def _is_used_openly(self, column: int, among: Mask) -> bool:
        word = self.words[column].as_py()
        rows = self._by_word[:, column].indices
        return any(word in self._open_words(row) for row in rows[among[rows]].tolist())

    @cached_property
    def _by_word(self) -> sp.csc_matrix:
        return self.documents.words.tocsc()

    def _open_words(self, row: int) -> set[str]:
        """Returns the words that this document has outside of personal data."""
        if row not in self._open_words_by_row:
            text = self.masker.without_personal(self.details["text"][row].as_py())
            self._open_words_by_row[row] = set(self.tokenizer.split(unicodedata.normalize("NFC", text)))
        return self._open_words_by_row[row]
