"""Finding the files that count in a table with a log: Delta's, a Spark stream's, or Databricks's job markers.

Read as a plain folder, such a table would give deleted and unfinished rows too.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from embsim.errors import InputError
from embsim.io.records.partitions import values_in_path
from embsim.io.stores.listing import File, Partition, files_in
from embsim.io.stores.locations import Location, without_secrets
from embsim.io.stores.remote import object_store_options
from embsim.threads import side_by_side

Snapshot = Mapping[Location, Partition]
"""A snapshot has the files that a table consists of at present, each with its partition."""
_SINK_LOG = "_spark_metadata"
_DELTA_LOG = "_delta_log"
_BATCH = re.compile(r"([0-9]+)(\.compact)?")
_JOB_MARKER = re.compile(r"_(started|committed)_(.+)")
_JOB_OF_FILE = re.compile(r"-tid-([^-]+)-")
_ICEBERG = re.compile(r".*\.metadata\.json(\.gz)?")
_AS_A_FRAME = "Load it with Spark, and pass the DataFrame to embsim or save it as plain Parquet."


def live_files(files: Sequence[File], markers: Sequence[Location], around: Sequence[Location]) -> list[File]:
    """Return the files that their tables' logs count, and those that are in no such table.

    `markers` lie in the folders that were listed whole, and `around` in those of which only a part was named.
    """
    beside = {*markers, *around}
    _refuse_other_tables(files, beside)
    # Delta comes last and wins, since a stream's folder keeps its old log when it is converted.
    logs = {path.parent: path for name in (_SINK_LOG, _DELTA_LOG) for path in beside if path.name == name}
    in_a_table = tuple(f"{table.url}/" for table in logs)
    plain = [file for file in files if not file.location.url.startswith(in_a_table)]
    live = _without_unfinished_jobs(plain, beside)
    listed = {file.location: file for file in files}
    for table, log in logs.items():
        snapshot = _delta_snapshot(table) if log.name == _DELTA_LOG else _sink_snapshot(table, listed)
        unlisted = [location for location in snapshot if location not in listed]
        if log in markers:
            table_files = listed | _look_up(unlisted, table)
        else:
            _require_in_partition_folders(unlisted, snapshot, table)
            table_files = listed
        live += [replace(table_files[path], partition=snapshot[path]) for path in snapshot if path in table_files]
    return sorted(set(live), key=lambda file: file.location.url)


def _sink_snapshot(table: Location, listed: Container[Location]) -> Snapshot:
    """Return the files that a streaming query has committed."""
    batches = side_by_side(_read_batch, _current_batches(table / _SINK_LOG))
    last_action = dict(chain.from_iterable(batches))
    locations = [_locate_in_sink(uri, table, listed) for uri, action in last_action.items() if action != "delete"]
    return {location: values_in_path(location.parent) for location in locations}


def _locate_in_sink(uri: str, table: Location, listed: Container[Location]) -> Location:
    """The log holds the writer's URLs, and the table may have been copied or mounted elsewhere since."""
    outer_columns = dict(values_in_path(table))
    parts = unquote(uri).split("/")
    depth = 0
    for folder in reversed(parts[:-1]):
        if "=" not in folder or unquote(folder.split("=")[0]) in outer_columns:
            break
        depth += 1
    # The writer's own folder may have been named like a partition.
    candidates = [table / "/".join(parts[start:]) for start in range(-depth - 1, 0)]
    return next((location for location in candidates if location in listed), candidates[0])


def _current_batches(log: Location) -> list[Location]:
    """Return the batches from the last compacted one on. That holds all earlier ones, which Spark then deletes."""
    names = {int(match[1]): match[0] for match in map(_BATCH.fullmatch, log.children()) if match}
    first = max((number for number, name in names.items() if name.endswith(".compact")), default=0)
    numbers = range(first, max(names, default=-1) + 1)
    for number in numbers:
        if number not in names:
            raise InputError(f"{log} lacks batch {number}, so the committed files are not known. Restore it.")
    return [log / names[number] for number in numbers]


