"""Fitting, scoring, saving and loading mappings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from embsim.api.embeddings import embed_all, engine_of, succeeded
from embsim.api.inputs import Source, resolve
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary, lexicon_from
from embsim.api.training_pairs import split_examples
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.bundles import SAVED_MAPPING, read_mapping, save_mapping
from embsim.io.saved.results import MAPPING, make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping.fitting import fit, fit_generalised
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.lmd import Accuracy, Examples, Retriever, accuracy
from embsim.mapping.mapping import Mapping
from embsim.mapping.network import Weights
from embsim.options import EngineOptions, MappingOptions, OutputOptions, RetrievalOptions, Settings
from embsim.progress import stage, status
from embsim.results import NOT_JSON, OPTIONAL, Result, require_free
from embsim.spaces.space import Space

_WORDS_WATCHED = 1000


@dataclass(frozen=True)
class Epoch:
    """Scored by cosine retrieval, on at most 1,000 seen and 1,000 unseen words."""

    loss: float
    train: Accuracy
    test: Accuracy


@dataclass(frozen=True)
class MappingFit(Result):
    command = "map"

    source: str
    target: str
    method: str
    retrieval: str
    train: Accuracy
    test: Accuracy
    mapping: Mapping = field(compare=False, metadata=NOT_JSON)
    epochs: tuple[Epoch, ...] = field(default=(), repr=False)
    reverse: "MappingFit | None" = field(default=None, metadata=OPTIONAL)
    warnings: tuple[str, ...] = ()
    engine: str = "local"

    def save(self, folder: PathLike, *, overwrite: bool = False) -> str:
        save_mappings({MAPPING: self.mapping}, folder, overwrite)
        return super().save(folder, overwrite=overwrite)


def save_mappings(mappings: dict[str, Mapping], folder: PathLike, overwrite: bool) -> None:
    """Each is saved under its path within the folder, in place of what an earlier `map` left there."""
    location = Location.of(folder)
    require_free("map", folder, {"overwrite": overwrite})
    make_room("map", location, SAVED_MAPPING, [location / path for path in mappings], overwrite)
    for path, mapping in mappings.items():
        save_mapping(mapping, location / path)


@accepts(MappingOptions, RetrievalOptions, Settings, EngineOptions, OutputOptions)
def fit_mapping(
    source: Source,
    target: Source,
    dictionary: Dictionary | None = None,
    *,
    test_dictionary: Dictionary | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> MappingFit:
    """Map `source` into `target`, and score it on seen and unseen words.

    Parameters
    ----------
    source, target : path, URL, Spark DataFrame, Space or KeyedVectors
        Corpora are embedded first.
    dictionary : path, or pairs of words, optional
        Training pairs. Without it, words that are spelled alike are paired.
    test_dictionary : path, or pairs of words, optional
        Without it, a fifth of the source words is held out.
    out : path or URL, optional
        A folder to save the mapping in. The result's `save` writes a report too.

    Examples
    --------
    >>> fit = embsim.fit_mapping("scipy-1.txt", "scipy-2.txt", min_count=20, dim=30)
    >>> fit.test.lmd_accuracy[10] > 0.5
    True
    """
    chosen, options, retrieval = (
        Settings.of(settings),
        MappingOptions.of(settings),
        RetrievalOptions.of(settings).retrieval,
    )
    lexicons = [lexicon_from(each, chosen) for each in (dictionary, test_dictionary)]
    folder, overwrite = None if out is None else Location.of(out), OutputOptions.of(settings).overwrite
    if folder:
        require_no_other_products("fit_mapping", folder)
        SAVED_MAPPING.require_free(folder, overwrite)
    a, b = _spaces([source, target], chosen, EngineOptions.of(settings))
    result = _fit_and_score(a, b, lexicons, options, chosen.seed, retrieval)
    if options.both_directions:
        backwards = [each and each.oriented(a, b)[0].reversed() for each in lexicons]
        result = replace(result, reverse=_fit_and_score(b, a, backwards, options, chosen.seed, retrieval))
    if folder:
        make_room("fit_mapping", folder, SAVED_MAPPING, [folder], overwrite)
        save_mapping(result.mapping, folder)
    return result


@accepts(RetrievalOptions, Settings, EngineOptions)
def fit_joint_mappings(
    sources: Sequence[Source],
    target: Source,
    dictionaries: Sequence[Dictionary] = (),
    *,
    test_dictionaries: Sequence[Dictionary] = (),
    **settings: Any,
) -> tuple[MappingFit, ...]:
    """Generalised Procrustes: map each source into the target through the consensus of all the spaces.

    Parameters
    ----------
    sources, target
        As for `fit_mapping`.
    dictionaries, test_dictionaries : one for each source, optional

    Examples
    --------
    >>> fits = embsim.fit_joint_mappings(["scipy-2.txt", "wikipedia.txt"], "scipy-1.txt", min_count=20, dim=30)
    >>> fits[0].test.cosine > fits[1].test.cosine
    True
    """
    chosen, retrieval = Settings.of(settings), RetrievalOptions.of(settings).retrieval
    if {len(dictionaries), len(test_dictionaries)} - {0, len(sources)}:
        raise InputError(f"Give one dictionary for each of the {len(sources)} sources, in their order.")
    training, testing = (
        [lexicon_from(each, chosen) for each in given] or [None] * len(sources)
        for given in (dictionaries, test_dictionaries)
    )
    *spaces, pivot = _spaces([*sources, target], chosen, EngineOptions.of(settings))
    splits = [split_examples(s, pivot, a, b, chosen.seed) for s, a, b in zip(spaces, training, testing, strict=True)]
    fitted = fit_generalised(spaces, pivot, [train for train, _, _ in splits])
    return tuple(
        _scored(weights, "generalised-procrustes", space, pivot, split, retrieval)
        for weights, space, split in zip(fitted, spaces, splits, strict=True)
    )


def load_mapping(folder: PathLike) -> Mapping:
    """Open a saved mapping, or the one in the results of `embsim map --out`.

    Examples
    --------
    >>> _ = embsim.fit_mapping("scipy-1.txt", "scipy-2.txt", out="halves.mapping", min_count=20, dim=30)
    >>> embsim.load_mapping("halves.mapping").method
    'procrustes'
    """
    location = Location.of(folder)
    return read_mapping(location / MAPPING if MAPPING in location.children() else location)


def _spaces(sources: Sequence[Source], settings: Settings, engine: EngineOptions) -> list[Space]:
    return [succeeded(each).space for each in embed_all(resolve(sources, settings, engine))]


def _fit_and_score(
    source: Space, target: Space, lexicons: Sequence[Lexicon | None], options: MappingOptions, seed: int, retrieval: str
) -> MappingFit:
    split = split_examples(source, target, lexicons[0], lexicons[1], seed)
    rng = np.random.default_rng(seed)
    watched = [each.of_words(rng.permutation(np.unique(each.source_rows))[:_WORDS_WATCHED]) for each in split[:2]]
    retriever = Retriever.of(target.vectors)
    epochs: list[Epoch] = []

    def record(weights: Weights, loss: float) -> None:
        epochs.append(Epoch(loss, *(_accuracy(Mapping(weights, ""), source, each, retriever) for each in watched)))
        status(f"Epoch {len(epochs)}: loss {loss:.3f}")

    with stage(f"Mapping {source.name} to {target.name}"):
        weights = fit(source, target, split[0], options, seed, record)
        return replace(_scored(weights, options.method, source, target, split, retrieval), epochs=tuple(epochs))


def _scored(
    weights: Weights,
    method: str,
    source: Space,
    target: Space,
    split: tuple[Examples, Examples, list[CodedWarning]],
    retrieval: str,
) -> MappingFit:
    mapping = Mapping(weights, method, (source.signature, target.signature))
    retriever = mapping.retriever(source, target, retrieval)
    train, test = (_accuracy(mapping, source, each, retriever) for each in split[:2])
    warnings = (*source.warnings, *target.warnings, *split[2])
    return MappingFit(
        source.name,
        target.name,
        method,
        retrieval,
        train,
        test,
        mapping,
        warnings=warnings,
        engine=engine_of([source, target]),
    )


def _accuracy(mapping: Mapping, source: Space, examples: Examples, retriever: Retriever) -> Accuracy:
    rows, golds = examples.golds()
    return accuracy(mapping.apply(source.vectors[rows]), golds, retriever, examples.coverage)
