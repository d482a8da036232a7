"""Fitting mappings between spaces, and scoring them on seen and unseen words (Conley and Kalita, 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click
import numpy as np
from typing_extensions import Unpack

from embsim.errors import CodedWarning, InputError
from embsim.io.saved.bundles import SAVED_MAPPING, save_mapping
from embsim.io.saved.results import MAPPING, MAPPINGS, Product, make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping.fitting import Method, fit, fit_generalised
from embsim.mapping.lexicon import Lexicon
from embsim.mapping.lmd import Accuracy, Examples, Retriever, accuracy
from embsim.mapping.mapping import Mapping
from embsim.mapping.network import Weights
from embsim.measures.shared_vocabulary import pair_rows
from embsim.option import declared
from embsim.progress import stage, status
from embsim.settings import Options, Settings, from_options
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, lexicon_from
from embsim.tasks.command import out_flag, task, task_command
from embsim.tasks.embed.embedding import engine_of, spaces_of
from embsim.tasks.map import JointMapOptions, MapOptions, MethodOptions
from embsim.tasks.map.view import MappingsView
from embsim.tasks.results import NOT_JSON, OPTIONAL, Result, check_out, saved

_WORDS_WATCHED = 1000
_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT = 1500
_FEWEST_WORDS = 5


@dataclass(frozen=True)
class Epoch:
    """Scored by cosine retrieval, on at most 1,000 seen and 1,000 unseen words."""

    loss: float
    train: Accuracy
    test: Accuracy


@dataclass(frozen=True)
class MappingFit(Result):
    command = "map"
    view_type = MappingsView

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

    def _save(self, folder: Location, overwrite: bool) -> Location:
        _save_mappings({MAPPING: self.mapping}, folder, overwrite)
        return self._save_report(folder, overwrite, Product.MAPPINGS)


@dataclass(frozen=True)
class _JointFits(Result):
    command = "map"
    view_type = MappingsView

    mappings: tuple[MappingFit, ...]
    warnings: tuple[str, ...]
    engine: str

    def _save(self, folder: Location, overwrite: bool) -> Location:
        by_path = {f"{MAPPINGS}/{fitted.source.replace('/', '_')}": fitted.mapping for fitted in self.mappings}
        _save_mappings(by_path, folder, overwrite)
        return self._save_report(folder, overwrite, Product.MAPPINGS)


@task
def fit_mapping(
    source: Source,
    target: Source,
    dictionary: Dictionary | None = None,
    *,
    test_dictionary: Dictionary | None = None,
    out: PathLike | None = None,
    **options: Unpack[MapOptions],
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
    if (options["centre"] or options["scale"]) and options["method"] != "procrustes":
        raise InputError("`centre` and `scale` go with `method='procrustes'`.")
    if options["em"] == "soft" and options["method"] != "noise-aware":
        raise InputError("`em` goes with `method='noise-aware'`.")
    lexicons = [lexicon_from(given, options) for given in (dictionary, test_dictionary)]
    folder = None if out is None else Location.of(out)
    if folder:
        require_no_other_products(folder, Product.MAPPING)
        SAVED_MAPPING.require_free(folder, options["overwrite"])
    a, b = spaces_of([source, target], options)
    result = _fit_and_score(a, b, lexicons, options)
    if options["both_directions"]:
        backwards = [lexicon and lexicon.oriented(a, b)[0].reversed() for lexicon in lexicons]
        result = replace(result, reverse=_fit_and_score(b, a, backwards, options))
    if folder:
        make_room(folder, Product.MAPPING, SAVED_MAPPING, [folder], options["overwrite"])
        save_mapping(result.mapping, folder)
    return result


@task
def fit_joint_mappings(
    sources: Sequence[Source],
    target: Source,
    dictionaries: Sequence[Dictionary] = (),
    *,
    test_dictionaries: Sequence[Dictionary] = (),
    **options: Unpack[JointMapOptions],
) -> tuple[MappingFit, ...]:
    """Map each source into the target through the consensus of all the spaces, by generalised Procrustes.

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
    if {len(dictionaries), len(test_dictionaries)} - {0, len(sources)}:
        raise InputError(f"Give one dictionary for each of the {len(sources)} sources, in their order.")
    training = [lexicon_from(given, options) for given in dictionaries] or [None] * len(sources)
    testing = [lexicon_from(given, options) for given in test_dictionaries] or [None] * len(sources)
    *spaces, pivot = spaces_of([*sources, target], options)
    seed = from_options(Settings, options).seed
    splits = [
        _Split.of(space, pivot, seen, unseen, seed)
        for space, seen, unseen in zip(spaces, training, testing, strict=True)
    ]
    fitted = fit_generalised(spaces, pivot, [split.train for split in splits])
    return tuple(
        _scored(weights, "generalised-procrustes", space, pivot, split, options["retrieval"])
        for weights, space, split in zip(fitted, spaces, splits, strict=True)
    )


