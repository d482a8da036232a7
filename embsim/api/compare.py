"""The public functions that evaluate pairs: comparing and testing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, islice
from typing import Any

from embsim.api.embeddings import Embedding, embed_all, embed_corpus, engine_of
from embsim.api.evaluation import Reshuffling, evaluate_many, evaluate_pair
from embsim.api.inputs import Input, Source, in_groups, one_by_one, resolve
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary, lexicon_from
from embsim.api.names import unique_names
from embsim.api.pair import Pair, matches_the_paper
from embsim.api.permutation_test import PermutationTest, open_for_testing
from embsim.api.vector_inputs import Keys
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.bundles import SAVED_SPACE, save_space
from embsim.io.saved.results import JOINT, make_room, require_no_other_products
from embsim.io.stores.locations import Location, PathLike
from embsim.mapping.lexicon import Lexicon
from embsim.measures.joint import Joint, joint_cca
from embsim.measures.shared_vocabulary import matching_case, same_language
from embsim.options import (
    CleaningOptions,
    CompareOptions,
    EngineOptions,
    OutputOptions,
    PermutationOptions,
    RankOptions,
    ScoringOptions,
    Settings,
    check,
)
from embsim.pipeline.pair_tiles import PairJob
from embsim.progress import stage
from embsim.results import OPTIONAL, Result, require_free, saved
from embsim.spaces.factorise import TooFewWords, workable_options
from embsim.spaces.space import Space


@dataclass(frozen=True)
class Unscored:
    a: str
    b: str
    reason: str


@dataclass(frozen=True)
class Comparison(Result):
    command = "compare"

    pairs: tuple[Pair, ...]
    unscored: tuple[Unscored, ...]
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    """The summary of each space that could be built."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()
    joint: Joint | None = field(default=None, metadata=OPTIONAL)
    engine: str = "local"

    def save(self, folder: PathLike, *, overwrite: bool = False) -> str:
        self.save_joint_spaces(folder, overwrite)
        return super().save(folder, overwrite=overwrite)

    def save_joint_spaces(self, folder: PathLike, overwrite: bool) -> None:
        if not self.joint:
            return
        location = Location.of(folder)
        homes = [location / JOINT / space.name.replace("/", "_") for space in self.joint.spaces]
        require_free(self.command, folder, {"overwrite": overwrite})
        make_room(self.command, location, SAVED_SPACE, homes, overwrite)
        for space, home in zip(self.joint.spaces, homes, strict=True):
            save_space(space, home)


