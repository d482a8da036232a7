"""From whatever a caller passes to something that gives a space."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from embsim.api.in_memory import as_arrow, as_matrix, is_dict_of_vectors, stack_vectors
from embsim.api.names import name_parts, unique_names
from embsim.api.vector_inputs import Keys, keys_for_each, loader_of_files, loader_of_table, with_keys
from embsim.engines.choice import Workload, adopt_spark_settings, choose_engine, start_engine
from embsim.errors import InputError
from embsim.io.records.folders import input_files
from embsim.io.records.splits import interpreter_seconds, text_bytes
from embsim.io.saved.bundles import SAVED_SPACE, load_space
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.io.vectors.columns import spell_keys
from embsim.io.vectors.models import is_model_folder, read_model
from embsim.io.vectors.reading import from_keyed_vectors
from embsim.io.vectors.rows import space_of_matrix
from embsim.options import EngineOptions, Settings
from embsim.progress import log, stage
from embsim.spaces.space import Space

if TYPE_CHECKING:
    from embsim.pipeline.corpus import Corpus
    from embsim.pipeline.reading import RecordSet, Texts

Source = Any
"""A path or URL; a table, Series or list of texts; a matrix, dict of vectors, `Space` or `KeyedVectors`; or a dict that
names them."""
_MOST_GROUPS = 100


@dataclass(frozen=True, eq=False)
class Named:
    name: str
    source: Source


@dataclass(frozen=True)
class SpaceInput:
    name: str
    load: Callable[[], Space]

    def space(self) -> Space:
        with stage(f"{self.name}: loading"):
            return replace(self.load(), name=self.name, engine=None)


@dataclass(frozen=True)
class CorpusInput:
    name: str
    origin: Any
    """Files, an Arrow table or a Spark DataFrame."""
    settings: Settings
    engine: EngineOptions = field(default_factory=EngineOptions)

    @property
    def files(self) -> tuple[File, ...]:
        return self.origin if isinstance(self.origin, tuple) else ()

    @property
    def is_spark_frame(self) -> bool:
        return hasattr(self.origin, "mapInArrow")

    @contextmanager
    def open(self) -> Iterator["Corpus"]:
        found = self.records(meanwhile=_load_pipeline)
        from embsim.pipeline.corpus import open_corpus

        settings = replace(self.settings, document_column=found.reading.options.document_column)
        with open_corpus(self.name, self.texts(found), settings, found.reading) as corpus:
            yield corpus

    def texts(self, found: "RecordSet") -> "Texts":
        from embsim.pipeline.reading import read_files

        return read_files(found.records.engine, self.files, found.reading) if self.files else found.texts()

    def records(
        self, also: Sequence[str] = (), all_columns: bool = False, meanwhile: Callable[[], object] = lambda: None
    ) -> "RecordSet":
        """`also` names further columns to read as labels."""
        engine = None if self.is_spark_frame else start_engine(self.engine, meanwhile)
        engine = engine.spilling() if engine and all_columns else engine
        from embsim.io.records.schema import infer_schema
        from embsim.pipeline.reading import RecordSet

        if engine and not self.files:
            found = RecordSet.of_table(self.name, engine, self.origin, self.settings, also)
        elif engine:
            reading = infer_schema(self.name, self.files, self.settings, also)
            found = RecordSet.of_files(self.name, engine, self.files, reading, all_columns)
        else:
            from embsim.engines.spark.dataframes import read_frame

            found = RecordSet(self.name, *read_frame(self.origin, self.name, self.settings, also, all_columns))
        for layout in found.reading.described():
            log.info("%s: read as %s", self.name, ", ".join(f"{key} {value!r}" for key, value in layout.items()))
        return found

    def reads_same_as(self, other: "Input") -> bool:
        if not isinstance(other, CorpusInput):
            return False
        return self.origin is other.origin or (bool(self.files) and self.files == other.files)


Input = SpaceInput | CorpusInput


def one_by_one(sources: Sequence[Source]) -> list[Source]:
    """A dict stands for its values, under its keys as their names, unless they are vectors."""
    singles: list[Source] = []
    for source in sources:
        if isinstance(source, Mapping) and not is_dict_of_vectors(source):
            singles += [Named(str(name), value) for name, value in source.items()]
        else:
            singles.append(source)
    return singles


def resolve(
    sources: Sequence[Source],
    settings: Settings,
    engine: EngineOptions | None,
    all_at_once: bool = False,
    keys: Keys | None = None,
) -> list[Input]:
    """Finds every input, so that a wrong path is reported before any work starts. `engine` is None if none is used."""
    adopt_spark_settings()
    if len(named := one_by_one(sources)) != len(sources):
        raise InputError("A dict that names this input must have just one entry.")
    names = unique_names([_name_parts(source) for source in named])
    sources = [each.source if isinstance(each, Named) else each for each in named]
    inputs: list[Input] = []
    for source, name, own_keys in zip(sources, names, keys_for_each(keys, len(names)), strict=True):
        earlier = (inputs[at] for at in range(len(inputs)) if sources[at] is source)
        found = replace(twin, name=name) if (twin := next(earlier, None)) else _resolve_one(source, name, settings)
        if isinstance(found, SpaceInput) and own_keys is not None:
            found = replace(found, load=partial(with_keys, found.load, own_keys, settings))
        if isinstance(found, CorpusInput) and settings.sample_tokens:
            # A corpus named again gives the next disjoint sample, like the paper's wiki1 and wiki2.
            index = settings.sample_index + sum(map(found.reads_same_as, inputs))
            found = replace(found, settings=replace(settings, sample_index=index))
        inputs.append(found)
    return on_one_engine(inputs, engine, all_at_once) if engine else inputs


def is_list_of_inputs(source: Source) -> bool:
    """Not a list of texts or of records."""
    if not isinstance(source, list | tuple):
        return False
    if any(isinstance(item, Mapping) and not is_dict_of_vectors(item) for item in source):
        return False
    return all(not isinstance(e, str) or " " not in e or "://" in e or os.path.lexists(e) for e in source)


def on_one_engine(inputs: Sequence[Input], options: EngineOptions, all_at_once: bool = False) -> list[Input]:
    """The inputs, with `auto` settled for all of them together. Unless `all_at_once`, two are open at a time."""
    corpora = [each for each in inputs if isinstance(each, CorpusInput)]
    sizes = sorted(
        (
            text_bytes(each.files) or (0 if each.is_spark_frame else getattr(each.origin, "nbytes", 0))
            for each in corpora
        ),
        reverse=True,
    )
    workload = Workload(
        text_bytes=sum(sizes),
        text_bytes_at_once=sum(sizes if all_at_once else sizes[:2]),
        interpreter_seconds=sum(interpreter_seconds(each.files, each.settings) for each in corpora),
        has_dataframe=any(each.is_spark_frame for each in corpora),
    )
    chosen = replace(options, engine=choose_engine(options, workload))
    return [replace(each, engine=chosen) if isinstance(each, CorpusInput) else each for each in inputs]


def with_text(found: Input, why: str) -> CorpusInput:
    if not isinstance(found, CorpusInput):
        raise InputError(f"{why}, and {found.name} is a finished space. Give its corpus.")
    return found


def in_groups(found: Input, column: str) -> list[Input]:
    """A corpus for each value of the column, largest first."""
    from embsim.pipeline.documents import NO_SEGMENT, take_census

    corpus = with_text(found, "`group_by` divides text")
    groups = take_census(corpus.records(also=[column]), column).segments
    if len(groups) > _MOST_GROUPS:
        raise InputError(f"{found.name} has {len(groups):,} values of {column!r}. Use at most {_MOST_GROUPS}.")
    others = [
        f"{key}={value}" for key, values in corpus.settings.conditions.items() if key != column for value in values
    ]

    def group(name: str) -> CorpusInput:
        where = ",".join([*others, f"{column}={'' if name == NO_SEGMENT else name}"])
        return replace(corpus, name=name, settings=replace(corpus.settings, where=where))

    return [group(name) for name in sorted(groups, key=lambda name: (-groups[name], name))]


def _resolve_one(source: Source, name: str, settings: Settings) -> Input:
    if isinstance(source, Space):
        return SpaceInput(name, lambda: source)
    if hasattr(type(source), "mapInArrow"):
        return CorpusInput(name, source, settings)
    if isinstance(source, str | os.PathLike):
        location = Location.of(source)
        return input_from_files(location, tuple(input_files(location)), name, settings)
    if is_dict_of_vectors(source):
        keys = spell_keys(name, source)
        return SpaceInput(name, lambda: space_of_matrix(name, stack_vectors(source, name), keys, settings.max_vocab))
    if (matrix := as_matrix(source)) is not None:
        return SpaceInput(name, lambda: space_of_matrix(name, matrix, None, settings.max_vocab))
    if (table := as_arrow(source, name)) is not None:
        load = loader_of_table(table, source, name, settings)
        return SpaceInput(name, load) if load else CorpusInput(name, table, settings)
    if hasattr(keyed := getattr(source, "wv", source), "index_to_key"):
        return SpaceInput(name, lambda: from_keyed_vectors(keyed, name, settings.max_vocab))
    raise InputError(f"A {type(source).__name__} is not an input. Give a path, a table, a list of texts or an array.")


def input_from_files(location: Location, files: tuple[File, ...], name: str, settings: Settings) -> Input:
    if SAVED_SPACE.is_at(location):
        return SpaceInput(name, lambda: load_space(location, name))
    if len(files) > 1 and is_model_folder(location.children()):
        return SpaceInput(name, lambda: read_model(location, name, settings.max_vocab))
    load = loader_of_files(location, files, name, settings)
    return SpaceInput(name, load) if load else CorpusInput(name, files, settings)


def _load_pipeline() -> None:
    from embsim.pipeline.embedding import load_driver_kernels

    import_module("pandas")  # Spark and Arrow both will
    load_driver_kernels()


def _name_parts(source: Source) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return name_parts(Location.of(source))
    return [source.name if isinstance(source, Space | Named) else type(source).__name__.lower()]
