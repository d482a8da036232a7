"""Which earlier rows of the history a score can be set against: those made the same way."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

from embsim.io.saved.formats import digest, in_cache_keys
from embsim.measures.catalogue import Measure
from embsim.settings import Settings
from embsim.study.plan import PlannedCorpus, PlannedPair

Row = dict[str, Any]
_OF_READING = (
    "format",
    "encoding",
    "allow_pickle",
    "delimiter",
    "quoting",
    "no_header",
    "time_column",
    "days",
    "workers",
)


def method_of(pair: PlannedPair, dictionary_digest: str | None, inputs: Mapping[str, Any]) -> str:
    """`inputs` holds the summaries of the run's spaces by name."""
    sides = [_shaping(side, inputs[side.name]["settings"]) for side in (pair.a, pair.b)]
    return digest(sides, pair.entry.scoring.sample_words, dictionary_digest)


def counting_of(corpus: PlannedCorpus) -> str:
    """Return a name for what bears on the number of documents."""
    settings = corpus.settings
    counting = digest(settings.document_column, settings.document_per_file, settings.conditions, corpus.entry.last_days)
    return digest(counting, "ids by file") if settings.id_scope == "file" else counting


def comparable(earlier: Sequence[Row], today: Row, pair: PlannedPair, measure: Measure) -> list[Row]:
    """Return those of the pair's earlier rows whose value of this measure was worked out the way today's was."""
    methods = {today["method"]}
    if any(row["format_version"] == 1 for row in earlier):
        # Version 1 did not record the dictionary, so it is taken to be the first that was recorded.
        first = next((row for row in earlier if row["format_version"] > 1 and row["method"]), today)
        if first.get("dictionary_digest") == today["dictionary_digest"]:
            methods |= _methods_of_version_1(pair.a.settings, pair.b.settings, pair.entry.scoring.sample_words)
    return [
        row
        for row in earlier
        if row["method"] in methods
        and row.get(measure.key) is not None
        and json.loads(row.get("measure_versions") or "{}").get(measure.key, 1) == measure.version
    ]


def _shaping(corpus: PlannedCorpus, built_with: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return what bears on a side's scores. A saved space brings settings of its own, and a vector file has none."""
    settings = Settings(**built_with) if built_with else Settings(max_vocab=corpus.settings.max_vocab)
    shaping = {name: value for name, value in settings.changed().items() if name not in _without_bearing(settings)}
    return shaping | {"last_days": corpus.entry.last_days}


def _without_bearing(settings: Settings) -> list[str]:
    """Return the settings that bear on no score, given the others."""
    of_the_other_model = ("epochs",) if settings.model == "ppmi" else ("shift", "eig", "drop_rare")
    of_sampling = () if settings.sample_tokens else ("document_column", "document_per_file", "id_scope")
    return [*_OF_READING, *of_the_other_model, *of_sampling]


@lru_cache
def _methods_of_version_1(a: Settings, b: Settings, sample_words: int | None) -> frozenset[str]:
    """It hashed all the settings, so each likely value of those that bear on no score is tried."""

    def variants(settings: Settings) -> Iterator[dict[str, Any]]:
        likely: dict[str, set[Any]] = {}
        for name in _without_bearing(settings):
            default = getattr(Settings, name)
            likely[name] = {getattr(settings, name), default, True if default is False else default}
        for values in product(*likely.values()):
            yield in_cache_keys(replace(settings, **dict(zip(likely, values, strict=True))))

    return frozenset(digest(1, *sides, sample_words) for sides in product(variants(a), variants(b)))
