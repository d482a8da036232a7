"""Remote file systems: choosing one for a URL, and reading whole objects despite their passing errors."""

import io
import re
from collections.abc import Callable
from typing import Any, TypeVar

import fsspec
import tenacity
from fsspec.spec import AbstractBufferedFile

from embsim.errors import EmbsimError, InputError
from embsim.io.stores.access import Bucket, current_access
from embsim.io.stores.versions import Replaced, Version

T = TypeVar("T")
ATTEMPTS = 4
HADOOP_ONLY = ("hdfs", "viewfs", "dbfs", "maprfs")
_BACKOFF_SECONDS = 0.5
_EXPLAINED_ERRORS = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, EmbsimError)
# scheme: the settings that bear on security or destination, which fsspec's package for it knows nothing of
_HADOOP_ONLY_SETTINGS = {
    "gs": r"(fs\.gs|google\.cloud)\..*(auth|encryption|requester|\.url|proxy).*",
    **dict.fromkeys(("abfs", "abfss"), r"fs\.azure\..*(account|sas|encryption|endpoint).*"),
}


def filesystem_for(url: str) -> tuple[Any, str]:
    """Return a file system and the path in it: fsspec's if it is installed and heeds the settings, or else Hadoop's."""
    scheme = url.split("://")[0]
    access = current_access()
    if scheme in ("http", "https"):
        from embsim.io.stores.web import WebFileSystem

        return WebFileSystem(), url
    bucket = _bucket_of(url)
    pattern = _HADOOP_ONLY_SETTINGS.get(scheme)
    unsupported = [name for name in access.settings if pattern and re.fullmatch(pattern, name)]
    unsupported += bucket.unsupported_settings() if bucket else []
    cure = "Check the URL, or put its Hadoop connector on Spark's class path."
    if unsupported:
        cure = f"Only Hadoop's connector honours {', '.join(unsupported)}. Put it on Spark's class path, or unset that."
    elif scheme not in HADOOP_ONLY:
        try:
            return fsspec.core.url_to_fs(url, **(bucket.options() if bucket else {}))
        except ImportError as error:
            cure = f"{error}."
        except ValueError as error:
            if scheme in fsspec.available_protocols():
                raise InputError(f"Cannot open {scheme}:// URLs: {error}") from None
    from embsim.io.stores.hadoop import hadoop_filesystem

    root, path = re.split(r"(?<![:/])(?=/|$)|(?<=://)(?=/)", url, maxsplit=1)
    return hadoop_filesystem(root, access, cure), path.rstrip("/") or "/"


def object_store_options(url: str) -> dict[str, str]:
    bucket = _bucket_of(url)
    return bucket.object_store_options() if bucket else {}


def with_retries(call: Callable[[], T]) -> T:
    """Call again after passing errors. Each client library has its own; those that last come out as OSError."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(multiplier=_BACKOFF_SECONDS) + tenacity.wait_random(0, _BACKOFF_SECONDS),
        reraise=True,
    )
    try:
        return retrying(call)
    except _EXPLAINED_ERRORS:
        raise
    except Exception as error:
        raise ConnectionError(f"{type(error).__name__}: {error}") from error


class RemoteStream(io.RawIOBase):
    """A remote file that can be buffered, and that picks up where it was after a broken connection."""

    def __init__(self, shown: str, connect: Callable[[bool], Any], afresh: bool) -> None:
        """`connect` is told whether to ask the store afresh, or go by what its last listing said of the file."""
        self._shown = shown
        self._connect = connect
        self._position = 0
        self._ended_early = False
        self._remote = None  # `close` runs even if opening fails
        self._remote = with_retries(lambda: self._open(afresh))
        self.version = Version.of_open(self._remote)
        # s3fs names the ETag in every request. Other clients give ranges of whatever file is there.
        self._keeps_version = type(self._remote).__name__ == "S3File"

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.version.size or 0)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = with_retries(lambda: self._read(len(buffer)))
        buffer[: len(data)] = data
        self._ended_early |= not data and self._position < (self.version.size or 0)
        self._position += len(data)
        return len(data)

    def ends_before(self, size: int) -> bool:
        return self._ended_early or (self.version.size is not None and self.version.size < size)

    def require_unchanged(self) -> None:
        if self.version.key and not self._keeps_version:
            with_retries(self._reconnect).close()

    def close(self) -> None:
        if self._remote is not None:
            self._remote.close()
        super().close()

    def _open(self, afresh: bool) -> Any:
        return _as_stored(self._connect(afresh), self._shown)

    def _reconnect(self) -> Any:
        remote = self._open(afresh=True)
        if self.version.differs_from(Version.of_open(remote)):
            remote.close()
            raise Replaced.for_file(self._shown)
        return remote

    def _read(self, size: int) -> bytes:
        remote = self._remote or self._reconnect()
        if not getattr(remote, "resumes", False):
            self._remote = None  # after a failure, the file is opened afresh
        if remote.tell() != self._position:
            remote.seek(self._position)
        data = remote.read(size)
        self._remote = remote
        return data


def _bucket_of(url: str) -> Bucket | None:
    match = re.match(r"s3a?://([^/]*)", url)
    return Bucket(match[1], current_access()) if match else None


def _is_transient(error: BaseException) -> bool:
    is_lasting = isinstance(error, (*_EXPLAINED_ERRORS, ValueError)) or "Credentials" in type(error).__name__
    return isinstance(error, Exception) and not is_lasting


def _as_stored(file: Any, shown: str) -> Any:
    """Keep clients from acting on a `Content-Encoding`: Google's and Azure's unpack, then stop at the stored size."""
    details = getattr(file, "details", {})
    if _is_packed(details.get("contentEncoding")):
        file.close()
        return _StoredCloudObject(file.fs, details, file.blocksize)
    if _is_packed((details.get("content_settings") or {}).get("content_encoding")):
        file.close()
        raise InputError(
            f"{shown} is stored with a Content-Encoding, with which Azure's client cuts it short. "
            "Clear that property of the blob; embsim unpacks it all the same."
        )
    return file


def _is_packed(encoding: str | None) -> bool:
    """Uploaders often put a character set here, which no client acts on."""
    return any(name in (encoding or "").lower() for name in ("gzip", "deflate", "br", "zstd"))


class _StoredCloudObject(AbstractBufferedFile):
    def __init__(self, filesystem: Any, details: dict[str, Any], block_size: int) -> None:
        # Cloud Storage sends the stored bytes to a client that accepts gzip, as aiohttp says that it does.
        # The session is for downloads alone, since answers about metadata may come packed too.
        session = filesystem.session_kwargs | {"auto_decompress": False}
        downloader = type(filesystem)(**filesystem.storage_options | {"session_kwargs": session})
        self.details = details
        super().__init__(downloader, details["name"], block_size=block_size)

    def _fetch_range(self, start: int, end: int) -> bytes:
        end = min(end, self.size)
        data = self.fs.cat_file(self.path, start=start, end=end) if start < end else b""
        if len(data) == self.size:  # the store may ignore the range of such an object
            return data[start:end]
        if len(data) > end - start:
            raise ConnectionError("the store unpacked the object, though it was asked not to")
        return data
