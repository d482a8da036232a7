"""Replacing the files of a local folder in one step."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from embsim.scratch import draft_name

# The C library's function that can exchange two names, and the number that stands for the working folder in it.
_RENAME, _WORKING_FOLDER = ("renameatx_np", -2) if sys.platform == "darwin" else ("renameat2", -100)
_EXCHANGE = 2


def swap_in(new: str, folder: str, replaced: Collection[str]) -> bool:
    """Make `folder` hold what `new` does, in place of the `replaced` names. Its other files stay, as does `new`.

    Return False, with nothing changed, where that cannot be done at once: in a mount point or the working folder,
    beside other folders, or on a disk that cannot link files or exchange names.
    """
    target = Path(os.path.realpath(folder))
    # It lies beside the target, since no folder can change places with one inside it. Ctrl-C does not clear it,
    # as the twin might become the target while it was being emptied.
    workshop = target.parent / draft_name()
    try:
        if Path.cwd().is_relative_to(target) or any((target / name).is_symlink() for name in replaced):
            return False
        workshop.mkdir(0o700)
        twin = Path(shutil.copytree(new, workshop / "twin", copy_function=os.link))
        if target.exists():
            _replace(target, twin, replaced)
        else:
            twin.rename(target)
    except OSError:
        return False
    finally:
        shutil.rmtree(workshop, ignore_errors=True)
    return True


def _replace(target: Path, twin: Path, replaced: Collection[str]) -> None:
    """Give the twin the target's owner, modes and other files, and then its place."""
    names = set(os.listdir(target))
    subfolders = [name for name in names if (twin / name).is_dir()]
    for name in (*subfolders, "."):
        status = (target / name).stat()
        os.chown(twin / name, status.st_uid, status.st_gid)
        shutil.copystat(target / name, twin / name)
        os.utime(twin / name)
    for name in names - set(replaced):
        os.link(target / name, twin / name, follow_symlinks=False)  # this fails for a folder
    _exchange(twin, target)
    for name in set(os.listdir(twin)) - names:  # somebody wrote these meanwhile
        (twin / name).rename(target / name)


def _exchange(first: Path, second: Path) -> None:
    rename = getattr(ctypes.CDLL(None, use_errno=True), _RENAME, None)
    if rename is None:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    if rename(_WORKING_FOLDER, bytes(first), _WORKING_FOLDER, bytes(second), _EXCHANGE):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
