"""Words with their vectors, and what is known of where they came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from embsim.arrays import Floats
from embsim.errors import with_codes
from embsim.options import Settings
from embsim.results import showing
from embsim.spaces.keys import plain_number
from embsim.text.accounting import Accounting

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
    input: Accounting = field(default_factory=Accounting)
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

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __getitem__(self, word: str) -> Floats:
        return self.vectors[self.index[word]]

    def __repr__(self) -> str:
        return f"<Space {self.name!r}: {len(self):,} {self.keys_are.split()[-1]}, {self.dim} dimensions>"

    def _repr_html_(self) -> str:
        return showing().as_html(self.summary())

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def find(self, word: str) -> int | None:
        """The word's row; failing that, the row of its commonest form in any case, or of an item's number."""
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

    def to_dict(self) -> dict[str, Any]:
        return self.summary()

    def to_pandas(self) -> Any:
        """The vectors, with the words as the index."""
        import pandas as pd

        return pd.DataFrame(self.vectors, list(self.words))

    def save(self, folder: Any, *, overwrite: bool = False) -> str:
        """Write what `embsim embed --out` writes, and give the path of the report."""
        return showing().save_space(self, folder, overwrite)

    def summary(self) -> dict[str, Any]:
        """Everything but the words and vectors, ready for JSON."""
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
