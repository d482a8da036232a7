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
RESULTS_FILE, PAGE = "results.json", "report.html"
_EXPORT_LEDGER = re.compile(r"\.(.+)\.embsim\.json")
_BY_CONTENT = re.compile(r"(vectors|weights)-[0-9a-f]{16}\.parquet|reshuffles-[0-9a-f]{24}\.json")
_REPORT = b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="results" content="'
_FIGURES = r"matrix|ranking|dimensions|history|(null|epochs|domains)-\d+"
# Results of format version 1 came without a ledger. name: how the file starts
_WITHOUT_LEDGER = {
    r"(pairs|changed-words|history)\.csv": rb"\xef\xbb\xbfa,b,(heldout,heldout_low|word,word_b|runs,median),",
    r"inputs\.csv": rb"\xef\xbb\xbfname,words,dim[,\r]",
    r"mappings\.csv": rb"\xef\xbb\xbfmapping,LMD\(1\),",
    r"(pairs|changed-words|history|inputs|mappings)\.tex": rb"\\begin\{tabular.*\n.*\n(a & b|name & words|mapping) &",
    rf"({_FIGURES})\.(svg|png)": rb'(?s).*(width="316.8pt"|IHDR\x00\x00\x04\x4c)',
}


def not_ours(file: Location) -> InputError:
    return InputError(
        f"{file} is in the way, and is not as embsim wrote it. Move it, write elsewhere, or add `overwrite=True`."
    )


@dataclass(frozen=True)
class Outputs:
    folder: Location
    overwrite: bool = False
    ledger_name: str = RESULTS_LEDGER

    def wrote(self, name: str) -> bool:
        file = self.folder / name
        if file.kind() != "file":
            return False
        if RESULTS.is_at(file) or file.head(len(_REPORT)) == _REPORT:
            return True
        if self._ledger is not None:
            return name in self._ledger and _checksum_of(file) in self._ledger[name]
        return self.ledger_name == RESULTS_LEDGER and self._wrote_without_ledger(name)

    def require_free(self, names: Iterable[str], same: Callable[[str], str | None] = lambda _: None) -> None:
        """`same` gives the checksum of what would be written, since writing what is there loses nothing."""
        for name in () if self.overwrite else sorted(set(names) & set(self.folder.children())):
            file = self.folder / name
            if file.is_pipe or not file.kind() or self.wrote(name):
                continue
            if not (checksum := same(name)) or checksum != _checksum_of(file):
                raise not_ours(file)

    def own_files(self) -> list[str]:
        """These are the files in the folder that are still as embsim wrote them."""
        ledger = self._ledger
        listed = [
            name for name in self.folder.children() if (name in ledger if ledger is not None else _may_be_results(name))
        ]
        return [name for name in listed if not (self.folder / name).is_pipe and self.wrote(name)]

    def write(self, files: Mapping[str, bytes], clear_others: bool) -> None:
        """With `clear_others`, the files are another run's, and at no moment lie beside those of the earlier one.

        The earlier files go, the first new file replaces its namesake, and the others follow. So with results.json
        first, a run that is killed leaves one of the two, from which the rest can be drawn again.
        """
        new = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        self.require_free(files, new.get)
        own = self.own_files()
        self._record(own, new)
        if clear_others:
            self._clear(set(own) - set(list(files)[:1]), rewritten=files)
        for name, data in files.items():
            (self.folder / name).write(data)

    def withdraw(self) -> None:
        """The earlier results go, before the records or the space that they speak of are replaced."""
        if self.own_files():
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

    def _record(self, own: Iterable[str], new: Mapping[str, str], **notes: Any) -> None:
        """Before the files and with their old checksums too, so that a run that is killed disowns nothing."""
        checksums = {name: [_checksum_of(self.folder / name)] for name in own}
        for name, checksum in new.items():
            checksums.setdefault(name, []).append(checksum)
        LEDGER.write(self.folder / self.ledger_name, {"files": checksums, **notes})

    @cached_property
    def _ledger(self) -> dict[str, list[str]] | None:
        file = self.folder / self.ledger_name
        return LEDGER.read(file).get("files", {}) if LEDGER.is_at(file) else None

    def _wrote_without_ledger(self, name: str) -> bool:
        file, results = self.folder / name, self.folder / "results.json"
        if kind := re.search(r"(kept|rejected)-pairs\.txt$", name):
            document = RESULTS.read(results) if RESULTS.is_at(results) else {}
            listed = [pair.get(f"{kind[1]}_pairs") for pair in document.get("pairs", [document])]
            return [line.split("\t") for line in file.read().decode(errors="replace").splitlines()] in listed
        starts = (start for pattern, start in _WITHOUT_LEDGER.items() if re.fullmatch(pattern, name))
        return any(re.match(start, file.head(400)) for start in starts) and any(
            map(self.wrote, ("results.json", "report.html"))
        )


