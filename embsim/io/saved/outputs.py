"""Files that embsim writes among its user's own. A hidden ledger of checksums says which may be replaced."""

import hashlib
import os
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from embsim.errors import EmbsimError, InputError
from embsim.io.decoding import create_compressed, open_decompressed
from embsim.io.saved.bundles import MANIFEST
from embsim.io.saved.formats import RESULTS, USES, Format
from embsim.io.stores.listing import File
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import reading_no_input
from embsim.io.stores.versions import again_if_replaced

LEDGER = Format("embsim outputs", 1)
RESULTS_LEDGER = ".embsim-outputs.json"
RESULTS_FILE = "results.json"
PAGE = "report.html"
_EXPORT_LEDGER = re.compile(r"\.(.+)\.embsim\.json")
_NAMED_BY_CONTENT = re.compile(r"(vectors|weights)-[0-9a-f]{16}\.(parquet|npz)|reshuffles-[0-9a-f]{24}\.json")
_PAGE_START = b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="results" content="'
_FIGURES = r"matrix|ranking|dimensions|history|(null|epochs|domains)-\d+"
# Results of format version 1 came without a ledger. name: how the file starts
_WITHOUT_LEDGER = {
    r"(pairs|changed-words|history)\.csv": rb"\xef\xbb\xbfa,b,(heldout,heldout_low|word,word_b|runs,median),",
    r"inputs\.csv": rb"\xef\xbb\xbfname,words,dim[,\r]",
    r"mappings\.csv": rb"\xef\xbb\xbfmapping,LMD\(1\),",
    r"(pairs|changed-words|history|inputs|mappings)\.tex": rb"\\begin\{tabular.*\n.*\n(a & b|name & words|mapping) &",
    rf"({_FIGURES})\.(svg|png)": rb'(?s).*(width="316.8pt"|IHDR\x00\x00\x04\x4c)',
}
_RESULT_NAME = re.compile("|".join([*_WITHOUT_LEDGER, r"results\.json|report\.html|.*(kept|rejected)-pairs\.txt"]))
_HEAD_BYTES = 400
_READ_BYTES = 1 << 24
_STORE_FOLDERS = ("spaces", "pairs", "reshuffles", "vectors", "uses", "studies", "history", "runs", "outcomes", "watch")
_USES_SAMPLED = 3


def in_the_way_error(file: Location) -> InputError:
    return InputError(
        f"{file} is in the way, and is not as embsim wrote it. Move it, write elsewhere, or add `overwrite=True`."
    )


@dataclass(frozen=True)
class Outputs:
    folder: Location
    overwrite: bool = False
    ledger_name: str = RESULTS_LEDGER

    def wrote(self, name: str) -> bool:
        """Tell whether the file is still as embsim wrote it."""
        file = self.folder / name
        if file.kind() != "file":
            return False
        if RESULTS.is_at(file) or file.head(len(_PAGE_START)) == _PAGE_START:
            return True
        if self._ledger is not None:
            return name in self._ledger and _checksum_of(file) in self._ledger[name]
        return self.ledger_name == RESULTS_LEDGER and self._wrote_without_ledger(name)

    def require_free(self, names: Iterable[str], new_checksum: Callable[[str], str | None] = lambda _: None) -> None:
        """Refuse to replace a user's file, unless it has the checksum of what would be written in its place."""
        if self.overwrite:
            return
        for name in sorted(set(names) & set(self.folder.children())):
            file = self.folder / name
            if file.is_pipe or not file.kind() or self.wrote(name):
                continue
            checksum = new_checksum(name)
            if not checksum or checksum != _checksum_of(file):
                raise in_the_way_error(file)

    def written_files(self) -> list[str]:
        """Name the files in the folder that are still as embsim wrote them."""
        is_listed = _RESULT_NAME.fullmatch if self._ledger is None else self._ledger.__contains__
        listed = [name for name in self.folder.children() if is_listed(name)]
        return [name for name in listed if not (self.folder / name).is_pipe and self.wrote(name)]

    def write(self, files: Mapping[str, bytes], clear_others: bool) -> None:
        """With `clear_others`, the files are another run's, and at no moment lie beside those of the earlier one.

        The earlier files go, the first new file replaces its namesake, and the others follow. So with results.json
        first, a run that is killed leaves one of the two, from which the rest can be drawn again.
        """
        checksums = {name: _checksum([data]) for name, data in files.items()}
        self.require_free(files, checksums.get)
        earlier = self.written_files()
        self._record(earlier, checksums)
        if clear_others:
            self._clear(set(earlier) - set(list(files)[:1]), rewritten=files)
        for name, data in files.items():
            (self.folder / name).write(data)

    def withdraw(self) -> None:
        """Remove the earlier results, before the records or the space that they speak of are replaced."""
        if self.written_files():
            self.write({}, clear_others=True)

    def _clear(self, names: Iterable[str], rewritten: Container[str]) -> None:
        # The page goes first, as a rerun takes it for a sign that all the tables are there.
        for name in sorted(names, key=lambda name: (name != PAGE, name == RESULTS_FILE, name)):
            file = self.folder / name
            if name not in rewritten:
                file.remove()
            elif not (file.is_local and os.path.islink(file.url)):
                with suppress(InputError):  # a store may allow writing and not removing
                    file.remove()

    def _record(self, earlier: Iterable[str], new: Mapping[str, str], **notes: Any) -> None:
        """Write the ledger. It precedes the files and has their old checksums too, so a killed run disowns nothing."""
        checksums = {name: [_checksum_of(self.folder / name)] for name in earlier}
        for name, checksum in new.items():
            checksums.setdefault(name, []).append(checksum)
        LEDGER.write(self.folder / self.ledger_name, {"files": checksums, **notes})

    @cached_property
    def _ledger(self) -> dict[str, list[str]] | None:
        file = self.folder / self.ledger_name
        return LEDGER.read(file).get("files", {}) if LEDGER.is_at(file) else None

    def _wrote_without_ledger(self, name: str) -> bool:
        file = self.folder / name
        pair_list = re.search(r"(kept|rejected)-pairs\.txt$", name)
        if pair_list:
            results = self.folder / RESULTS_FILE
            document = RESULTS.read(results) if RESULTS.is_at(results) else {}
            listed = [pair.get(f"{pair_list[1]}_pairs") for pair in document.get("pairs", [document])]
            return [line.split("\t") for line in file.read().decode(errors="replace").splitlines()] in listed
        starts = (start for pattern, start in _WITHOUT_LEDGER.items() if re.fullmatch(pattern, name))
        starts_alike = any(re.match(start, file.head(_HEAD_BYTES)) for start in starts)
        return starts_alike and (self.wrote(RESULTS_FILE) or self.wrote(PAGE))


