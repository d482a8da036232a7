"""Tables whose log says which files count. Read as plain folders, they would give deleted and unfinished rows too."""

import re
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from embsim.errors import InputError, NoText
from embsim.storage.corpora.partitions import values_in_path
from embsim.storage.corpora.spark_commits import SINK_LOG, sink_snapshot, without_unfinished_jobs
from embsim.storage.stores.listing import File, Partition, list_files
from embsim.storage.stores.locations import Location, without_secrets
from embsim.storage.stores.remote import object_store_options

Snapshot = Mapping[Location, Partition]
"""The files that a table consists of now."""

_AS_A_FRAME = "Load it with Spark, and pass the DataFrame to embsim or save it as plain Parquet."
_ICEBERG = re.compile(r".*\.metadata\.json(\.gz)?")
_DELTA_LOG = "_delta_log"
_LISTINGS_AT_ONCE = 8


def live_files(files: Sequence[File], markers: Sequence[Location], around: Sequence[Location]) -> list[File]:
    """`markers` lie in the folders that were listed whole, and `around` in those of which only a part was named."""
    beside = {*markers, *around}
    _refuse_other_tables(files, beside)
    # Delta comes last and wins, since a stream's folder keeps its old log when it is converted.
    logs = {path.parent: path for name in (SINK_LOG, _DELTA_LOG) for path in beside if path.name == name}
    in_a_table = tuple(f"{table.url}/" for table in logs)
    plain = [file for file in files if not file.location.url.startswith(in_a_table)]
    live = without_unfinished_jobs(plain, list(beside))
    listed = {file.location: file for file in files}
    for table, log in logs.items():
        snapshot = _delta_snapshot(table) if log.name == _DELTA_LOG else sink_snapshot(table, listed)
        unlisted = [location for location in snapshot if location not in listed]
        if log in markers:
            table_files = listed | _look_up(unlisted, table)
        else:
            _require_in_partition_folders(unlisted, snapshot, table)
            table_files = listed
        live += [replace(table_files[path], partition=snapshot[path]) for path in snapshot if path in table_files]
    return sorted(set(live), key=lambda file: file.location.url)


def _refuse_other_tables(files: Sequence[File], beside: Collection[Location]) -> None:
    for path in (*beside, *(file.location for file in files)):
        if path.name.startswith(".hoodie"):
            raise InputError(f"{path.parent} is part of a Hudi table, which embsim does not read. {_AS_A_FRAME}")
        if _ICEBERG.fullmatch(path.name) or (
            path.name == "metadata" and path in beside and any(map(_ICEBERG.fullmatch, path.children()))
        ):
            raise InputError(f"{path} is part of an Iceberg table, which embsim does not read. {_AS_A_FRAME}")


def _look_up(locations: Sequence[Location], table: Location) -> dict[Location, File]:
    """These files lie in the source of a shallow clone, or were committed after the table was listed."""

    def files_in(folder: Location) -> list[File]:
        try:
            return list_files(folder)
        except NoText:
            return []

    with ThreadPoolExecutor(_LISTINGS_AT_ONCE) as pool:
        listings = pool.map(files_in, {location.parent for location in locations})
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
        masked = (
            "deletionVectors" in (delta.protocol().reader_features or ())
            and delta.deletion_vectors().read_all().num_rows
        )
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
        _locate(path, table): (*outer, *zip(columns, partition, strict=True))
        for path, *partition in zip(paths, *values, strict=True)
    }


def _locate(uri: str, table: Location) -> Location:
    """A path in a Delta log is relative to the table, or else absolute, as in a shallow clone."""
    if not (urlsplit(uri).scheme or uri.startswith("/")):
        return table / unquote(uri)
    location = Location.of(unquote(uri))
    # Whoever can write to a remote table must not be able to have this machine's own files read.
    if location.is_web or (location.is_local and not table.is_local):
        raise InputError(f"{table}: its Delta log names a file on a web server or on a local disk. {_AS_A_FRAME}")
    return location