@task_command(MapOptions, MappingsView)
@click.argument("sources", metavar="SOURCE [SOURCE ...]", nargs=-1, required=True)
@click.argument("target")
@click.option("--dictionary", metavar="FILE", multiple=True, help="Training pairs; one file for each source.")
@click.option("--test-dictionary", metavar="FILE", multiple=True, help="[default: hold out a fifth of the words]")
@out_flag()
def command(
    sources: Sequence[str],
    target: str,
    dictionary: Sequence[str],
    test_dictionary: Sequence[str],
    out: str | None,
    **options: Any,
) -> Result:
    if max(len(dictionary), len(test_dictionary)) > len(sources):
        raise click.UsageError("There are more dictionaries than sources.")
    check_out(MappingFit, out, options, Product.MAPPINGS)
    if len(sources) == 1:
        if out is not None:
            SAVED_MAPPING.require_free(Location.of(out) / MAPPING, bool(options.get("overwrite")))
        training, testing = (files[0] if files else None for files in (dictionary, test_dictionary))
        return saved(fit_mapping(sources[0], target, training, test_dictionary=testing, **options), out, options)
    for name in declared(MethodOptions):
        if options.pop(name, "procrustes") != "procrustes":
            raise InputError(f"Several sources are mapped by generalised Procrustes, without `{name}`.")
    fits = fit_joint_mappings(sources, target, dictionary, test_dictionaries=test_dictionary, **options)
    warnings = tuple(dict.fromkeys(warning for fitted in fits for warning in fitted.warnings))
    engine = "spark" if any(fitted.engine == "spark" for fitted in fits) else "local"
    return saved(_JointFits(fits, warnings, engine), out, options)


@dataclass(frozen=True)
class _Split:
    train: Examples
    test: Examples
    warnings: list[CodedWarning]

    @classmethod
    def of(cls, source: Space, target: Space, training: Lexicon | None, testing: Lexicon | None, seed: int) -> "_Split":
        """Without a test dictionary, some source words are held out with all their translations."""
        train, warnings = _examples(source, target, training)
        if testing:
            test, more_warnings = _examples(source, target, testing)
            warnings += more_warnings
            seen = len(np.intersect1d(train.source_rows, test.source_rows))
            if seen:
                text = (
                    f"{seen:,} test words are also in the training dictionary, which inflates the score. Remove them."
                )
                warnings.append(CodedWarning("test-words-seen", text))
        else:
            words = np.random.default_rng(seed).permutation(np.unique(train.source_rows))
            if len(words) < _FEWEST_WORDS:
                raise InputError(f"Only {len(words)} words of {source.name} are paired, too few to hold any out.")
            held = min(round(len(words) * _HELD_OUT_SHARE), _MOST_HELD_OUT)
            train, test = train.of_words(words[held:]), train.of_words(words[:held])
        if len(train) < source.dim:
            text = (
                f"{len(train):,} pairs cannot pin down a mapping of {source.dim} dimensions, so it will translate "
                "other words poorly. Give a larger dictionary, or lower `dim`."
            )
            warnings.append(CodedWarning("few-training-pairs", text))
        return cls(train, test, warnings)


def _examples(source: Space, target: Space, lexicon: Lexicon | None) -> tuple[Examples, list[CodedWarning]]:
    if lexicon is None:
        shared, warnings = pair_rows(source, target)
        # The shared words may be of lower-cased copies, whose rows differ.
        return Examples(*Lexicon("", tuple(shared.word_pairs)).rows(source, target)), warnings
    lexicon, warnings = lexicon.oriented(source, target)
    source_rows, target_rows = lexicon.rows(source, target)
    if not len(source_rows):
        raise InputError(f"No pair of {lexicon.name} is in both {source.name} and {target.name}. Check its languages.")
    listed = {word if (row := source.find(word)) is None else row for word, _ in lexicon.pairs}
    return Examples(source_rows, target_rows, len(np.unique(source_rows)) / len(listed)), [*lexicon.warnings, *warnings]


def _fit_and_score(source: Space, target: Space, lexicons: Sequence[Lexicon | None], options: Options) -> MappingFit:
    seed = from_options(Settings, options).seed
    split = _Split.of(source, target, lexicons[0], lexicons[1], seed)
    rng = np.random.default_rng(seed)
    watched = [
        part.of_words(rng.permutation(np.unique(part.source_rows))[:_WORDS_WATCHED])
        for part in (split.train, split.test)
    ]
    retriever = Retriever.of(target.vectors)
    epochs: list[Epoch] = []

    def record(weights: Weights, loss: float) -> None:
        epochs.append(Epoch(loss, *(_accuracy(Mapping(weights, ""), source, part, retriever) for part in watched)))
        status(f"Epoch {len(epochs)}: loss {loss:.3f}")

    with stage(f"Mapping {source.name} to {target.name}"):
        weights = fit(source, target, split.train, from_options(Method, options), seed, record)
        result = _scored(weights, options["method"], source, target, split, options["retrieval"])
    return replace(result, epochs=tuple(epochs))


def _scored(weights: Weights, method: str, source: Space, target: Space, split: _Split, retrieval: str) -> MappingFit:
    mapping = Mapping(weights, method, (source.signature, target.signature))
    retriever = mapping.retriever(source, target, retrieval)
    train, test = (_accuracy(mapping, source, part, retriever) for part in (split.train, split.test))
    result = MappingFit(source.name, target.name, method, retrieval, train, test, mapping)
    warnings = (*source.warnings, *target.warnings, *split.warnings)
    return replace(result, warnings=warnings, engine=engine_of([source, target]))


def _accuracy(mapping: Mapping, source: Space, examples: Examples, retriever: Retriever) -> Accuracy:
    rows, golds = examples.golds()
    return accuracy(mapping.apply(source.vectors[rows]), golds, retriever, examples.coverage)


def _save_mappings(by_path: dict[str, Mapping], folder: Location, overwrite: bool) -> None:
    """Save each under its path within the folder, in place of what an earlier `map` left there."""
    check_out(MappingFit, folder.url, {"overwrite": overwrite}, Product.MAPPINGS)
    make_room(folder, Product.MAPPINGS, SAVED_MAPPING, [folder / path for path in by_path], overwrite)
    for path, mapping in by_path.items():
        save_mapping(mapping, folder / path)
