"""Both sides' samples as one table of counts and vectors, and which of its words may be quoted."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, Mask
from embsim.corpus.documents import Documents
from embsim.corpus.encoding import encode_cells
from embsim.corpus.hashing import hash_strings
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.tokenizers import TOKENIZERS, Tokenizer
from embsim.measures.drift import LabelledCounts
from embsim.measures.language_offset import without_language_offset
from embsim.measures.vector_words import centre_of, vector_words
from embsim.report.masking import Masker
from embsim.tasks.document_map import DOCUMENTS_OF_A_GROUP, DocumentMap, map_documents
from embsim.tasks.drift.sides import NO_WORDS, Side
from embsim.tasks.naming import are_used_openly

_WORDS_LISTED = 20


@dataclass(frozen=True)
class PooledSample:
    """Both sides' samples, in an order that follows from their content alone, so that seeded draws do too."""

    counts: LabelledCounts
    words: pa.Array
    details: pa.Table
    """Each document's `shown_id`, `segment`, `text`, `uniform`, `place`, and `key`, which is a hash of its tokens."""
    tokenizer: Tokenizer
    masker: Masker
    features: str
    """What the test goes by: "words", "vectors" or "both"."""

    @classmethod
    def of(
        cls, reference: Side, new: Side, tokenizer: Tokenizer, masker: Masker, across_languages: bool
    ) -> "PooledSample":
        pooled = Documents.concatenate([reference.sample, new.sample])
        lines = _with_symbols_as_words(pooled)
        is_new = np.arange(len(pooled)) >= len(reference.sample)
        details = pooled.with_column("key", lines.keys).with_column("is_new", is_new).table
        sort_keys = [(name, "ascending") for name in ("key", "is_new", "segment", "uniform", "shown_id")]
        order = pc.sort_indices(details, sort_keys).to_numpy()
        counts, words = lines.as_alphabetical_counts()
        vectors, features = None, "words"
        if pooled.has_vectors:
            vectors = pooled.vectors()[order]
            vectors = without_language_offset(vectors, is_new[order]) if across_languages else vectors
            features = "both" if reference.has_text and new.has_text and not across_languages else "vectors"
            details = details.drop_columns("vector")
        labelled = LabelledCounts(counts[order], is_new[order], vectors)
        return cls(labelled, words, details.take(order), tokenizer, masker, features)

    @cached_property
    def by_meaning(self) -> LabelledCounts:
        """The documents as bags of the words that stand for their vectors, if they have any."""
        vectors = self.counts.vectors
        return (
            self.counts if vectors is None else replace(self.counts, counts=vector_words(vectors, centre_of(vectors)))
        )

    def drawn_map(self, names: tuple[str, str], seed: int) -> DocumentMap | None:
        """`names` are those of the reference and of the new side."""
        is_new = self.counts.is_new
        shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(self.details["uniform"]))
        size = min(DOCUMENTS_OF_A_GROUP, *np.bincount(is_new[shuffled], minlength=2))  # or one colour would swamp
        rows = np.concatenate([shuffled[is_new[shuffled] == side][:size] for side in (False, True)])
        shown = self.counts.take(rows)

        def spell(columns: Ints, among: Mask) -> list[str]:
            words = self.quotable_words(columns, np.isin(np.arange(len(is_new)), rows[among]))
            return [word for word in words if word != NO_WORDS]

        return map_documents(shown.presence, shown.vectors, shown.is_new.astype(int), names, spell, seed)

    def quotable_words(self, columns: Ints, among: Mask) -> tuple[str, ...]:
        """Return the first of these words that the documents `among` use outside of personal data, or their masks."""
        words = self.words.take(columns).to_pylist()
        presence, texts = self.counts.presence[among][:, columns], self.details["text"].filter(among)
        openness = are_used_openly(words, presence, texts, self._tokens_and_symbols, self.masker)
        listed: list[str] = []
        for word, is_open in zip(words, openness, strict=True):
            shown = self.masker.mask(word)
            if shown not in listed and (is_open or shown != word):
                listed.append(shown)
            if len(listed) == _WORDS_LISTED:
                break
        return tuple(listed)

    def _tokens_and_symbols(self, text: str) -> list[str]:
        return [*self.tokenizer.tokens(text), *_symbols_in(text), NO_WORDS]


def _with_symbols_as_words(documents: Documents) -> Lines:
    """Return the documents' tokens. One without any would weigh nothing, so it gets a mark and its emoji."""
    is_wordless = documents.token_lists.lengths == 0
    if not is_wordless.any():
        return documents.token_lists
    texts = documents["text"].filter(is_wordless).to_pylist()
    spelled = pa.array([" ".join([NO_WORDS, *_symbols_in(text)]) for text in texts], pa.large_string())
    symbols = replace(encode_cells(spelled, TOKENIZERS["whitespace"]), keys=hash_strings(pa.array(texts)))
    rows = np.where(is_wordless, len(documents) + np.cumsum(is_wordless) - 1, np.arange(len(documents)))
    return concatenate([documents.token_lists, symbols]).take(rows)


def _symbols_in(text: str) -> list[str]:
    return sorted(char for char in set(text) if unicodedata.category(char) == "So")
