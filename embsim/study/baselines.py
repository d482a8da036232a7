"""Which earlier rows of the history a score can be set against: those made the same way."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

from embsim.io.saved.formats import digest
from embsim.measures.catalogue import Measure
from embsim.options import Settings
from embsim.study.plan import PlannedCorpus, PlannedPair

Row = dict[str, Any]


def method_of(pair: PlannedPair, dictionary_digest: str | None, inputs: Mapping[str, Any]) -> str:
    """`inputs` holds the summaries of the run's spaces by name."""
    sides = [_shaping(side, inputs[side.name]["settings"]) for side in (pair.a, pair.b)]
    return digest(sides, pair.entry.scoring.sample_words, dictionary_digest)


def counting_of(corpus: PlannedCorpus) -> str:
    """What bears on the number of documents."""
    settings = corpus.settings
    return digest(settings.document_column, settings.document_per_file, settings.conditions, corpus.entry.last_days)


def comparable(earlier: Sequence[Row], today: Row, pair: PlannedPair, measure: Measure) -> list[Row]:
    """Those of the pair's earlier rows whose value of this measure was worked out the way today's was."""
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
    """What bears on a side's scores. A saved space brings settings of its own, and a vector file has none."""
    settings = Settings(**built_with) if built_with else Settings(max_vocab=corpus.settings.max_vocab)
    return settings.shaping_scores() | {"last_days": corpus.entry.last_days}


@lru_cache
def _methods_of_version_1(a: Settings, b: Settings, sample_words: int | None) -> frozenset[str]:
    """It hashed all the settings, so each likely value of those that bear on no score is tried."""

    def variants(settings: Settings) -> Iterator[Settings]:
        likely: dict[str, set[Any]] = {
            name: {getattr(settings, name), option.default, *([True] if option.kind is bool else [])}
            for name, option in Settings.declared().items()
            if not option.shapes_scores(settings)
        }
        return (replace(settings, **dict(zip(likely, values, strict=True))) for values in product(*likely.values()))

    return frozenset(digest(1, *sides, sample_words) for sides in product(variants(a), variants(b)))