def write_export(file: Location, content: Callable[[], Iterable[bytes]], overwrite: bool, **notes: Any) -> None:
    """Write one large file, compressed if its name asks for that. `notes` go into its ledger."""
    outputs = _outputs_of_export(file, overwrite)
    outputs.require_free([file.name], lambda _: _checksum(content()))
    checksum = hashlib.sha256()
    with create_compressed(file) as stream:
        for chunk in content():
            checksum.update(chunk)
            stream.write(chunk)
        if not file.is_pipe:
            outputs._record(filter(outputs.wrote, [file.name]), {file.name: checksum.hexdigest()}, **notes)


def require_free_for_export(file: Location, overwrite: bool) -> None:
    if file.kind() not in (None, "file") and not file.is_pipe:
        raise InputError(f"{file} is a folder. Name a file.")
    if not file.is_pipe:
        file.parent.require_writable()
        _outputs_of_export(file, overwrite).require_free([file.name])


def notes_on_export(file: Location) -> Mapping[str, Any]:
    """Return the file's ledger with its notes, or nothing unless the file is as embsim wrote it."""
    outputs = _outputs_of_export(file)
    with suppress(EmbsimError):  # a store may allow the file to be read, and nothing beside it
        if not file.is_pipe and outputs._ledger and outputs.wrote(file.name):
            return LEDGER.read(file.parent / outputs.ledger_name)
    return {}


def files_written_by_embsim(files: Sequence[File], beside: Sequence[Location], root: Location) -> set[File]:
    """Return those of a corpus's files that embsim wrote. `beside` holds what else is known to lie among them."""
    seen = {*beside, *(file.location for file in files)}
    by_content = {location for location in seen if _NAMED_BY_CONTENT.fullmatch(location.name)}
    bundles = {location.parent for location in by_content if location.name.endswith(".parquet")}
    written = by_content | {bundle / MANIFEST for bundle in bundles} | _files_in_ledgers(seen)
    stores = _store_prefixes(seen)
    outputs = {file for file in files if file.location in written or file.location.url.startswith(stores)}
    return set() if root in bundles else outputs


def _files_in_ledgers(seen: set[Location]) -> set[Location]:
    ledgers = {Outputs(file.parent) for file in seen if file.name in (RESULTS_LEDGER, RESULTS_FILE)}
    ledgers |= {Outputs(file.parent, ledger_name=file.name) for file in seen if _EXPORT_LEDGER.fullmatch(file.name)}
    written: set[Location] = set()
    for outputs in ledgers:
        names = {*(outputs._ledger or ()), *filter(_RESULT_NAME.fullmatch, outputs.folder.children())}
        written |= {outputs.folder / name for name in names if outputs.wrote(name)}
    return written


def _store_prefixes(seen: set[Location]) -> tuple[str, ...]:
    """Return how the URLs of files in studies' stores start. A store is known by the records in its `uses` folder."""
    prefixes = []
    nearby = {location for location in seen if "/uses" in location.url}
    for folder in nearby | {location.parent for location in nearby}:
        if folder.name == "uses" and any(USES.is_at(folder / name) for name in folder.children()[:_USES_SAMPLED]):
            prefixes += [f"{(folder.parent / name).url}/" for name in _STORE_FOLDERS]
    return tuple(prefixes)


def _outputs_of_export(file: Location, overwrite: bool = False) -> Outputs:
    """Each export has a ledger of its own, as exports may run side by side."""
    return Outputs(file.parent, overwrite, f".{file.name}.embsim.json")


def _checksum_of(file: Location) -> str:
    with suppress(InputError):
        return _read_checksum(file)
    return ""


@again_if_replaced
def _read_checksum(file: Location) -> str:
    with reading_no_input(), open_decompressed(file) as stream:
        return _checksum(iter(lambda: stream.read(_READ_BYTES), b""))


def _checksum(chunks: Iterable[bytes]) -> str:
    checksum = hashlib.sha256()
    for chunk in chunks:
        checksum.update(chunk)
    return checksum.hexdigest()
