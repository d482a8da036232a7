"""The cores and memory this process may use, which in a container are fewer than the host's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_PROCESS_CGROUPS = Path("/proc/self/cgroup")


def cores() -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([visible, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def memory_bytes() -> int:
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for [limit] in limits)])


def is_disposable(path: str) -> bool:
    """Tell whether a local path goes when the driver's container does. A volume mounted into the container stays."""
    root = os.environ.get("EMBSIM_DISPOSABLE")
    if not root or not Path(path).is_relative_to(root):
        return False
    below_root = [folder for folder in (Path(path), *Path(path).parents) if Path(root) in folder.parents]
    return not any(folder.is_mount() or folder.is_symlink() for folder in below_root)


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the files' numbers for this process's cgroup and each above it. In version 2 a controller has no name."""
    innermost = PurePosixPath("/")
    with suppress(OSError):
        for line in _PROCESS_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                innermost = PurePosixPath(path)
    for group in (innermost, *innermost.parents):
        with suppress(OSError, ValueError):  # no such group here, or "max"
            folder = _CGROUP_ROOT / controller / group.relative_to("/")
            yield [int(field) for name in files for field in (folder / name).read_text().split()]
