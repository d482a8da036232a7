"""Objects that are stored with a `Content-Encoding`, such as gzip.

The clients of Cloud Storage and Azure unpack them, and then stop at the stored size, which is far too early. embsim
needs the stored bytes, as S3's client gives them, and unpacks those like any archive.
"""

from typing import Any

from fsspec.spec import AbstractBufferedFile

from embsim.errors import InputError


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
