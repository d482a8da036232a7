"""Columns that a table keeps outside its files, as Hive and Spark do in the names of folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote

from embsim.storage.stores.listing import File, Partition
from embsim.storage.stores.locations import Location

_NULLS = ("", "__HIVE_DEFAULT_PARTITION__")
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]+)(\.0+)?")


def with_partitions(files: Sequence[File]) -> list[File]:
    """Each file gains the values that its folders name."""
    return [replace(file, partition=values_in_path(file.location.parent)) for file in files]


@lru_cache(1024)  # a folder's files come one after the other
def values_in_path(folder: Location) -> Partition:
    """Each `column=value` in the path gives a column its value."""
    pairs = (name.split("=", 1) for name in str(folder).split("/") if "=" in name)
    return tuple((unquote(column), None if value in _NULLS else unquote(value)) for column, value in pairs)


def with_one_spelling(files: Sequence[File]) -> list[File]:
    """Writers that share a table may disagree, as in `month=03` and `Month=3`. These files then agree.

    A column's numbers lose their leading zeros only if one of them is spelled in two ways, so zip codes keep theirs.
    """
    names: dict[str, str] = {}
    values: dict[str, set[str | None]] = defaultdict(set)
    partitions = dict.fromkeys(file.partition for file in files)
    for partition in partitions:
        for column, value in partition:
            name = names.setdefault(column.lower(), column)
            values[name].add(value)
    ambiguous = {name for name, spellings in values.items() if len(set(map(_shortest, spellings))) < len(spellings)}

    def respell(column: str, value: str | None) -> tuple[str, str | None]:
        name = names[column.lower()]
        return name, _shortest(value) if name in ambiguous else value

    respelled = {partition: tuple(respell(*pair) for pair in partition) for partition in partitions}
    if all(old == new for old, new in respelled.items()):
        return list(files)
    return [replace(file, partition=respelled[file.partition]) for file in files]


def _shortest(value: str | None) -> str | None:
    number = _WHOLE_NUMBER.fullmatch(value or "")
    return str(int(number[1])) if number else value
