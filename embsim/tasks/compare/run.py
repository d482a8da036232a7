"""Comparing every pair of some inputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Any

import click
from typing_extensions import Unpack

from embsim.engines.tiles import PairJob
from embsim.errors import CodedWarning, InputError
from embsim.io.saved.bundles import SAVED_SPACE, save_space
from embsim.io.saved.results import JOINT, Product, make_room
from embsim.io.stores.locations import Location, PathLike
from embsim.io.vectors.reading import Keys
from embsim.mapping.lexicon import Lexicon
from embsim.measures.evidence import Scoring
from embsim.measures.joint import Joint, joint_cca
from embsim.measures.languages import same_language
from embsim.measures.shared_vocabulary import matching_case
from embsim.options import asked_for
from embsim.progress import stage
from embsim.settings import EngineSettings, Options, Settings, from_options
from embsim.spaces.factorise import suggest_settings
from embsim.spaces.space import Space
from embsim.tasks.arguments import Dictionary, Source, lexicon_from, one_by_one, unique_names
from embsim.tasks.bridging import bridge_from, with_encoded_words
from embsim.tasks.command import dictionary_flag, keys_flag, out_flag, task, task_command
from embsim.tasks.compare import CompareOptions
from embsim.tasks.compare.order import ordering_score
from embsim.tasks.compare.pairs import (
    Pair,
    differing_settings,
    require_one_language,
    score_many,
    score_pair,
    scoring_from,
)
from embsim.tasks.compare.view import PAIR_LISTS, PairsView
from embsim.tasks.embed import run as embedding
from embsim.tasks.embed.embedding import Embedding, embed_all, engine_of
from embsim.tasks.inputs import Input, in_groups, resolve
from embsim.tasks.results import OPTIONAL, Result, check_out, plain, saved

_PAPER_TOKENS = range(30_000_000, 60_000_000)
"""The full-sized corpora of the paper's Table 1 hold 31M to 53M tokens."""
_ADVICE = re.compile(r"\s(`min_count=\d+` with `dim=\d+` would work|No settings would).*")


@dataclass(frozen=True)
class Unscored:
    a: str
    b: str
    reason: str


@dataclass(frozen=True)
class Comparison(Result):
    command = "compare"
    view_type = PairsView

    pairs: tuple[Pair, ...]
    unscored: tuple[Unscored, ...]
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    """The summary of each space that could be built."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()
    joint: Joint | None = field(default=None, metadata=OPTIONAL)
    engine: str = "local"
    ranked_by: str | None = None
    """The key of the score by which the pairs are put in order."""

    def to_dict(self) -> dict[str, Any]:
        content = plain(replace(self, joint=self.joint and replace(self.joint, spaces=())))
        content.get("joint", {}).pop("spaces", None)
        return content

    def _save(self, folder: Location, overwrite: bool) -> Location:
        if not self.joint:
            return super()._save(folder, overwrite)
        places = [folder / JOINT / space.name.replace("/", "_") for space in self.joint.spaces]
        check_out(type(self), folder.url, {"overwrite": overwrite}, Product.JOINT_SPACES)
        make_room(folder, Product.JOINT_SPACES, SAVED_SPACE, places, overwrite)
        for space, place in zip(self.joint.spaces, places, strict=True):
            save_space(space, place)
        return self._save_report(folder, overwrite, Product.JOINT_SPACES)


@task
def compare(
    *inputs: Source,
    dictionary: Dictionary | None = None,
    keys: Keys | None = None,
    out: PathLike | None = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Score every pair of the inputs.

    Parameters
    ----------
    *inputs : path, URL, table, list of texts, matrix, Space or KeyedVectors
        Two or more corpora or spaces, or a dict that names them. With `group_by`, one table is enough.
    dictionary : path, or pairs of words, optional
        Pairs the words of two languages.
    keys : path or list, or one for each input, optional
        Names the rows of matrices, which are otherwise paired by their place.
    out : path or URL, optional
        A folder for the results and the report.

    Examples
    --------
    >>> [pair] = embsim.compare("scipy-1.txt", "wikipedia.txt").pairs
    >>> pair.verdict
    'different'
    """
    product = Product.JOINT_SPACES if options["joint"] else None
    check_out(Comparison, out, options, product, *(PAIR_LISTS if options["clean_dictionary"] else ()))
    if options["joint"] and dictionary is not None:
        raise InputError("`joint` pairs words by spelling. Across languages, map several sources into one target.")
    resolved = inputs_to_compare(inputs, keys, options)
    if len(resolved) < 2:
        raise InputError("A comparison needs at least two inputs.")
    # Who sets the size of the spaces wants their scores, and an error if there can be none.
    needs_vectors = bool(asked_for(options).keys() & {"min_count", "dim"})
    wanted = list(combinations(range(len(resolved)), 2))
    result, spaces = compare_inputs(resolved, wanted, dictionary, options, needs_vectors)
    require_scores(result, spaces)
    if options["joint"]:
        result = _with_joint_space(result, [space for space in spaces if space], from_options(Settings, options).seed)
    return saved(result, out, options)


@task_command(CompareOptions, PairsView)
@click.argument("inputs", metavar="A B [C ...]", nargs=-1, required=True)
@dictionary_flag
@keys_flag
@out_flag()
def command(inputs: tuple[str, ...], **options: Any) -> Comparison:
    return compare(*inputs, **options)


