"""The chosen records with all their columns, as tables of one schema."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from embsim.arrays import Ints
from embsim.corpus.documents import SourceRecords
from embsim.corpus.hashing import rows_by_bucket
from embsim.engines.blocks import Blocks
from embsim.io.records.arrow_tables import as_table, joined_schema, merged_schema, schema_of, storable_schema
from embsim.io.records.records import Rows
from embsim.io.saved.part_files import schema_in
from embsim.tasks.select.budgets import Scored, is_below

SCORE, SOURCE, FILE = "embsim_score", "embsim_source", "embsim_file"
_KEY = "embsim key"
_PART_TOKENS = 16_000_000


def chosen_records(
    scored: Blocks[Scored], limit: int, names: Sequence[str], tokens: int, file_format: str, files: Mapping[int, str]
) -> tuple[Blocks[tuple[int, pa.Table]], pa.Schema]:
    """Return numbered parts, each with its best records first. Which part holds a record follows from its wording.

    `files` names those that are documents. Without that, nobody could put a chosen file's lines together again.
    """
    ours = {SCORE: pa.float64(), SOURCE: pa.string()} | ({FILE: pa.string()} if files else {})
    parts = 1 + tokens // _PART_TOKENS
    by_corpus = [item for schemas in scored.map(partial(_schemas, limit=limit)).collect() for item in schemas.items()]
    by_corpus.sort(key=lambda item: (item[0], -len(item[1]), item[1].names))
    merged = merged_schema(columns for _, columns in by_corpus)
    schema = storable_schema(pa.schema(column for column in merged if column.name.lower() not in ours))
    schema = schema_in(file_format, schema)

    def scatter(block: Scored) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
        tables = []
        for source, rows, documents in _picked(block, limit):
            table = _with_partition(as_table(rows, schema), source.partition)
            added = {
                SCORE: block.scores[documents],
                SOURCE: pa.repeat(names[source.corpus], len(documents)),
            }
            if files:
                added[FILE] = pa.array(map(files.get, block.documents["file"][documents].tolist()), pa.string())
            added[_KEY] = block.documents["wording"][documents]
            tables.append(pa.Table.from_arrays([*table.columns, *added.values()], [*schema.names, *added]))
        if tables:
            whole = pa.concat_tables(tables)
            for part, positions in rows_by_bucket(whole[_KEY].to_numpy(), parts):
                yield part, (part, whole.take(positions))

    def in_order(arrived: list[tuple[int, pa.Table]]) -> tuple[int, pa.Table]:
        table = pa.concat_tables(table for _, table in arrived)
        return arrived[0][0], table.sort_by([(SCORE, "descending"), (_KEY, "ascending")]).drop_columns(_KEY)

    written = pa.schema([*schema, *ours.items()])
    return scored.flat_map(scatter).shuffle(parts).reduce_partitions(in_order), written


def _picked(block: Scored, limit: int) -> Iterator[tuple[SourceRecords, Rows, Ints]]:
    """Yield the chosen records of each source, and their documents' rows."""
    is_chosen = np.append(is_below(block.ranks, limit), False)  # the last is for records whose document was dropped
    for source in block.documents.sources:
        rows = np.flatnonzero(is_chosen[source.documents])
        if len(rows):
            yield source, source.rows().take(rows), source.documents[rows]


def _schemas(block: Scored, limit: int) -> dict[int, pa.Schema]:
    """Return, by corpus, the columns of the chosen records and of their folders."""
    schemas: dict[int, pa.Schema] = {}
    for source, rows, _ in _picked(block, limit):
        columns = schema_of(rows)
        held = {column.name.lower() for column in columns if column.type != pa.null()}
        of_folders = pa.schema({name: pa.string() for name in source.partition if name.lower() not in held})
        schemas[source.corpus] = joined_schema([schemas.get(source.corpus, columns), columns, of_folders])
    return schemas


def _with_partition(table: pa.Table, partition: Mapping[str, str]) -> pa.Table:
    values = {name.lower(): value for name, value in partition.items()}
    for place, name in enumerate(table.column_names):
        if name.lower() in values and table[name].type == pa.string():
            table = table.set_column(place, name, table[name].fill_null(pa.scalar(values[name.lower()], pa.string())))
    return table
