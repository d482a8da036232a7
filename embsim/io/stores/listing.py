"""The files that a file name, folder or glob stands for."""

import glob
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from embsim.errors import InputError, NoText
from embsim.io.stores.locations import Location
from embsim.io.stores.versions import TIME_KEYS, tag_in

# What Spark, Hadoop, Hive, Impala and desktops leave beside data. Other names that start with "_" are data.
_MARKER = re.compile(
    r"\..*|_SUCCESS.*|_(started|committed)_.*|_(common_|spark_)?metadata|_temporary.*|_logs|_(task_)?tmp[._].*|_tmp"
    r"|_impala_insert_staging|_(SCRATCH|scratchdir).*|__magic.*|_delta_log|_change_data|_symlink_format_manifest"
    r"|.*_\$folder\$|.*\._COPYING_|__MACOSX|Thumbs\.db|desktop\.ini|~\$.*"
)
Info = dict[str, Any]
Partition = tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class File:
    location: Location
    size: int
    version: str
    """An ETag or a modification time: it changes when the content does."""
    modified: float = field(default=0, compare=False)
    partition: Partition = field(default=(), compare=False)
    """The columns that the file does not hold itself, each with the value of all its records."""


def list_files(location: Location) -> list[File]:
    """In name order. A file named outright is always listed; markers inside folders are not."""
    files, _ = list_with_markers(location)
    if not files:
        raise no_files_in(location)
    return files


def no_files_in(location: Location) -> NoText:
    return NoText(f"{location}: there are no data files here. Check the path.")


def list_with_markers(location: Location) -> tuple[list[File], list[Location]]:
    """The files, and the markers that were passed over in the folders that were walked."""
    exists = location.kind() is not None

    def find(filesystem: Any, path: str) -> dict[str, Info | None]:
        if exists:
            roots = [path]
        elif glob.has_magic(path) and not location.is_web:
            spelled_out = set(path.split("/"))
            roots = [r for r in filesystem.glob(path) if not any(map(_is_marker, set(r.split("/")) - spelled_out))]
            if not roots:
                raise NoText(f"{location}: no file matches this pattern. Check the path.")
        else:
            raise FileNotFoundError(path)
        walk = _walk_local if location.is_local else _walk
        return {name: info for root in roots for name, info in walk(filesystem, root)}

    found = sorted(location.with_filesystem(find).items())
    files = [
        File(location.at(name), info["size"] or 0, tag_in(info)[1], _modified(info)) for name, info in found if info
    ]
    return files, [location.at(name) for name, info in found if not info]


def _is_marker(name: str) -> bool:
    return bool(_MARKER.fullmatch(name))


def _modified(info: Info) -> float:
    """Seconds since 1970; now, if the store does not say."""
    when = next((info[key] for key in TIME_KEYS if info.get(key) is not None), time.time())
    when = datetime.fromisoformat(when.replace("Z", "+00:00")) if isinstance(when, str) else when
    return when.timestamp() if isinstance(when, datetime) else when


def _walk(filesystem: Any, root: str) -> Iterator[tuple[str, Info | None]]:
    """A marker comes without details."""
    if filesystem.isfile(root):
        yield root, filesystem.info(root)
        return
    # fsspec's own walk passes over folders that it cannot read. Object stores list by prefix instead.
    raising = {} if filesystem.async_impl else {"on_error": "raise"}
    for name, info in filesystem.find(root, detail=True, **raising).items():
        parts = name[len(root.rstrip("/")) + 1 :].split("/")
        if marked := [depth for depth, part in enumerate(parts, 1) if _is_marker(part)]:
            yield "/".join([root.rstrip("/"), *parts[: marked[0]]]), None
        elif info["type"] == "file" and parts[-1]:
            yield name, info


def _walk_local(filesystem: Any, path: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Info | None]]:
    """Unlike fsspec's walk, this follows linked folders and does not pass over unreadable ones."""
    if os.path.isfile(path):
        status = os.stat(path)
        yield path, {"size": status.st_size, "mtime": status.st_mtime}
    elif not os.path.isdir(path):
        raise InputError(f"{path} is a pipe, a device or a broken link. Save the text to a file.")
    elif (real := os.path.realpath(path)) not in above:
        for name in os.listdir(path):
            if _is_marker(name):
                yield os.path.join(path, name), None
            else:
                yield from _walk_local(filesystem, os.path.join(path, name), (*above, real))