def inputs_to_compare(
    sources: Sequence[Source], keys: Keys | None, options: Options, undivided: int = 0
) -> list[Input]:
    """Resolve the sources, and divide all but the first `undivided` into their groups."""
    inputs = resolve(one_by_one(sources), options, keys)
    if not options["group_by"]:
        return inputs
    members = inputs[:undivided]
    name_parts = [[member.name] for member in members]
    for table in inputs[undivided:]:
        groups = in_groups(table, options["group_by"])
        members += groups
        name_parts += [[table.name, group.name] for group in groups]
    return [replace(member, name=name) for member, name in zip(members, unique_names(name_parts), strict=True)]


def compare_inputs(
    inputs: Sequence[Input],
    wanted: Sequence[tuple[int, int]],
    dictionary: Dictionary | None,
    options: Options,
    needs_vectors: bool,
) -> tuple[Comparison, list[Space | None]]:
    """Score the wanted pairs, and return each input's space too: only its word counts if it was too small, or None."""
    scoring = scoring_from(options)
    encoder = bridge_from(options, dictionary)
    lexicon = lexicon_from(dictionary, options)
    if scoring.clean_dictionary and not (lexicon or encoder):
        raise InputError("`clean_dictionary` needs `dictionary` or `encoder`.")
    # Across languages, the verdict rests on noise.
    noise = True if (lexicon or encoder) and scoring.noise is None else scoring.noise
    embeddings: list[Any] = embed_all(inputs, scoring.relative, options["equal_size"], noise)
    if encoder:
        embeddings = with_encoded_words(embeddings, wanted, encoder)
    counted = [outcome.space if isinstance(outcome, Embedding) else None for outcome in embeddings]
    spaces = [space for space in counted if space is not None and (len(space) or not needs_vectors)]

    score = partial(_score, scoring, from_options(Settings, options).seed, len(wanted) > 1, needs_vectors)
    jobs = [PairJob((a, b, "lexicon"), score) for a, b in wanted]
    needed = {"lexicon": lexicon, **dict[Any, Any](enumerate(embeddings))}
    largest = max((space.vectors.nbytes for space in spaces), default=0)
    outcomes: dict[int, Any] = {}
    with stage("Scoring"):
        scored_on = score_many(jobs, needed.get, largest, from_options(EngineSettings, options), outcomes.__setitem__)
    pairs, unscored = [], []
    for place, (a, b) in enumerate(wanted):
        if isinstance(outcomes[place], Pair):
            pairs.append(outcomes[place])
        elif isinstance(outcomes[place], InputError):
            unscored.append(Unscored(inputs[a].name, inputs[b].name, str(outcomes[place])))
        else:
            raise outcomes[place]

    warnings = [warning for source in (*spaces, *pairs) for warning in source.warnings]
    warnings += not_scored(unscored)
    notes = []
    if spaces and all(map(_matches_the_paper, spaces)):
        notes.append("At this size and these settings, Beyer et al. read a cca of 0.8 or more as one domain.")
    engine = "spark" if scored_on == "spark" else engine_of(space for space in counted if space is not None)
    summaries = tuple(space.summary() for space in spaces)
    result = Comparison(tuple(pairs), tuple(unscored), summaries, tuple(dict.fromkeys(warnings)), tuple(notes))
    return replace(result, engine=engine, ranked_by=ordering_score(list(map(vars, pairs)))), counted


def not_scored(unscored: Sequence[Unscored]) -> Iterator[CodedWarning]:
    for reason in dict.fromkeys(pair.reason for pair in unscored):
        yield CodedWarning("not-scored", f"Not scored: {reason}")


def require_scores(result: Comparison, spaces: Sequence[Space | None]) -> None:
    if result.pairs:
        return
    reasons = list(dict.fromkeys(pair.reason for pair in result.unscored))
    counted = [space for space in spaces if space is not None and space.word_counts]
    if len(counted) == len(spaces) and not all(counted):  # advice for one corpus may not suit them all
        reasons = [*(_ADVICE.sub("", reason) for reason in reasons[:3]), suggest_settings(counted)]
    raise InputError("\n".join(reasons))


def _score(
    scoring: Scoring,
    seed: int,
    among_others: bool,
    needs_vectors: bool,
    a: Embedding,
    b: Embedding,
    lexicon: Lexicon | None,
) -> Pair:
    if not ((lexicon or a.encoded or b.encoded) and among_others and same_language(a.space, b.space)):
        return score_pair(a, b, scoring, seed, lexicon, needs_vectors)
    # It gets `relative` as the pairs across languages do, so that all can be put in one order.
    scoring = replace(scoring, relative=scoring.relative or bool(a.halves and b.halves))
    pair = score_pair(a, b, scoring, seed, None, needs_vectors)
    if not lexicon:
        return pair
    text = f"{pair.a} and {pair.b} seem to share a language, so they were paired without the dictionary."
    return replace(pair, warnings=(*pair.warnings, CodedWarning("dictionary-unused", text)))


def _with_joint_space(result: Comparison, spaces: Sequence[Space], seed: int) -> Comparison:
    try:
        for space in spaces[1:]:
            require_one_language(spaces[0], space)
        joint = joint_cca(matching_case(spaces)[0], seed)
    except InputError as error:
        return replace(result, warnings=(*result.warnings, CodedWarning("no-joint-space", str(error))))
    return replace(result, joint=replace(joint, spaces=tuple(map(embedding.Space.of, joint.spaces))))


def _matches_the_paper(space: Space) -> bool:
    """Tell whether the paper's threshold of 0.8 for one domain was measured on spaces like this one."""
    if not (space.settings and space.statistics) or space.statistics.tokens not in _PAPER_TOKENS:
        return False
    return not differing_settings(space.settings, Settings(), "tokenizer", "dim", "max_vocab", "keep_duplicates")