def write_export(file: Location, content: Callable[[], Iterable[bytes]], overwrite: bool, **notes: Any) -> None:
    """One large file, compressed if its name asks for that. `notes` go into its ledger."""
    outputs, checksum = _ledger_of_export(file, overwrite), hashlib.sha256()
    outputs.require_free([file.name], lambda _: _checksum(content()))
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
        _ledger_of_export(file, overwrite).require_free([file.name])


def notes_on_export(file: Location) -> Mapping[str, Any]:
    """Nothing, unless the file is as embsim wrote it. A store may allow the file to be read, and nothing beside it."""
    outputs = _ledger_of_export(file)
    with suppress(EmbsimError):
        if not file.is_pipe and outputs._ledger and outputs.wrote(file.name):
            return LEDGER.read(file.parent / outputs.ledger_name)
    return {}


def _ledger_of_export(file: Location, overwrite: bool = False) -> Outputs:
    """It has one of its own, as exports may run side by side."""
    return Outputs(file.parent, overwrite, f".{file.name}.embsim.json")


def own_output(files: Sequence[File], beside: Sequence[Location], root: Location) -> set[File]:
    """Those of a corpus's files that embsim wrote. `beside` holds what else is known to lie among them."""
    seen = {*beside, *(file.location for file in files)}
    ledgers = [Outputs(each.parent) for each in seen if each.name in (RESULTS_LEDGER, "results.json")]
    ledgers += [Outputs(each.parent, ledger_name=each.name) for each in seen if _EXPORT_LEDGER.fullmatch(each.name)]
    by_content = {each for each in seen if _BY_CONTENT.fullmatch(each.name)}
    own = by_content | {each.parent / MANIFEST for each in by_content if each.name.endswith(".parquet")}
    for outputs in set(ledgers):
        names = {*(outputs._ledger or ()), *filter(_may_be_results, outputs.folder.children())}
        own |= {outputs.folder / name for name in names if outputs.wrote(name)}
    uses = {each for each in (*seen, *(each.parent for each in seen)) if each.name == "uses"}
    stores = [each.parent for each in uses if any(USES.is_at(each / name) for name in each.children()[:3])]
    parts = ("spaces", "pairs", "reshuffles", "uses", "studies", "history", "runs", "outcomes")
    in_a_store = tuple(f"{(store / part).url}/" for store in stores for part in parts)
    found = {file for file in files if file.location in own or file.location.url.startswith(in_a_store)}
    is_a_bundle = any(each.parent == root and each.name.endswith(".parquet") for each in by_content)
    return set() if is_a_bundle else found


def _may_be_results(name: str) -> bool:
    return bool(
        re.fullmatch("|".join([*_WITHOUT_LEDGER, r"results\.json|report\.html|.*(kept|rejected)-pairs\.txt"]), name)
    )


def _checksum_of(file: Location) -> str:
    @again_if_replaced
    def read() -> str:
        with reading_no_input(), open_decompressed(file) as stream:
            return _checksum(iter(lambda: stream.read(1 << 24), b""))

    try:
        return read()
    except InputError:
        return ""


def _checksum(chunks: Iterable[bytes]) -> str:
    checksum = hashlib.sha256()
    for chunk in chunks:
        checksum.update(chunk)
    return checksum.hexdigest()
