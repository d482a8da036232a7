"""Every run's scores, as one Parquet table with a file for each study and date."""

import json
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from embsim.errors import InputError
from embsim.io.saved.formats import digest
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import MEASURES, Measure, columns_of, measure_versions
from embsim.study.baselines import Row, counting_of, method_of
from embsim.study.work import Outcome

FORMAT_VERSION = 3
_LAST_VERSION_UNMASKED = 2
_WORD_LIST = re.compile(r" Words that (came|went): (\S+, )*\S+\.")
_RUNS_READ = 90
DRIFT_COLUMNS = ("drift_p_value", "new_share", "new_share_low", "new_share_high")


def schema() -> pa.Schema:
    def kind(measure: Measure) -> pa.DataType:
        return pa.int64() if measure.format.endswith("d") else pa.float64() if measure.format else pa.bool_()

    return pa.schema(
        {
            "date": pa.date32(),
            **dict.fromkeys(("study", "a", "b"), pa.string()),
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
        drifted = (drift["p_value"], drift["new_share"], *drift["new_share_interval"]) if drift else ()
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
        with ThreadPoolExecutor(8) as pool:
            read = list(pool.map(_read, (self.store / "history" / name for name in names[-_RUNS_READ - 1 :])))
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
