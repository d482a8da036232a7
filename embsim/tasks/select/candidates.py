"""The documents that may be chosen: those of the pool, without copies of each other or of texts that are kept out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.arrays import Ints
from embsim.corpus.containment import NO_MATCH, IndexPart, TextIndex
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import bucket_of
from embsim.corpus.near_copies import Suspicions, confirmed, suspicions_in
from embsim.corpus.repeats import first_copies, gather_equal_documents
from embsim.corpus.sampling import END, Order, Purpose
from embsim.corpus.shingles import Shingles
from embsim.corpus.table import PARTITION_BYTES, Corpus
from embsim.corpus.tokenizers import TOKENIZERS, Tokenizer
from embsim.engines.blocks import Blocks
from embsim.errors import CodedWarning, NoText
from embsim.io.records.splits import parts_for
from embsim.read_stats import ReadStats
from embsim.tasks.select.left_out import ORIGIN, REASONS, count_reasons, entries

_SAMPLED_DOCUMENTS = 30_000
_FEWEST_SAMPLED = 300
_SAMPLED_TOKENS = 3_000_000


@dataclass(frozen=True, eq=False)
class Sifted:
    """One partition of documents."""

    number: int
    documents: Documents
    """Those that stay, in the order of their `wording`."""
    left_out: Sequence[pa.Table]


@dataclass(frozen=True, eq=False)
class Candidates:
    blocks: Blocks[Sifted]
    """Their documents are tokenised."""
    documents: Ints
    """For each corpus."""
    tokens: Ints
    left_out: Mapping[str, int]
    records_read: Mapping[tuple[str, int], int]
    summaries: Sequence[dict[str, Any]]
    warnings: Sequence[CodedWarning]

    @property
    def names(self) -> list[str]:
        return [summary["name"] for summary in self.summaries]

    def index(self, is_test_set: bool = False) -> TextIndex:
        tokens = int(self.tokens.sum())
        parts = self.blocks.map(lambda block: IndexPart.of(_texts_of(block), is_test_set, tokens))
        return TextIndex.of(parts.collect())

    def sample(self, seed: int) -> Documents:
        """Return a random sample that the driver can hold, in the order of its wordings."""
        documents = self.documents.sum()
        share = max(
            _FEWEST_SAMPLED / documents,
            min(_SAMPLED_DOCUMENTS / documents, _SAMPLED_TOKENS / max(self.tokens.sum(), 1)),
        )
        order = Order(seed, Purpose.SAMPLE)

        def draw(block: Sifted) -> Documents:
            bare = Documents(block.documents.table, block.documents.tokens)
            return bare.take(np.flatnonzero(order.ranks(bare["wording"]) / END <= share))

        return Documents.concatenate(self.blocks.map(draw).collect())


@contextmanager
def candidates_in(
    corpora: Sequence[Corpus], first_number: int = 0, kept_out: Mapping[str, TextIndex] | None = None
) -> Iterator[Candidates]:
    """Gather the distinct documents of corpora that are numbered from `first_number` on.

    A pool also loses its near-copies, and what copies or contains a text that is `kept_out`, which is by reason.
    """
    partitions = parts_for(sum(corpus.size for corpus in corpora), corpora[0].engine.cores, PARTITION_BYTES)
    tables = [corpus.documents(number, with_sources=True) for number, corpus in enumerate(corpora, first_number)]
    gathered = gather_equal_documents(reduce(lambda a, b: a.union(b), tables), partitions, keep_copies=False)
    blocks = gathered.map(partial(_sifted, partitions=partitions, kept_out=kept_out or {}))
    tokenise = partial(_tokenised, tokenizer=TOKENIZERS[corpora[0].settings.tokenizer])
    with ExitStack() as cached:
        with ExitStack() as cached_meanwhile:
            if kept_out:
                blocks = _without_near_copies(cached_meanwhile.enter_context(blocks.cached()), partitions)
            blocks = cached.enter_context(blocks.map(tokenise).cached())
            candidates = _counted(blocks, corpora, first_number)
        yield candidates


def _sifted(documents: Documents, partitions: int, kept_out: Mapping[str, TextIndex]) -> Sifted:
    """Keep one document of each wording, unless an index has it. Its repeats go for the same reason then."""
    number = int(bucket_of(documents["wording"], partitions).max(initial=0))
    firsts = first_copies(documents)
    distinct = Documents(documents.table.take(firsts))
    first_of_row = np.searchsorted(distinct["wording"], documents["wording"])
    shingles = Shingles.of(distinct["text"])
    is_free = np.ones(len(documents), bool)
    left_out = []
    for reason, index in kept_out.items():
        matches = index.matches(distinct, shingles)[first_of_row]
        rows = np.flatnonzero(is_free & (matches != NO_MATCH))
        left_out.append(entries(reason, documents.table, rows, index.table.take(matches[rows])))
        is_free[rows] = False
    kept = firsts[is_free[firsts]]
    is_free[kept] = False
    repeats = np.flatnonzero(is_free)
    originals = distinct.table.select(ORIGIN).take(first_of_row[repeats])
    left_out.append(entries("repeats", documents.table, repeats, originals))
    columns = [*ORIGIN, "wording", "text", *["vector"] * documents.has_vectors]
    return Sifted(number, documents.only(*columns).take(kept), left_out)


def _without_near_copies(blocks: Blocks[Sifted], partitions: int) -> Blocks[Sifted]:
    def judge(arrived: list[Any]) -> Sifted:
        [block] = (item for item in arrived if isinstance(item, Sifted))
        copies, originals = confirmed(_texts_of(block), [item for item in arrived if isinstance(item, Suspicions)])
        return _without(block, "near_copies", copies, originals)

    texts = blocks.map(lambda block: (block.number, _texts_of(block)))
    in_place: Blocks[tuple[int, Any]] = blocks.map(lambda block: (block.number, block))
    return in_place.union(suspicions_in(texts, partitions)).shuffle(partitions).reduce_partitions(judge)


def _texts_of(block: Sifted) -> Documents:
    return Documents(block.documents.table).only(*ORIGIN, "wording", "text")


def _tokenised(block: Sifted, tokenizer: Tokenizer) -> Sifted:
    documents = block.documents.tokenised(tokenizer)
    wordless = np.flatnonzero((documents.token_lists.lengths == 0) & (not documents.has_vectors))
    return _without(replace(block, documents=documents), "without_words", wordless, None)


def _without(block: Sifted, reason: str, rows: Ints, matches: pa.Table | None) -> Sifted:
    if not len(rows):
        return block
    kept = block.documents.take(np.delete(np.arange(len(block.documents)), rows))
    return Sifted(block.number, kept, [*block.left_out, entries(reason, block.documents.table, rows, matches)])


def _counted(blocks: Blocks[Sifted], corpora: Sequence[Corpus], first_number: int) -> Candidates:
    count = len(corpora)

    def survey(block: Sifted) -> tuple[Any, ...]:
        documents, lengths = block.documents, block.documents.token_lists.lengths
        sizes = [np.bincount(documents["corpus"] - first_number, weights, count) for weights in (None, lengths)]
        counts = Documents(documents.table, None, (), documents.read_stats, documents.records_read).take(np.arange(0))
        return np.array(sizes, np.int64), count_reasons(block.left_out), counts, documents.token_lists.read_stats

    sizes, reasons, counts, token_stats = zip(*blocks.map(survey).collect(), strict=True)
    documents, tokens = np.sum(sizes, axis=0)
    left_out = {reason: sum(reasons, Counter[str]())[reason] for reason in REASONS}
    read = Documents.concatenate(counts)
    warnings = ReadStats.total(token_stats).warnings(" and ".join(corpus.name for corpus in corpora[:3]))
    summaries = []
    for number, corpus in enumerate(corpora):
        read_stats = read.read_stats.get(first_number + number, ReadStats())
        warnings += corpus.check(read_stats)
        if not documents[number]:
            text = f"{corpus.name} has no documents of its own that pass any filter."
            warnings.append(CodedWarning("empty-source", text))
        summaries.append(corpus.summary(int(documents[number]), int(tokens[number]), read_stats))
    if not documents.any():
        why = "no text. Check `text_column` and any filter"
        if left_out["in_target"] or left_out["excluded"]:
            why = "only documents of the target" + " or of `exclude`" * bool(left_out["excluded"])
        raise NoText(f"{', '.join(corpus.name for corpus in corpora)} holds {why}.")
    return Candidates(blocks, documents, tokens, left_out, read.records_read, summaries, warnings)
