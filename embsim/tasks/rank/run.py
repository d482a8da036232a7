"""Ordering candidates by how near they are to a target, without claiming more order than there is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click
from typing_extensions import Unpack

from embsim.encoders.encoder import Encoder
from embsim.errors import CodedWarning, InputError, code_of
from embsim.io.stores.locations import PathLike
from embsim.io.vectors.reading import Keys
from embsim.measures import similarity
from embsim.measures.likeness import NOTABLE_SHARE
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, unpacked
from embsim.tasks.bridging import bridge_from
from embsim.tasks.command import dictionary_flag, keys_flag, out_flag, task, task_command
from embsim.tasks.compare.order import is_tied, nearest_first, ordering_score
from embsim.tasks.compare.pairs import Pair
from embsim.tasks.compare.run import Comparison, compare_inputs, inputs_to_compare, require_scores
from embsim.tasks.compare.view import PAIR_LISTS
from embsim.tasks.inputs import Input, with_text
from embsim.tasks.rank import RankOptions
from embsim.tasks.rank.view import RankingView
from embsim.tasks.results import OPTIONAL, check_out, saved

_WHY_DOCUMENTS = "Vectors are those of documents"
_SAID_OF_PAIRS = ("mostly-chance", "no-relative", "small-word-sample", "dictionary-unused", "too-small-for-vectors")


@dataclass(frozen=True)
class Ranking(Comparison):
    """`pairs` has the nearest candidate first. `ranked_by` is None if no order can be trusted."""

    command = "rank"
    view_type = RankingView

    features: str = "words"
    """What the order goes by: "words", "vectors" or "both"."""
    encoder: dict[str, str | None] | None = field(default=None, metadata=OPTIONAL)


@task
def rank(
    target: Source,
    *candidates: Source,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **options: Unpack[RankOptions],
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
    encoder = bridge_from(options, dictionary)
    if options.get("embedding_column") and not all(_has_text(source) for source in inputs):
        return saved(_ranking(_by_vectors_alone(inputs), {}, "vector_similarity", "vectors"), out, options)

    wanted = [(0, place) for place in range(1, len(inputs))]
    comparison, spaces = compare_inputs(
        inputs, wanted, dictionary, {**options, "encoder": encoder}, needs_vectors=False
    )
    require_scores(comparison, spaces)
    by_name = {space.name: space for space in spaces if space is not None}
    score, features = ordering_score(list(map(vars, comparison.pairs)), on_one_scale=True), "words"
    if options["relative"] and all(pair.relative is not None for pair in comparison.pairs):
        score = "relative"
    elif options.get("embedding_column") or (encoder and all(pair.coverage is None for pair in comparison.pairs)):
        comparison = _with_vectors(comparison, inputs, encoder)
        score, features = ("combined_similarity", "both") if score == "similarity" else ("vector_similarity", "vectors")
    ranking = _ranking(comparison, by_name, score, features)
    return saved(replace(ranking, encoder=encoder.described() if encoder else None), out, options)


@task_command(RankOptions, RankingView)
@click.argument("target")
@click.argument("candidates", metavar="CANDIDATE ...", nargs=-1, required=True)
@dictionary_flag
@keys_flag
@out_flag()
def command(target: str, candidates: tuple[str, ...], **options: Any) -> Ranking:
    return rank(target, *candidates, **options)


def _has_text(source: Input) -> bool:
    return with_text(source, _WHY_DOCUMENTS).read(quietly=True).schema.has_text


def _by_vectors_alone(inputs: Sequence[Input]) -> Comparison:
    from embsim.tasks.rank.by_vectors import SampledVectors, pair_by_vectors, vector_similarities

    corpora = [with_text(source, _WHY_DOCUMENTS) for source in inputs]
    samples = [SampledVectors.of(source, None) for source in corpora]
    found = zip(inputs[1:], vector_similarities(samples[0], samples[1:]), strict=True)
    pairs = tuple(pair_by_vectors(inputs[0].name, candidate.name, similarity) for candidate, similarity in found)
    warnings = tuple(warning for sample in samples for warning in sample.warnings)
    return Comparison(pairs, (), tuple(sample.summary for sample in samples), warnings, engine=corpora[0].engine.engine)


def _with_vectors(comparison: Comparison, inputs: Sequence[Input], encoder: Encoder | None) -> Comparison:
    from embsim.tasks.rank.by_vectors import SampledVectors, vector_similarities, with_vector_similarity

    corpora = {source.name: with_text(source, _WHY_DOCUMENTS) for source in inputs}
    names = [inputs[0].name, *(pair.b for pair in comparison.pairs)]
    target, *candidates = (SampledVectors.of(corpora[name], encoder) for name in names)
    pairs = map(with_vector_similarity, comparison.pairs, vector_similarities(target, candidates))
    return replace(comparison, pairs=tuple(pairs))


def _ranking(comparison: Comparison, spaces: dict[str, Space], score: str, features: str) -> Ranking:
    by_name = {pair.b: pair for pair in comparison.pairs}
    ordered = [by_name[pair["b"]] for pair in nearest_first([pair.figures() for pair in comparison.pairs], score)]
    ranked = []
    for pair in ordered:
        rivals = (other.b for other in ordered if other is not pair and _are_tied(pair, other, score, spaces))
        ranked.append(replace(pair, tied_with=tuple(rivals)))

    best = ordered[0]
    has_winner = getattr(best, score) is not None and (score.endswith("similarity") or best.heldout_interval[0] > 0)
    warnings = list(_once_each(comparison.warnings))
    if not has_winner:
        if score.endswith("similarity"):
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
    ranking = Ranking(**vars(comparison), features=features)
    return replace(ranking, pairs=tuple(ranked), warnings=tuple(warnings), ranked_by=score if has_winner else None)


def _are_tied(first: Pair, second: Pair, score: str, spaces: dict[str, Space]) -> bool:
    """The target's own noise moves both similarities alike, so they are set against each other where they can be."""
    is_whole = max(first.shared_text or 0, second.shared_text or 0) < NOTABLE_SHARE
    if score == "similarity" and is_whole:
        target, one, other = (spaces[name].profile for name in (first.a, first.b, second.b))
        if target and one and other:
            return similarity.is_tied(target, one, other)
    return is_tied(first.figures(), second.figures(), score)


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
