"""From what a caller passes as a dictionary to a `Lexicon`."""

import os
from collections.abc import Iterable, Mapping

from embsim.api.dictionary import InducedDictionary
from embsim.errors import InputError
from embsim.io.stores.locations import Location, PathLike
from embsim.io.word_lists import read_dictionary
from embsim.mapping.lexicon import InducedPair, Lexicon
from embsim.options import Settings

Dictionary = PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | InducedDictionary


def lexicon_from(dictionary: Dictionary | None, settings: Settings) -> Lexicon | None:
    if dictionary is None:
        return None
    if isinstance(dictionary, str | os.PathLike):
        return read_dictionary(Location.of(dictionary), settings.encoding)
    if isinstance(dictionary, InducedDictionary):
        dictionary = dictionary.pairs
    entries = tuple(dictionary.items() if isinstance(dictionary, Mapping) else dictionary)
    if not all(
        isinstance(entry, tuple | list) and [isinstance(word, str) for word in entry] == [True] * 2 for entry in entries
    ):
        raise InputError("A dictionary is a path, or pairs of strings.")
    origins = dict.fromkeys(entry.origin for entry in entries if isinstance(entry, InducedPair))
    warnings = tuple(warning for origin in origins for warning in origin.warnings("The dictionary"))
    return Lexicon("the dictionary", tuple((source, target) for source, target in entries), warnings)
