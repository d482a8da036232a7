"""How the keys of vectors are spelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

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
    """A number's plainest spelling, with all its digits: 1001 for 1001.0 or 1.001e3. Any other key stays as it is."""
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
