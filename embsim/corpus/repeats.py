"""When two texts are the same, and what becomes of the copies. Each command chooses its policy here.

Command       Copies have the same         They are
spaces        tokens                       dropped, or kept with `keep_duplicates`
select        wording (`wording_keys`)     dropped, as are the near-copies that `shingles.py` defines
drift         tokens                       kept, since a flood of one message is drift
timeline      wording, or tokens           kept, since too many are a broken feed; at most two speak for a topic
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Hashes, Ints, Mask
from embsim.compiled import kernel
from embsim.corpus.documents import Documents
from embsim.corpus.hashing import BYTE_HASHES, GOLDEN, bytes_and_offsets, hash_strings, scramble
from embsim.corpus.lines import Lines, concatenate
from embsim.engines.blocks import Blocks

_IGNORABLE = b" \t\n\r\v\f.,;:!?'\"`()[]{}-_"
_WORDING_HASHES = BYTE_HASHES[list(bytes(range(256)).lower())]
_IS_IGNORABLE = np.isin(np.arange(256), list(_IGNORABLE))
_SPACE, _ZERO, _NINE, _MINUS, _POINT, _NOT, _EQUALS = b" 09-.!="
_TAB, _LINE_FEED = b"\t\n"
_PASSAGE_BYTES = 50


def copy_numbers(keys: Ints) -> Ints:
    """Return, for each key, how often it has come before."""
    order = np.argsort(keys, kind="stable")
    is_first = np.append(True, keys[order[1:]] != keys[order[:-1]])[: len(keys)]
    positions = np.arange(len(keys))
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = positions - np.maximum.accumulate(np.where(is_first, positions, 0))
    return numbers


def keys_of_copies(keys: Hashes) -> Hashes:
    """Give each copy a key of its own, so that copies are sampled independently, wherever they are stored."""
    numbers = copy_numbers(keys).astype(np.uint64)
    return np.where(numbers > 0, scramble(keys + numbers), keys)


def gather_equal_lines(
    lines: Blocks[Lines], partitions: int, keep_copies: bool
) -> AbstractContextManager[Blocks[Lines]]:
    """Bring lines with the same tokens together, in the order of their keys, which is as good as shuffled."""

    def scatter(block: Lines) -> Iterator[tuple[int, Lines]]:
        # Dropping copies early keeps a much-repeated line from swamping its partition.
        return (block if keep_copies else distinct_lines(block)).scatter(partitions)

    def merge(pieces: list[Lines]) -> Lines:
        block = concatenate(pieces)
        if not keep_copies:
            return distinct_lines(block)
        if block.places is not None:  # so that the same copy always gets the same key
            block = block.take(np.argsort(block.places))
        block = block.take(np.lexsort((block.units, block.keys)))
        return replace(block, keys=keys_of_copies(block.keys))

    return lines.flat_map(scatter).shuffle(partitions).reduce_partitions(merge).cached()


def distinct_lines(lines: Lines) -> Lines:
    """Return one of each line, at the place where it first stood."""
    order = _order_of_keys(lines)
    keys = lines.keys[order]
    suspects = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    is_copy = np.zeros(len(lines), bool)
    if len(suspects):  # equal hashes are only a hint
        buffers = [None, pa.py_buffer(lines.offsets * lines.ids.itemsize), pa.py_buffer(lines.ids)]
        raw = pa.Array.from_buffers(pa.large_binary(), len(lines), buffers)
        is_copy[suspects] = np.asarray(pc.equal(raw.take(order[suspects]), raw.take(order[suspects - 1])))
    distinct = lines.take(order[~is_copy]).noting(repeated_lines=int(is_copy.sum()))
    if lines.places is None or not is_copy.any():
        return distinct
    return replace(distinct, places=np.minimum.reduceat(lines.places[order], np.flatnonzero(~is_copy)))


def gather_equal_documents(documents: Blocks[Documents], partitions: int, keep_copies: bool) -> Blocks[Documents]:
    """Bring documents with the same wording together. They gain its hash as the column `wording`.

    Unless they `keep_copies`, those that are sure not to be first copies arrive without their text and records, so that
    a text with a million does not swamp its partition.
    """

    def scatter(block: Documents) -> Iterator[tuple[int, Documents]]:
        block = block.with_column("wording", wording_keys(block["text"]))
        block = block if keep_copies else _with_copies_emptied(block)
        return block.scatter(block["wording"], partitions)

    return documents.flat_map(scatter).shuffle(partitions).reduce_partitions(Documents.concatenate)


def first_copies(documents: Documents) -> Ints:
    """Return a row for each wording, in their order.

    The first corpus wins. Then the records' content decides, and only between equal records their place.
    """
    rows = np.flatnonzero(documents["text"].is_valid())
    _, firsts, wording, copies = np.unique(
        documents["wording"][rows], return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) == len(rows):
        return rows[firsts]
    rivals = rows[copies[wording] > 1]
    content = _hashes_of_records(documents, np.isin(np.arange(len(documents)), rivals))
    by = [documents["number"], documents["part"], documents["file"], content, documents["corpus"], documents["wording"]]
    rivals = rivals[np.lexsort([column[rivals] for column in by])]
    winners = rows[firsts]
    winners[copies > 1] = rivals[copy_numbers(documents["wording"][rivals]) == 0]
    return winners


def _with_copies_emptied(documents: Documents) -> Documents:
    is_first = np.zeros(len(documents), bool)
    is_first[first_copies(documents)] = True
    if is_first.all():
        return documents
    copies = Documents(documents.table.filter(~is_first))
    emptied = copies.with_column("text", pa.nulls(len(copies), pa.large_string()))
    kept = documents.take(np.flatnonzero(is_first))
    return Documents.concatenate([kept, emptied.only(*kept.table.column_names)])


def wording_keys(texts: pa.Array) -> Hashes:
    """Return hashes that are equal for texts that differ only in ASCII's capitals, spaces and punctuation.

    Signs such as + and # count, and so does punctuation in a number: 1.5 is not 15, and -3 is not 3.
    """
    return scramble(_chain_wording(_WORDING_HASHES, _IS_IGNORABLE, *bytes_and_offsets(texts)))


def passages_in(texts: pa.Array) -> tuple[Hashes, Ints]:
    """Return the wording of each long line or cell of the texts that have several, and the row of its text."""
    data, offsets = bytes_and_offsets(texts)
    breaks = offsets[0] + np.flatnonzero(data[offsets[0] : offsets[-1]] - np.uint8(_TAB) <= _LINE_FEED - _TAB)
    with_several = np.unique(np.searchsorted(offsets, breaks, "right") - 1)
    parts = pc.split_pattern(pc.replace_substring(texts.take(with_several), "\t", "\n"), "\n")
    long_parts = np.flatnonzero(pc.greater_equal(pc.binary_length(parts.values), _PASSAGE_BYTES))
    rows = with_several[pc.list_parent_indices(parts).to_numpy()[long_parts]]
    return wording_keys(parts.values.take(long_parts)), rows


def _order_of_keys(lines: Lines) -> Ints:
    return np.argsort(lines.keys) if lines.documents is None else np.lexsort((lines.documents, lines.keys))


def _hashes_of_records(documents: Documents, is_wanted: Mask) -> Hashes:
    """Return a hash of all columns of each wanted document's records, and 0 for the others."""
    hashes = np.zeros(len(documents), np.uint64)
    is_wanted = np.append(is_wanted, False)  # for records whose document was dropped
    for source in documents.sources:
        rows = np.flatnonzero(is_wanted[source.documents])
        if not len(rows):
            continue
        content = source.rows().take(rows).content
        spelled = []
        for record in content if isinstance(content, list) else content.to_pylist():
            cells = {**source.partition, **record}.items()
            spelled.append(ascii(sorted(cell for cell in cells if cell[1] is not None)))
        np.add.at(hashes, source.documents[rows], hash_strings(pa.array(spelled, pa.large_string())))
    return hashes


