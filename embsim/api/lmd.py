"""Language Model Distance as a metric for anyone's predictions."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from embsim.api.embed import load
from embsim.api.in_memory import is_dict_of_vectors, stack_vectors
from embsim.api.inputs import Source
from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.mapping.lmd import Retriever
from embsim.options import check
from embsim.progress import log
from embsim.spaces.space import Space


def lmd_accuracy(
    predicted: Any, truth: Any, model: Source, k: int = 1, *, retrieval: str = "cosine", pool: Any = None
) -> float:
    """The share of predicted vectors whose true word is among their k nearest in `model`.

    `truth` has, for each prediction, a word, a collection of words of which any counts, or the true vector.
    If both are dicts, they are paired by key.
    CSLS measures how crowded a word is against `pool`, the mapped source vocabulary; by default, `predicted`.

    Examples
    --------
    >>> colours = embsim.load(numpy.eye(3), keys=["red", "green", "blue"])
    >>> embsim.lmd_accuracy([[0.9, 0.1, 0], [0, 0.2, 0.8]], ["red", "green"], colours)
    0.5
    """
    check({"k": k, "retrieval": retrieval})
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
    if all(np.asarray(each).dtype.kind == "f" and len(each) for each in truth):
        golds = retriever.nearest(_vectors(truth, space, "truth"), 1).tolist()
    else:
        golds = [_rows([each] if isinstance(each, str) else each, space) for each in truth]
    if unknown := sum(not gold for gold in golds):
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