def _read_batch(batch: Location) -> list[tuple[str, str]]:
    """Return the URL and action of each file in a batch, whose first line is its version."""
    version, *lines = batch.read().splitlines() or [b""]
    damaged = InputError(f"{batch} is damaged, or is not version 1 of Spark's streaming log. Restore it.")
    if version != b"v1":
        raise damaged
    try:
        return [(str(entry["path"]), entry["action"]) for entry in map(json.loads, lines)]
    except (ValueError, KeyError, TypeError):
        raise damaged from None


def _without_unfinished_jobs(files: Sequence[File], beside: Collection[Location]) -> list[File]:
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
    by_folder = side_by_side(lambda folder: _hidden_in(folder, names[folder], markers[folder]), names)
    hidden = set().union(*by_folder)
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


def _refuse_other_tables(files: Sequence[File], beside: Collection[Location]) -> None:
    for path in (*beside, *(file.location for file in files)):
        if path.name.startswith(".hoodie"):
            raise InputError(f"{path.parent} is part of a Hudi table, which embsim does not read. {_AS_A_FRAME}")
        is_metadata = path.name == "metadata" and path in beside
        if _ICEBERG.fullmatch(path.name) or (is_metadata and any(map(_ICEBERG.fullmatch, path.children()))):
            raise InputError(f"{path} is part of an Iceberg table, which embsim does not read. {_AS_A_FRAME}")


def _look_up(locations: Sequence[Location], table: Location) -> dict[Location, File]:
    """List the files that lie in the source of a shallow clone, or were committed after the table was listed."""
    listings = side_by_side(files_in, {location.parent for location in locations})
    files = {file.location: file for listing in listings for file in listing}
    for location in locations:
        if location not in files:
            raise InputError(f"{location} is in the log of {table} and was not found. Run again, or restore it.")
    return files


def _require_in_partition_folders(unlisted: Sequence[Location], snapshot: Snapshot, table: Location) -> None:
    """A folder or pattern stands for some partitions only if the files that it leaves out lie in other partitions."""
    for location in unlisted:
        columns_in_path = dict(values_in_path(location.parent)).keys()
        if not location.url.startswith(f"{table.url}/") or dict(snapshot[location]).keys() - columns_in_path:
            raise InputError(
                f"{table} is a shallow clone, or does not keep its files in their partitions' folders, so a folder or "
                "pattern within it would miss rows. Name the table itself, and choose rows with `where` or `days`."
            )


def _delta_snapshot(table: Location) -> Snapshot:
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise InputError(f"{table} is a Delta table. Run `pip install deltalake`. Or: {_AS_A_FRAME}") from None
    try:
        delta = DeltaTable(table.url, storage_options=object_store_options(table.url))
        added = pa.table(delta.get_add_actions(flatten=True))
        columns = delta.metadata().partition_columns
        renamed = delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
        features = delta.protocol().reader_features or ()
        masked = "deletionVectors" in features and delta.deletion_vectors().read_all().num_rows
    except Exception as error:  # its own classes, and OSError and ValueError besides
        # Only trouble with the store is passed on. Other messages may quote the log, which holds cells of the table.
        cause = without_secrets(str(error)) if isinstance(error, OSError | InputError) else type(error).__name__
        raise InputError(f"{table}: its Delta log cannot be read ({cause:.200}). {_AS_A_FRAME}") from None
    if renamed or masked:
        feature = "column mapping" if renamed else "deletion vectors"
        raise InputError(f"{table} is a Delta table with {feature}, which embsim does not read. {_AS_A_FRAME}")
    if not added.num_rows:
        return {}
    paths = added["path"].to_pylist()
    values = [added[f"partition.{column}"].cast(pa.string()).to_pylist() for column in columns]
    outer = values_in_path(table)
    return {
        _locate_in_delta(path, table): (*outer, *zip(columns, partition, strict=True))
        for path, *partition in zip(paths, *values, strict=True)
    }


def _locate_in_delta(uri: str, table: Location) -> Location:
    """A path in a Delta log is relative to the table, or else absolute, as in a shallow clone."""
    if not (urlsplit(uri).scheme or uri.startswith("/")):
        return table / unquote(uri)
    location = Location.of(unquote(uri))
    # Whoever can write to a remote table must not be able to have this machine's own files read.
    if location.is_web or (location.is_local and not table.is_local):
        raise InputError(f"{table}: its Delta log names a file on a web server or on a local disk. {_AS_A_FRAME}")
    return location
