"""Selected records as a folder of parts. They are staged with their report, and published once both are whole.

A local folder is swapped in one step where that can be done. Elsewhere the stage is marked as ready and published
in several steps, which can be repeated: the stage stays whole until the last, so the next run completes a killed one.
"""

import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from embsim.errors import EmbsimError, InputError
from embsim.io.saved.formats import Format
from embsim.io.saved.outputs import PAGE, RESULTS_FILE, RESULTS_LEDGER, Outputs
from embsim.io.saved.part_files import read_part, write_part
from embsim.io.saved.swapping import swap_in
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import Restriction, current_restrictions, restricted
from embsim.scratch import is_draft, remove_abandoned_drafts, removed_if_stopped
from embsim.threads import side_by_side

SELECTION = Format("embsim selection", 2)
SELECTED = "selected"
MARKER = "_SUCCESS"
"""It is empty, since Polars takes any other file in the folder for data. In version 1 it held the list of parts."""
PART_LIST = ".embsim-selection.json"
"""It lies beside the folder."""
LEFT_OUT = "left-out.embsim.csv"
"""It lies beside the folder too, and is never held in memory as the report is."""
PART = re.compile(r"part-\d{5,}\.embsim\.(parquet|jsonl|csv)")
_STAGE = re.compile(r"\.embsim-staged-[0-9a-f]{32}")
_READY = ".ready"
_COPIES_WITHIN = ("s3://", "s3a://", "gs://")
"""These stores have finished a copy when they answer. Azure's may still be at it."""


@dataclass(frozen=True)
class Parts:
    """The parts in a folder. `restrictions` are those of the driver's inputs, which travel to the executors."""

    folder: Location
    restrictions: frozenset[Restriction] = field(default_factory=current_restrictions)

    def names(self) -> list[str]:
        return list(filter(PART.fullmatch, self.folder.children()))

    def require_free(self) -> None:
        """Refuse any other file here, even with `overwrite`: it would have to be removed, or be read as selected."""
        for name in self.folder.children():
            file = self.folder / name
            is_marker = name == MARKER and file.kind() == "file" and (not file.head(1) or SELECTION.is_at(file))
            if not (name.startswith(".") or PART.fullmatch(name) or is_marker):
                raise InputError(f"{file} is in the way of the selection. Move it, or write elsewhere.")

    def write(self, number: int, table: pa.Table, file_format: str) -> tuple[str, int]:
        """Return the part's name and rows. It appears whole or not at all, and a retried task writes the same one."""
        file = self.folder / f"part-{number:05}.embsim.{file_format}"
        with restricted(self.restrictions), file.create() as stream:
            write_part(file_format, table, stream)
        return file.name, len(table)

    def finish(self, written: Mapping[str, int]) -> None:
        self.require_all(written)
        SELECTION.write(self.folder.parent / PART_LIST, {"parts": dict(sorted(written.items()))})
        (self.folder / MARKER).write(b"")

    def require_all(self, written: Mapping[str, int]) -> None:
        if set(self.names()) != set(written):
            raise EmbsimError(
                f"{self.folder} does not hold just the parts that the executors wrote. Name a place that every "
                "machine shares, and that no other run is writing to."
            )

    def listed(self) -> dict[str, int]:
        """Return each part's number of rows, as the list of parts has it."""
        marker = self.folder / MARKER
        return SELECTION.read(marker if marker.head(1) else self.folder.parent / PART_LIST)["parts"]

    def read(self, schema: pa.Schema | None = None) -> list[pa.Table]:
        return [read_part(name.rpartition(".")[2], (self.folder / name).read(), schema) for name in self.listed()]


def require_finished(files: Sequence[Location]) -> None:
    for folder in {file.parent for file in files if PART.fullmatch(file.name)}:
        if not (folder / MARKER).kind():
            raise InputError(f"{folder} is a selection that was never finished. Run `embsim select` again.")


@contextmanager
def staging(folder: Location, overwrite: bool) -> Iterator[Location]:
    """Yield a stage to write `selected/` and the report in. They reach `folder` only if nothing fails."""
    recover(folder)
    stage = folder / f".embsim-staged-{uuid.uuid4().hex}"
    try:
        with removed_if_stopped(stage.url):
            yield stage
        staged = Parts(stage / SELECTED)
        _remove_drafts(staged.folder)  # of executors that were lost
        Outputs(folder, overwrite).require_free(_report_in(stage))
        Parts(folder / SELECTED).require_free()
        staged.require_all(staged.listed())
        if _swap_folder(stage, folder):
            return
    except BaseException:
        with suppress(EmbsimError):  # the store may be what failed
            _discard(stage)
        raise
    (stage / _READY).write(b"")
    _publish(stage, folder)


