"""How lists of records name each one, and which of their words may name a group of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa

from embsim.corpus.identity import shown_ids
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


def are_used_openly(
    words: Sequence[str], presence: Any, texts: pa.Array, tokenise: Callable[[str], Iterable[str]], masker: Masker
) -> Iterator[bool]:
    """Tell, word by word, whether it stands outside of personal data.

    A tokeniser cuts jane.doe@example.com into words that no pattern could tell from others, so a few texts that hold a
    word are asked where it stands. `presence` has a row for each text and a column for each word.
    """

    @cache
    def open_words(row: int) -> set[str]:
        return set(tokenise(masker.without_personal(texts[row].as_py())))

    by_word = presence.tocsc()
    for word, start, stop in zip(words, by_word.indptr, by_word.indptr[1:], strict=False):
        yield any(word in open_words(row) for row in by_word.indices[start:stop][:_TEXTS_ASKED].tolist())
