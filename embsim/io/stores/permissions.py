"""Keeping what is written to a local disk from those who cannot read what it was made from.

A run collects a `Restriction` for each local input, and each folder above one, that shuts somebody out. Its files are
created under those restrictions, and its results carry them along for when they are saved or used in another run.
"""

import os
import stat
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

FOR_OWNER, FOR_GROUP, FOR_ALL = 0o600, 0o660, 0o666
"""The modes that files are created with. The umask narrows them further."""
_ATTRIBUTE = "_restrictions"
_MOST_MIXED_ITEMS = 100


@dataclass(frozen=True)
class Restriction:
    group: int | None
    """The one group that is let in, if any is."""
    folder: str | None = None
    """The folder that shuts others out, unless the file itself does."""


@dataclass(eq=False)
class _Run:
    restrictions: set[Restriction]
    folders_seen: set[tuple[str, int]] = field(default_factory=set)


# Shared by all threads, since a run reads and writes on many. Runs that overlap therefore restrict each other.
_runs: list[_Run] = []
_lock = threading.Lock()
_reading_inputs = ContextVar("reading_inputs", default=True)


@contextmanager
def restricted(inherited: Iterable[Restriction] = ()) -> Iterator[None]:
    """Files that are created inside obey the `inherited` restrictions, and those of the inputs read so far."""
    run = _Run(set())
    with _lock:
        _runs.append(run)
        for active in _runs:
            active.restrictions.update(inherited)
    try:
        yield
    finally:
        with _lock:
            _runs.remove(run)


@contextmanager
def reading_no_input() -> Iterator[None]:
    """What this thread opens inside is only checked, and none of it is written out."""
    token = _reading_inputs.set(False)
    try:
        yield
    finally:
        _reading_inputs.reset(token)


def current_restrictions() -> frozenset[Restriction]:
    with _lock:
        return frozenset(restriction for run in _runs for restriction in run.restrictions)


def note_input(path: str) -> None:
    """Give the runs in progress the restrictions of this local file and of the folders above it."""
    if not (_runs and _reading_inputs.get()):
        return
    # A corpus may have a million files, so the folders are resolved only for the first file of each.
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            path = os.path.realpath(path)
            status = os.stat(path)
        folder = os.path.dirname(path)
        folder_key = folder, os.stat(folder).st_ino  # a link on the way may come to point elsewhere
    except OSError:  # opening it will say what is wrong
        return
    if not stat.S_ISREG(status.st_mode):
        return
    own = _restriction_of(path, status)
    with _lock, suppress(FileNotFoundError):
        for run in _runs:
            if own:
                run.restrictions.add(own)
            if folder_key not in run.folders_seen:
                run.restrictions.update(_restrictions_above(path))
                run.folders_seen.add(folder_key)


def mode_in(folder: str) -> int:
    """Return the widest mode that a new file in this local folder may have."""
    target = Path(os.path.realpath(folder))
    # A folder that holds both the input and the output guards them alike.
    groups = {
        restriction.group
        for restriction in current_restrictions()
        if restriction.folder is None or not target.is_relative_to(restriction.folder)
    }
    if not groups:
        return FOR_ALL
    return FOR_GROUP if groups == {_group_of_new_files(target)} and not _has_access_list(target) else FOR_OWNER


def is_too_readable(path: str) -> bool:
    """Tell whether an existing file lets in somebody whom a new one in its place would not."""
    return bool(stat.S_IMODE(os.stat(path).st_mode) & ~mode_in(os.path.dirname(path)) & FOR_ALL)


def attach_restrictions(result: Any) -> None:
    """Make the result and its parts, such as spaces, remember the restrictions of the runs in progress."""
    restrictions = current_restrictions()
    if not restrictions:
        return
    for part in _parts_of(result):
        if hasattr(part, "save"):
            object.__setattr__(part, _ATTRIBUTE, restrictions)  # results are frozen


def restrictions_of(*values: Any) -> frozenset[Restriction]:
    """Return the restrictions that earlier runs attached to the values."""
    return frozenset(restriction for part in _parts_of(values) for restriction in getattr(part, _ATTRIBUTE, ()))


def _parts_of(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        yield value
        yield from _parts_of([getattr(value, member.name) for member in fields(value)])
    elif isinstance(value, list | tuple | Mapping):
        items = value.values() if isinstance(value, Mapping) else value
        # Results come in short lists or in lists of their own, so a long list of texts is not walked.
        if len(items) <= _MOST_MIXED_ITEMS or is_dataclass(next(iter(items))):
            for item in items:
                yield from _parts_of(item)


def _restrictions_above(path: str) -> Iterator[Restriction]:
    folders = Path(os.path.realpath(path)).parents
    return filter(None, (_restriction_of(str(folder), folder.stat()) for folder in folders))


def _restriction_of(path: str, status: os.stat_result) -> Restriction | None:
    is_folder = stat.S_ISDIR(status.st_mode)
    group_bit, others_bit = (stat.S_IXGRP, stat.S_IXOTH) if is_folder else (stat.S_IRGRP, stat.S_IROTH)
    if status.st_mode & group_bit and status.st_mode & others_bit:
        return None
    admits_group = status.st_mode & group_bit and not _has_access_list(path)
    return Restriction(status.st_gid if admits_group else None, path if is_folder else None)


def _group_of_new_files(folder: Path) -> int:
    status = folder.stat()
    inherits = status.st_mode & stat.S_ISGID or sys.platform != "linux"
    return status.st_gid if inherits else os.getegid()


def _has_access_list(path: str | Path) -> bool:
    """With a POSIX access list, the group's bits stand for all the users and groups that the list names."""
    with suppress(AttributeError, OSError):  # not every system or disk has extended attributes
        return any(name.startswith("system.posix_acl") for name in os.listxattr(path))
    return False
