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

_ALWAYS_IN_KEYS = (
    *("min_count", "window", "smoothing", "shift", "dim", "eig", "drop_rare", "max_vocab", "model", "epochs"),
    *("workers", "format", "allow_pickle", "tokenizer", "text_column", "document_column", "document_per_file"),
    *("encoding", "keep_duplicates", "sample_tokens", "sample_index", "seed"),
)


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def stamp(self, content: Mapping[str, Any]) -> dict[str, Any]:
        assert content.get("format", self.name) == self.name, "the file would not be known again"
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


RESULTS = Format("embsim results", 1)
USES = Format("embsim cache uses", 1)


def digest(*parts: Any) -> str:
    """Return a name for these plain values and dataclasses."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=asdict).encode()).hexdigest()[:24]


def fingerprint(*parts: Any) -> str:
    """Return a name for whatever this version of the algorithm makes of these."""
    return digest(ALGORITHM, *parts)


def in_cache_keys(settings: Settings) -> dict[str, Any]:
    """Return what a cache key holds of the settings. A setting that a release adds leaves the old keys as they are."""
    return {name: getattr(settings, name) for name in _ALWAYS_IN_KEYS} | settings.changed()
