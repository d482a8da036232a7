"""A saved space: words and vectors in Parquet, and all else in the manifest."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.errors import cautions_in, with_codes
from embsim.options import Settings
from embsim.spaces.space import Space, Statistics
from embsim.storage.saved.bundles import Bundle
from embsim.storage.saved.formats import Format
from embsim.storage.stores.locations import Location
from embsim.text.accounting import Accounting

SAVED_SPACE = Bundle(Format("embsim space", 3), "saved space", "vectors")
_LAST_VERSION_THAT_QUOTED = 2
_QUOTATION = re.compile(r"(broken records were skipped|keys hold a space), such as .*", re.DOTALL)


def save_space(space: Space, folder: Location, tidy: bool = True, **further: Any) -> None:
    """`further` goes into the manifest."""
    values = pa.array(np.ascontiguousarray(space.vectors, np.float32).ravel())
    table = pa.table({"word": space.words, "vector": pa.FixedSizeListArray.from_arrays(values, space.dim)})
    manifest = {
        "settings": space.settings and asdict(space.settings),
        "statistics": space.statistics and asdict(space.statistics),
        **with_codes(space.warnings),
        "keys_are": space.keys_are,
        "word_counts": space.word_counts and dict(space.word_counts),
    }
    SAVED_SPACE.write(folder, table, manifest | further, tidy)


def load_space(folder: Location, name: str) -> Space:
    return load_with_manifest(folder, name)[0]


def load_with_manifest(folder: Location, name: str) -> tuple[Space, dict[str, Any]]:
    table, manifest = SAVED_SPACE.read(folder)
    try:
        if int(manifest["format_version"]) <= _LAST_VERSION_THAT_QUOTED:
            manifest = _without_quotations(manifest)
        settings = manifest["settings"] and Settings(**manifest["settings"])
        statistics = manifest["statistics"] and _statistics(manifest["statistics"])
        word_counts, warnings = manifest["word_counts"], cautions_in(manifest)
    except (KeyError, TypeError):
        raise SAVED_SPACE.damaged(folder) from None
    # Not through `to_numpy`, which takes a third of a second to import pandas.
    chunks: list[Any] = [np.from_dlpack(chunk.flatten()) for chunk in table["vector"].chunks]
    vectors = np.concatenate(chunks).reshape(len(table), -1)
    words, keys_are = tuple(table["word"].to_pylist()), manifest.get("keys_are", "words")
    return Space(words, vectors, name, word_counts, settings, statistics, warnings, keys_are=keys_are), manifest


def _without_quotations(manifest: dict[str, Any]) -> dict[str, Any]:
    """Older spaces quote their input in warnings and statistics. The counts stay."""
    warnings = [_QUOTATION.sub(r"\1.", warning) for warning in manifest.get("warnings", ())]
    statistics = manifest["statistics"]
    if statistics:
        statistics = statistics | {"input": statistics["input"] | {"broken_example": ""}}
    return manifest | {"warnings": warnings, "statistics": statistics}


def _statistics(stored: dict[str, Any]) -> Statistics:
    nested = {
        "input": Accounting(**stored["input"]),
        "singular_values": tuple(stored["singular_values"]),
        "layouts": tuple(stored.get("layouts", ())),
    }
    return Statistics(**{**stored, **nested})
