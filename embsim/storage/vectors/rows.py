"""Rows gathered from a vector file, and what it takes to make a sound space of them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from embsim.arrays import Floats
from embsim.errors import Caution, InputError
from embsim.spaces.space import Space
from embsim.storage.stores.locations import Location

_WORD = re.compile(r"[^\W\d_][^\d\s/:]*")
_LARGEST_VALUE = 1e15
"""Squares of anything larger overflow float32."""


@dataclass
class VectorRows:
    location: Location
    limit: int | None
    promised: int | None = None
    """The number of words that the header claims."""
    _words: list[bytes] = field(default_factory=list)
    _blocks: list[Floats] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._words)

    @property
    def room(self) -> int | None:
        return None if self.limit is None else self.limit - len(self)

    def add(self, words: list[bytes], vectors: Floats) -> None:
        self._words += words
        self._blocks.append(vectors)

    def to_space(self, name: str) -> Space:
        if not self._words:
            raise InputError(f"{self.location} holds no vectors. Check the file.")
        words = [word.decode(errors="replace") for word in self._words]
        notes = {}
        if self.promised not in (None, len(self)) and self.room != 0:
            notes["wrong-word-count"] = (
                f"the header says {self.promised:,} words but the file holds {len(self):,}; is it whole?"
            )
        if garbled := sum("\ufffd" in word and b"\xef\xbf\xbd" not in raw for word, raw in zip(words, self._words)):  # noqa: B905
            if garbled > max(len(words) // 50, 3):
                raise InputError(f"{self.location}: {garbled:,} words are not UTF-8. Name the file's `encoding`.")
            notes["garbled-words"] = (
                f"{garbled:,} words are not whole UTF-8 and hold \ufffd; if in doubt, set `encoding`."
            )
        if spaced := [row for row, word in enumerate(words, 1) if " " in word]:
            notes["spaced-keys"] = f"{len(spaced):,} keys hold a space, the first in row {spaced[0]:,}."
        vectors, self._blocks = np.concatenate(self._blocks), []
        return tidy_space(name, words, vectors, notes)


def tidy_space(name: str, words: Sequence[str], vectors: Floats, notes: Mapping[str, str] | None = None) -> Space:
    """Drop rows without a direction, then every repeat of a word, and say how many. `notes` are by code."""
    vectors = vectors if isinstance(vectors, np.memmap) else np.asarray(vectors, np.float32)
    largest = np.maximum(vectors.max(axis=1, initial=0), -vectors.min(axis=1, initial=0))
    with np.errstate(invalid="ignore"):  # damaged bytes can spell a signalling NaN
        usable = np.flatnonzero((largest > 0) & (largest < np.float64(_LARGEST_VALUE))).tolist()
    if not usable:
        raise InputError(f"{name} holds no vectors, or only zero and NaN ones. Check it.")
    rows: dict[str, int] = {}
    for row in usable:
        rows.setdefault(unicodedata.normalize("NFC", words[row]), row)
    said = dict(notes or {})
    if dropped := len(words) - len(usable):
        said["unusable-vectors"] = f"{dropped:,} zero, NaN or infinite rows were dropped."
    if repeated := len(usable) - len(rows):
        said["repeated-words"] = f"{repeated:,} repeated words were dropped; the first of each was kept."
    kept = vectors if len(rows) == len(words) else vectors[list(rows.values())]
    warnings = tuple(Caution(code, f"{name}: {note}") for code, note in said.items())
    wordlike = [bool(_WORD.fullmatch(key)) for key in words[:1000]]
    return Space(tuple(rows), kept, name, warnings=warnings, keys_are="words" if np.mean(wordlike) >= 0.5 else "items")
