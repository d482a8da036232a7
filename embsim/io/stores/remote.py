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

# Objects that are stored with a `Content-Encoding`, such as gzip.
#
# The clients of Cloud Storage and Azure unpack them, and then stop at the stored size, which is far too early. embsim
# needs the stored bytes, as S3's client gives them, and unpacks those like any archive.


def as_stored(file: Any, shown: str) -> Any:
    """This returns the open file itself, unless its client would unpack it."""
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


T = TypeVar("T")
ATTEMPTS = 4
HADOOP_ONLY = ("hdfs", "viewfs", "dbfs", "maprfs")
_LASTING = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, ValueError, EmbsimError)
# scheme: the settings that bear on security or destination, which fsspec's package for it knows nothing of
_FOR_HADOOP = {
    "gs": r"(fs\.gs|google\.cloud)\..*(auth|encryption|requester|\.url|proxy).*",
    "abfss?": r"fs\.azure\..*(account|sas|encryption|endpoint).*",
}


def filesystem_for(url: str) -> tuple[Any, str]:
    """fsspec's file system if one is installed for the scheme and can do as the settings ask, or else Hadoop's."""
    scheme, access = url.split("://")[0], current_access()
    if scheme in ("http", "https"):
        from embsim.io.stores.web import WebFileSystem

        return WebFileSystem(), url
    bucket = _bucket_of(url)
    patterns = [pattern for name, pattern in _FOR_HADOOP.items() if re.fullmatch(name, scheme)]
    beyond = bucket.beyond_s3fs() if bucket else [n for n in access.settings for p in patterns if re.fullmatch(p, n)]
    cure = "Check the URL, or put its Hadoop connector on Spark's class path."
    if beyond:
        cure = f"Only Hadoop's connector honours {', '.join(beyond)}. Put it on Spark's class path, or unset that."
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
    return bucket.object_store_options() if (bucket := _bucket_of(url)) else {}


def _bucket_of(url: str) -> Bucket | None:
    return Bucket(found[1], current_access()) if (found := re.match(r"s3a?://([^/]*)", url)) else None


def _may_pass(error: BaseException) -> bool:
    return (
        isinstance(error, Exception) and not isinstance(error, _LASTING) and "Credentials" not in type(error).__name__
    )


def with_retries(call: Callable[[], T]) -> T:
    """Each client library has its own exceptions. Those that outlast the retries come out as OSError."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5),
        reraise=True,
    )
    try:
        return retrying(call)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, EmbsimError):
        raise
    except Exception as error:
        raise ConnectionError(f"{type(error).__name__}: {error}") from error


class RemoteStream(io.RawIOBase):
    """A remote file that can be buffered, and that picks up where it was after a broken connection."""

    def __init__(self, shown: str, connect: Callable[[bool], Any], afresh: bool) -> None:
        """`connect` is told whether to ask the store afresh, or go by what its last listing said of the file."""
        self._shown, self._connect = shown, connect
        self._position = 0
        self._ended_early = False
        self._remote = None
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
        return as_stored(self._connect(afresh), self._shown)

    def _reconnect(self) -> Any:
        if self.version.differs_from(Version.of_open(remote := self._open(True))):
            remote.close()
            raise Replaced.at(self._shown)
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
