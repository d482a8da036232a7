"""Ordering candidate sources for a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from embsim.api.compare import (
    Comparison,
    cleaning_options,
    compare_inputs,
    inputs_to_compare,
    not_scored,
    require_scores,
)
from embsim.api.inputs import Source, is_list_of_inputs
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary
from embsim.api.ranking import rank_candidates
from embsim.api.vector_inputs import Keys
from embsim.errors import CodedWarning, InputError
from embsim.io.stores.locations import PathLike
from embsim.options import (
    EngineOptions,
    OutputOptions,
    RankOptions,
    Settings,
)
from embsim.results import require_free, saved

_UNEQUAL_SIZES = 2
_OF_PAIRS = ("mostly-chance", "different-languages", "no-relative", "small-word-sample", "dictionary-unused")


@dataclass(frozen=True)
class Ranking(Comparison):
    command = "rank"

    ranked_by: str | None = None
    """The key of the score that orders `pairs`. None if no order can be trusted."""


@accepts(RankOptions, Settings, EngineOptions, OutputOptions)
def rank(
    target: Source,
    *candidates: Source,
    dictionary: Dictionary | None = None,
    clean_dictionary: bool | str = False,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Ranking:
    """Score each candidate against the target, best first: by `heldout`, or by word frequencies if text is scarce.

    Parameters
    ----------
    target, *candidates : path, URL, table, list of texts, matrix, Space or KeyedVectors
        The candidates may also come as one list, as a dict that names them, or as one table with `group_by`.
    dictionary, clean_dictionary, keys, out
        As for `compare`.

    Examples
    --------
    >>> embsim.rank("scipy-1.txt", "wikipedia.txt", "scipy-2.txt").pairs[0].b
    'scipy-2'
    """
    if len(candidates) == 1 and is_list_of_inputs(candidates[0]):
        candidates = tuple(candidates[0])
    if not candidates:
        raise InputError("A ranking needs a target and at least one candidate.")
    settings |= cleaning_options(clean_dictionary)
    require_free("rank", out, settings)
    inputs = inputs_to_compare((target, *candidates), keys, settings, whole=1)
    result, (own, *others) = compare_inputs(inputs, [(0, at) for at in range(1, len(inputs))], dictionary, settings)
    spaces = {space.name: space for space in others if space is not None}
    if own is None or not (found := rank_candidates(own, spaces, result.pairs, dictionary is not None)).pairs:
        require_scores(replace(result, pairs=()), [own, *others])
    assert own is not None
    # What these say of cca and heldout would mislead, unless heldout is what decides.
    unsaid = {"not-scored", *(each.code for each in found.warnings)}
    unsaid |= {"mostly-chance"} if found.ranked_by != "heldout" else set()

    def kept(warnings: Sequence[str]) -> tuple[str, ...]:
        return tuple(each for each in warnings if getattr(each, "code", "") not in unsaid)

    unscored = tuple(each for each in result.unscored if each.b not in {pair.b for pair in found.pairs})
    of_inputs = (warning for space in (own, *spaces.values()) for warning in space.warnings)
    warnings = (*found.warnings, *_once_each(kept([*of_inputs, *result.warnings])), *not_scored(unscored))
    pairs = tuple(replace(pair, warnings=kept(pair.warnings)) for pair in found.pairs)
    summaries = tuple(space.summary() for space in (own, *spaces.values()))
    result = replace(result, pairs=pairs, unscored=unscored, warnings=warnings, inputs=summaries)
    sizes = [space.statistics.tokens for space in spaces.values() if space.statistics]
    if sizes and max(sizes) > _UNEQUAL_SIZES * min(sizes) and found.ranked_by == "heldout":
        note = (
            f"The candidates hold from {min(sizes):,} to {max(sizes):,} tokens, and heldout grows with size. "
            "`equal_size` or `relative` removes that."
        )
        result = replace(result, notes=(*result.notes, note))
    return saved(Ranking(**vars(result), ranked_by=found.ranked_by), out, settings)


def _once_each(warnings: Sequence[str]) -> Iterator[str]:
    """Of those that are said of one pair after another, the first."""
    distinct = list(dict.fromkeys(warnings))
    for warning in distinct:
        alike = [each for each in distinct if getattr(each, "code", None) == getattr(warning, "code", "")]
        if len(alike) < 2 or (code := getattr(warning, "code", "")) not in _OF_PAIRS:
            yield warning
        elif warning == alike[0]:
            yield CodedWarning(code, f"{warning} The same goes for {len(alike) - 1} more of the candidates.")
