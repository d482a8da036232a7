"""The files that a file name, folder or glob stands for."""

import glob
import os
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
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
    """List in name order. A file that is named outright is always listed; markers inside folders are not."""
    files, _ = list_with_markers(location)
    if not files:
        raise no_files_error(location)
    return files


def files_in(folder: Location) -> list[File]:
    """List a folder that may be empty or missing."""
    try:
        return list_files(folder)
    except NoText:
        return []


def no_files_error(location: Location) -> NoText:
    return NoText(f"{location}: there are no data files here. Check the path.")


def list_with_markers(location: Location) -> tuple[list[File], list[Location]]:
    """Return the files, and the markers that were passed over in the folders that were walked.

    The files count as inputs from now on, since executors may be the ones to open them.
    """
    exists = location.kind() is not None
    entries = sorted(location.with_filesystem(partial(_find, location, exists)).items())
    files = [_file(location.resolve(name), info) for name, info in entries if info]
    markers = [location.resolve(name) for name, info in entries if not info]
    for file in files:
        file.location.note_as_input()
    return files, markers


def _find(location: Location, exists: bool, filesystem: Any, path: str) -> dict[str, Info | None]:
    """Map each path to its details, or to None if it is a marker."""
    if exists:
        roots = [path]
    elif glob.has_magic(path) and not location.is_web:
        named = set(path.split("/"))  # a marker counts as data if the pattern spells it out
        roots = [hit for hit in filesystem.glob(path) if not any(map(_MARKER.fullmatch, set(hit.split("/")) - named))]
        if not roots:
            raise NoText(f"{location}: no file matches this pattern. Check the path.")
    else:
        raise FileNotFoundError(path)
    walk = _walk_local if location.is_local else partial(_walk_remote, filesystem)
    return {name: info for root in roots for name, info in walk(root)}


def _file(location: Location, info: Info) -> File:
    """A file counts as modified just now if the store does not say when."""
    modified = next((info[key] for key in TIME_KEYS if info.get(key) is not None), time.time())
    if isinstance(modified, str):
        modified = datetime.fromisoformat(modified.replace("Z", "+00:00"))
    seconds = modified.timestamp() if isinstance(modified, datetime) else modified
    return File(location, info["size"] or 0, tag_in(info)[1], seconds)


def _walk_remote(filesystem: Any, root: str) -> Iterator[tuple[str, Info | None]]:
    if filesystem.isfile(root):
        yield root, filesystem.info(root)
        return
    # fsspec's own walk passes over folders that it cannot read. Object stores list by prefix instead.
    raising = {} if filesystem.async_impl else {"on_error": "raise"}
    for name, info in filesystem.find(root, detail=True, **raising).items():
        parts = name[len(root.rstrip("/")) + 1 :].split("/")
        marked = [depth for depth, part in enumerate(parts, 1) if _MARKER.fullmatch(part)]
        if marked:
            yield "/".join([root.rstrip("/"), *parts[: marked[0]]]), None
        elif info["type"] == "file" and parts[-1]:
            yield name, info


def _walk_local(path: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Info | None]]:
    """Unlike fsspec's walk, this follows linked folders and does not pass over unreadable ones."""
    not_a_file = f"{path} is a pipe, a device or a broken link. Save the text to a file."
    try:
        status = os.stat(path)
    except OSError:
        raise InputError(not_a_file) from None
    if stat.S_ISREG(status.st_mode):
        yield path, {"size": status.st_size, "mtime": status.st_mtime}
    elif not stat.S_ISDIR(status.st_mode):
        raise InputError(not_a_file)
    elif os.path.realpath(path) not in above:
        above = (*above, os.path.realpath(path))
        for name in os.listdir(path):
            if _MARKER.fullmatch(name):
                yield os.path.join(path, name), None
            else:
                yield from _walk_local(os.path.join(path, name), above)
