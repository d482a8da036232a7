"""Corpora as distinct documents, each with its tokens and its whole records."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask
from embsim.corpus.encoding import encode_cells
from embsim.corpus.hashing import hash_strings, hash_wording, rows_by_bucket
from embsim.corpus.lines import Lines
from embsim.corpus.tokenizers import Tokenizer
from embsim.engines.blocks import Blocks
from embsim.io.records.records import Records, Rows
from embsim.io.records.splits import parts_for
from embsim.pipeline.documents import QUOTED, document_table, joined, rows_with_text
from embsim.pipeline.reading import RecordSet
from embsim.read_stats import ReadStats
from embsim.report.masking import MARGIN

_PARTITION_BYTES = 32 << 20
_PASSAGE_BYTES = 50


@dataclass(frozen=True, eq=False)
class Piece:
    """Records of one file."""

    source: int
    packed: bytes
    """Their rows, pickled, since most are never looked at again."""
    labels: dict[str, str]
    """The columns that its folders name."""
    owners: Ints
    """For each row, its document among those of the holder, or -1."""

    def rows(self, picks: Ints) -> Rows:
        return Rows(pickle.loads(self.packed)).take(picks)


@dataclass(frozen=True, eq=False)
class _Unread:
    documents: pa.Table
    """With `key`, `text`, `source`, and for documents of several records `id` and `place`."""
    pieces: Sequence[Piece]
    read_stats: dict[int, ReadStats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Distinct:
    lines: Lines
    """One for each document, whose key is a hash of its wording."""
    sources: Ints
    pieces: Sequence[Piece]
    quotes: pa.Array
    """The start of each document, not yet masked, with the margin that masking needs."""
    passages: Hashes
    left_out: dict[str, int]
    read_stats: dict[int, ReadStats]


def distinct_documents(
    corpora: Sequence[RecordSet], tokenizer: Tokenizer, excluded: Hashes
) -> AbstractContextManager[Blocks[Distinct]]:
    """One block a partition, without the documents whose key, or that of a passage, is `excluded`."""
    partitions = parts_for(sum(each.size for each in corpora), corpora[0].records.engine.cores, _PARTITION_BYTES)
    parts = (_keyed(each, number, partitions) for number, each in enumerate(corpora))
    arrived = reduce(lambda first, second: first.union(second), parts).shuffle(partitions)
    return arrived.reduce_partitions(partial(_distinct, tokenizer=tokenizer, excluded=excluded)).cached()


def _keyed(corpus: RecordSet, source: int, partitions: int) -> Blocks[tuple[int, _Unread]]:
    options, root = corpus.reading.options, corpus.root

    def unread(records: Records) -> Iterator[tuple[int, _Unread]]:
        present = rows_with_text(records)
        if options.by_document:
            table = document_table(records, options, root, None, None).drop_columns("segment")
        else:
            text = records.text.take(present).view(pa.large_string())
            table = pa.table({"key": hash_wording(text), "text": text})
        table = table.append_column("source", [np.full(len(table), source, np.int32)])
        yield 0, _Unread(table.schema.empty_table(), (), {source: records.read_stats})
        for home, picks in rows_by_bucket(table["key"].to_numpy(), partitions):
            assert records.rows is not None
            packed = pickle.dumps(records.rows.take(present[picks]).content, pickle.HIGHEST_PROTOCOL)
            piece = Piece(source, packed, dict(records.partition), np.arange(len(picks)))
            yield home, _Unread(table.take(picks), [piece])

    def whole(parts: Iterable[_Unread]) -> Iterator[tuple[int, _Unread]]:
        """Records that share an id have met. Their documents now go where their wording sends them."""
        if not (arrived := list(parts)):
            return
        met = _together(arrived)
        documents = joined([met.documents])
        owners = np.searchsorted(documents["key"].to_numpy(), met.documents["key"].to_numpy())
        documents = documents.set_column(0, "key", [hash_wording(documents["text"].combine_chunks())])
        yield 0, _Unread(documents.schema.empty_table(), (), met.read_stats)
        contents = [Rows(pickle.loads(piece.packed)) for piece in met.pieces]
        for home, picks in rows_by_bucket(documents["key"].to_numpy(), partitions):
            pieces = []
            for piece, rows in zip(met.pieces, contents, strict=True):
                if len(going := np.flatnonzero(np.isin(owners[piece.owners], picks))):
                    packed = pickle.dumps(rows.take(going).content, pickle.HIGHEST_PROTOCOL)
                    pieces.append(
                        replace(piece, packed=packed, owners=np.searchsorted(picks, owners[piece.owners[going]]))
                    )
            yield home, _Unread(documents.take(picks), pieces)

    routed = corpus.records.flat_map(unread)
    return routed.shuffle(partitions).map_partitions(whole) if options.by_document else routed


def _together(parts: Sequence[_Unread]) -> _Unread:
    pieces, read_stats, before = [], dict[int, ReadStats](), 0
    for part in parts:
        pieces += [replace(piece, owners=piece.owners + before) for piece in part.pieces]
        before += len(part.documents)
        for source, counted in part.read_stats.items():
            read_stats[source] = read_stats.get(source, ReadStats()) + counted
    return _Unread(pa.concat_tables((part.documents for part in parts), promote_options="default"), pieces, read_stats)


def _distinct(parts: list[_Unread], tokenizer: Tokenizer, excluded: Hashes) -> Distinct:
    met = _together(parts)
    keys, sources = (met.documents[name].to_numpy() for name in ("key", "source"))
    passages, holders = _passages(met.documents["text"].combine_chunks())
    wanted = ~np.isin(keys, excluded)
    wanted[holders[np.isin(passages, excluded)]] = False
    order = np.lexsort((_tie_breaks(met, keys, wanted), sources, keys))
    first = order[np.append(True, keys[order[1:]] != keys[order[:-1]])[: len(order)] & wanted[order]]
    text = met.documents["text"].take(first).combine_chunks()
    lines = replace(encode_cells(text, tokenizer), keys=keys[first])
    worded = np.flatnonzero(lines.lengths)
    renumbered = np.full(len(keys), -1)
    renumbered[first[worded]] = np.arange(len(worded))
    left_out = {
        "in_target": int((~wanted).sum()),
        "repeats": int(wanted.sum()) - len(first),
        "without_words": len(first) - len(worded),
    }
    pieces = [replace(piece, owners=renumbered[piece.owners]) for piece in met.pieces]
    quotes = pc.utf8_slice_codeunits(text.take(worded), 0, QUOTED + MARGIN)
    passages = passages[renumbered[holders] >= 0]
    return Distinct(lines.take(worded), sources[first[worded]], pieces, quotes, passages, left_out, met.read_stats)


def keys_to_exclude(target: Blocks[Distinct]) -> Hashes:
    """Of its documents, and of the passages that only one of them has, since those that recur are boilerplate."""
    keys, passages = map(np.concatenate, zip(*target.map(lambda b: (b.lines.keys, b.passages)).collect(), strict=True))
    passages, uses = np.unique(passages, return_counts=True)
    return np.concatenate([keys, passages[uses == 1]])


def _passages(texts: pa.Array) -> tuple[Hashes, Ints]:
    """The long lines and cells of the documents that have several, each with its document."""
    texts = pc.replace_substring(texts, "\t", "\n")
    several = np.flatnonzero(pc.match_substring(texts, "\n"))
    parts = pc.split_pattern(texts.take(several), "\n")
    long = np.flatnonzero(pc.greater_equal(pc.binary_length(parts.values), _PASSAGE_BYTES))
    return hash_wording(parts.values.take(long)), several[pc.list_parent_indices(parts).to_numpy()[long]]


def _tie_breaks(met: _Unread, keys: Hashes, wanted: Mask) -> Hashes:
    """Which copy stays follows from the records' content, and so not from their order."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    repeated, found = (sizes[group] > 1) & wanted, np.zeros(len(keys), np.uint64)
    for piece in met.pieces:
        if len(picks := np.flatnonzero(repeated[piece.owners])):
            content = piece.rows(picks).content
            records = content if isinstance(content, list) else content.to_pylist()
            spelled = (
                ascii(sorted(item for item in (piece.labels | each).items() if item[1] is not None)) for each in records
            )
            np.add.at(found, piece.owners[picks], hash_strings(pa.array(spelled, pa.large_string())))
    return found