def recover(folder: Location) -> None:
    """Complete a selection whose run was killed while publishing, and remove what other killed runs left."""
    for stage in unpublished(folder):
        _publish(stage, folder)
    for stage in _stages(folder):
        _discard(stage)
    if folder.is_local:
        remove_abandoned_drafts(os.path.dirname(os.path.realpath(folder.url)))
        remove_abandoned_drafts(folder.url)
    else:
        _remove_drafts(folder)
    _remove_drafts(folder / SELECTED)


def unpublished(folder: Location) -> list[Location]:
    """Return the stages that are whole, and whose publishing has begun."""
    return [stage for stage in _stages(folder) if (stage / _READY).kind()]


def require_published(folder: Location) -> None:
    if unpublished(folder):
        raise InputError(f"{folder} holds a selection that was never finished. Run `embsim select` again.")


def _stages(folder: Location) -> list[Location]:
    return [folder / name for name in folder.children() if _STAGE.fullmatch(name)]


def _report_in(stage: Location) -> list[str]:
    """Name the report's files in the order of writing: the results first, and the page last."""
    names = [name for name in stage.children() if name not in (SELECTED, LEFT_OUT) and not name.startswith(".")]
    return sorted(names, key=lambda name: (name != RESULTS_FILE, name == PAGE))


def _swap_folder(stage: Location, folder: Location) -> bool:
    earlier = Parts(folder / SELECTED)
    if not folder.is_local or set(earlier.folder.children()) - {MARKER, *earlier.names()}:
        return False
    replaced = {stage.name, *stage.children(), *Outputs(folder).written_files(), RESULTS_LEDGER}
    return swap_in(stage.url, folder.url, replaced)


def _publish(stage: Location, folder: Location) -> None:
    """The records never lie beside the report of another run, and have their marker only while they are whole."""
    staged, published = Parts(stage / SELECTED), Parts(folder / SELECTED)
    marker = published.folder / MARKER
    (stage / RESULTS_FILE).note_as_input()  # the run that completes this one keeps its files as private
    report = {name: (stage / name).read() for name in _report_in(stage)}
    if folder.is_local:
        _withdraw_report(folder)
    is_swapped = folder.is_local and swap_in(staged.folder.url, published.folder.url, [MARKER, *published.names()])
    if not is_swapped:
        if marker.kind():
            marker.remove()
        _withdraw_report(folder)
        _copy_parts(staged, published)
    (folder / PART_LIST).write((stage / PART_LIST).read())
    if (stage / LEFT_OUT).kind():
        _copy(stage / LEFT_OUT, folder / LEFT_OUT)
    Outputs(folder, overwrite=True).write(report, clear_others=True)  # the names were checked before it was ready
    if not is_swapped:
        marker.write(b"")
    with suppress(InputError):  # a store may allow writing and not removing
        _discard(stage)


def _withdraw_report(folder: Location) -> None:
    Outputs(folder).withdraw()
    if (folder / LEFT_OUT).kind():
        with suppress(InputError):  # a store may allow writing and not removing
            (folder / LEFT_OUT).remove()


def _copy_parts(staged: Parts, published: Parts) -> None:
    """One earlier part stays until a new one takes its name, so that readers are told that the folder is unfinished."""
    names = list(staged.listed())
    for name in set(published.names()) - set(names[:1]):
        (published.folder / name).remove()
    for batch in (names[:1], names[1:]):
        side_by_side(lambda name: _copy(staged.folder / name, published.folder / name), batch)


def _copy(source: Location, target: Location) -> None:
    may_copy_within = target.url.startswith(_COPIES_WITHIN)
    if not (may_copy_within and target.with_filesystem(partial(_copy_within_store, source), "write")):
        with source.open() as reading, target.create() as writing:
            shutil.copyfileobj(reading, writing)


def _copy_within_store(source: Location, filesystem: Any, path: str) -> bool:
    if not filesystem.async_impl:  # Hadoop's connector stands in for the store's own client
        return False
    filesystem.cp_file(source.url, path)
    return True


def _discard(stage: Location) -> None:
    (stage / _READY).remove()  # first, or a later run would publish what is left
    _remove_tree(stage)


def _remove_drafts(folder: Location) -> None:
    for name in filter(is_draft, folder.children()):
        with suppress(InputError):  # a store may allow writing and not removing
            _remove_tree(folder / name)


def _remove_tree(location: Location) -> None:
    if not (location.is_local and os.path.islink(location.url)):
        for name in location.children():
            _remove_tree(location / name)
    location.remove()
