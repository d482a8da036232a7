"""JSON documents that say what they are and which version of their format they follow."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from embsim.errors import InputError
from embsim.io.stores.locations import Location
from embsim.settings import Settings
from embsim.version import ALGORITHM, __version__

FIRST_SETTINGS = (
    *("min_count", "window", "smoothing", "shift", "dim", "eig", "drop_rare", "max_vocab", "model", "epochs"),
    *("workers", "format", "allow_pickle", "tokenizer", "text_column", "document_column", "document_per_file"),
    *("encoding", "keep_duplicates", "sample_tokens", "sample_index", "seed"),
)
"""Keys cover these whatever their values, and later settings only where they are set, so that keys outlast releases."""


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def stamp(self, content: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "format_version": self.version, "embsim_version": __version__, **content}

    def encode(self, content: Mapping[str, Any]) -> bytes:
        return json.dumps(self.stamp(content), allow_nan=False).encode() + b"\n"

    def write(self, location: Location, content: Mapping[str, Any]) -> None:
        location.write(self.encode(content))

    def is_at(self, location: Location) -> bool:
        start = rb'\{\s*"format": "%s"' % self.name.encode()
        return location.kind() == "file" and bool(re.match(start, location.head(100)))

    def read(self, location: Location) -> dict[str, Any]:
        try:
            document = json.loads(location.read())
            name, version = document["format"], int(document["format_version"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            name = None
        if name != self.name:
            raise InputError(f"{location} is damaged, or is no {self.name} file. Restore it or make it again.")
        if version > self.version:
            raise InputError(
                f"{location} has format version {version}, and this embsim reads up to {self.version}. Upgrade embsim."
            )
        return document


def digest(*parts: Any) -> str:
    """A name for these plain values and dataclasses."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_as_plain).encode()).hexdigest()[:24]


def fingerprint(*parts: Any) -> str:
    """A name for whatever this version of the algorithm makes of these."""
    return digest(ALGORITHM, *parts)


def _as_plain(value: Any) -> dict[str, Any]:
    if isinstance(value, Settings):
        return {name: getattr(value, name) for name in FIRST_SETTINGS} | value.changed()
    return asdict(value)


RESULTS = Format("embsim results", 1)
USES = Format("embsim cache uses", 1)
