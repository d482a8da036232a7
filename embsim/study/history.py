"""Every run's scores, as Parquet with a file for each study and date, and which earlier rows are comparable."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import product, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import InputError
from embsim.io.saved.formats import digest, in_cache_keys
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import MEASURES, Measure, columns_of, measure_versions
from embsim.settings import Settings
from embsim.study.plan import PlannedCorpus, PlannedPair
from embsim.study.work import Outcome
from embsim.threads import side_by_side

FORMAT_VERSION = 3
_LAST_VERSION_UNMASKED = 2
_WORD_LIST = re.compile(r" Words that (came|went): (\S+, )*\S+\.")
_RUNS_READ = 90
DRIFT_COLUMNS = ("drift_p_value", "new_share", "new_share_low", "new_share_high", "shifted_share")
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
    "find_documents",
)
_OF_DOCUMENTS = ("document_column", "document_per_file", "found_documents", "id_scope")


def schema() -> pa.Schema:
    def kind(measure: Measure) -> pa.DataType:
        return pa.int64() if measure.format.endswith("d") else pa.float64() if measure.format else pa.bool_()

    return pa.schema(
        {
            "date": pa.date32(),
            **dict.fromkeys(("study", "a", "b", "verdict"), pa.string()),
            **{column: kind(measure) for measure in MEASURES for column in measure.columns({})},
            **dict.fromkeys(("tokens_a", "tokens_b", "documents"), pa.int64()),
            **dict.fromkeys(DRIFT_COLUMNS, pa.float64()),
            **dict.fromkeys(("alert", "alert_kinds", "method", "counting"), pa.string()),
            **dict.fromkeys(("dictionary_digest", "measure_versions"), pa.string()),
            "format_version": pa.int32(),
        }
    )


@dataclass(frozen=True)
class LeftOut:
    file: str
    reason: str


@dataclass(frozen=True)
class History:
    store: Location
    study: str

    def row(self, day: date, outcome: Outcome, inputs: Mapping[str, Any]) -> Row:
        pair = outcome.pair
        scores = outcome.scores or {}
        drift = outcome.drift
        dictionary = scores.get("dictionary_digest")
        drifted = []
        if drift:
            drifted = [drift["p_value"], drift["new_share"], *drift["new_share_interval"], drift["shifted_share"]]
        return {
            "date": day,
            "study": self.study,
            "a": pair.a.name,
            "b": pair.b.name,
            **columns_of(scores),
            "tokens_a": inputs.get(pair.a.name, {}).get("tokens"),
            "tokens_b": inputs.get(pair.b.name, {}).get("tokens"),
            "documents": outcome.documents,
            **dict(zip_longest(DRIFT_COLUMNS, drifted)),
            "alert": None,
            "method": method_of(pair, dictionary, inputs) if scores else "",
            "counting": counting_of(pair.a),
            "dictionary_digest": dictionary,
            "measure_versions": json.dumps(measure_versions()),
            "format_version": FORMAT_VERSION,
        }

    def up_to(self, day: date) -> tuple[list[Row], list[LeftOut]]:
        """Return the rows of the latest runs up to `day`, oldest first, and the files that cannot be trusted."""
        pattern = re.compile(re.escape(self.study) + r"-\d{4}-\d\d-\d\d\.parquet")
        names = [n for n in (self.store / "history").children() if pattern.fullmatch(n) and n <= self._file(day).name]
        read = side_by_side(_read, (self.store / "history" / name for name in names[-_RUNS_READ - 1 :]))
        rows = [row for content in read if isinstance(content, list) for row in content]
        return rows, [content for content in read if isinstance(content, LeftOut)]

    def require_free(self, day: date) -> None:
        file = self._file(day)
        content = _read(file) if file.kind() else []
        if isinstance(content, LeftOut):
            raise InputError(
                f"{file} {content.reason}, and this run would replace it. Move it, or add `overwrite=True`."
            )

    def write(self, day: date, rows: Iterable[Row]) -> None:
        """Replace the date's file, so a rerun adds no second set of rows."""
        stored = pa.Table.from_pylist(list(rows), schema())
        with self._file(day).create() as stream:
            pq.write_table(stored.append_column("checksum", [[_checksum(stored.to_pylist())] * len(stored)]), stream)

    def _file(self, day: date) -> Location:
        return self.store / "history" / f"{self.study}-{day}.parquet"


def _read(file: Location) -> list[Row] | LeftOut:
    day = file.name.removesuffix(".parquet")[-10:]
    try:
        table = pq.ParquetFile(pa.BufferReader(file.read())).read()
        table.validate(full=True)
        rows: list[Row] = [
            {key: value if value == value else None for key, value in row.items()} for row in table.to_pylist()
        ]
        newest = max(row["format_version"] for row in rows)
        if newest > FORMAT_VERSION:
            return LeftOut(str(file), f"has format version {newest}, which is newer than this embsim")
        whole = newest == 1 and "measure_versions" not in table.column_names
        whole = whole or {row["checksum"] for row in rows} == {_checksum(rows)}
        if whole and all(_is_sound(row, day) for row in rows):
            return [{**row, "date": date.fromisoformat(day), "alert": _alert_of(row)} for row in rows]
    except (InputError, pa.ArrowException, OSError, ValueError, KeyError, TypeError, OverflowError):
        pass
    return LeftOut(str(file), "is damaged or was changed")


def _alert_of(row: Row) -> str | None:
    """The words that older alerts list may be pieces of personal data, and nothing tells which."""
    if row["alert"] and row["format_version"] <= _LAST_VERSION_UNMASKED:
        return _WORD_LIST.sub("", row["alert"])
    return row["alert"]


def _is_sound(row: Row, day: str) -> bool:
    """Files of version 1 have no checksum."""
    named = all(isinstance(row[key], str) for key in ("a", "b", "method")) and isinstance(row["alert"], str | None)
    scores = (row[key] for key in ("heldout", "heldout_low", "heldout_high") if row["format_version"] == 1)
    return named and str(row["date"])[:10] == day and all(abs(score) <= 2 for score in scores)


def _checksum(rows: Iterable[Row]) -> str:
    """Hash the values, so that the checksum outlasts saving by pandas or Spark, which change types and order."""

    def spelled(key: str, value: Any) -> str:
        return str(value)[:10] if key == "date" else value if isinstance(value, str) else repr(float(value))

    def counts(key: str, value: Any) -> bool:
        return value is not None and key != "checksum" and not key.startswith("__index_level_")

    return digest(
        sorted(sorted((key, spelled(key, value)) for key, value in row.items() if counts(key, value)) for row in rows)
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
    # Documents that were found may come and go between dates, and change only which sample is drawn.
    is_sampled_as_asked = settings.sample_tokens and not settings.found_documents
    of_sampling = () if is_sampled_as_asked else _OF_DOCUMENTS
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
