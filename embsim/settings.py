"""The settings that a run used: what was asked for, completed by defaults and by what was found in the data.

`embsim.options` has what can be asked for. A space keeps its settings, so a default here is also the value of a
setting that a stored space lacks. Those of a space are the ones of Beyer, Kauermann and Schütze (2020).
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, TypeVar

from embsim.errors import InputError

Group = TypeVar("Group")
Options = Mapping[str, Any]
"""Options that have been validated, by keyword."""
VECTOR_FORMATS = ("word2vec", "word2vec-binary", "fasttext", "gensim", "numpy", "vector-table")
ALL_DAYS = f"{date.min}..{date.max}"
NEXT_CONDITION = re.compile(r",(?=([^,=]+)=)")
"""In `where`, the comma that ends a condition."""
COMMA_IN_A_VALUE = "\x1f"
"""It stands for a comma that would be taken for one. No backslash is used, since a value may end in one."""


@dataclass(frozen=True)
class ReadSettings:
    """How files become documents, or vectors."""

    format: str = "auto"
    encoding: str | None = None
    max_vocab: int | None = None
    key_column: str | None = None
    vector_column: str | None = None
    allow_pickle: bool = False
    tokenizer: str = "gensim"
    text_column: str | None = None
    embedding_column: str | None = None
    delimiter: str | None = None
    quoting: str = "auto"
    no_header: bool = False
    document_column: str | None = None
    document_per_file: bool = False
    find_documents: bool = False
    found_documents: str | None = None
    """Never asked for. It is "column", "file" or "record" if `find_documents` found that to make a document."""
    id_scope: str = "auto"
    where: str | None = None
    time_column: str | None = None
    days: str | None = None
    takes_garbled: bool = False
    """Never asked for. A monitor reads mojibake, which is otherwise refused, so as to say when it began."""
    seed: int = 0

    def __post_init__(self) -> None:
        _ = self.conditions, self.day_range  # each refuses what it cannot parse

    @property
    def by_document(self) -> bool:
        """Whether documents move as one in samples and reshuffles, and not lines."""
        return self.joins_records or self.found_documents is not None

    @property
    def joins_records(self) -> bool:
        """Whether a document can have several records."""
        return self.document_per_file or self.document_column is not None

    @property
    def label_columns(self) -> list[str]:
        """The columns that are read beside the text."""
        names = (self.document_column, self.time_column, *self.conditions)
        return [name for name in names if name is not None]

    @property
    def conditions(self) -> dict[str, list[str]]:
        """By column, the values of which a record must have one."""
        conditions: dict[str, list[str]] = {}
        for condition in NEXT_CONDITION.split(self.where)[::2] if self.where else ():
            column, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"`where` takes COLUMN=VALUE, not {condition!r}.")
            conditions.setdefault(column, []).append(value.replace(COMMA_IN_A_VALUE, ","))
        return conditions

    @property
    def day_range(self) -> tuple[date, date] | None:
        if self.days is None:
            return None
        if self.time_column is None:
            raise InputError("`days` needs `time_column`.")
        first, _, last = self.days.partition("..")
        try:
            return date.fromisoformat(first), date.fromisoformat(last or first)
        except ValueError:
            raise InputError(f"`days` takes YYYY-MM-DD or two such with .. between, not {self.days!r}.") from None


@dataclass(frozen=True)
class Settings(ReadSettings):
    """How files become a space."""

    min_count: int = 50
    window: int = 5
    smoothing: float = 0.75
    shift: float = 1.0
    dim: int = 100
    eig: float = 0.0
    drop_rare: bool = False
    model: str = "ppmi"
    epochs: int = 5
    workers: int = 1
    keep_duplicates: bool = False
    sample_tokens: int | None = None
    sample_index: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample_index and not self.sample_tokens:
            raise InputError("`sample_index` picks one of several samples, so it needs `sample_tokens`.")

    def changed(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        return {name: value for name, value in vars(self).items() if value != getattr(Settings, name)}


@dataclass(frozen=True)
class EngineSettings:
    engine: str = "auto"
    master: str | None = None

    def __post_init__(self) -> None:
        if self.master and self.engine == "local":
            raise InputError("`master` names a Spark, and `engine='local'` uses none. Leave one out.")


def from_options(group: type[Group], options: Options) -> Group:
    """Make a dataclass of settings from the options that it has fields for."""
    names = [field.name for field in fields(group)]  # type: ignore[arg-type]
    return group(**{name: options[name] for name in names if options.get(name) is not None})


def spell_where(conditions: Mapping[str, Any]) -> str:
    """Return `where` for columns that each have a value, or a list of values."""
    spelled = []
    for column, values in conditions.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            spelled.append(f"{column}=" + NEXT_CONDITION.sub(COMMA_IN_A_VALUE, str(value)))
    return ",".join(spelled)
