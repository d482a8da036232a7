"""Words with their vectors, and what is known of where they came from."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from embsim.arrays import Floats
from embsim.errors import with_codes
from embsim.read_stats import ReadStats
from embsim.settings import Settings
from embsim.spaces.fingerprints import Fingerprints
from embsim.spaces.profile import Profile

# Digits after a leading zero, as in 007, are text. So is 1,000, which may be one or a thousand.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(,00?|(\.\d*)?([eE][-+]?\d{1,2})?)", re.ASCII)
_JOINERS = "\u200c\u200d"
"""They stand inside words in Persian and in Indic scripts."""
_PREFIX = re.compile(r".+[/:#_-]")
_SHAPES = {
    r"0\d+": "are digits with leading zeros",
    r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?": "are numbers",
    r".+_[A-Z]+": "end in an underscore and a tag",
    r"[0-9a-fA-F-]{16,}": "are hashes or UUIDs",
    r".*\s.*": "hold a space",
}
_KEYS_DESCRIBED = 1000


def plain_number(key: str) -> str:
    """Return a number's plainest spelling, such as 1001 for 1001.0 or 1.001e3. Any other key stays as it is."""
    if key.isdigit() or not _NUMBER.fullmatch(key):
        return key
    digits = format(Decimal(key.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def is_word(key: str) -> bool:
    """A word is a letter, and then letters and marks. `str.isalpha` rejects marks, such as Indic vowel signs."""
    if key.isalpha():
        return True
    return key[:1].isalpha() and all(unicodedata.category(char)[0] in "LM" or char in _JOINERS for char in key)


def shape_of_keys(keys: Sequence[str]) -> str:
    """The result ends the sentence "Most keys ...", and quotes none of them."""
    sample = keys[:_KEYS_DESCRIBED]
    half = len(sample) / 2
    if sum(map(is_word, sample)) > half:
        return "are plain words"
    for pattern, shape in _SHAPES.items():
        if sum(bool(re.fullmatch(pattern, key)) for key in sample) > half:
            return shape
    prefixes = Counter(match[0] for match in map(_PREFIX.match, sample) if match)
    commonest, count = max(prefixes.items(), key=lambda item: item[1], default=("", 0))
    if count > half:
        return f"start with the same prefix of {len(commonest)} characters"
    return "mix letters with digits or signs"


_SIGNED_WORDS = 10
UNSURE_KEYS = "unsure-keys"
"""The code of a warning that a table may have had keys. Its rows are then never paired by their place."""


@dataclass(frozen=True)
class Statistics:
    """The corpus behind a space, after cleaning and sampling."""

    lines: int
    tokens: int
    vocabulary: int
    """Words that reached `min_count`. The space lacks any of them whose PPMI row is empty."""
    nonzero_counts: int | None = None
    total_count: int | None = None
    singular_values: tuple[float, ...] = field(default=(), repr=False)
    input: ReadStats = field(default_factory=ReadStats)
    layouts: tuple[dict[str, Any], ...] = ()
    """For each format among its files: the text column and the dialect that were used."""


@dataclass(frozen=True, eq=False)
class Space:
    """One row of `vectors` for each of `words`, commonest first. Only built spaces know their corpus."""

    words: tuple[str, ...]
    vectors: Floats
    name: str = "space"
    word_counts: Mapping[str, int] | None = None
    """The corpus's commonest words, by falling count; these go on below `min_count`."""
    settings: Settings | None = None
    statistics: Statistics | None = None
    warnings: tuple[str, ...] = ()
    engine: str | None = None
    """The one that built it, unless it was loaded."""
    keys_are: str = "words"
    """Or "items", which have no case and no language; or "N rows", for items known by their place among N."""
    profile: Profile | None = field(default=None, kw_only=True)
    """What the score `similarity` needs to know of the corpus."""
    fingerprints: Fingerprints | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __getitem__(self, word: str) -> Floats:
        return self.vectors[self.index[word]]

    def __repr__(self) -> str:
        return f"<Space {self.name!r}: {len(self):,} {self.keys_are.split()[-1]}, {self.dim} dimensions>"

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def find(self, word: str) -> int | None:
        """Return the word's row; failing that, the row of its commonest form in any case, or of an item's number."""
        if word in self.index:
            return self.index[word]
        return self._any_case.get(word.lower()) if self.keys_are == "words" else self._by_number.get(plain_number(word))

    @cached_property
    def _by_number(self) -> Mapping[str, int]:
        return {plain_number(self.words[row]): row for row in reversed(range(len(self)))}

    @cached_property
    def _any_case(self) -> Mapping[str, int]:
        return {self.words[row].lower(): row for row in reversed(range(len(self)))}

    @cached_property
    def is_cased(self) -> bool:
        """A few markers such as "<UNK>" do not make a space cased."""
        return self.keys_are == "words" and 100 * sum(word != word.lower() for word in self.words) > len(self)

    @property
    def signature(self) -> str:
        """Tells spaces apart by their first words and those words' vectors, so that `max_vocab` does not matter."""
        head = repr(self.words[:_SIGNED_WORDS]).encode() + self.vectors[:_SIGNED_WORDS].astype("<f4").tobytes()
        return hashlib.sha256(head).hexdigest()[:16]

    def summary(self) -> dict[str, Any]:
        """Return everything but the words and vectors, ready for JSON."""
        return {
            "name": self.name,
            "words": len(self),
            "dim": self.dim,
            "keys_are": self.keys_are,
            **(asdict(self.statistics) if self.statistics else {}),
            "settings": asdict(self.settings) if self.settings else None,
            **with_codes(self.warnings),
            "engine": self.engine or "local",
        }
