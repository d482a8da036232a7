"""Ordering candidates by the measure that can be trusted at their size, without claiming more order than there is."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import Any

import click
from typing_extensions import Unpack

from embsim.errors import CodedWarning, InputError, code_of
from embsim.io.stores.locations import PathLike
from embsim.io.vectors.reading import Keys
from embsim.measures.frequency import Frequencies, jensen_shannon_margin
from embsim.measures.languages import same_language
from embsim.report.masking import Masker
from embsim.report.view import paragraph
from embsim.spaces.factorise import MIN_WORDS_PER_DIMENSION
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, unpacked
from embsim.tasks.command import dictionary_flag, keys_flag, out_flag, task, task_command
from embsim.tasks.compare import PairOptions
from embsim.tasks.compare.charts import ScoredPairs
from embsim.tasks.compare.pairs import Pair
from embsim.tasks.compare.run import Comparison, compare_inputs, inputs_to_compare, not_scored, require_scores
from embsim.tasks.compare.view import PAIR_LISTS, PairsView, scores_table
from embsim.tasks.results import check_out, saved

_FEWEST_TOKENS = 200
_UNEQUAL_SIZES = 2
_SAID_OF_PAIRS = ("mostly-chance", "different-languages", "no-relative", "small-word-sample", "dictionary-unused")


class RankingView(PairsView):
    @property
    def ranked_by(self) -> str | None:
        return self.result.get("ranked_by", "heldout")

    @cached_property
    def scored(self) -> ScoredPairs:
        return ScoredPairs(self.pairs, self.pairs, self.inputs(), self.ranked_by or "heldout")

    def similarity(self) -> Iterator[str]:
        best = self.pairs[0]
        if self.ranked_by == "heldout":
            yield from super().similarity()
        elif not self.ranked_by:
            yield f"No candidate can be called nearest to {best['a']}."
        else:
            how = "by word frequencies" if self.ranked_by == "jensen_shannon" else "relative to one domain"
            yield f"Nearest to {best['a']}, {how}, is {best['b']} ({best[self.ranked_by]:.3f})."
            if best["tied_with"]:
                yield f"Its lead is too small to tell it from {', '.join(best['tied_with'][:3])}."

    def terminal(self) -> list[str]:
        best = self.pairs[0]
        how = " by word frequencies" if self.ranked_by == "jensen_shannon" else ""
        verdict = f"Nearest to {best['a']}{how}: {best['b']}"
        if not self.ranked_by:
            verdict = f"No candidate can be called nearest to {best['a']}"
        elif best["tied_with"]:
            verdict += f", which cannot be told from {', '.join(best['tied_with'])}"
        places = {pair["b"]: str(place) for place, pair in enumerate(self.pairs, 1)}
        labels = [
            {"": places[pair["b"]], "candidate": pair["b"], "ties_with": " ".join(places[b] for b in pair["tied_with"])}
            for pair in self.pairs
        ]
        return [paragraph([f"{verdict}."]), scores_table(self.pairs, labels).to_text()]


@dataclass(frozen=True)
class Ranking(Comparison):
    command = "rank"
    view_type = RankingView

    ranked_by: str | None = None
    """The key of the score that orders `pairs`. None if no order can be trusted."""


@task
def rank(
    target: Source,
    *candidates: Source,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **options: Unpack[PairOptions],
) -> Ranking:
    """Score each candidate against the target, best first: by `heldout`, or by word frequencies if text is scarce.

    Parameters
    ----------
    target, *candidates : path, URL, table, list of texts, matrix, Space or KeyedVectors
        The candidates may also come as one list, as a dict that names them, or as one table with `group_by`.
    dictionary, keys, out
        As for `compare`.

    Examples
    --------
    >>> embsim.rank("scipy-1.txt", "wikipedia.txt", "scipy-2.txt").pairs[0].b
    'scipy-2'
    """
    sources = unpacked(candidates)
    if not sources:
        raise InputError("A ranking needs a target and at least one candidate.")
    check_out(Ranking, out, options, None, *(PAIR_LISTS if options["clean_dictionary"] else ()))
    inputs = inputs_to_compare((target, *sources), keys, options, undivided=1)
    comparison, spaces = compare_inputs(inputs, [(0, place) for place in range(1, len(inputs))], dictionary, options)
    target_space = spaces[0]
    by_name = {space.name: space for space in spaces[1:] if space is not None}
    standings = _Standings(None, ())
    if target_space is not None:
        standings = _standings(
            target_space, by_name, comparison.pairs, dictionary is not None, options["show_personal"]
        )
    require_scores(replace(comparison, pairs=standings.pairs), spaces)
    return saved(_ranking(comparison, standings, [space for space in spaces if space is not None]), out, options)


@task_command(PairOptions, RankingView)
@click.argument("target")
@click.argument("candidates", metavar="CANDIDATE ...", nargs=-1, required=True)
@dictionary_flag
@keys_flag
@out_flag()
def command(target: str, candidates: tuple[str, ...], **options: Any) -> Ranking:
    return rank(target, *candidates, **options)


@dataclass(frozen=True)
class _Standings:
    ranked_by: str | None
    pairs: tuple[Pair, ...]
    warnings: tuple[CodedWarning, ...] = ()


def _standings(
    target: Space, candidates: Mapping[str, Space], scored: Sequence[Pair], is_translated: bool, show_personal: bool
) -> _Standings:
    """A space may hold word counts alone. `scored` has the pairs whose spaces could be compared."""
    pairs = {pair.b: pair for pair in scored}
    counted = [name for name, space in candidates.items() if _has_counts(target) and _has_counts(space)]
    foreign = {name for name, space in candidates.items() if not (is_translated or same_language(target, space))}
    words_a_dimension = [
        pair.shared / max(target.dim, candidates[pair.b].dim) for pair in scored if pair.b not in foreign
    ]
    lacks_a_space = bool(set(counted) - set(pairs) - foreign)
    is_thin = lacks_a_space or not words_a_dimension or median(words_a_dimension) < MIN_WORDS_PER_DIMENSION
    measure = "heldout"
    warnings = []
    if scored and all(pair.relative is not None for pair in scored) and set(counted) <= set(pairs):
        measure = "relative"
    elif is_thin and counted and not is_translated and set(pairs) <= set(counted):
        measure = "jensen_shannon"
        pairs = {name: pairs.get(name) or _pair_of_counts(target, candidates[name], show_personal) for name in counted}
        text = "There is too little text for heldout to order the candidates, so word frequencies do."
        warnings.append(CodedWarning("ranked-by-frequencies", text))

    def is_tied(first: Pair, second: Pair) -> bool:
        gap = abs(getattr(first, measure) - getattr(second, measure))
        if measure == "jensen_shannon":
            sides = (target, candidates[first.b], candidates[second.b])
            return gap <= jensen_shannon_margin(*(side.word_counts or {} for side in sides))
        return gap <= math.hypot(_interval_width(first, measure), _interval_width(second, measure)) / 2 + 1e-9

    ordered = sorted(pairs.values(), key=lambda pair: (pair.b in foreign, -getattr(pair, measure)))
    ranked = tuple(
        replace(pair, tied_with=tuple(other.b for other in ordered if other is not pair and is_tied(pair, other)))
        for pair in ordered
    )
    if ranked and ranked[0].b in foreign:
        text = f"{target.name} seems to be in another language than the candidates, so none wins. Give `dictionary`."
        return _Standings(None, ranked, (CodedWarning("different-languages", text),))
    if ranked and measure != "jensen_shannon" and ranked[0].heldout_interval[0] <= 0:
        return _Standings(
            None, ranked, (CodedWarning("no-winner", "No candidate scores clearly above 0, so none wins."),)
        )
    return _Standings(measure, ranked, tuple(warnings))


def _ranking(comparison: Comparison, standings: _Standings, spaces: Sequence[Space]) -> Ranking:
    """`spaces` has the target's first."""
    # What these say of cca and heldout would mislead, unless heldout is what decides.
    unsaid = {"not-scored", *map(code_of, standings.warnings)}
    if standings.ranked_by != "heldout":
        unsaid.add("mostly-chance")

    def said(warnings: Sequence[str]) -> tuple[str, ...]:
        return tuple(warning for warning in warnings if code_of(warning) not in unsaid)

    ranked_names = {pair.b for pair in standings.pairs}
    unscored = tuple(pair for pair in comparison.unscored if pair.b not in ranked_names)
    of_inputs = [warning for space in spaces for warning in space.warnings]
    notes = comparison.notes
    sizes = [space.statistics.tokens for space in spaces[1:] if space.statistics]
    if sizes and max(sizes) > _UNEQUAL_SIZES * min(sizes) and standings.ranked_by == "heldout":
        notes += (
            f"The candidates hold from {min(sizes):,} to {max(sizes):,} tokens, and heldout grows with size. "
            "`equal_size` or `relative` removes that.",
        )
    return Ranking(
        pairs=tuple(replace(pair, warnings=said(pair.warnings)) for pair in standings.pairs),
        unscored=unscored,
        inputs=tuple(space.summary() for space in spaces),
        warnings=(*standings.warnings, *_once_each(said([*of_inputs, *comparison.warnings])), *not_scored(unscored)),
        notes=notes,
        engine=comparison.engine,
        ranked_by=standings.ranked_by,
    )


