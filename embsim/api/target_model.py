"""What a selection learns of its target, from bounded samples of it and of the pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Ints
from embsim.corpus.lines import Lines
from embsim.corpus.sampling import Order, Purpose
from embsim.corpus.vocabulary import WordCounts
from embsim.engines.blocks import Blocks
from embsim.errors import CodedWarning, InputError, NoText
from embsim.mapping.lexicon import Lexicon
from embsim.measures.relevance import Relevance, fit_relevance
from embsim.measures.shared_vocabulary import same_language
from embsim.pipeline.distinct_documents import Distinct
from embsim.pipeline.reading import RecordSet
from embsim.pipeline.selection import sample_of
from embsim.read_stats import ReadStats
from embsim.spaces.space import Space
from embsim.threads import single_threaded_blas

_SAMPLED_DOCUMENTS = 30_000
_FEWEST_SAMPLED = 300
_SAMPLED_TOKENS = 3_000_000
_HELD_OUT = 0.15
_FEWEST_TO_HOLD_OUT = 10
_HELD_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class Inventory:
    documents: Ints
    """For each source."""
    tokens: Ints
    left_out: Mapping[str, int]
    summaries: Sequence[dict[str, Any]]
    warnings: Sequence[CodedWarning]

    @property
    def names(self) -> list[str]:
        return [each["name"] for each in self.summaries]

    @property
    def sampled_share(self) -> float:
        documents = self.documents.sum()
        return max(
            _FEWEST_SAMPLED / documents, min(_SAMPLED_DOCUMENTS / documents, _SAMPLED_TOKENS / self.tokens.sum())
        )


@dataclass(frozen=True, eq=False)
class Target:
    words: pa.Array
    relevance: Relevance
    held_words: pa.Array
    """Of the part of the target that the model did not see."""
    held_frequencies: Floats
    """With one more, of 0, for all other words."""
    warnings: Sequence[CodedWarning]


def inventory_of(blocks: Blocks[Distinct], corpora: Sequence[RecordSet]) -> Inventory:
    count = len(corpora)

    def counted(block: Distinct) -> tuple[Any, ...]:
        sizes = [np.bincount(block.sources, weights, count) for weights in (None, block.lines.lengths)]
        return np.array(sizes, np.int64), block.left_out, block.read_stats, block.lines.read_stats

    sizes, left, accounts, tokenised = zip(*blocks.map(counted).collect(), strict=True)
    (documents, tokens), left_out = np.sum(sizes, axis=0), {key: sum(each[key] for each in left) for key in left[0]}
    summaries, warnings = [], [*sum(tokenised, ReadStats()).warnings(" and ".join(c.name for c in corpora[:3]))]
    for at, corpus in enumerate(corpora):
        read_stats = sum((each[at] for each in accounts if at in each), ReadStats())
        read_stats.require_sound(corpus.name)
        warnings += [*corpus.reading.warnings, *read_stats.warnings(corpus.name)]
        if not documents[at]:
            warnings.append(
                CodedWarning("empty-source", f"{corpus.name} has no documents of its own that pass any filter.")
            )
        summaries.append(corpus.summary(int(documents[at]), int(tokens[at]), read_stats))
    if len(columns := {each.get("text_column", "text") for c in corpora for each in c.reading.described()}) > 1:
        warnings.append(CodedWarning("text-columns", f"The text stays in each source's own column: {sorted(columns)}."))
    if not documents.any():
        why = "only documents of the target" if left_out["in_target"] else "no text. Check `text_column` and any filter"
        raise NoText(f"{', '.join(each.name for each in corpora)} holds {why}.")
    return Inventory(documents, tokens, left_out, summaries, warnings)


def model_target(
    name: str,
    target: Blocks[Distinct],
    target_inventory: Inventory,
    pool: Blocks[Distinct],
    pool_inventory: Inventory,
    lexicon: Lexicon | None,
    seed: int,
) -> Target:
    own, usual = (
        sample_of(target, target_inventory.sampled_share, seed),
        sample_of(pool, pool_inventory.sampled_share, seed),
    )
    pool_counts, warnings = WordCounts.of(usual).commonest(1), list[CodedWarning]()
    target_words, pool_words = (
        Space(tuple(each.words.to_pylist()), np.empty((len(each), 0)), called, each.as_dict())
        for each, called in ((WordCounts.of(own).commonest(1), name), (pool_counts, "the pool"))
    )
    if lexicon:
        lexicon, turned = lexicon.oriented(target_words, pool_words)
        own, warnings = _translated(own, lexicon, target_words, pool_words), [*lexicon.warnings, *turned]
    elif not same_language(target_words, pool_words):
        text = f"{name} seems to be in another language than most of the pool. If it is, give `dictionary`."
        warnings.append(CodedWarning("different-languages", text))

    held_count = round(_HELD_OUT * len(own)) if len(own) >= _FEWEST_TO_HOLD_OUT else 0
    order = np.argsort(Order(seed, Purpose.HALVES).ranks(own.keys))
    held, seen = WordCounts.of(own.take(order[:held_count])).commonest(1, _HELD_WORDS), own.take(order[held_count:])
    if not held_count:
        text = f"{name} has only {len(own)} documents, so none was held out and the gain is not measured."
        warnings.append(CodedWarning("few-documents", text))
    words = WordCounts.sum([WordCounts.of(seen), pool_counts]).commonest(2).words
    with single_threaded_blas():
        model = fit_relevance(*(each.as_counts(each.places_in(words), len(words) + 1) for each in (seen, usual)))
    return Target(words, model, held.words, np.append(held.counts / max(held.counts.sum(), 1), 0), warnings)


def _translated(lines: Lines, lexicon: Lexicon, own: Space, pool: Space) -> Lines:
    """Each word by the translation that is commonest in the pool. Names and others without one stay."""
    own_rows, pool_rows = lexicon.rows(own, pool)
    if not len(own_rows):
        raise InputError(f"{lexicon.name} pairs no word of {own.name} with one of the pool. Check its languages.")
    into = {own.words[a]: pool.words[b] for a, b in zip(own_rows[::-1], pool_rows[::-1], strict=True)}
    coded = pc.dictionary_encode(
        pa.array([into.get(word, word) for word in lines.words.to_pylist()], pa.large_string())
    )
    return replace(lines, words=coded.dictionary, ids=coded.indices.to_numpy()[lines.ids])
