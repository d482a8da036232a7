"""Using a saved mapping, and scoring anyone's predictions by Language Model Distance (Conley and Kalita, 2020)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import click
import numpy as np

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.in_memory import is_dict_of_vectors, stack_vectors
from embsim.io.saved.bundles import read_mapping
from embsim.io.saved.results import MAPPING
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping import mapping as mappings
from embsim.mapping.lmd import Retriever
from embsim.mapping.options import TranslationOptions
from embsim.option import validated
from embsim.progress import log
from embsim.report.table import Table
from embsim.report.view import View
from embsim.spaces.space import Space
from embsim.tasks.arguments import Source
from embsim.tasks.command import task_command
from embsim.tasks.embed.run import load
from embsim.tasks.results import Result
from embsim.tasks.translate import TranslateOptions


class TranslationsView(View):
    def terminal(self) -> list[str]:
        translations = self.result["translations"].items()
        rows = ({"word": word, "into": " ".join(nearest) or "(not in the source)"} for word, nearest in translations)
        return [Table.of(rows).to_text(header=False)]


@dataclass(frozen=True)
class Translations(Result):
    command = "translate"
    view_type = TranslationsView

    translations: dict[str, tuple[str, ...]]


@task_command(TranslateOptions)
@click.argument("source")
@click.argument("target")
@click.argument("words", metavar="WORD ...", nargs=-1, required=True)
@click.option("--mapping", metavar="DIR", required=True, help="What `embsim map --out` saved.")
def command(source: str, target: str, words: tuple[str, ...], mapping: str, **given: Any) -> Translations:
    options = validated(TranslateOptions, given)
    k, retrieval = options.pop("k"), options.pop("retrieval")
    fitted = load_mapping(mapping)
    return Translations(fitted.translate(words, load(source, **options), load(target, **options), k, retrieval))


def load_mapping(folder: PathLike) -> mappings.Mapping:
    """Open a saved mapping, or the one in the results of `embsim map --out`.

    Examples
    --------
    >>> _ = embsim.fit_mapping("scipy-1.txt", "scipy-2.txt", out="halves.mapping", min_count=20, dim=30)
    >>> embsim.load_mapping("halves.mapping").method
    'procrustes'
    """
    location = Location.of(folder)
    return read_mapping(location / MAPPING if MAPPING in location.children() else location)


def lmd_accuracy(
    predicted: Any, truth: Any, model: Source, k: int = 1, *, retrieval: str = "cosine", pool: Any = None
) -> float:
    """Return the share of predicted vectors whose true word is among their k nearest in `model`.

    `truth` has, for each prediction, a word, a collection of words of which any counts, or the true vector.
    If both are dicts, they are paired by key.
    CSLS measures how crowded a word is against `pool`, the mapped source vocabulary; by default, `predicted`.

    Examples
    --------
    >>> colours = embsim.load(numpy.eye(3), keys=["red", "green", "blue"])
    >>> embsim.lmd_accuracy([[0.9, 0.1, 0], [0, 0.2, 0.8]], ["red", "green"], colours)
    0.5
    """
    validated(TranslationOptions, {"k": k, "retrieval": retrieval})
    space = load(model)
    vectors = _vectors(predicted, space, "predicted")
    if isinstance(predicted, Mapping) and isinstance(truth, Mapping):
        if not predicted.keys() <= truth.keys():
            raise InputError(f"{len(predicted.keys() - truth.keys()):,} keys of `predicted` are not in `truth`.")
        truth = [truth[key] for key in predicted]
    elif is_dict_of_vectors(truth):
        truth = stack_vectors(truth, "`truth`")
    truth = [truth] if isinstance(truth, str) else list(truth)
    if truth and isinstance(truth[0], float | np.floating):
        truth = [truth]
    if len(truth) != len(vectors):
        raise InputError(f"There are {len(vectors):,} predictions but {len(truth):,} truths.")
    retriever = Retriever.of(space.vectors)
    if all(np.asarray(true).dtype.kind == "f" and len(true) for true in truth):
        golds = retriever.nearest(_vectors(truth, space, "truth"), 1).tolist()
    else:
        golds = [_rows([true] if isinstance(true, str) else true, space) for true in truth]
    unknown = sum(not gold for gold in golds)
    if unknown:
        log.warning("%d of %d true words are not in the model, and count as misses.", unknown, len(golds))
    if retrieval == "csls":
        retriever = Retriever.of(space.vectors, vectors if pool is None else _vectors(pool, space, "pool"))
    return float(np.mean(retriever.ranks(vectors, golds) <= min(k, len(space))))


def _vectors(given: Any, space: Space, what: str) -> Floats:
    given = stack_vectors(given, f"`{what}`") if is_dict_of_vectors(given) else given
    vectors = np.atleast_2d(np.asarray(given, np.float32))
    if vectors.ndim != 2 or vectors.shape[1] != space.dim or not len(vectors) or not np.isfinite(vectors).all():
        raise InputError(f"`{what}` must be finite vectors of {space.dim} dimensions; its shape is {vectors.shape}.")
    return vectors


def _rows(words: Iterable[str], space: Space) -> list[int]:
    return sorted({row for word in words if (row := space.find(word)) is not None})
