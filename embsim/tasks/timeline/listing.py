"""The records of incidents. Rules that were made from a period's sample are applied to all of it, on the engine."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa

from embsim.corpus.documents import Documents
from embsim.corpus.tokenizers import Tokenizer
from embsim.encoders.encoder import Encode
from embsim.report.masking import Masker
from embsim.tasks.naming import Naming
from embsim.tasks.timeline.calendar import day_numbered, number_of
from embsim.tasks.timeline.features import Features, Rule, encoded, hashes_of_words, tokenised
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
    document_frequency: Counter[str]
    """For each word that is followed, the records that hold it."""


def list_records(
    stream: Stream, rules: Rules, centres: Mapping[date, Sequence[float]], words: Sequence[str], masker: Masker
) -> Iterator[Listed]:
    """Go through the periods that have rules, or through all if there are words to follow.

    `centres` are those of the vectors, for the periods that have a topic.
    """
    periods = [number_of(start) for start in stream.sizes if words or rules.get(start)]
    if not periods:
        return iter(())
    followed = {word: np.unique(hashes_of_words(stream.tokenizer.tokens(word))) for word in words}
    naming = Naming(stream.records_read, stream.corpus.root, masker)
    listing = _Listing(periods, rules, centres, followed, stream.tokenizer, stream.encode, naming)
    return stream.records.flat_map(listing.of_block).stream()


@dataclass(frozen=True)
class _Listing:
    periods: Sequence[int]
    rules: Rules
    centres: Mapping[date, Sequence[float]]
    followed: Mapping[str, np.ndarray]
    tokenizer: Tokenizer
    encode: Encode | None
    naming: Naming

    def of_block(self, block: Documents) -> Iterator[Listed]:
        wanted = Documents(block.table).take(np.flatnonzero(np.isin(block["period"], self.periods)))
        wanted = tokenised(wanted, self.tokenizer)
        for period in np.unique(wanted["period"]):
            start, records = day_numbered(period), wanted.take(np.flatnonzero(wanted["period"] == period))
            if start in self.centres:
                centre = np.array(self.centres[start], np.float32)
                yield self._of_period(start, replace(Features.of(encoded(records, self.encode)), centre=centre))
            else:
                yield self._of_period(start, Features.of(records))

    def _of_period(self, start: date, features: Features) -> Listed:
        is_claimed = np.zeros(len(features), bool)
        tables, segments = [], {}
        for incident, rule in self.rules.get(start, {}).items():
            is_member = rule(features) & ~is_claimed
            is_claimed |= is_member
            members = features.table.filter(is_member)
            columns = [incident] * len(members), members["day"], self.naming.ids(members), self.naming.places(members)
            tables.append(pa.table(list(columns), schema=RECORDS))
            segments[incident] = Counter(name.decode(errors="replace") for name in members["segment"].to_pylist())
        document_frequency = {word: features.document_frequency(parts) for word, parts in self.followed.items()}
        return Listed(start, in_order(tables), segments, Counter(document_frequency))
