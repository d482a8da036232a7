"""The documents that were no candidates, each with the reason and what it matched, so that it can be audited."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from embsim.arrays import Ints
from embsim.corpus.hashing import GOLDEN, rows_by_bucket
from embsim.engines.blocks import Blocks
from embsim.tasks.naming import Naming

REASONS = ("excluded", "in_target", "repeats", "near_copies", "without_words")
ORIGIN = ("corpus", "id", "file", "part", "number")
"""The columns of the document table that say which document it is."""
AUDIT = pa.schema(dict.fromkeys(("source", "id", "place", "reason", "matched_source", "matched_id"), pa.string()))
_ROWS_AT_ONCE = 100_000


def entries(reason: str, documents: pa.Table, rows: Ints, matches: pa.Table | None) -> pa.Table:
    """Return an entry for each of these rows of the document table. `matches` has a row for each too."""
    table = documents.select([*ORIGIN, "wording"]).take(rows)
    for name in ORIGIN:
        matched = pa.nulls(len(rows), table[name].type) if matches is None else matches[name]
        table = table.append_column(f"matched_{name}", matched)
    return table.append_column("reason", pa.array(np.full(len(rows), REASONS.index(reason), np.int8)))


def count_reasons(tables: Sequence[pa.Table]) -> Counter[str]:
    counts = np.bincount(np.concatenate([table["reason"].to_numpy() for table in tables]), minlength=len(REASONS))
    return Counter(dict(zip(REASONS, counts.tolist(), strict=True)))


def audit(tables: Blocks[pa.Table], count: int, names: Sequence[str], namings: Sequence[Naming]) -> Blocks[pa.Table]:
    """Turn `count` entries into small tables of text. `names` and `namings` are by the number of a corpus."""
    partitions = 1 + count // _ROWS_AT_ONCE

    def scatter(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        # The copies of one text are spread out too, since there may be a million.
        keys = table["wording"].to_numpy() + table["number"].to_numpy().astype(np.uint64) * GOLDEN
        return ((partition, table.take(rows)) for partition, rows in rows_by_bucket(keys, partitions))

    spell = partial(_spelled, names=names, namings=namings)
    return tables.flat_map(scatter).shuffle(partitions).reduce_partitions(spell)


def _spelled(arrived: list[pa.Table], names: Sequence[str], namings: Sequence[Naming]) -> pa.Table:
    table = pa.concat_tables(arrived)
    table = table.sort_by([(name, "ascending") for name in ("reason", "corpus", "file", "part", "number")])
    records = table.select(ORIGIN)
    matches = table.select([f"matched_{name}" for name in ORIGIN]).rename_columns(ORIGIN)

    def by_corpus(documents: pa.Table, name: Callable[[Naming, pa.Table], list[str]]) -> list[str | None]:
        spelled = np.full(len(documents), None, object)
        numbers = documents["corpus"].fill_null(-1).to_numpy()
        for number in np.unique(numbers[numbers >= 0]):
            spelled[numbers == number] = name(namings[number], documents.filter(numbers == number))
        return spelled.tolist()

    columns = [
        pa.array(names).take(records["corpus"]),
        by_corpus(records, Naming.ids),
        by_corpus(records, Naming.places),
        pa.array(REASONS).take(table["reason"]),
        pa.array(names).take(matches["corpus"]),
        by_corpus(matches, Naming.ids),
    ]
    return pa.table(columns, schema=AUDIT)
