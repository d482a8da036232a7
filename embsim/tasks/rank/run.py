"""Ordering candidates by how near they are to a target, without claiming more order than there is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import click
from typing_extensions import Unpack

from embsim.errors import CodedWarning, InputError, code_of
from embsim.io.stores.locations import PathLike
from embsim.io.vectors.reading import Keys
from embsim.measures import similarity
from embsim.measures.catalogue import measure_called
from embsim.measures.likeness import NOTABLE_SHARE
from embsim.report.view import paragraph
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, unpacked
from embsim.tasks.command import dictionary_flag, keys_flag, out_flag, task, task_command
from embsim.tasks.compare import PairOptions
from embsim.tasks.compare.charts import ScoredPairs
from embsim.tasks.compare.order import is_tied, nearest_first, ordering_score
from embsim.tasks.compare.pairs import Pair
from embsim.tasks.compare.run import Comparison, compare_inputs, inputs_to_compare, require_scores
from embsim.tasks.compare.view import PAIR_LISTS, PairsView, scores_table, verdict_sentence
from embsim.tasks.results import check_out, saved

_SAID_OF_PAIRS = ("mostly-chance", "no-relative", "small-word-sample", "dictionary-unused", "too-small-for-vectors")


class RankingView(PairsView):
    @property
    def ranked_by(self) -> str | None:
        return self.result.get("ranked_by", "heldout")

    @cached_property
    def scored(self) -> ScoredPairs:
        return ScoredPairs(self.pairs, self.pairs, self.inputs(), self.ranked_by or "heldout")

    def similarity(self) -> Iterator[str]:
        yield from self._winner()
        if self.ranked_by:
            yield measure_called(self.ranked_by).about

    def terminal(self) -> list[str]:
        places = {pair["b"]: str(place) for place, pair in enumerate(self.pairs, 1)}
        labels = []
        for pair in self.pairs:
            ties = " ".join(places[name] for name in pair["tied_with"])
            labels.append({"": places[pair["b"]], "candidate": pair["b"], "ties_with": ties or None})
        return [paragraph(self.similarity()), scores_table(self.pairs, labels).to_text()]

    def _winner(self) -> Iterator[str]:
        best = self.pairs[0]
        if not self.ranked_by:
            yield f"No candidate can be called nearest to {best['a']}."
            return
        score = f"{measure_called(self.ranked_by).label} {best[self.ranked_by]:.3f}"
        yield f"Nearest to {best['a']} is {best['b']} ({score})."
        if best["tied_with"]:
            yield f"Its lead is too small to tell it from {', '.join(best['tied_with'])}."
        if "verdict" in best:
            yield verdict_sentence(best)


@dataclass(frozen=True)
class Ranking(Comparison):
    """`pairs` has the nearest candidate first. `ranked_by` is None if no order can be trusted."""

    command = "rank"
    view_type = RankingView


@task
def rank(
    target: Source,
    *candidates: Source,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **options: Unpack[PairOptions],
) -> Ranking:
    """Score each candidate against the target, nearest first. A small candidate is not put lower for its size.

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
    wanted = [(0, place) for place in range(1, len(inputs))]
    comparison, spaces = compare_inputs(inputs, wanted, dictionary, options, needs_vectors=False)
    require_scores(comparison, spaces)
    by_name = {space.name: space for space in spaces if space is not None}
    return saved(_ranking(comparison, by_name, options["relative"]), out, options)


@task_command(PairOptions, RankingView)
@click.argument("target")
@click.argument("candidates", metavar="CANDIDATE ...", nargs=-1, required=True)
@dictionary_flag
@keys_flag
@out_flag()
def command(target: str, candidates: tuple[str, ...], **options: Any) -> Ranking:
    return rank(target, *candidates, **options)


def _ranking(comparison: Comparison, spaces: dict[str, Space], prefers_relative: bool) -> Ranking:
    score = ordering_score(list(map(vars, comparison.pairs)), on_one_scale=True)
    if prefers_relative and all(pair.relative is not None for pair in comparison.pairs):
        score = "relative"
    by_name = {pair.b: pair for pair in comparison.pairs}
    ordered = [by_name[pair["b"]] for pair in nearest_first(list(map(vars, comparison.pairs)), score)]
    ranked = []
    for pair in ordered:
        rivals = (other.b for other in ordered if other is not pair and _are_tied(pair, other, score, spaces))
        ranked.append(replace(pair, tied_with=tuple(rivals)))

    best = ordered[0]
    has_winner = getattr(best, score) is not None and (score == "similarity" or best.heldout_interval[0] > 0)
    warnings = list(_once_each(comparison.warnings))
    if not has_winner:
        if score == "similarity":
            text = "No candidate has text of its own to score, so none wins. Give more text that the target lacks."
        else:
            text = "No candidate scores clearly above 0, so none wins. Give more text, or candidates that are nearer."
        warnings.insert(0, CodedWarning("no-winner", text))
    elif score == "heldout" and best.keys_are == "words" and len(ordered) > 1:
        text = (
            "The order goes by heldout, which favours candidates that were made from more text. For an order that does "
            "not, give the corpora themselves or embed them again; across languages, use `relative`."
        )
        warnings.insert(0, CodedWarning("ranked-by-heldout", text))
    ranking = Ranking(**vars(comparison))
    return replace(ranking, pairs=tuple(ranked), warnings=tuple(warnings), ranked_by=score if has_winner else None)


def _are_tied(first: Pair, second: Pair, score: str, spaces: dict[str, Space]) -> bool:
    """The target's own noise moves both similarities alike, so they are set against each other where they can be."""
    target, one, other = (spaces[name].profile for name in (first.a, first.b, second.b))
    is_whole = max(first.shared_text or 0, second.shared_text or 0) < NOTABLE_SHARE
    if score == "similarity" and is_whole and target and one and other:
        return similarity.is_tied(target, one, other)
    return is_tied(vars(first), vars(second), score)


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
