"""From whatever a caller passes to something that gives a space. Spark is imported only for corpora."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from embsim.api.names import name_parts, unique_names
from embsim.errors import EmbsimError, InputError
from embsim.progress import stage
from embsim.settings import VECTOR_FORMATS, Settings
from embsim.spaces.space import Space
from embsim.storage.listing import File, list_files
from embsim.storage.locations import Location
from embsim.storage.saved_space import SAVED_SPACE, load_space
from embsim.storage.vector_files import from_keyed_vectors, read_vectors
from embsim.storage.vector_formats import sniff

if TYPE_CHECKING:
    from embsim.spark.corpus import Corpus

Source = Any
"""A path or URL, a Spark DataFrame, a `Space`, or gensim `KeyedVectors`."""


@dataclass(frozen=True)
class SpaceInput:
    name: str
    load: Callable[[], Space]

    def space(self) -> Space:
        with stage(f"{self.name}: loading"):
            return replace(self.load(), name=self.name)


@dataclass(frozen=True)
class CorpusInput:
    name: str
    origin: Any
    """Files, or a DataFrame."""
    settings: Settings
    master: str | None = None

    @contextmanager
    def open(self) -> Iterator["Corpus"]:
        if not find_spec("pyspark"):
            raise EmbsimError("Reading a corpus needs Spark. Run `pip install pyspark`, or use spark-submit.")
        from embsim.spark.session import get_cluster

        cluster = get_cluster(self.master, meanwhile=_load_pipeline) if isinstance(self.origin, tuple) else None
        from embsim.spark.corpus import open_corpus
        from embsim.spark.reading import read_files, read_frame

        if cluster:
            texts = read_files(cluster, self.origin, self.settings)
        else:
            texts = read_frame(self.origin, self.name, self.settings)
        with open_corpus(self.name, texts, self.settings) as corpus:
            yield corpus

    def space(self) -> Space:
        with self.open() as corpus:
            from embsim.spark.embedding import build_space

            return build_space(corpus)

    def reads_same_as(self, other: "Input") -> bool:
        if not isinstance(other, CorpusInput):
            return False
        return self.origin is other.origin or (isinstance(self.origin, tuple) and self.origin == other.origin)


Input = SpaceInput | CorpusInput


def resolve(sources: Sequence[Source], settings: Settings, master: str | None = None) -> list[Input]:
    """Finds every input, so that a wrong path is reported before any work starts."""
    if "pyspark" in sys.modules:
        from embsim.spark.session import adopt_hadoop_settings

        adopt_hadoop_settings()
    names = unique_names([_name_parts(source) for source in sources])
    inputs: list[Input] = []
    for source, name in zip(sources, names, strict=True):
        found = resolve_one(source, name, settings, master)
        if isinstance(found, CorpusInput) and settings.sample_tokens:
            # A corpus named again gives the next disjoint sample, like the paper's wiki1 and wiki2.
            index = settings.sample_index + sum(map(found.reads_same_as, inputs))
            found = replace(found, settings=replace(settings, sample_index=index))
        inputs.append(found)
    return inputs


def resolve_one(source: Source, name: str, settings: Settings, master: str | None) -> Input:
    if isinstance(source, Space):
        return SpaceInput(name, lambda: source)
    if hasattr(source, "mapInArrow"):
        return CorpusInput(name, source, settings)
    if hasattr(keyed := getattr(source, "wv", source), "index_to_key"):
        return SpaceInput(name, lambda: from_keyed_vectors(keyed, name, settings.max_vocab))
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} is not an input. Give a path, a Spark DataFrame, a Space or KeyedVectors."
        )
    location = Location.of(source)
    return input_from_files(location, tuple(list_files(location)), name, settings, master)


def input_from_files(
    location: Location, files: tuple[File, ...], name: str, settings: Settings, master: str | None
) -> Input:
    if SAVED_SPACE.is_at(location):
        return SpaceInput(name, lambda: load_space(location, name))
    kind = sniff(files[0].location) if settings.format == "auto" else settings.format
    if kind not in VECTOR_FORMATS:
        return CorpusInput(name, files, settings, master)
    if len(files) > 1:
        raise InputError(f"{location} holds several files, and {files[0].location.name} is a vector file. Name one.")
    return SpaceInput(name, lambda: read_vectors(files[0].location, name, str(kind), settings))


def _load_pipeline() -> None:
    from embsim.spark.embedding import load_driver_kernels

    import_module("pandas")  # Spark and Arrow both will
    load_driver_kernels()


def _name_parts(source: Source) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return name_parts(Location.of(source))
    return [source.name if isinstance(source, Space) else type(source).__name__.lower()]
