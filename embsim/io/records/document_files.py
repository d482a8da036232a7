"""Whether the files of a folder of plain text are documents, and not the shards or days of one long text."""

import re
from collections.abc import Sequence
from statistics import median, quantiles

from embsim.io.records.id_columns import KINDS_OF_DOCUMENT
from embsim.io.records.splits import Split
from embsim.io.stores.listing import File

_SMALL_BYTES = 64 << 10
_LARGEST_BYTES = 8 << 20
_UNEVEN = 1.5
"""Shards have nearly one size. The quartiles of documents' sizes differ by more than this factor."""
_NUMBER = re.compile(r"[0-9a-f]{8}[0-9a-f-]*|\d+")
_SHARD = re.compile(
    r"(?<![a-z])(part|shard|chunk|batch|split|dump|export|output|data|train|corpus|log|hour|day|week|month)[_-]?\d"
    r"|(^x|[_-])[a-c][a-z](\.txt)?$"  # as `split` names its pieces
)
_DATE = re.compile(r"(?<!\d)((19|20)\d\d([-_/.]w?\d|[01]\d[0-3]\d)|\d\d[-_.]\d\d[-_.]20\d\d|1\d{9}(\d{3})?(?!\d))")


def are_documents(files: Sequence[File]) -> bool:
    """Judge several files by their sizes and names."""
    sizes = [Split(file).text_bytes for file in files]
    if median(sizes) > _SMALL_BYTES or max(sizes) > _LARGEST_BYTES or any(file.partition for file in files):
        return False
    names = [file.location.name.lower() for file in files]
    if 2 * sum(bool(_SHARD.search(name)) for name in names) > len(names):
        return False
    stems = {_NUMBER.sub("", name) for name in names}
    if 2 * len(stems) > len(names):  # each has a name of its own
        return True
    dated = [path for path in _below_common_folder(files) if _DATE.search(path)]
    if 2 * len(dated) > len(files):
        return False
    lower, _, upper = quantiles(sizes)
    return upper > _UNEVEN * lower or all(stem.startswith(KINDS_OF_DOCUMENT) for stem in stems)


def _below_common_folder(files: Sequence[File]) -> list[str]:
    """Return each path from the first folder that differs, and with the one or two above if they are a date's start."""
    paths = [file.location.url.lower().split("/") for file in files]
    common = next((depth for depth, names in enumerate(zip(*paths, strict=False)) if len(set(names)) > 1), 0)
    while common and paths[0][common - 1].isdigit():
        common -= 1
    return ["/".join(path[common:]) for path in paths]
