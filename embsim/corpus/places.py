"""The order of a corpus's lines, which has to survive shuffles, since neighbouring lines are often of one document.

A line's place is a number that grows along its file, by 1 from one line to the next. Its high bits put the files in an
order that follows from what they hold, so that their names do not matter.
"""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from embsim.corpus.identity import sampling_units
from embsim.io.records.records import Records, Text, count_lines
from embsim.settings import ReadSettings

WITHIN_FILE_BITS = 40
_WITHIN_PARTITION_BITS = 28
_NEVER_SPLIT_BYTES = 1 << 19
_HEAD_BYTES = 4096


def as_placed_lines(blocks: Iterable[Records], settings: ReadSettings) -> Iterator[Text]:
    """Yield the records' texts as lines, with their places. The blocks of a split must come in their order."""
    split = None
    next_place = 0
    for records in blocks:
        text = records.as_text(sampling_units(records, settings))
        count = len(records) if isinstance(records.cells, bytes) else count_lines(text.data)
        if count and (records.source, records.part) != split:
            split = records.source, records.part
            next_place = _first_place(records, text)
        yield Text(
            text.data, text.documents, text.read_stats, np.uint64(next_place) + np.arange(count, dtype=np.uint64)
        )
        next_place += count


def _first_place(records: Records, text: Text) -> int:
    if records.file_bytes is None:
        return records.part << _WITHIN_PARTITION_BITS
    # Of a file that may be split, each task knows the size but not the first lines.
    is_whole = records.file_bytes < _NEVER_SPLIT_BYTES
    mark = text.data[:_HEAD_BYTES] if is_whole else b"%d" % records.file_bytes
    file = zlib.crc32(mark) % 2 ** (64 - WITHIN_FILE_BITS)
    return (file << WITHIN_FILE_BITS) + records.part