@kernel
def _chain_wording(byte_hashes: Hashes, is_ignorable: Mask, data: Ints, offsets: Ints) -> Hashes:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        state = GOLDEN
        previous = _SPACE  # the last byte that counted
        gap_start = offsets[text]  # of the ignorable bytes since then
        for position in range(offsets[text], offsets[text + 1]):
            byte = data[position]
            if is_ignorable[byte]:
                continue
            if gap_start < position and (_ZERO <= byte <= _NINE or byte == _EQUALS):
                state = _chain_gap(state, byte_hashes, data[gap_start:position], previous, byte)
            state = _mixed(state, byte_hashes[byte])
            previous = byte
            gap_start = position + 1
        hashes[text] = state
    return hashes


@kernel
def _chain_gap(state: np.uint64, byte_hashes: Hashes, gap: Ints, before: int, after: int) -> np.uint64:
    """Add the punctuation before a digit or an equals sign, where it changes the meaning."""
    if after == _EQUALS:
        return _mixed(state, byte_hashes[_NOT]) if gap[-1] == _NOT else state
    if _ZERO <= before <= _NINE:
        state = _mixed(state, byte_hashes[_SPACE])
        for byte in gap:
            if byte > _SPACE:
                state = _mixed(state, byte_hashes[byte])
    elif gap[-1] in (_MINUS, _POINT) and (len(gap) > 1 or before in (_SPACE, _EQUALS)):
        state = _mixed(state, byte_hashes[gap[-1]])  # a sign, and not the hyphen of COVID-19
    return state


@kernel
def _mixed(state: np.uint64, byte_hash: np.uint64) -> np.uint64:
    state = (state ^ byte_hash) * GOLDEN
    return state ^ (state >> np.uint64(29))
