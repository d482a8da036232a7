"""The records of incidents. Rules that were made from a period's sample are applied to all of it, on the engine."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from embsim.corpus.documents import Documents
from embsim.corpus.identity import shown_ids
from embsim.corpus.tokenizers import Tokenizer
from embsim.report.masking import Masker
from embsim.report.table import STARTS_A_FORMULA
from embsim.tasks.timeline.calendar import day_numbered, number_of
from embsim.tasks.timeline.features import Features, Rule, hashes_of_words
from embsim.tasks.timeline.stream import Stream

RECORDS_FILE = "incident-records.csv"
RECORDS = pa.schema([("incident", pa.string()), ("day", pa.date32()), ("id", pa.string()), ("place", pa.string())])
Rules = Mapping[date, Mapping[str, Rule]]
"""By period, and by incident."""


@dataclass(frozen=True)
class Listed:
    """What some of the records of one period add to the result."""

    start: date
    records: pa.Table
    segments: Mapping[str, Counter[str]]
    """By incident, its records in each segment."""
    holders: Counter[str]
    """For each word that is followed, the records that hold it."""


def list_records(stream: Stream, rules: Rules, words: Sequence[str], masker: Masker) -> Iterator[Listed]:
    """Go through the periods that have rules, or through all if there are words to follow."""
    followed = {word: np.unique(hashes_of_words(stream.tokenizer.tokens(word))) for word in words}
    periods = [number_of(start) for start in stream.sizes if words or rules.get(start)]
    if not periods:
        return iter(())
    naming = Naming(stream.records_read, stream.corpus.root, masker)
    listing = partial(_list, periods=periods, rules=rules, followed=followed, tokenizer=stream.tokenizer, naming=naming)
    return stream.records.flat_map(listing).stream()


@dataclass(frozen=True)
class Naming:
    records_read: Mapping[tuple[str, int], int]
    root: str
    masker: Masker

    def ids(self, records: pa.Table) -> list[str]:
        return list(map(self.masker.mask, shown_ids(records, self.records_read, self.root)))

    def places(self, records: pa.Table) -> list[str]:
        """Return each record's file and its number there, which find it even if its id had to be masked."""
        return self.ids(records.drop_columns("id").append_column("id", pa.nulls(len(records))))


def in_order(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables([RECORDS.empty_table(), *tables]).sort_by([(name, "ascending") for name in RECORDS.names])


def as_csv(records: pa.Table) -> bytes:
    for name in ("id", "place"):
        defused = pc.replace_substring_regex(records[name], f"^({STARTS_A_FORMULA})", r"'\1")
        records = records.set_column(records.schema.get_field_index(name), name, defused)
    stream = pa.BufferOutputStream()
    pyarrow.csv.write_csv(records, stream)
    return bytes(stream.getvalue())


def _list(
    block: Documents,
    periods: Sequence[int],
    rules: Rules,
    followed: Mapping[str, np.ndarray],
    tokenizer: Tokenizer,
    naming: Naming,
) -> Iterator[Listed]:
    block = Documents(block.table).take(np.flatnonzero(np.isin(block["period"], periods))).tokenised(tokenizer)
    for period in np.unique(block["period"]):
        start = day_numbered(period)
        features = Features.of(block.take(np.flatnonzero(block["period"] == period)))
        is_claimed = np.zeros(len(features), bool)
        tables, segments = [], {}
        for incident, rule in rules.get(start, {}).items():
            is_member = rule(features) & ~is_claimed
            is_claimed |= is_member
            members = features.table.filter(is_member)
            columns = [incident] * len(members), members["day"], naming.ids(members), naming.places(members)
            tables.append(pa.table(list(columns), schema=RECORDS))
            segments[incident] = Counter(name.decode(errors="replace") for name in members["segment"].to_pylist())
        holders = {
            word: int((features.holding(parts).getnnz(1) == len(parts)).sum()) for word, parts in followed.items()
        }
        yield Listed(start, in_order(tables), segments, Counter(holders))