@accepts(CompareOptions, Settings, EngineOptions, OutputOptions)
def compare(
    *inputs: Source,
    dictionary: Dictionary | None = None,
    clean_dictionary: bool | str = False,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Comparison:
    """Score every pair of the inputs.

    Parameters
    ----------
    *inputs : path, URL, table, list of texts, matrix, Space or KeyedVectors
        Two or more corpora or spaces, or a dict that names them. With `group_by`, one table is enough.
    dictionary : path, or pairs of words, optional
        Pairs the words of two languages.
    clean_dictionary : bool, "hard" or "soft", default False
        Add the scores on the dictionary's pairs that fit, found by this kind of EM.
    keys : path or list, or one for each input, optional
        Names the rows of matrices, which are otherwise paired by their place.
    out : path or URL, optional
        A folder for the results and the report.

    Examples
    --------
    >>> [pair] = embsim.compare("scipy-1.txt", "wikipedia.txt", min_count=10, dim=50).pairs
    >>> pair.heldout < pair.one_domain / 2
    True
    """
    require_free("compare", out, settings)
    settings |= cleaning_options(clean_dictionary)
    joint = CompareOptions.of(settings).joint
    if out is not None and not joint:
        require_no_other_products(None, Location.of(out))
    if joint and dictionary is not None:
        raise InputError("`joint` pairs words by spelling. Across languages, map several sources into one target.")
    resolved = inputs_to_compare(inputs, keys, settings)
    if len(resolved) < 2:
        raise InputError("A comparison needs at least two inputs.")
    result, found = compare_inputs(resolved, list(combinations(range(len(resolved)), 2)), dictionary, settings)
    require_scores(result, found)
    spaces = [space for space in found if space]
    try:
        result = replace(
            result, joint=joint_cca(matching_case(spaces)[0], Settings.of(settings).seed) if joint else None
        )
    except InputError as error:
        result = replace(result, warnings=(*result.warnings, CodedWarning("no-joint-space", str(error))))
    return saved(result, out, settings)


@accepts(PermutationOptions, CleaningOptions, Settings, EngineOptions, OutputOptions)
def permutation_test(
    a: Source,
    b: Source,
    *,
    dictionary: Dictionary | None = None,
    clean_dictionary: bool | str = True,
    out: PathLike | None = None,
    **settings: Any,
) -> PermutationTest:
    """Test whether two corpora come from one domain.

    Parameters
    ----------
    a, b : path, URL, table or list of texts
        The corpora.
    dictionary : path, or pairs of words, optional
        Translate `b` word by word into the language of `a`.
    clean_dictionary : bool, "hard" or "soft", default True
        Translate only through the pairs that fit, found by this kind of EM.
    out : path or URL, optional
        A folder for the report. It keeps finished reshuffles too, so that a later run draws only new ones.

    Examples
    --------
    >>> embsim.permutation_test("scipy-1.txt", "wikipedia.txt", permutations=19, min_count=20, dim=10).different
    True
    """
    chosen, scoring = Settings.of(settings), ScoringOptions.of(settings | cleaning_options(clean_dictionary))
    inputs, lexicon = resolve([a, b], chosen, EngineOptions.of(settings)), lexicon_from(dictionary, chosen)
    folder = None if out is None else Location.of(out)
    require_free("test", out, settings)
    with open_for_testing(inputs) as corpora:
        first, second = (embed_corpus(each, halves=None) for each in corpora)
        reshuffling = Reshuffling(PermutationOptions.of(settings), lambda: nullcontext(corpora), folder)
        evaluation = evaluate_pair(first, second, scoring, chosen.seed, lexicon, reshuffling)
    if evaluation.test_failure:
        raise evaluation.test_failure
    assert evaluation.test
    return saved(evaluation.test, out, settings)


def cleaning_options(clean_dictionary: bool | str) -> dict[str, Any]:
    """In Python, the kind of EM may stand for True."""
    if not isinstance(clean_dictionary, str):
        return {"clean_dictionary": bool(clean_dictionary)}
    check({"em": clean_dictionary})
    return {"clean_dictionary": True, "em": clean_dictionary}


def not_scored(unscored: Sequence[Unscored]) -> Iterator[CodedWarning]:
    return (CodedWarning("not-scored", f"Not scored: {why}") for why in dict.fromkeys(each.reason for each in unscored))


def require_scores(result: Comparison, spaces: Sequence[Space | None]) -> None:
    if result.pairs:
        return
    reasons = list(dict.fromkeys(each.reason for each in result.unscored))
    counted = [each for each in spaces if each is not None and each.word_counts]
    if len(counted) == len(spaces) and not all(counted):  # advice for one corpus may not suit them all
        causes = (
            re.sub(r"\s(`min_count=\d+` with `dim=\d+` would work|No settings would).*", "", why) for why in reasons
        )
        reasons = [*islice(causes, 3), workable_options(counted)]
    raise InputError("\n".join(reasons))


def inputs_to_compare(
    sources: Sequence[Source], keys: Keys | None, values: dict[str, Any], whole: int = 0
) -> list[Input]:
    """The first `whole` of them are not divided into groups."""
    options = RankOptions.of(values)
    inputs = resolve(one_by_one(sources), Settings.of(values), EngineOptions.of(values), options.equal_size, keys)
    if not options.group_by:
        return inputs
    divided = [(each, group) for each in inputs[whole:] for group in in_groups(each, options.group_by)]
    names = unique_names([[e.name] for e in inputs[:whole]] + [[each.name, group.name] for each, group in divided])
    found = [*inputs[:whole], *(group for _, group in divided)]
    return [replace(each, name=name) for each, name in zip(found, names, strict=True)]


def compare_inputs(
    inputs: Sequence[Input], wanted: Sequence[tuple[int, int]], dictionary: Dictionary | None, values: dict[str, Any]
) -> tuple[Comparison, list[Space | None]]:
    """With each input's space. One that was too small has only its word counts, and one that failed is None."""
    settings, options = Settings.of(values), RankOptions.of(values)
    lexicon = lexicon_from(dictionary, settings)
    if options.clean_dictionary and not lexicon:
        raise InputError("`clean_dictionary` needs `dictionary`.")
    embeddings = embed_all(inputs, options.relative, options.equal_size, options.noise)
    spaces = [each.space for each in embeddings if isinstance(each, Embedding)]
    score = partial(_score, options, settings.seed, len(wanted) > 1)
    jobs, outcomes = [PairJob((a, b, "lexicon"), score) for a, b in wanted], list[Any]([None] * len(wanted))
    needed = {"lexicon": lexicon, **dict[Any, Any](enumerate(embeddings))}
    largest = max((space.vectors.nbytes for space in spaces), default=0)
    with stage("Scoring"):
        scored_on = evaluate_many(jobs, needed.get, largest, EngineOptions.of(values), outcomes.__setitem__)
    for outcome in outcomes:
        if not isinstance(outcome, Pair | InputError):
            raise outcome
    pairs = tuple(outcome for outcome in outcomes if isinstance(outcome, Pair))
    unscored = tuple(
        Unscored(inputs[a].name, inputs[b].name, str(outcome))
        for (a, b), outcome in zip(wanted, outcomes, strict=True)
        if isinstance(outcome, InputError)
    )
    warnings = [warning for space in spaces for warning in space.warnings]
    warnings += [warning for pair in pairs for warning in pair.warnings]
    warnings += not_scored(unscored)
    notes = []
    if spaces and all(map(matches_the_paper, spaces)):
        notes.append("At this size and these settings, Beyer et al. read a cca of 0.8 or more as one domain.")
    summaries = tuple(space.summary() for space in spaces)
    result = Comparison(pairs, unscored, summaries, tuple(dict.fromkeys(warnings)), tuple(notes))
    found = [
        e.space if isinstance(e, Embedding) else e.counted if isinstance(e, TooFewWords) else None for e in embeddings
    ]
    engine = "spark" if scored_on == "spark" else engine_of(each for each in found if each is not None)
    return replace(result, engine=engine), found


def _score(
    options: ScoringOptions, seed: int, among_others: bool, a: Embedding, b: Embedding, lexicon: Lexicon | None
) -> Pair:
    if not (lexicon and among_others and same_language(a.space, b.space)):
        return evaluate_pair(a, b, options, seed, lexicon).pair
    pair = evaluate_pair(a, b, options, seed).pair
    text = f"{pair.a} and {pair.b} seem to share a language, so they were paired without the dictionary."
    return replace(pair, warnings=(*pair.warnings, CodedWarning("dictionary-unused", text)))
