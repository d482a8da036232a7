"""Avro's container files, through fastavro."""

from collections.abc import Iterator
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.storage.corpora.rows import Rows
from embsim.storage.corpora.splits import Split

_GROWTH = 4
"""About how much larger a block's records are once they are unpacked."""


def read_avro(split: Split) -> Iterator[Rows]:
    """A value that is no record, such as a bare string, is the field `text`."""
    from fastavro import block_reader

    records: list[dict[str, Any]] = []
    records_read, size = 0, 0
    with split.open() as stream:
        try:
            for block in block_reader(stream):
                records += (value if isinstance(value, dict) else {"text": value} for value in block)
                records_read += block.num_records
                size += block.size
                if size >= split.chunk_bytes // _GROWTH:
                    yield Rows(records)
                    records, size = [], 0
        except Exception as error:  # fastavro and its codecs fail in many ways
            if isinstance(error, EmbsimError | ConnectionError) or getattr(error, "errno", None):
                raise  # from the store
            raise InputError(
                f"{split.file.location} is damaged or cut short after record {records_read}, or is not Avro. "
                "Copy it again."
            ) from None
    yield Rows(records)
