"""Temporary files and folders, kept track of so that a run that is stopped leaves none behind."""

import os
import re
import shutil
import socket
import tempfile
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from embsim.errors import EmbsimError

_MACHINE = f"{zlib.crc32(socket.gethostname().encode()):08x}"
_DRAFT = re.compile(r"\.embsim-(?:(?P<machine>[0-9a-f]{8})-(?P<process>\d+)-)?[0-9a-f]{32}\.tmp")
_ABANDONED_AFTER_SECONDS = 24 * 3600
_in_use: set[str] = set()
_removing = threading.RLock()


def draft_name() -> str:
    """Return a free hidden name that tells which process made it."""
    return f".embsim-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex}.tmp"


def is_draft(name: str) -> bool:
    return bool(_DRAFT.fullmatch(name))


@contextmanager
def removed_if_stopped(path: str) -> Iterator[None]:
    """Expose the path to `remove_leftovers`, which runs on another thread. On leaving, it is either gone or safe."""
    _in_use.add(path)
    try:
        yield
    finally:
        with _removing:
            _in_use.discard(path)


@contextmanager
def temporary_path(folder: str) -> Iterator[str]:
    """Yield a free hidden path in the folder. Whatever is made under it is removed on leaving."""
    path = os.path.join(folder, draft_name())
    _in_use.add(path)
    try:
        yield path
    finally:
        _remove(path)


@contextmanager
def temporary_folder() -> Iterator[str]:
    try:
        with temporary_path(tempfile.gettempdir()) as path:
            os.mkdir(path, 0o700)
            yield path
    except OSError as error:
        raise EmbsimError(
            f"The temporary folder {tempfile.tempdir or ''} cannot be written: {error.strerror or error}. "
            "Make room there, or name another in TMPDIR."
        ) from error


def remove_leftovers() -> None:
    with _removing:
        for path in list(_in_use):
            _remove(path)


def remove_abandoned_drafts(folder: str) -> None:
    """Remove the drafts of killed processes. Those of another machine, which may still be at work, get a day."""
    import psutil

    with suppress(OSError):
        for draft in filter(None, map(_DRAFT.fullmatch, os.listdir(folder))):
            path = os.path.join(folder, draft[0])
            has_died = draft["machine"] == _MACHINE and not psutil.pid_exists(int(draft["process"]))
            is_old = time.time() - os.stat(path).st_mtime > _ABANDONED_AFTER_SECONDS
            if has_died or (is_old and draft["machine"] != _MACHINE):
                _remove(path)


def _remove(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        os.remove(path)
    _in_use.discard(path)
