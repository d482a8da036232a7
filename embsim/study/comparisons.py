"""A study's comparisons, spelled out as pairs of corpora with their dictionaries."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import product
from typing import Any

from embsim.settings import suggestion
from embsim.study.checking import section, validated
from embsim.study.schema import ComparisonEntry, PairOptions
from embsim.study.yaml_file import Place, YamlFile


@dataclass(frozen=True)
class PairEntry:
    a: str
    b: str
    days_ago: int
    """How much earlier `b` is taken."""
    dictionary: str | None
    reverse: bool
    options: PairOptions


def read_pairs(file: YamlFile, corpora: Mapping[str, Any]) -> tuple[PairEntry, ...]:
    pairs: dict[frozenset[tuple[str, int]], PairEntry] = {}
    for index, raw in enumerate(section(file, "comparisons", list)):
        for pair in _pairs(raw, ("comparisons", index), corpora, file):
            # A pair that is named again keeps its place and gains the new options.
            earlier = pairs.setdefault(key := frozenset({(pair.a, 0), (pair.b, pair.days_ago)}), pair)
            options = earlier.options.model_copy(update=pair.options.model_dump(exclude_unset=True))
            pairs[key] = replace(earlier, options=options)
    return tuple(pairs.values())


def _pairs(raw: Any, place: Place, corpora: Mapping[str, Any], file: YamlFile) -> Iterator[PairEntry]:
    comparison = validated(ComparisonEntry, raw, place, file)
    sides = {
        side: _matching(raw[side], (*place, side), corpora, file)
        for side in "ab"
        if isinstance(raw, dict) and isinstance(raw.get(side), str)
    }
    if not comparison or not all(sides.values()):
        return
    days_ago = comparison.days_ago or 0
    named = product(sides["a"], sides["b"]) if "b" in sides else zip(sides["a"], sides["a"], strict=True)
    wanted = [(a, b) for a, b in named if a != b or days_ago]
    if not wanted:
        file.complain(place, "pairs a corpus only with itself. Name another as b, or add days_ago.")
    options = PairOptions(**comparison.model_dump(exclude={"a", "b", "days_ago"}, exclude_unset=True))
    dictionaries = section(file, "dictionaries", dict)
    for a, b in wanted:
        if not (corpora[a] and corpora[b]):
            continue
        if days_ago and "{date" not in corpora[b][0].path:
            file.complain((*place, "days_ago"), f"needs {{date}} in the path of {b}.")
        source, target = corpora[a][0].language, corpora[b][0].language
        if None in (source, target) or source == target:
            yield PairEntry(a, b, days_ago, None, False, options)
        elif key := next((key for key in (f"{source}-{target}", f"{target}-{source}") if key in dictionaries), None):
            yield PairEntry(a, b, days_ago, dictionaries[key], key != f"{source}-{target}", options)
        else:
            languages = "-".join(sorted((source, target)))
            file.complain(place, f"needs a dictionary. Add {languages} under dictionaries, or narrow the pattern.")


def _matching(pattern: str, place: Place, corpora: Mapping[str, Any], file: YamlFile) -> list[str]:
    composed = partial(unicodedata.normalize, "NFC")
    found = [pattern] if pattern in corpora else [n for n in corpora if fnmatchcase(composed(n), composed(pattern))]
    if not found and corpora:
        file.complain(place, f"{pattern!r} matches no corpus. {suggestion(pattern, corpora)}")
    return found
