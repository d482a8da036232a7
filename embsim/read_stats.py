"""What became of a corpus's records and lines on the way to tokens."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import attrgetter

from embsim.errors import CodedWarning, InputError

MOST_BROKEN = 0.05
_MANY_LETTERS = 0.1


@dataclass(frozen=True)
class ReadStats:
    """Sums that travel with the data, so a retried task is never counted twice."""

    files: int = 0
    records: int = 0
    """Rows of tables, of which some are broken or have no text."""
    broken_records: int = 0
    null_cells: int = 0
    """Records whose text is null or blank."""
    lines_read: int = 0
    short_lines: int = 0
    repeated_lines: int = 0
    unsampled_lines: int = 0
    stray_bytes: int = 0
    letters: int = 0
    """With combining marks."""
    letters_dropped: int = 0
    broken_example: str = ""
    """Where the first broken record is and what is wrong with it, but nothing of its content."""
    filtered_records: int = 0
    nearly_wanted: int = 0
    """Filtered out for their capitals or spaces alone."""
    undated_records: int = 0
    """The broken ones whose time cannot be read."""
    plain_lines: int = 0
    """Lines of plain text, which are its records."""
    wordless_documents: int = 0

    @classmethod
    def of_broken(cls, count: int, example: str) -> "ReadStats":
        return cls(records=count, broken_records=count, broken_example=example)

    @classmethod
    def total(cls, parts: Iterable["ReadStats"]) -> "ReadStats":
        summands = list(parts)
        sums = map(sum, zip(*map(_counts_of, summands), strict=True))
        examples = [part.broken_example for part in summands if part.broken_example]
        first_example = min(examples, key=_numbers_first, default="")
        return cls(**dict(zip(_COUNTS, sums, strict=False)), broken_example=first_example)

    def __add__(self, other: "ReadStats") -> "ReadStats":
        return ReadStats.total([self, other])

    def __str__(self) -> str:
        counts = {name: count for name, count in vars(self).items() if isinstance(count, int) and count}
        return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())

    def require_few_broken(self, name: str) -> None:
        records = self.records + self.plain_lines
        if self.broken_records <= MOST_BROKEN * records:
            return
        cure = "Mend them, or set `format`, `delimiter` or `quoting`."
        if 2 * self.undated_records > self.broken_records:
            cure = "Check `time_column`, or write the times in ISO 8601, as 2026-03-02T09:30:00Z."
        raise InputError(
            f"{name}: {self.broken_records:,} of {records:,} records are broken, over {MOST_BROKEN:.0%}, "
            f"such as {self.broken_example}. {cure}"
        )

    def warnings(self, name: str) -> list[CodedWarning]:
        losses = (
            (
                "broken-records",
                self.broken_records,
                f"broken records were skipped, such as {self.broken_example}. The answer is for the rest; "
                "mend them to have them count",
            ),
            (
                "empty-records",
                self.null_cells,
                "records without text were skipped. If they should have some, check `text_column`",
            ),
            (
                "nearly-wanted",
                self.nearly_wanted,
                "records were left out that `where` misses only by case or spaces. To keep them, give it each spelling",
            ),
            (
                "stray-bytes",
                self.stray_bytes,
                "undecodable bytes were skipped. If they are letters, their words are misspelled: set `encoding`",
            ),
        )
        warnings = [CodedWarning(code, f"{name}: {count:,} {what}.") for code, count, what in losses if count]
        if self.letters_dropped > _MANY_LETTERS * self.letters:
            share = self.letters_dropped / self.letters
            text = f"{name}: the tokeniser threw away {share:.0%} of the letters, so the answer rests on scraps."
            warnings.append(CodedWarning("letters-dropped", f"{text} Use `tokenizer='prose'`."))
        return warnings


_COUNTS = [member.name for member in fields(ReadStats) if member.type is int]
_counts_of = attrgetter(*_COUNTS)


def _numbers_first(place: str) -> tuple[list[int], str]:
    """Order line 9 before line 10."""
    return [int(number) for number in re.findall(r"\d+", place)], place
