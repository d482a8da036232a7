"""Which files of a folder or glob are the corpus: not a table's deleted rows, its metadata, or embsim's own output."""

import glob
import re
from collections.abc import Sequence, Set

from embsim.errors import InputError
from embsim.io.records.formats import format_by_name
from embsim.io.records.partitions import normalise_partitions, with_partitions, with_splits
from embsim.io.records.table_logs import live_files
from embsim.io.saved.outputs import files_written_by_embsim
from embsim.io.saved.selections import LEFT_OUT, PART, require_finished
from embsim.io.stores.listing import File, list_with_markers, no_files_error
from embsim.io.stores.locations import Location
from embsim.progress import log
from embsim.threads import side_by_side

# What stands beside the tables of a Hugging Face dataset, in a repository or saved to disk.
_ABOUT_TABLES = re.compile(
    r"(README|LICEN[SC]E|CITATION)(\.\w+)?|.*\.py|(dataset_infos?|dataset_dict|state)\.json|cache-[0-9a-f_of]+\.arrow",
    re.IGNORECASE,
)


def input_files(location: Location) -> list[File]:
    files, markers = list_with_markers(location)
    files = with_partitions(files)
    if [file.location for file in files] == [location]:
        return files
    root = _root_of(location)
    around = _around(location, root, files)
    beside = [*markers, *around]
    listed = files
    files = live_files(listed, markers, around)
    if not (files or listed):
        raise no_files_error(location)
    skipped = len({file.location.url for file in listed} - {file.location.url for file in files})
    if skipped:
        log.info("%s: passed over %d files that are deleted or not committed", location, skipped)
    passed_over = files_written_by_embsim(files, beside, location)
    passed_over |= {file for file in files if file.location.name == LEFT_OUT}
    # A selection is a corpus in its own right, but no part of one that it lies in.
    selected = {file for file in files if PART.fullmatch(file.location.name)}
    if any(file not in passed_over and file not in selected for file in files):
        passed_over |= selected
    else:
        require_finished([file.location for file in selected])
    passed_over |= _about_tables(set(files) - passed_over)
    if passed_over:
        names = sorted(file.location.name for file in passed_over)
        log.info("%s: passed over %d files that are not data, such as %s", location, len(names), ", ".join(names[:3]))
    kept = [file for file in files if file not in passed_over]
    if not kept:
        raise InputError(
            f"{location} holds no data, only what embsim wrote, or a table has deleted or not yet committed. "
            "Check the path."
        )
    return normalise_partitions(with_splits(kept, [*beside, *(file.location for file in passed_over)], root))


def _about_tables(files: Set[File]) -> set[File]:
    """Return the metadata and code among tables. A README is about them only if it lies beside or above one."""
    candidates = {file for file in files if _ABOUT_TABLES.fullmatch(file.location.name)}
    if not candidates:
        return candidates
    table_folders = {f"{file.location.parent.url}/" for file in files - candidates if format_by_name(file.location)}

    def is_text_of_its_own(file: File) -> bool:
        folder = f"{file.location.parent.url}/"
        is_readme = file.location.name.upper().startswith("README")
        return is_readme and not any(table_folder.startswith(folder) for table_folder in table_folders)

    return {file for file in candidates if table_folders and not is_text_of_its_own(file)}


def _root_of(location: Location) -> Location:
    """A pattern's root is the deepest folder that it spells out."""
    while glob.has_magic(location.url) and location.kind() is None:
        location = location.parent
    return location


def _around(location: Location, top: Location, files: Sequence[File]) -> list[Location]:
    """Return what the listing did not see: beside a glob's matches, and above a partition of a table."""
    folders = set()
    for folder in {file.location.parent for file in files} if top != location else ():
        while len(folder.url) >= len(top.url) and folder not in folders:
            folders.add(folder)
            folder = folder.parent
    while "=" in top.name or (top.name == "data" and _may_be_iceberg(files)):
        top = top.parent
        folders.add(top)

    def look(folder: Location) -> list[Location]:
        try:
            return [folder / name for name in folder.children()]
        except InputError:  # access may have been granted to the partition alone
            return []

    return [child for children in side_by_side(look, folders) for child in children]


def _may_be_iceberg(files: Sequence[File]) -> bool:
    return any(format_by_name(file.location) == "parquet" for file in files)
