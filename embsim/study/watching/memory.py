"""What a store keeps of a watched corpus: each period's summary and the ids of its incidents' records, and a ledger.

Each file appears whole or not at all, and the ledger is written last. So a run that is killed leaves nothing that the
next would not make again.
"""

import base64
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.errors import InputError
from embsim.io.saved.formats import Format, digest
from embsim.io.stores.locations import Location
from embsim.measures.streams.tally import Tally
from embsim.tasks.timeline.record_list import RECORDS
from embsim.tasks.timeline.summary import Example, Finding, Segment, Summary
from embsim.threads import side_by_side

SUMMARY = Format("embsim period summary", 1)
RECORD_IDS = Format("embsim incident records", 1)
LEDGER = Format("embsim watch", 1)
_SUMMARY_NAME = re.compile(r"(\d{4}-\d\d-\d\d)\.json")


@dataclass(frozen=True)
class Ledger:
    since: str | None = None
    """The period that the first run judged. What began before it is the past, and raises no alert."""
    has_learnt: bool = False
    """Whether that run has stored all of the past."""
    text_column: str | None = None
    """As it was first inferred. Otherwise another would be taken on the day when it is empty."""
    files: Mapping[str, str] = field(default_factory=dict)
    """By a digest of its address and version, the last day that each file which has been read may hold."""
    raised: Mapping[str, str] = field(default_factory=dict)
    """By incident, the date of the run that has told of it."""


@dataclass(frozen=True)
class Memory:
    folder: Location

    def ledger(self) -> Ledger:
        file = self.folder / "ledger.json"
        return Ledger(**_read(LEDGER, file)) if file.kind() else Ledger()

    def update_ledger(self, **changes: Any) -> None:
        _write(LEDGER, self.folder / "ledger.json", asdict(replace(self.ledger(), **changes)))

    def starts(self) -> set[date]:
        matches = map(_SUMMARY_NAME.fullmatch, (self.folder / "periods").children())
        return {date.fromisoformat(match[1]) for match in matches if match}

    def summaries(self, starts: Iterable[date]) -> list[Summary]:
        return side_by_side(lambda start: _decoded(_read(SUMMARY, self._file("periods", start))), starts)

    def records(self, starts: Iterable[date]) -> list[pa.Table]:
        def read(start: date) -> pa.Table:
            return pa.table(_read(RECORD_IDS, self._file("records", start))).select(RECORDS.names).cast(RECORDS)

        return side_by_side(read, starts)

    def keep(self, summary: Summary, records: pa.Table | None) -> None:
        if records is not None:
            columns = {name: records[name].cast(pa.string()).to_pylist() for name in RECORDS.names}
            _write(RECORD_IDS, self._file("records", summary.start), columns)
        _write(SUMMARY, self._file("periods", summary.start), _encoded(summary))

    def _file(self, kind: str, start: date) -> Location:
        return self.folder / kind / f"{start}.json"


def _write(kind: Format, file: Location, content: Mapping[str, Any]) -> None:
    kind.write(file, {"checksum": digest(content), "content": content})


def _read(kind: Format, file: Location) -> dict[str, Any]:
    stored = kind.read(file)
    if "content" not in stored or stored.get("checksum") != digest(stored["content"]):
        raise InputError(f"{file} is damaged. Restore it, or remove it to have it made again.")
    return stored["content"]


def _encoded(summary: Summary) -> dict[str, Any]:
    findings = [
        asdict(finding)
        | {"since": str(finding.since), "key_words": list(finding.key_words.items())}
        | {"last_seen": finding.last_seen and str(finding.last_seen)}
        for finding in summary.findings
    ]
    tallies = {name: [_packed(tally.keys), _packed(tally.counts)] for name, tally in summary.tallies.items()}
    segments = list(map(asdict, summary.segments))
    return vars(summary) | {"start": str(summary.start), "findings": findings, "tallies": tallies, "segments": segments}


def _decoded(content: Mapping[str, Any]) -> Summary:
    def finding_of(stored: Mapping[str, Any]) -> Finding:
        return replace(
            Finding(**stored),
            since=date.fromisoformat(stored["since"]),
            last_seen=stored.get("last_seen") and date.fromisoformat(stored["last_seen"]),
            words=tuple(stored["words"]),
            key_words=dict(stored["key_words"]),
            examples=tuple(Example(**example) for example in stored["examples"]),
        )

    tallies = content["tallies"].items()
    return replace(
        Summary(**content),
        start=date.fromisoformat(content["start"]),
        findings=tuple(map(finding_of, content["findings"])),
        series=tuple(content["series"]),
        centre=tuple(content["centre"]),
        segments=tuple(Segment(**segment) for segment in content.get("segments", ())),
        tallies={name: Tally(_unpacked(keys), _unpacked(counts).astype(np.int32)) for name, (keys, counts) in tallies},
    )


def _packed(numbers: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(numbers.astype("<u4").tobytes())).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<u4")
