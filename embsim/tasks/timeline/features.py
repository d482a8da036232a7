"""What a monitor sees in records: in a period's sample when it judges, and in all of them when it lists them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, Mask, presence_in
from embsim.corpus.documents import Documents
from embsim.corpus.encoding import encode_cells
from embsim.corpus.hashing import hash_strings, scramble
from embsim.corpus.repeats import copy_numbers
from embsim.corpus.tokenizers import Tokenizer
from embsim.encoders.encoder import Encode, encode_column
from embsim.errors import InputError
from embsim.measures.streams.topics import TopicModel, presence_of
from embsim.measures.vector_words import vector_words

# UTF-8 that was read as Latin-1 or Windows-1252, the mark for an undecodable byte, or a control character.
_CONTINUATION = "[\\x{80}-\\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED = rf"[ÂÃÄÅÐÑØÙ]{_CONTINUATION}|[à-ð]{_CONTINUATION}{{2}}|[\x{{fffd}}\x00-\x08\x0e-\x1a]"
_HANDLE = r"(^|[\s(\"“]|\s\.)@\w+"
_HASHTAG = re.compile(r"(?<![\w&])#([^\W\d]\w+)")
_COPIES_THAT_COUNT = 2
_FEWEST_DOCUMENTS = 30


@dataclass(frozen=True, eq=False)
class Features:
    table: pa.Table
    """Rows of the document table, with the columns `wording` and `copy`."""
    presence: Any
    """A sparse matrix of 0 and 1, with a row for each record and a column for each word."""
    words: Ints
    """Their hashes, in rising order."""
    spellings: pa.Array
    messages: Ints
    """A hash of each record's words in their order, which a template's copies share though their numbers differ."""
    is_garbled: Mask
    vectors: Floats | None = None
    centre: Floats | None = None
    """Of the stream's vectors, as its first period had it."""
    has_surplus_copies: bool = False
    """Whether there are so many copies that none of them can speak for a topic."""

    @classmethod
    def of(cls, records: Documents) -> "Features":
        """The records must have been tokenised, and `take` must have left them no unused words."""
        texts = records["text"]
        lines = records.token_lists
        words, firsts, columns = np.unique(_short(hash_strings(lines.words)), return_index=True, return_inverse=True)
        presence = presence_in(lines.as_counts(columns, len(words)))
        messages = np.where(lines.lengths > 0, lines.keys, records["wording"])
        is_garbled = np.asarray(pc.match_substring_regex(texts, _GARBLED))
        table, vectors = records.table, None
        if records.has_vectors:
            table, vectors = table.drop_columns("vector"), records.vectors()
        return cls(table, presence, words, lines.words.take(firsts), _short(messages), is_garbled, vectors)

    @cached_property
    def topical(self) -> "Features":
        """The same records, with the words that stand for their vectors beside their own. Those have no spelling."""
        if self.vectors is None or self.centre is None or not self.vectors.any():
            return self
        if self.vectors.shape[1] != len(self.centre):
            raise InputError(
                f"Vectors of {self.vectors.shape[1]:,} numbers follow those of {len(self.centre):,} on "
                f"{self.table['day'][0]}. Embed all records with one model, or give the study a new `name`."
            )
        made_up = vector_words(self.vectors, self.centre)
        used = np.flatnonzero(made_up.getnnz(0))
        words, firsts = np.unique(np.append(self.words, _short(scramble(used.astype(np.uint64)))), return_index=True)
        presence = sp.hstack([self.presence, made_up[:, used]], "csr")[:, firsts]
        spellings = pa.concat_arrays([self.spellings, pa.nulls(len(used), self.spellings.type)]).take(firsts)
        return replace(self, presence=presence, words=words, spellings=spellings, vectors=None)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def lengths(self) -> Ints:
        """The number of distinct words in each record."""
        return np.diff(self.presence.indptr)

    @cached_property
    def characters(self) -> Ints:
        return pc.utf8_length(self.table["text"]).to_numpy()

    @cached_property
    def wordings(self) -> Ints:
        return _short(self.table["wording"].to_numpy())

    @cached_property
    def is_evidence(self) -> Mask:
        """Which records can speak for a topic. One message's copies, or one document's records, are not many voices."""
        rows = np.flatnonzero((self.lengths > 0) & ~(self.is_copy & self.has_surplus_copies))
        counts = copy_numbers(self.messages[rows].astype(np.uint64)) < _COPIES_THAT_COUNT
        identities = self.table["identity"].to_numpy()[rows]
        if len(np.unique(identities)) >= _FEWEST_DOCUMENTS:  # or else the ids name kinds of record
            counts &= copy_numbers(identities) < _COPIES_THAT_COUNT
        return np.isin(np.arange(len(self)), rows[counts])

    @cached_property
    def is_copy(self) -> Mask:
        return (self.table["copy"].to_numpy() > 0) & (self.characters > 0)

    @cached_property
    def hashtags(self) -> tuple[Ints, Ints]:
        """The row and the hash of each hashtag, once for each record that has it."""
        rows = np.flatnonzero(pc.match_substring(self.table["text"], "#"))
        texts = self.table["text"].take(rows).to_pylist()
        tags = [sorted(set(_HASHTAG.findall(text.lower()))) for text in texts]
        spelled = pa.array([tag for of_record in tags for tag in of_record], pa.large_string())
        return np.repeat(rows, list(map(len, tags))), _short(hash_strings(spelled))

    def holding(self, words: Ints) -> Any:
        """Return `presence` with a column for each of these words, whether or not any record has it."""
        return presence_of(self.presence, self.words, words)

    def document_frequency(self, words: Ints) -> int:
        """Count the records that hold all of these words."""
        return int((self.holding(words).getnnz(1) == len(words)).sum())


Rule = Callable[[Features], Mask]
"""It tells which records belong to an incident. It is sent to the executors."""


def tokenised(records: Documents, tokenizer: Tokenizer) -> Documents:
    """Tokenise without the handles of users. They name people, and a chat among a few is no topic."""
    texts = records["text"]
    if pc.any(pc.match_substring(texts, "@")).as_py():
        texts = pc.replace_substring_regex(texts, _HANDLE, r"\1")
    return replace(records, tokens=encode_cells(texts, tokenizer))


def encoded(records: Documents, encode: Encode | None) -> Documents:
    if not encode:
        return records
    has_text = pc.binary_length(records["text"]).to_numpy() > 0
    return records.with_vectors(encode_column(encode, records["text"].filter(has_text)), has_text)


def on_topic(models: list[TopicModel], features: Features) -> Mask:
    features = features.topical
    members = [model.members(features.holding(model.words), features.lengths) for model in models]
    return np.any(members, axis=0)


def hashes_of_words(words: list[str]) -> Ints:
    return _short(hash_strings(pa.array(words, pa.large_string())))


def _short(hashes: np.ndarray) -> Ints:
    return (hashes >> np.uint64(32)).astype(np.uint32)
