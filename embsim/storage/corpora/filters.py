"""Which records have a column's value, and which are of some days."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from embsim.arrays import Mask
from embsim.options import ReadingOptions
from embsim.storage.corpora.times import days_of


def with_values(
    labels: Mapping[str, pa.Array],
    options: ReadingOptions,
    class_names: Mapping[str, Sequence[str]],
    partition_columns: Collection[str],
    rows: int,
) -> tuple[Mask, Mask]:
    """Return which records meet `where`, and which miss it only by capitals or spaces."""
    has_value, nearly_has_value = np.ones(rows, bool), np.ones(rows, bool)
    for column, asked in options.conditions.items():
        coded = labels[column].fill_null(b"").dictionary_encode()
        is_partition = column in partition_columns
        present = [_plain(value.decode(errors="replace"), is_partition) for value in coded.dictionary.to_pylist()]
        wanted = {_plain(_class_name(value, class_names.get(column, ())), is_partition) for value in asked}
        loosely_wanted = {value.strip().casefold() for value in wanted}
        codes = coded.indices.to_numpy()
        has_value &= np.array([value in wanted for value in present], bool)[codes]
        nearly_has_value &= np.array([value.strip().casefold() in loosely_wanted for value in present], bool)[codes]
    return has_value, nearly_has_value & ~has_value


def on_days(
    labels: Mapping[str, pa.Array], options: ReadingOptions, day_first: bool | None, rows: int
) -> tuple[Mask, Mask]:
    """Return which records are of the `days`, and which have no time that can be read."""
    if not (options.day_range and options.time_column):
        return np.ones(rows, bool), np.zeros(rows, bool)
    first, last = map(np.datetime64, options.day_range)
    days = days_of(labels[options.time_column], day_first)
    return (days >= first) & (days <= last), np.isnat(days)


def _plain(value: str, is_partition: bool) -> str:
    """Spell a whole number as labels do. In a folder's name, Spark takes 03 for 3 too."""
    number = re.fullmatch(r"(-?\d{1,40})(\.0)?", value)
    if not number:
        return value
    return str(int(number[1])) if is_partition else number[1]


def _class_name(value: str, class_names: Sequence[str]) -> str:
    """A class may be asked for by its number too."""
    by_number = {str(number): name for number, name in enumerate(class_names)}
    return value if value in class_names else by_number.get(value, value)
