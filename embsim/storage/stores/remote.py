"""Remote file systems: choosing one for a URL, and riding out their passing errors."""

import io
import re
from collections.abc import Callable
from typing import Any, TypeVar

import fsspec
import tenacity

from embsim.errors import EmbsimError, InputError
from embsim.storage.stores.access import current_access
from embsim.storage.stores.encoded_objects import as_stored
from embsim.storage.stores.s3 import Bucket
from embsim.storage.stores.versions import Replaced, Version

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
        from embsim.storage.stores.web import WebFileSystem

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
    from embsim.storage.stores.hadoop import hadoop_filesystem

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
