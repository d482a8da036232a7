"""Columns that a table keeps outside its files, as Hive and Spark do in the names of folders."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from embsim.storage.stores.listing import File, Partition

_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(files: Sequence[File]) -> list[File]:
    """The files, each with the values that its folders name."""
    return [replace(file, partition=_values_in_folders(file)) for file in files]


def _values_in_folders(file: File) -> Partition:
    folders = str(file.location).split("/")[:-1]
    named = (folder.split("=", 1) for folder in folders if "=" in folder)
    return tuple((name, None if value == _NULL else unquote(value)) for name, value in named)
