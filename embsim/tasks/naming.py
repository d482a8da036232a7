"""How lists of records name each one, and which of their words may name a group of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from embsim.corpus.identity import shown_ids
from embsim.corpus.tokenizers import Tokenizer
from embsim.report.masking import Masker

_TEXTS_ASKED = 5


@dataclass(frozen=True)
class Naming:
    """It names records so that a team can find them in its own data."""

    records_read: Mapping[tuple[str, int], int]
    root: str
    masker: Masker

    def ids(self, records: pa.Table) -> list[str]:
        return shown_ids(records, self.records_read, self.root, self.masker.mask)

    def places(self, records: pa.Table) -> list[str]:
        """Return each record's file and its number there, which find it even if its id had to be masked."""
        return self.ids(records.drop_columns("id").append_column("id", pa.nulls(len(records))))


def used_openly(
    words: Sequence[str], presence: Any, texts: pa.Array, tokenizer: Tokenizer, masker: Masker
) -> list[str]:
    """Return those of the words that stand outside of personal data, which a tokeniser cuts into what seem words.

    `presence` has a row for each text and a column for each word. A few texts that hold a word are asked.
    """
    asked = sorted({row for holders in presence.T.tolil().rows for row in holders[:_TEXTS_ASKED]})
    masked = (masker.without_personal(texts[row].as_py()) for row in asked)
    open_words = set(tokenizer.tokens("\n".join(masked)))
    return [word for word in words if word in open_words]
