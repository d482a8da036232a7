"""Choosing from scored documents up to a budget. The driver sees only histograms, sums and bounded samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from embsim.arrays import Floats, Hashes, Ints
from embsim.corpus.hashing import rows_by_bucket
from embsim.corpus.lines import Lines, concatenate
from embsim.corpus.sampling import END, Order, Purpose
from embsim.engines.blocks import Blocks
from embsim.io.records.arrow_tables import as_table, joined_schema, merged_schema, schema_of, storable
from embsim.io.records.records import Rows
from embsim.measures.relevance import Relevance
from embsim.pipeline.distinct_documents import Distinct, Piece

SCORE, SOURCE = "embsim_score", "embsim_source"
_PART_TOKENS = 16_000_000
_KEY = "embsim key"


@dataclass(frozen=True, eq=False)
class Scored:
    documents: Distinct
    scores: Floats
    ranks: Hashes
    """The order of choosing, lowest first."""
    random_ranks: Hashes


def sample_of(blocks: Blocks[Distinct], share: float, seed: int) -> Lines:
    """In the order of their keys."""
    order = Order(seed, Purpose.SAMPLE)
    parts = blocks.map(lambda b: b.lines.take(order.ranks(b.lines.keys) / END <= share).without_unused_words())
    lines = concatenate(parts.collect())
    return lines.take(np.argsort(lines.keys))


def score(block: Distinct, words: pa.Array, model: Relevance, seed: int, sampling: bool) -> Scored:
    lines = block.lines
    log_odds = model.log_odds(lines.as_counts(lines.places_in(words), len(words) + 1)).astype(np.float32)
    # Adding Gumbel noise and taking the top draws without replacement, in proportion to the odds.
    uniform = ((Order(seed, Purpose.SELECTION).ranks(lines.keys) >> np.uint64(12)) + 0.5) / 2**52
    bits = (log_odds - sampling * np.log(-np.log(uniform))).astype(np.float32).view(np.uint32)
    falling = np.where(bits >> 31, bits, bits ^ np.uint32(0x7FFFFFFF)).astype(np.uint64)
    ranks = falling << np.uint64(32) | lines.keys & np.uint64(0xFFFFFFFF)
    return Scored(
        block, np.exp(log_odds.astype(np.float64)), ranks, Order(seed, Purpose.SELECTION, 1).ranks(lines.keys)
    )


def find_limits(blocks: Blocks[tuple[Sequence[Hashes], Ints]], budgets: Sequence[tuple[int, int]]) -> list[int]:
    """For each (which order, budget), the rank below which the documents' costs come nearest to it from below.

    A rank is found a byte at a time.
    """
    limits, left = [0] * len(budgets), [budget for _, budget in budgets]
    unsettled = list(range(len(budgets)))
    for shift in range(56, -8, -8):
        wanted = [(budgets[at][0], limits[at] >> shift >> 8) for at in unsettled]
        histograms = np.sum(blocks.map(partial(_histograms, wanted=wanted, shift=shift)).collect(), axis=0)
        for at, histogram in zip(list(unsettled), histograms, strict=True):
            totals = np.cumsum(histogram)
            whole = int(np.searchsorted(totals, left[at], "right"))
            limits[at] += whole << shift
            left[at] -= int(totals[whole - 1]) if whole else 0
            if whole == len(totals) or not left[at]:
                unsettled.remove(at)
        if not unsettled:
            break
    return limits


def _histograms(block: tuple[Sequence[Hashes], Ints], wanted: Sequence[tuple[int, int]], shift: int) -> Ints:
    orders, costs = block
    found = np.zeros((len(wanted), 256), np.int64)
    for row, (order, prefix) in enumerate(wanted):
        digits = orders[order] >> np.uint64(shift)
        inside = digits >> np.uint64(8) == np.uint64(prefix)
        found[row] = np.bincount((digits[inside] & np.uint64(255)).astype(np.intp), costs[inside], 256)
    return found


def below(ranks: Hashes, limit: int) -> np.ndarray:
    return ranks <= np.uint64(limit - 1) if limit else np.zeros(len(ranks), bool)


def chosen_records(
    blocks: Blocks[Scored], limit: int, names: Sequence[str], tokens: int
) -> tuple[Blocks[tuple[int, pa.Table]], pa.Schema]:
    """Numbered parts, each with its best records first. Which part holds a record follows from its wording."""

    def picked(block: Scored) -> Iterator[tuple[Piece, Rows, Ints]]:
        chosen = np.append(below(block.ranks, limit), False)
        for piece in block.documents.pieces:
            if len(picks := np.flatnonzero(chosen[piece.owners])):
                yield piece, piece.rows(picks), piece.owners[picks]

    def schemas(block: Scored) -> dict[int, pa.Schema]:
        found: dict[int, pa.Schema] = {}
        for piece, rows, _ in picked(block):
            columns = schema_of(rows)
            held = {column.name.lower() for column in columns if column.type != pa.null()}
            named = {name: value for name, value in piece.labels.items() if name.lower() not in held}
            labels = pa.schema({name: pa.null() if value is None else pa.string() for name, value in named.items()})
            found[piece.source] = joined_schema([found.get(piece.source, columns), columns, labels])
        return found

    by_source = [item for each in blocks.map(schemas).collect() for item in each.items()]
    ordered = sorted(by_source, key=lambda item: (item[0], -len(item[1]), item[1].names))
    merged = merged_schema(columns for _, columns in ordered)
    schema = storable(pa.schema(column for column in merged if column.name.lower() not in (SCORE, SOURCE)))
    parts = 1 + tokens // _PART_TOKENS

    def routed(block: Scored) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
        tables = []
        for piece, rows, owners in picked(block):
            table = _with_labels(as_table(rows, schema), piece.labels)
            added = {SCORE: block.scores[owners], SOURCE: pa.repeat(names[piece.source], len(owners))}
            added[_KEY] = block.documents.lines.keys[owners]
            tables.append(pa.Table.from_arrays([*table.columns, *added.values()], [*schema.names, *added]))
        if tables:
            whole = pa.concat_tables(tables)
            yield from ((n, (n, whole.take(rows))) for n, rows in rows_by_bucket(whole[_KEY].to_numpy(), parts))

    def in_order(arrived: list[tuple[int, pa.Table]]) -> tuple[int, pa.Table]:
        table = pa.concat_tables(table for _, table in arrived)
        return arrived[0][0], table.sort_by([(SCORE, "descending"), (_KEY, "ascending")]).drop_columns(_KEY)

    written = pa.schema([*schema, (SCORE, pa.float64()), (SOURCE, pa.string())])
    return blocks.flat_map(routed).shuffle(parts).reduce_partitions(in_order), written


def _with_labels(table: pa.Table, labels: Mapping[str, str]) -> pa.Table:
    values = {name.lower(): value for name, value in labels.items()}
    for place, name in enumerate(table.column_names):
        if name.lower() in values and table[name].type == pa.string():
            table = table.set_column(place, name, table[name].fill_null(pa.scalar(values[name.lower()], pa.string())))
    return table
