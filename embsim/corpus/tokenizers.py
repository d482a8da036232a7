"""Tokenisers. Each is applied to the distinct pieces of a text, never to whole lines."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import offsets_of
from embsim.corpus.markup import without_markup

TOKEN_LISTS = pa.large_list(pa.large_string())
_LETTER_RUNS = re.compile(r"[^\W\d]+")
_NOT_LETTERS = (string.punctuation.replace("_", "") + string.digits).encode()
_CAPITAL_SIGMA = "Σ".encode()
# Python looks across these when it decides whether a capital sigma ends a word.
_CASE_IGNORABLE = b"'.:^`"
_MAY_BE_IN_A_WORD = np.isin(np.arange(256), [*string.ascii_letters.encode(), *_CASE_IGNORABLE, *range(0x80, 256)])
_GENSIM_SHORTEST, _GENSIM_LONGEST = 2, 15
_MOST_MARKS = 100
"""On one letter. No spelling has nearly as many, and normalising them takes quadratic time."""
_JOINERS = "\u200c\u200d"  # inside words in Persian and Indic scripts
_LATIN, _SOUTHEAST_ASIAN = "[a-z\xdf-\u024f]", "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_SEAM = re.compile(f"(?<={_LATIN})(?={_SOUTHEAST_ASIAN})|(?<={_SOUTHEAST_ASIAN})(?={_LATIN})")
_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")


@dataclass(frozen=True)
class Tokenizer:
    split: Callable[[str], list[str]]
    separators: bytes = b""
    """ASCII bytes that act as white space. Cutting at them first leaves far fewer distinct pieces."""
    plain_lengths: tuple[int, int] | None = None
    """A piece of ASCII letters and underscores is one lower-cased token if it begins with a letter and its length is in
    this range, and else none."""
    removes_markup: bool = False

    def tokens(self, text: str) -> list[str]:
        """Return the tokens that one text has in a corpus. `split` alone would leave markup in."""
        wording = self.wording(text.encode(errors="replace") + b"\n").decode()
        return self._split_normalised(wording)

    def wording(self, data: bytes) -> bytes | bytearray:
        """Return what is tokenised of these whole lines."""
        return without_markup(data) if self.removes_markup else data

    def split_each(self, pieces: pa.Array) -> pa.Array:
        """Return a list of tokens for each piece. Arrow takes the plain pieces, which in English are nearly all."""
        plain = is_token = np.zeros(len(pieces), bool)
        if self.plain_lengths:
            shortest, longest = self.plain_lengths
            lengths = np.asarray(pc.binary_length(pieces))
            plain = np.asarray(pc.ascii_is_alpha(pc.replace_substring(pieces, "_", "x")))
            is_token = plain & (lengths >= shortest) & (lengths <= longest) & ~np.asarray(pc.starts_with(pieces, "_"))
        lowered = pc.ascii_lower(pieces.filter(is_token))
        singles = pa.LargeListArray.from_arrays(offsets_of(is_token[plain]), lowered)
        # This is lazy, since a list of lists would keep the garbage collector busy.
        others = map(self._split_normalised, pieces.filter(~plain).to_pylist())
        both = pa.concat_arrays([singles, pa.array(others, TOKEN_LISTS, size=len(pieces) - len(singles))])
        return both.take(np.where(plain, np.cumsum(plain), len(singles) + np.cumsum(~plain)) - 1)

    def separators_for(self, text: bytes | bytearray) -> bytes:
        if _may_hold_final_sigma(text):
            return self.separators.translate(None, _CASE_IGNORABLE)
        return self.separators

    def _split_normalised(self, text: str) -> list[str]:
        if self.removes_markup and len(text) > _MOST_MARKS:
            text = _piled_marks().sub(r"\1", text)
        return self.split(unicodedata.normalize("NFC", text))


def _may_hold_final_sigma(text: bytes | bytearray) -> bool:
    first_byte, second_byte = _CAPITAL_SIGMA
    if first_byte not in text:
        return False
    data = np.frombuffer(text, np.uint8)
    places = 1 + np.flatnonzero(data[1:-1] == first_byte)
    return bool(((data[places + 1] == second_byte) & _MAY_BE_IN_A_WORD[data[places - 1]]).any())


def _split_like_gensim(text: str) -> list[str]:
    """Do as `gensim.corpora.wikicorpus.tokenize`, without the second it takes each worker to import gensim."""
    runs = _LETTER_RUNS.findall(text.lower())
    return [run for run in runs if _GENSIM_SHORTEST <= len(run) <= _GENSIM_LONGEST and run[0] != "_"]


def _split_any_script(text: str, parts_scripts: bool = False) -> list[str]:
    """Return runs of letters and marks, of any length. ICU's dictionaries cut up the scripts that use no spaces.

    ICU leaves a Latin word joined to the Thai beside it, unless this `parts_scripts` first.
    """
    # Lower-casing İ leaves a combining dot on the i, and soft hyphens are not part of a spelling.
    lowered = unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i").replace("\xad", ""))
    words, unspaced = _script_patterns()
    if not unspaced.search(lowered):
        return words.findall(lowered)
    if parts_scripts:
        lowered = _SEAM.sub(" ", lowered)
    return [word for run in words.findall(lowered) for word in (_segmented(run) if unspaced.search(run) else (run,))]


@cache
def _script_patterns() -> tuple[Any, Any]:
    import regex

    scripts = "".join(rf"\p{{{name}}}" for name in _UNSPACED_SCRIPTS)
    return regex.compile(rf"\p{{L}}(?:[{_JOINERS}]*[\p{{L}}\p{{M}}])*"), regex.compile(f"[{scripts}]")


@cache
def _piled_marks() -> Any:
    import regex

    return regex.compile(rf"(\p{{M}}{{{_MOST_MARKS}}})\p{{M}}*")


def _segmented(run: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")


TOKENIZERS = {
    "gensim": Tokenizer(_split_like_gensim, _NOT_LETTERS, (_GENSIM_SHORTEST, _GENSIM_LONGEST)),
    "whitespace": Tokenizer(str.split),
    "unicode": Tokenizer(_split_any_script, _NOT_LETTERS + b"_", (1, 2**31)),
    "prose": Tokenizer(
        partial(_split_any_script, parts_scripts=True), _NOT_LETTERS + b"_", (1, 2**31), removes_markup=True
    ),
}
