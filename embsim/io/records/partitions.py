"""Reading the columns that a table keeps in its paths: Hive's partitions, and a dataset's split."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote

from embsim.errors import InputError
from embsim.io.records.formats import format_by_name
from embsim.io.stores.listing import File, Partition
from embsim.io.stores.locations import Location
from embsim.settings import ReadSettings

_NULLS = ("", "__HIVE_DEFAULT_PARTITION__")
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]+)(\.0+)?")
_SPLIT = "split"
# The words by which Hugging Face tells the splits of a repository.
_SPLIT_BY_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}.*")


def with_partitions(files: Sequence[File]) -> list[File]:
    """Give each file the values that its folders name."""
    return [
        replace(file, partition=values_in_path(file.location.parent)) if "=" in file.location.url else file
        for file in files
    ]


@lru_cache(1024)  # a folder's files come one after the other
def values_in_path(folder: Location) -> Partition:
    """Return the column and value of each `column=value` in the path."""
    pairs = (name.split("=", 1) for name in str(folder).split("/") if "=" in name)
    return tuple((unquote(column), None if value in _NULLS else unquote(value)) for column, value in pairs)


def normalise_partitions(files: Sequence[File]) -> list[File]:
    """Spell partitions alike where the writers of a table disagree, as in `month=03` and `Month=3`.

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


def with_splits(files: Sequence[File], beside: Sequence[Location], root: Location) -> list[File]:
    """Give each table of a dataset its split. Only the names below `root` count."""
    saved_dicts = {location.parent for location in beside if location.name == "dataset_dict.json"}
    all_paths = " ".join(file.location.url.removeprefix(root.url) for file in files)
    if not saved_dicts and not _split_in(all_paths):
        return list(files)  # most corpora have no splits, and one search is quicker than judging each file
    tables = [file for file in files if format_by_name(file.location) and _SPLIT not in dict(file.partition)]
    splits = _splits_by_name(tables, root)
    for file in tables:
        if file.location.parent.parent in saved_dicts:
            splits[file] = file.location.parent.name
    return [
        replace(file, partition=(*file.partition, (_SPLIT, splits[file]))) if file in splits else file for file in files
    ]


def require_chosen_split(files: Sequence[File], options: ReadSettings) -> None:
    """Refuse to read held-out records along with others, unless `where` names the splits."""
    file_by_split = {dict(file.partition).get(_SPLIT) or "": file for file in files}
    held_out = [split for split in file_by_split if _split_in(split) in ("validation", "test")]
    if not held_out or len(file_by_split) == 1 or _SPLIT in options.conditions:
        return
    likely = next((split for split in file_by_split if _split_in(split) == "train"), held_out[0])
    every = ",".join(f"{_SPLIT}={split}" for split in sorted(file_by_split))
    raise InputError(
        f"{file_by_split[held_out[0]].location} is held-out data, and would be mixed with the dataset's other splits. "
        f"Name one split's files, or add `where='{_SPLIT}={likely}'`. To read them all, add `where='{every}'`."
    )


def _shortest(value: str | None) -> str | None:
    number = _WHOLE_NUMBER.fullmatch(value or "")
    return str(int(number[1])) if number else value


def _splits_by_name(tables: Sequence[File], root: Location) -> dict[File, str]:
    splits = {file: split for file in tables if (split := _split_in_path(file.location, root))}
    kinds = {_split_in(split) for split in splits.values()} - {None}
    # One such word may be chance, and `dev/` and `test/` beside `prod/` are no splits.
    is_dataset = len(kinds) > 1 and ("train" in kinds or len(splits) == len(tables))
    return splits if is_dataset else {}


def _split_in_path(file: Location, root: Location) -> str | None:
    shard = _SHARD.fullmatch(file.name)
    if shard and _split_in(shard[1]):
        return shard[1]  # whole, as in `test_matched`
    names = [name for name in str(file).removeprefix(str(root)).split("/") if "=" not in name]
    for name in reversed(names):
        split = _split_in(name)
        if split:
            return split
    return shard[1] if shard else None


def _split_in(name: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", name.lower())
    return next((_SPLIT_BY_WORD[word] for word in words if word in _SPLIT_BY_WORD), None)
