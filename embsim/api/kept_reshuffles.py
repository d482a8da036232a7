"""Finished reshuffles, kept so that a killed run resumes and a longer one adds only what is new."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from embsim.errors import InputError
from embsim.io.saved.formats import Format
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import Measure
from embsim.measures.significance import NullScore
from embsim.progress import log

FORMAT = Format("embsim reshuffles", 1)
_IF_UNSAID = {"cca": 1, "heldout": 1}


@dataclass
class KeptReshuffles:
    file: Location | None
    versions: dict[str, int]
    """Of the measures that each reshuffle has a score for."""
    scores: list[NullScore] = field(default_factory=list)

    @classmethod
    def open(cls, folder: Location | None, key: str, measures: Sequence[Measure]) -> "KeptReshuffles":
        """`key` covers the text, the settings and the algorithm, so other runs' scores are never mixed in."""
        kept = cls(folder and folder / f"reshuffles-{key}.json", {each.key: each.version for each in measures})
        if kept.file and kept.file.kind():
            try:
                stored = FORMAT.read(kept.file)
                if kept.versions.items() <= stored.get("measures", _IF_UNSAID).items():
                    rows = stored["scores"]
                    kept.scores = [NullScore(row["index"], {key: row[key] for key in kept.versions}) for row in rows]
            except (InputError, KeyError, TypeError):
                log.warning("%s cannot be read, so its reshuffles are drawn again.", kept.file)
        return kept

    def add(self, score: NullScore) -> None:
        self.scores.append(score)
        if self.file:
            rows = [{"index": each.index, **each.scores} for each in self.scores]
            FORMAT.write(self.file, {"measures": self.versions, "scores": rows})
