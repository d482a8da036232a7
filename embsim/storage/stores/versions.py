"""Telling a file from another that has taken its place."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from embsim.errors import InputError

TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")
_KEYS = ("ETag", "etag", "generation", "Last-Modified", *TIME_KEYS)


class Replaced(InputError):
    """A file of which one part was read before it changed, and another part after."""

    @classmethod
    def at(cls, file: str) -> "Replaced":
        return cls(f"{file} changed while it was being read. Run again once nothing is writing to it.")


class Version(NamedTuple):
    """An ETag or a modification time: it changes when the content does."""

    key: str
    value: str

    @classmethod
    def of(cls, info: Mapping[str, Any]) -> "Version":
        """From what fsspec says of a file."""
        return next((cls(key, str(info[key])) for key in _KEYS if info.get(key)), cls("", ""))

    def differs_from(self, other: "Version") -> bool:
        """The driver and an executor may use different clients, and Azure quotes an ETag except in listings."""
        return self.key == other.key and self.value.strip('"') != other.value.strip('"')
