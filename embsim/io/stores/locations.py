"""Paths and URLs, and turning what goes wrong with them into messages."""

import io
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, TypeVar
from urllib.parse import quote, unquote

import fsspec

from embsim import machine
from embsim.errors import EmbsimError, InputError, NoText
from embsim.io.stores.permissions import FOR_OWNER, mode_in, note_input
from embsim.io.stores.remote import HADOOP_ONLY, RemoteStream, filesystem_for, with_retries
from embsim.io.stores.versions import Replaced, Version, again_if_replaced
from embsim.scratch import draft_name, temporary_path
from embsim.threads import lazy

T = TypeVar("T")
PathLike = str | os.PathLike[str]
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_REMOTE_BLOCK_BYTES = 4 << 20
_BUFFER_BYTES = 1 << 16
_READ_BYTES = 1 << 24
# A user or token, or a user with a password that may hold anything. Azure's container@account is no secret.
_CREDENTIALS = re.compile(
    r"(?<=://)(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)([^\s/:@\[]*:(?!\d+/)\S*|[^\s/]*)@"
)
_QUERY = re.compile(r"(://[^\s?]*)\?([^\s'\"]*=[^\s'\"]*)")


def without_secrets(text: str) -> str:
    """Take users, passwords, tokens and signed query strings out of every URL in the text."""
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text))


