"""What Python's callers may pass for inputs and dictionaries, and what the inputs are called in results."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from embsim.errors import InputError
from embsim.io.in_memory import is_dict_of_vectors, is_list_of_strings
from embsim.io.stores.locations import Location, PathLike
from embsim.io.word_lists import read_dictionary
from embsim.mapping.lexicon import InducedPair, Lexicon
from embsim.settings import Options
from embsim.spaces.space import Space

Source = Any
"""A path or URL; a table, Series or list of texts; a matrix, dict of vectors, `Space` or `KeyedVectors`; or a dict that
names them."""
_FORMAT_SUFFIX = re.compile(
    r"(?<=.)\.(txt|text|jsonl?|ndjson|csv|tsv|parquet|arrow|orc|avro|xlsx|vec|bin|emb|kv|model|w2v|np[yz]|space"
    r"|gz|gzip|bz2|xz|zstd?)(\..*)?$",
    re.IGNORECASE,
)
_LIKE_A_PATH = re.compile(r"\w+://.*|[!-~]*[/\\*][!-~]*")
_BARE_NAME = re.compile(r"[\w.=-]+", re.ASCII)
_MOST_BARE_NAMES = 10
_ITEMS_JUDGED = 200


class _HasPairs(Protocol):
    @property
    def pairs(self) -> Sequence[tuple[str, str]]: ...


Dictionary = PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | _HasPairs


@dataclass(frozen=True, eq=False)
class Named:
    name: str
    source: Source


class Paths(tuple[str, ...]):
    """Strings that are known to be paths, as on the command line, and so are never taken for texts."""


def one_by_one(sources: Sequence[Source]) -> list[Source]:
    """Put a dict's values in its place, under its keys as their names, unless they are vectors."""
    singles: list[Source] = []
    for source in sources:
        if isinstance(source, Mapping) and not is_dict_of_vectors(source):
            singles += [Named(str(name), value) for name, value in source.items()]
        else:
            singles.append(source)
    return singles


def unpacked(sources: Sequence[Source]) -> Sequence[Source]:
    """Return the sources that were passed one by one or as one list. A list of texts or of tokens is one source."""
    return sources[0] if len(sources) == 1 and _lists_sources(sources[0]) else sources


def _lists_sources(source: Source) -> bool:
    if not isinstance(source, list | tuple) or isinstance(source, Paths):
        return isinstance(source, Paths)
    items = source[:: 1 + len(source) // _ITEMS_JUDGED]
    if any(isinstance(item, Mapping) and not is_dict_of_vectors(item) for item in items):
        return False
    if items and all(map(is_list_of_strings, items)):
        return not _are_tokens([string for item in items for string in item[:_ITEMS_JUDGED]])
    strings = [item for item in items if isinstance(item, str)]
    if not strings or any(item is not None and not isinstance(item, str | float) for item in items):
        return True
    # A few names of missing folders must give an error, and not be taken for a corpus of single words.
    may_be_bare = len(source) <= _MOST_BARE_NAMES
    paths = sum(_is_path(string) or (may_be_bare and bool(_BARE_NAME.fullmatch(string))) for string in strings)
    return 2 * paths >= len(strings)


def _is_path(text: str) -> bool:
    suffix = _FORMAT_SUFFIX.search(text)
    return bool(_LIKE_A_PATH.fullmatch(text) or (suffix and " " not in suffix[0]) or os.path.lexists(text))


def _are_tokens(strings: Sequence[str]) -> bool:
    """Tell words from sentences, also in scripts without spaces."""
    from embsim.corpus.tokenizers import TOKENIZERS

    sample = strings[:: 1 + len(strings) // _ITEMS_JUDGED]
    return 2 * sum(len(TOKENIZERS["unicode"].split(string)) <= 1 for string in sample) > len(sample)


def name_parts(source: Source) -> list[str]:
    """Return the folders above an input, then its own name. A bare pattern such as `*.txt` goes by its folder."""
    if not isinstance(source, str | os.PathLike):
        return [source.name if isinstance(source, Space | Named) else type(source).__name__.lower()]
    *folders, last = re.split(r"[/\\]+", str(Location.of(source)).rstrip("/"))
    parts = [*folders, _FORMAT_SUFFIX.sub("", last)]
    while len(parts) > 1 and glob.has_magic(parts[-1]) and not any(map(str.isalnum, parts[-1])):
        parts.pop()
    return [part for part in parts if part] or ["corpus"]


def unique_names(candidates: Sequence[Sequence[str]]) -> list[str]:
    """Name each input. Names that clash gain the folders that tell them apart, or else a number."""
    names = []
    for parts in candidates:
        rivals = [other for other in candidates if other[-1] == parts[-1] and other != parts]
        depth = 1
        while depth < len(parts) and any(other[-depth:] == parts[-depth:] for other in rivals):
            depth += 1
        names.append("/".join(parts[-depth:]))
    uses = Counter(names)
    taken = set(names)
    for position, name in enumerate(names):
        if uses[name] > 1:
            number = next(n for n in range(1, len(taken) + 2) if f"{name}-{n}" not in taken)
            names[position] = f"{name}-{number}"
            taken.add(names[position])
    return names


def lexicon_from(dictionary: Dictionary | None, options: Options) -> Lexicon | None:
    if dictionary is None:
        return None
    if isinstance(dictionary, str | os.PathLike):
        return read_dictionary(Location.of(dictionary), options.get("encoding"))
    pairs: Any = dictionary.items() if isinstance(dictionary, Mapping) else getattr(dictionary, "pairs", dictionary)
    entries = tuple(pairs)
    if not all(is_list_of_strings(entry) and len(entry) == 2 for entry in entries):
        raise InputError("A dictionary is a path, or pairs of strings.")
    origins = dict.fromkeys(entry.origin for entry in entries if isinstance(entry, InducedPair))
    warnings = tuple(warning for origin in origins for warning in origin.warnings("The dictionary"))
    return Lexicon("the dictionary", tuple((source, target) for source, target in entries), warnings)
