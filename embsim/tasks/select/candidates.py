"""The distinct documents of the target and of the pool, and a model of how the two differ.

Of documents with the same wording one stays, and one that is in the target is no candidate.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Floats, Hashes, Ints
from embsim.corpus.documents import Documents
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.repeats import first_copies, gather_equal_documents, passages_in
from embsim.corpus.sampling import END, Order, Purpose
from embsim.corpus.statistics import WordCounts
from embsim.corpus.table import PARTITION_BYTES, Corpus
from embsim.corpus.tokenizers import TOKENIZERS, Tokenizer
from embsim.engines.blocks import Blocks
from embsim.errors import CodedWarning, InputError, NoText
from embsim.io.records.splits import parts_for
from embsim.mapping.lexicon import Lexicon
from embsim.measures.languages import same_language
from embsim.measures.relevance import Relevance, fit_relevance
from embsim.read_stats import ReadStats
from embsim.report.masking import MARGIN, QUOTED
from embsim.spaces.space import Space
from embsim.threads import single_threaded_blas

_SAMPLED_DOCUMENTS = 30_000
_FEWEST_SAMPLED = 300
_SAMPLED_TOKENS = 3_000_000
_HELD_OUT = 0.15
_FEWEST_TO_HOLD_OUT = 10
_HELD_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class DistinctBlock:
    documents: Documents
    """Tokenised, with the columns `corpus` and `wording`, and of their `text` only what may be quoted."""
    passages: Hashes
    left_out: dict[str, int]


@dataclass(frozen=True, eq=False)
class Candidates:
    blocks: Blocks[DistinctBlock]
    documents: Ints
    """For each corpus."""
    tokens: Ints
    left_out: Mapping[str, int]
    summaries: Sequence[dict[str, Any]]
    warnings: Sequence[CodedWarning]

    @property
    def names(self) -> list[str]:
        return [summary["name"] for summary in self.summaries]

    def wordings(self) -> Hashes:
        """Return those of the documents, and of the passages that only one has. Those that recur are boilerplate."""
        parts = self.blocks.map(lambda block: (block.documents["wording"], block.passages)).collect()
        documents, passages = map(np.concatenate, zip(*parts, strict=True))
        passages, uses = np.unique(passages, return_counts=True)
        return np.concatenate([documents, passages[uses == 1]])

    def sample(self, seed: int) -> Lines:
        """Return the tokens of a random sample that the driver can hold, in the order of their wordings."""
        documents = self.documents.sum()
        share = max(
            _FEWEST_SAMPLED / documents, min(_SAMPLED_DOCUMENTS / documents, _SAMPLED_TOKENS / self.tokens.sum())
        )
        order = Order(seed, Purpose.SAMPLE)

        def draw(block: DistinctBlock) -> Lines:
            lines = replace(block.documents.token_lists, keys=block.documents["wording"])
            return lines.take(order.ranks(lines.keys) / END <= share).without_unused_words()

        lines = concatenate(self.blocks.map(draw).collect())
        return lines.take(np.argsort(lines.keys))


@dataclass(frozen=True, eq=False)
class TargetModel:
    words: pa.Array
    relevance: Relevance
    held_words: pa.Array
    """Of the part of the target that the model did not see."""
    held_frequencies: Floats
    """With one more, of 0, for all other words."""
    warnings: Sequence[CodedWarning]


@contextmanager
def candidates_in(corpora: Sequence[Corpus], excluded: Hashes) -> Iterator[Candidates]:
    """Gather the distinct documents, without those whose wording, or that of one of their passages, is `excluded`."""
    partitions = parts_for(sum(corpus.size for corpus in corpora), corpora[0].engine.cores, PARTITION_BYTES)
    tables = [corpus.documents(number, with_sources=True) for number, corpus in enumerate(corpora)]
    gathered = gather_equal_documents(reduce(lambda first, second: first.union(second), tables), partitions)
    distinct = partial(_distinct, tokenizer=TOKENIZERS[corpora[0].settings.tokenizer], excluded=excluded)
    with gathered.map(distinct).cached() as blocks:
        yield _counted(blocks, corpora)


def model_target(target: Candidates, pool: Candidates, lexicon: Lexicon | None, seed: int) -> TargetModel:
    [name] = target.names
    target_lines = target.sample(seed)
    pool_lines = pool.sample(seed)
    target_words = _without_vectors(name, WordCounts.of(target_lines))
    pool_words = _without_vectors("the pool", WordCounts.of(pool_lines))
    warnings: list[CodedWarning] = []
    if lexicon:
        lexicon, about_direction = lexicon.oriented(target_words, pool_words)
        target_lines = _translated(target_lines, lexicon, target_words, pool_words)
        warnings += [*lexicon.warnings, *about_direction]
    elif not same_language(target_words, pool_words):
        text = f"{name} seems to be in another language than most of the pool. If it is, give `dictionary`."
        warnings.append(CodedWarning("different-languages", text))

    held_count = round(_HELD_OUT * len(target_lines)) if len(target_lines) >= _FEWEST_TO_HOLD_OUT else 0
    if not held_count:
        text = f"{name} has only {len(target_lines)} documents, so none was held out and the gain is not measured."
        warnings.append(CodedWarning("few-documents", text))
    order = np.argsort(Order(seed, Purpose.HALVES).ranks(target_lines.keys))
    held = WordCounts.of(target_lines.take(order[:held_count])).commonest(1, _HELD_WORDS)
    seen = target_lines.take(order[held_count:])
    words = WordCounts.sum([WordCounts.of(seen), WordCounts.of(pool_lines)]).commonest(2).words
    with single_threaded_blas():
        relevance = fit_relevance(
            *(lines.as_counts(lines.places_in(words), len(words) + 1) for lines in (seen, pool_lines))
        )
    return TargetModel(words, relevance, held.words, np.append(held.counts / max(held.counts.sum(), 1), 0), warnings)


def _distinct(documents: Documents, tokenizer: Tokenizer, excluded: Hashes) -> DistinctBlock:
    passages, row_of_passage = passages_in(documents["text"])
    is_allowed = ~np.isin(documents["wording"], excluded)
    is_allowed[row_of_passage[np.isin(passages, excluded)]] = False
    rows = first_copies(documents, among=is_allowed)
    distinct = documents.only("corpus", "wording", "text").take(rows).tokenised(tokenizer)
    worded = np.flatnonzero(distinct.token_lists.lengths)
    left_out = {
        "in_target": int((~is_allowed).sum()),
        "repeats": int(is_allowed.sum()) - len(rows),
        "without_words": len(rows) - len(worded),
    }
    distinct = distinct.with_column("text", pc.utf8_slice_codeunits(distinct["text"], 0, QUOTED + MARGIN))
    if len(worded) < len(rows):
        distinct = distinct.take(worded)
    return DistinctBlock(distinct, passages[np.isin(row_of_passage, rows[worded])], left_out)


def _counted(blocks: Blocks[DistinctBlock], corpora: Sequence[Corpus]) -> Candidates:
    count = len(corpora)

    def sizes_of(block: DistinctBlock) -> tuple[Any, ...]:
        documents = block.documents
        sizes = [np.bincount(documents["corpus"], weights, count) for weights in (None, documents.token_lists.lengths)]
        return np.array(sizes, np.int64), block.left_out, documents.read_stats, documents.token_lists.read_stats

    sizes, left_out_parts, read_stats_parts, token_stats = zip(*blocks.map(sizes_of).collect(), strict=True)
    documents, tokens = np.sum(sizes, axis=0)
    left_out = {reason: sum(part[reason] for part in left_out_parts) for reason in left_out_parts[0]}
    warnings = sum(token_stats, ReadStats()).warnings(" and ".join(corpus.name for corpus in corpora[:3]))
    summaries = []
    for number, corpus in enumerate(corpora):
        read_stats = sum((part[number] for part in read_stats_parts if number in part), ReadStats())
        warnings += corpus.check(read_stats)
        if not documents[number]:
            text = f"{corpus.name} has no documents of its own that pass any filter."
            warnings.append(CodedWarning("empty-source", text))
        summaries.append(corpus.summary(int(documents[number]), int(tokens[number]), read_stats))
    text_columns = {layout.get("text_column", "text") for corpus in corpora for layout in corpus.schema.described()}
    if len(text_columns) > 1:
        warnings.append(
            CodedWarning("text-columns", f"The text stays in each source's own column: {sorted(text_columns)}.")
        )
    if not documents.any():
        why = "only documents of the target" if left_out["in_target"] else "no text. Check `text_column` and any filter"
        raise NoText(f"{', '.join(corpus.name for corpus in corpora)} holds {why}.")
    return Candidates(blocks, documents, tokens, left_out, summaries, warnings)


def _without_vectors(name: str, counts: WordCounts) -> Space:
    counts = counts.commonest(1)
    return Space(tuple(counts.words.to_pylist()), np.empty((len(counts), 0)), name, counts.as_dict())


def _translated(lines: Lines, lexicon: Lexicon, target: Space, pool: Space) -> Lines:
    """Replace each word by its translation that is commonest in the pool. Names and others without one stay."""
    target_rows, pool_rows = lexicon.rows(target, pool)
    if not len(target_rows):
        raise InputError(f"{lexicon.name} pairs no word of {target.name} with one of the pool. Check its languages.")
    into = {target.words[a]: pool.words[b] for a, b in zip(target_rows[::-1], pool_rows[::-1], strict=True)}
    coded = pc.dictionary_encode(
        pa.array([into.get(word, word) for word in lines.words.to_pylist()], pa.large_string())
    )
    return replace(lines, words=coded.dictionary, ids=coded.indices.to_numpy()[lines.ids])