@dataclass(frozen=True)
class Location:
    """A file or folder. It holds only a string, so it can be sent to executors."""

    url: str

    @classmethod
    def of(cls, path: "PathLike | Location", base: "Location | None" = None) -> "Location":
        """A relative path starts at `base`, or else in the working folder."""
        if isinstance(path, Location):
            return path
        url = os.path.expanduser(re.sub(r"^file:(//)?", "", os.fspath(path)))
        if not url or "\0" in url:
            raise InputError(f"{url!r} is not a path. Name a file, a folder or a URL.")
        one_slash = re.match(r"([a-z][a-z0-9+.-]+):/(?!/)", url)
        if one_slash:
            if one_slash[1] not in HADOOP_ONLY:  # pathlib makes this of two slashes
                raise InputError(
                    f"{without_secrets(url.replace(':/', '://', 1))} was given with one slash after the colon. "
                    f"Write {one_slash[1]}://BUCKET/PATH, as a string and not a Path; for a local folder, start with ./"
                )
            url = url.replace(":/", ":///", 1)
        if base and not (_SCHEME.match(url) or os.path.isabs(url)):
            url = (base / url).url
        return cls(url if _SCHEME.match(url) else os.path.abspath(url))

    def __str__(self) -> str:
        """Leave out secrets and escape bytes that are not UTF-8, so that the text can be shown and stored."""
        shown = self.url if self.is_local else without_secrets(self.url)
        return shown if shown.isascii() else os.fsencode(shown).decode(errors="backslashreplace")

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url.rstrip('/')}/{name}")

    @lazy
    def is_local(self) -> bool:
        return self.url.startswith("/") or not _SCHEME.match(self.url)

    @property
    def is_web(self) -> bool:
        """A web server may offer neither listings nor ranges, so its files are read from start to end."""
        return self.url.startswith(("http://", "https://"))

    @property
    def is_pipe(self) -> bool:
        """A device counts as one."""
        return self.is_local and os.path.exists(self.url) and not (os.path.isfile(self.url) or os.path.isdir(self.url))

    @lazy
    def name(self) -> str:
        return str(self).rstrip("/").rsplit("/", 1)[-1]

    @property
    def parent(self) -> "Location":
        return Location(self.url.rstrip("/").rsplit("/", 1)[0] or "/")

    def is_same_as(self, other: "Location") -> bool:
        are_local = self.is_local and other.is_local
        return self == other or (are_local and os.path.realpath(self.url) == os.path.realpath(other.url))

    def with_filesystem(self, call: Callable[[Any, str], T], verb: str = "read") -> T:
        """Call with the fsspec file system and the path within it."""
        with self._explaining(verb):
            if self.is_local:
                return call(fsspec.filesystem("file"), self.url)
            filesystem, path = filesystem_for(self.url)
            filesystem.invalidate_cache()  # other runs write to the same store
            return with_retries(lambda: call(filesystem, path))

    def resolve(self, path: str) -> "Location":
        """Locate a path from a listing of this folder or pattern."""
        if self.is_local or _SCHEME.match(path):
            return Location(path)
        # The URL and the file system's path end alike, so both are cut back to a folder that holds `path`.
        url = self.url.rstrip("/")
        folder = filesystem_for(self.url)[1].rstrip("/")
        while folder and not (path + "/").startswith(folder + "/"):
            url = url.rpartition("/")[0]
            folder = folder.rpartition("/")[0]
        return Location(url + path[len(folder) :])

    def kind(self) -> str | None:
        """Return "file", "directory" or None. Unlike fsspec's `exists`, this takes no failure for absence."""
        return self.with_filesystem(_kind)

    def children(self) -> list[str]:
        """Return the names in this folder, or none if it is missing or is a file."""
        is_folder = not self.is_web and self.kind() == "directory"
        return sorted(self.with_filesystem(self._names)) if is_folder else []

    def open(self, listed_size: int = 0, version: Version | None = None) -> AbstractContextManager[io.BufferedReader]:
        """Open an input. What the run writes afterwards is no more readable than it is."""
        if not listed_size:  # or else the listing has noted it
            self.note_as_input()
        return self._open(listed_size, version)

    def note_as_input(self) -> None:
        """Restrict the run's outputs as `open` does. `read` and `head` do not: they serve for embsim's own files."""
        if self.is_local:
            note_input(self.url)

    @again_if_replaced
    def read(self) -> bytes:
        with self._open() as stream:
            return b"".join(iter(lambda: stream.read(_READ_BYTES), b""))

    @again_if_replaced
    def head(self, size: int) -> bytes:
        with self._open() as stream:
            return stream.read(size)

    @contextmanager
    def create(self) -> Iterator[IO[bytes]]:
        """Yield a stream whose content appears here only once it is complete. Links and pipes are written through."""
        with self._explaining("write"):
            if self.is_pipe:
                with open(self.url, "wb") as stream:
                    yield stream
                return
            target = os.path.realpath(self.url) if self.is_local else None
            folder = os.path.dirname(target) if target else tempfile.gettempdir()
            os.makedirs(folder, exist_ok=True)
            mode = mode_in(folder) if target else FOR_OWNER
            with temporary_path(folder) as draft:
                with open(draft, "wb", opener=partial(os.open, mode=mode)) as stream:
                    yield stream
                if target:
                    os.replace(draft, target)
                else:
                    self.with_filesystem(lambda filesystem, path: filesystem.put_file(draft, path), "write")

    def write(self, data: bytes) -> None:
        with self.create() as stream:
            stream.write(data)

    def require_writable(self) -> None:
        """Check that files can be made in this folder, which need not exist yet. Nothing is left behind."""
        if self.is_local and machine.is_disposable(self.url):
            raise InputError(f"{self} is inside the driver's container, and would vanish with it. Give a full URL.")
        folder = self
        while folder.is_local and not os.path.lexists(folder.url):
            folder = folder.parent
        if folder.kind() == "file":
            raise InputError(f"{folder} is a file, so {self} cannot be a folder. Choose another.")
        probe = folder / draft_name()
        try:
            probe.write(b"probe")
        except EmbsimError as error:
            raise type(error)(str(error).replace(str(probe), str(self))) from error.__cause__
        with suppress(InputError):  # a store may allow writing and not removing
            probe.remove()

    def remove(self) -> None:
        """Remove a file or an empty folder, if it is there."""
        self.with_filesystem(_remove, "remove")

    def _names(self, filesystem: Any, path: str) -> set[str]:
        try:
            if self.is_local:  # an older fsspec takes one file that goes meanwhile for a missing folder
                return set(os.listdir(path))
            entries = filesystem.ls(path, detail=False)
        except FileNotFoundError:  # on an object store, a folder goes with its last file
            return set()
        # An object store lists a folder's own marker among its contents.
        return {entry.rstrip("/").rsplit("/", 1)[-1] for entry in entries if entry.strip("/") != path.strip("/")}

    @contextmanager
    def _open(self, listed_size: int = 0, version: Version | None = None) -> Iterator[io.BufferedReader]:
        """Open the file. A remote one must stay one version throughout: `version`, if that is given."""
        with self._explaining("read"):
            if self.is_local:
                with open(self.url, "rb") as stream:
                    expected = max(listed_size, os.fstat(stream.fileno()).st_size)
                    yield stream
                    shrank = os.fstat(stream.fileno()).st_size < expected
            else:
                with RemoteStream(str(self), self._connect, afresh=bool(version) or not listed_size) as remote:
                    if version and version.differs_from(remote.version):
                        raise Replaced.for_file(str(self))
                    yield io.BufferedReader(remote, _BUFFER_BYTES)
                    remote.require_unchanged()
                    shrank = not self.is_web and remote.ends_before(listed_size)
        if shrank:  # such a file ends early without any other sign
            raise InputError(f"{self} shrank while it was being read. Run again once nothing is writing to it.")

    def _connect(self, afresh: bool) -> Any:
        filesystem, path = filesystem_for(self.url)
        if afresh:
            filesystem.invalidate_cache()
        return filesystem.open(path, block_size=0 if self.is_web else _REMOTE_BLOCK_BYTES)

    @contextmanager
    def _explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise NoText(f"{self}: no such file or folder. Check the path.") from None
        except PermissionError as error:
            raise InputError(f"{self}: not allowed to {verb} it ({self._cause(error)}). Check access.") from None
        except IsADirectoryError:
            raise InputError(f"{self} is a folder. Name a file.") from None
        except (NotADirectoryError, FileExistsError):
            raise InputError(f"{self}: part of this path is a file, not a folder. Choose another.") from None
        except OSError as error:
            raise EmbsimError(f"{self}: could not {verb} it: {self._cause(error)}") from error

    def _cause(self, error: OSError) -> str:
        """Return the error's text without secrets. A client may quote any part of the URL, in its own spelling."""
        cause = without_secrets(error.strerror or str(error))
        for match in filter(None, (_CREDENTIALS.search(self.url), _QUERY.search(self.url))):
            for secret in re.findall(r"[^:@/?#&=]{4,}", match.groups()[-1]):
                spellings = map(re.escape, (secret, quote(secret), unquote(secret)))
                cause = re.sub("|".join(spellings), "...", cause)
        return cause


def _kind(filesystem: Any, path: str) -> str | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return filesystem.info(path)["type"]
    return None


def _remove(filesystem: Any, path: str) -> None:
    with suppress(FileNotFoundError):
        remove = filesystem.rmdir if filesystem.isdir(path) else filesystem.rm_file
        remove(path)
