"""Telling a file from another that has taken its place."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tenacity

from embsim.errors import InputError

TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")
_TAG_KEYS = ("ETag", "etag", "generation", "Last-Modified", *TIME_KEYS)
_MOST_READS = 8


class Replaced(InputError):
    """One part of a file may have been read before it changed, and another part after."""

    @classmethod
    def for_file(cls, file: str) -> "Replaced":
        return cls(f"{file} changed while it was being read. Run again once nothing is writing to it.")


again_if_replaced = tenacity.retry(
    retry=tenacity.retry_if_exception_type(Replaced), stop=tenacity.stop_after_attempt(_MOST_READS), reraise=True
)
"""This decorates readers of embsim's own files, which runs that overlap write one after the other."""


def tag_in(info: Mapping[str, Any]) -> tuple[str, str]:
    """Return the key and value of the ETag, or else the time, in what fsspec says of a file."""
    return next(((key, str(info[key])) for key in _TAG_KEYS if info.get(key)), ("", ""))


@dataclass(frozen=True)
class Version:
    key: str
    tag: str
    size: int | None

    @classmethod
    def of_open(cls, file: Any) -> "Version":
        key, tag = tag_in(getattr(file, "details", {}))
        return cls(key, tag.strip('"'), getattr(file, "size", None))  # Azure quotes an ETag, except in listings

    def differs_from(self, other: "Version") -> bool:
        """The driver and an executor may use different clients, whose tags cannot be compared."""
        resized = None not in (self.size, other.size) and self.size != other.size
        return resized or (self.key == other.key and self.tag != other.tag)