def _has_counts(space: Space) -> bool:
    return sum((space.word_counts or {}).values()) >= _FEWEST_TOKENS


def _pair_of_counts(a: Space, b: Space, show_personal: bool) -> Pair:
    frequencies = Frequencies.of(a.word_counts or {}, b.word_counts or {})
    figures: dict[str, Any] = dict.fromkeys(("shared", "cca", "chance", "heldout", "heldout_interval"))
    figures["typical_a"], figures["typical_b"] = map(Masker(show_personal).mask_all, frequencies.typical_words())
    return Pair(a.name, b.name, correlations=(), jensen_shannon=frequencies.jensen_shannon(), **figures)


def _interval_width(pair: Pair, measure: str) -> float:
    """`relative` is `heldout` over a yardstick, and is taken to be as uncertain in proportion."""
    low, high = pair.heldout_interval
    return abs(getattr(pair, measure) / (pair.heldout or 1)) * (high - low)


def _once_each(warnings: Sequence[str]) -> Iterator[str]:
    """Yield the warnings, but only the first of those that are said of one pair after another."""
    distinct = list(dict.fromkeys(warnings))
    counts = Counter(map(code_of, distinct))
    for warning in distinct:
        code = code_of(warning)
        if code not in _SAID_OF_PAIRS or counts[code] == 1:
            yield warning
        elif code in counts:
            yield CodedWarning(code, f"{warning} The same goes for {counts.pop(code) - 1} more of the candidates.")
