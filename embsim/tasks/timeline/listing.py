"""The records of incidents. Rules that were made from a period's sample are applied to all of it, on the engine."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa

from embsim.corpus.documents import Documents
from embsim.corpus.tokenizers import Tokenizer
from embsim.report.masking import Masker
from embsim.tasks.naming import Naming
from embsim.tasks.timeline.calendar import day_numbered, number_of
from embsim.tasks.timeline.features import Features, Rule, hashes_of_words, tokenised
from embsim.tasks.timeline.record_list import RECORDS, in_order
from embsim.tasks.timeline.stream import Stream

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


def _list(
    block: Documents,
    periods: Sequence[int],
    rules: Rules,
    followed: Mapping[str, np.ndarray],
    tokenizer: Tokenizer,
    naming: Naming,
) -> Iterator[Listed]:
    block = tokenised(Documents(block.table).take(np.flatnonzero(np.isin(block["period"], periods))), tokenizer)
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
        holders = {word: features.count_holders(parts) for word, parts in followed.items()}
        yield Listed(start, in_order(tables), segments, Counter(holders))
