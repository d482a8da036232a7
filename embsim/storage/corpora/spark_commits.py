"""What Spark's streaming sink and Databricks' jobs have committed. Both write their files in place beforehand."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from urllib.parse import unquote

from embsim.errors import InputError
from embsim.storage.corpora.partitions import values_in_path
from embsim.storage.stores.listing import File, Partition
from embsim.storage.stores.locations import Location

SINK_LOG = "_spark_metadata"
_BATCH = re.compile(r"([0-9]+)(\.compact)?")
_JOB_MARKER = re.compile(r"_(started|committed)_(.+)")
_JOB_OF_FILE = re.compile(r"-tid-([^-]+)-")
_READS_AT_ONCE = 8


def sink_snapshot(table: Location, listed: Container[Location]) -> dict[Location, Partition]:
    """A streaming query's log gives the files that it has committed, each with its partition."""
    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        batches = list(pool.map(_read_batch, _current_batches(table / SINK_LOG)))
    is_live = {uri: action != "delete" for batch in batches for uri, action in batch}
    outer_columns = dict(values_in_path(table))

    def is_partition(folder: str) -> bool:
        return "=" in folder and unquote(folder.split("=")[0]) not in outer_columns

    def locate(uri: str) -> Location:
        # The log holds the writer's URLs, and the table may have been copied or mounted elsewhere since.
        parts = unquote(uri).split("/")
        depth = len(list(takewhile(is_partition, reversed(parts[:-1]))))
        # The writer's own folder may have been named like a partition.
        candidates = [table / "/".join(parts[start:]) for start in range(-depth - 1, 0)]
        return next((location for location in candidates if location in listed), candidates[0])

    locations = [locate(uri) for uri, live in is_live.items() if live]
    return {location: values_in_path(location.parent) for location in locations}


def _current_batches(log: Location) -> list[Location]:
    """A compacted batch holds all earlier ones, which Spark then deletes."""
    names = {int(match[1]): match[0] for match in map(_BATCH.fullmatch, log.children()) if match}
    first = max((number for number, name in names.items() if name.endswith(".compact")), default=0)
    numbers = range(first, max(names, default=-1) + 1)
    for number in numbers:
        if number not in names:
            raise InputError(f"{log} lacks batch {number}, so the committed files are not known. Restore it.")
    return [log / names[number] for number in numbers]


def _read_batch(batch: Location) -> list[tuple[str, str]]:
    """A batch has a version in its first line, and then a file's URL and action in each."""
    version, *lines = batch.read().splitlines() or [b""]
    damaged = InputError(f"{batch} is damaged, or is not version 1 of Spark's streaming log. Restore it.")
    if version != b"v1":
        raise damaged
    try:
        return [(str(entry["path"]), entry["action"]) for entry in map(json.loads, lines)]
    except (ValueError, KeyError, TypeError):
        raise damaged from None


def without_unfinished_jobs(files: Sequence[File], beside: Sequence[Location]) -> list[File]:
    """Databricks marks each folder that a job writes to, and on committing lists what it added and removed there."""
    markers: dict[Location, set[str]] = defaultdict(set)
    for location in beside:
        if _JOB_MARKER.fullmatch(location.name):
            markers[location.parent].add(location.name)
    if not markers:
        return list(files)
    names: dict[Location, list[str]] = defaultdict(list)
    for file in files:
        if file.location.parent in markers:
            names[file.location.parent].append(file.location.name)
    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        hidden = set().union(*pool.map(lambda folder: _hidden_in(folder, names[folder], markers[folder]), names))
    return [file for file in files if file.location not in hidden]


def _hidden_in(folder: Location, names: Sequence[str], markers: set[str]) -> set[Location]:
    job_of = {name: match[1] for name in names if (match := _JOB_OF_FILE.search(name))}
    # Old markers are vacuumed, so a file whose job has none was committed long ago.
    marked_jobs = {marker.split("_", 2)[2] for marker in markers}
    added: set[str] = set()
    removed: set[str] = set()
    for job in marked_jobs:
        marker = f"_committed_{job}"
        if marker not in markers:
            continue
        content = (folder / marker).read()
        if not content and job not in job_of.values():
            continue  # it is still being written, and none of these files depends on it
        try:
            commit = json.loads(content)
            added.update(commit["added"])
            removed.update(commit["removed"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder / marker} is damaged or unfinished, so the committed files are not known. "
                "Run again once nothing is writing there, or restore it."
            ) from None
    uncommitted = {name for name, job in job_of.items() if job in marked_jobs and name not in added}
    return {folder / name for name in uncommitted | removed}
