"""Files on web servers."""

import io
import re
import string
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from aiohttp import ClientResponse, ClientTimeout
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

from embsim.errors import InputError
from embsim.io.stores.versions import Replaced

_SILENCE_SECONDS = 120
_SKIP_BYTES = 1 << 20
_ERRORS = {401: PermissionError, 403: PermissionError, 404: FileNotFoundError, 410: FileNotFoundError}
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")


class WebFileSystem(HTTPFileSystem):
    """The base class ends any download after five minutes, calls every failure a missing file, and cannot resume."""

    def __init__(self) -> None:
        session = {
            "timeout": ClientTimeout(None, None, _SILENCE_SECONDS, _SILENCE_SECONDS),
            "trust_env": True,  # HTTP_PROXY, HTTPS_PROXY and NO_PROXY
            "requote_redirect_url": False,
            # Ranges count the stored bytes. They are unpacked as any file's are, which notices a cut archive.
            "auto_decompress": False,
            "headers": {"Accept-Encoding": "identity"},
        }
        super().__init__(client_kwargs=session)

    def encode_url(self, url: str) -> URL:
        """A signature covers the URL's exact text, so only what cannot be sent is quoted."""
        parts = urlsplit(url)
        path, query = (quote(_STRAY_PERCENT.sub("%25", part), string.punctuation) for part in (parts.path, parts.query))
        authority = URL(url).raw_authority
        return URL.build(scheme=parts.scheme, authority=authority, path=path, query_string=query, encoded=True)

    async def _info(self, url: str, **_: Any) -> dict[str, Any]:
        """Ask by GET, since a URL that is signed for GET refuses HEAD."""
        response = await self._download(url, {})
        response.close()
        validators = {name: response.headers.get(name) for name in ("ETag", "Last-Modified")}
        return {"name": url, "type": "file", "size": response.content_length, **validators}

    async def _isfile(self, url: str, **options: Any) -> bool:
        """The base class takes a passing error for a folder, whose links it would then follow."""
        return (await self._info(url, **options))["type"] == "file"

    def _open(self, path: str, *_: Any, **__: Any) -> "WebFile":
        return WebFile(self, path)

    async def _download(self, url: str, headers: Mapping[str, str]) -> ClientResponse:
        session = await self.set_session()
        response = await session.get(self.encode_url(url), headers=headers)
        if not response.ok:
            response.close()
            raise _ERRORS.get(response.status, ConnectionError)(f"HTTP {response.status} {response.reason}")
        return response


class WebFile(io.RawIOBase):
    """A download from start to end. After a read has failed, the next one goes on from the same byte."""

    resumes = True

    def __init__(self, filesystem: WebFileSystem, url: str) -> None:
        self._filesystem = filesystem
        self._url = url
        self._position = 0
        self._checksum = 0
        self._response: ClientResponse | None = None
        self._response = self._request({})
        self._validator = _validator_of(self._response)
        self._shown = str(URL(url).with_user(None).with_query(None))
        if self._response.headers.get("Content-Encoding", "").lower() in ("br", "deflate"):
            raise InputError(f"{self._shown} is sent as Brotli or deflate. Download it with `curl --compressed`.")

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        try:
            response = self._response or self._resume()
            data = sync(self._filesystem.loop, response.content.read, size)
        except Exception:
            self._hang_up()
            raise
        self._position += len(data)
        self._checksum = zlib.crc32(data, self._checksum)
        return data

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _request(self, headers: Mapping[str, str]) -> ClientResponse:
        return sync(self._filesystem.loop, self._filesystem._download, self._url, headers)

    def _hang_up(self) -> None:
        if self._response is not None:
            self._filesystem.loop.call_soon_threadsafe(self._response.close)
        self._response = None

    def _resume(self) -> ClientResponse:
        # Without a validator, nothing would show that a range is of the same file.
        headers = {"Range": f"bytes={self._position}-", "If-Range": self._validator} if self._validator else {}
        response = self._response = self._request(headers)
        if response.status == 206:
            starts_here = response.headers.get("Content-Range", "").startswith(f"bytes {self._position}-")
            continues = starts_here and _validator_of(response) in (None, self._validator)
        else:
            continues = self._skip_to_position(response) == self._checksum
            self._validator = _validator_of(response)
        if not continues:
            raise Replaced.for_file(self._shown)
        return response

    def _skip_to_position(self, response: ClientResponse) -> int | None:
        """Return the checksum of the skipped bytes, or None if there are too few."""
        checksum = 0
        left = self._position
        while left:
            data = sync(self._filesystem.loop, response.content.read, min(left, _SKIP_BYTES))
            if not data:
                return None
            checksum = zlib.crc32(data, checksum)
            left -= len(data)
        return checksum


def _validator_of(response: ClientResponse) -> str | None:
    """Return what If-Range can name. A weak ETag does not promise the same bytes."""
    tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return None if not tag or tag.startswith("W/") else tag
