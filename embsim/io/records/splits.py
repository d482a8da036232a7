"""Dividing a corpus's files among tasks: large files are cut up, small ones are grouped."""

import io
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import IO

from embsim.io import decoding
from embsim.io.decoding import CHUNK_BYTES, encoding_of
from embsim.io.records.formats import HEAD_BYTES, format_by_name, format_of
from embsim.io.records.partitions import normalise_partitions, require_chosen_split
from embsim.io.stores.listing import File
from embsim.io.stores.versions import Version
from embsim.settings import ReadSettings

SMALLEST_TASK_BYTES = 2 << 20
LARGEST_TASK_BYTES = 64 << 20
_PACKED = (*decoding.SUFFIXES, ".parquet")
_TYPICAL_COMPRESSION = 3.5
_COST_OF_OPENING = 4096
_LARGEST_HELD_BYTES = 1 << 20
_GIL_SECONDS_A_BYTE = 5e-9
_PARSING_SECONDS_A_BYTE = 20e-9


@dataclass(frozen=True)
class Split:
    """The lines of a file that start in a range of bytes; without `stop`, the whole file."""

    file: File
    start: int = 0
    stop: int | None = None
    chunk_bytes: int = CHUNK_BYTES
    version: Version | None = None
    """Of a remote file when it was cut. Its splits are opened one by one, and must all find the same file."""
    content: bytes | None = field(default=None, repr=False)
    """All of the file, unpacked, once it has been read into memory."""

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.content is not None:
            return io.BytesIO(self.content)
        return decoding.open_decompressed(self.file.location, self.file.size, self.version)

    def held_if_small(self) -> "Split":
        """Read a small file now, so that telling its format and parsing it do not each open it."""
        if self.stop is not None or not 0 < self.file.size < _LARGEST_HELD_BYTES // 4:
            return self
        with self.open() as stream:
            content = stream.read(_LARGEST_HELD_BYTES)
        return (
            Split(self.file, 0, None, self.chunk_bytes, None, content) if len(content) < _LARGEST_HELD_BYTES else self
        )

    def row_groups(self, groups: int) -> list[int]:
        """Parquet's groups are spread evenly over the file's bytes, so each falls in exactly one split."""
        stop = self.file.size if self.stop is None else self.stop
        return [group for group in range(groups) if self.start <= self.file.size * group // groups < stop]

    @property
    def text_bytes(self) -> int:
        """An estimate, good enough to size tasks by."""
        return _unpacked_size(self.file, (self.stop or self.file.size) - self.start)


def parts_for(size: int, cores: int, largest: int) -> int:
    """Return how many parts to make: enough for every core, in whole waves, none too large or too small."""
    waves = math.ceil(size / (largest * cores))
    return max(1, min(waves * cores, size // SMALLEST_TASK_BYTES))


def plan_tasks(files: Sequence[File], cores: int, settings: ReadSettings) -> list[list[Split]]:
    """`files` is the whole corpus, which a study may have joined from the listings of several days."""
    files = normalise_partitions(files)
    require_chosen_split(files, settings)
    total = text_bytes(files) + _COST_OF_OPENING * len(files)
    share = total / parts_for(total, cores, LARGEST_TASK_BYTES)
    tasks: dict[int, list[Split]] = {}
    position = 0
    for split in (split for file in files for split in _cut(Split(file), share, settings)):
        cost = split.text_bytes + _COST_OF_OPENING
        tasks.setdefault(int((position + cost / 2) / share), []).append(split)
        position += cost
    return list(tasks.values())


def _cut(whole: Split, share: float, settings: ReadSettings) -> list[Split]:
    parts = round(whole.text_bytes / share)
    if parts < 2 or whole.file.location.is_web or settings.document_per_file or settings.id_scope == "file":
        return [whole]
    with whole.file.location.open() as stream:
        head, version = stream.read(HEAD_BYTES), getattr(stream.raw, "version", None)
    if not _can_be_cut(whole.file, head, settings):
        return [whole]
    version = version and replace(version, size=whole.file.size)  # which the bounds go by
    bounds = [whole.file.size * part // parts for part in range(parts + 1)]
    return [replace(whole, start=start, stop=stop, version=version) for start, stop in pairwise(bounds)]


def _can_be_cut(file: File, head: bytes, settings: ReadSettings) -> bool:
    if decoding.opener_for(head):
        return False
    kind = format_of(file.location, head, settings)
    return kind == "parquet" or (kind in ("text", "jsonl") and encoding_of(head, settings.encoding) == "utf-8")


def interpreter_seconds(files: Sequence[File], settings: ReadSettings) -> float:
    """Estimate how long reading and tokenising would hold the GIL, judged by the files' names."""
    parsed = ("jsonl", "csv", "tsv")
    records = [file for file in files if settings.format in parsed or format_by_name(file.location) in parsed]
    return _GIL_SECONDS_A_BYTE * text_bytes(files) + _PARSING_SECONDS_A_BYTE * text_bytes(records)


def text_bytes(files: Sequence[File]) -> int:
    return sum(_unpacked_size(file, file.size) for file in files)


def _unpacked_size(file: File, size: int) -> int:
    return int(size * _TYPICAL_COMPRESSION) if file.location.url.endswith(_PACKED) else size
