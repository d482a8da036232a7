"""What embsim tells its user when something is wrong: errors, and warnings that carry a code."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any


class EmbsimError(Exception):
    """Work that could not be done. The message gives the cause and, where there is one, the cure."""

    result: Any = None
    """If only saving failed, the result that was not saved."""


class InputError(EmbsimError, ValueError):
    """A file, setting or argument that cannot be used as it is."""


class TooLittleText(InputError):
    """An input that was read rightly, and is too small for what was asked of it."""


class NoText(TooLittleText):
    """An input that is absent or empty, or whose filters let nothing through."""


class CodedWarning(str):
    """A warning in a result. Its wording may change from one version to the next, and its `code` does not."""

    code: str

    def __new__(cls, code: str, text: str) -> "CodedWarning":
        warning = super().__new__(cls, text)
        warning.code = code
        return warning

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


_NO_CODE = "other"
"""For warnings that were stored without one, or that a caller put into a space."""


def code_of(warning: str) -> str:
    return getattr(warning, "code", _NO_CODE)


def with_codes(warnings: Iterable[str]) -> dict[str, list[str]]:
    """Return warnings as JSON holds them."""
    listed = list(warnings)
    return {"warnings": list(map(str, listed)), "warning_codes": list(map(code_of, listed))}


def warnings_in(document: Mapping[str, Any]) -> tuple[CodedWarning, ...]:
    codes = chain(document.get("warning_codes", ()), repeat(_NO_CODE))
    return tuple(map(CodedWarning, codes, document.get("warnings", ())))


def few_of_each(warnings: Sequence[CodedWarning], most: int = 10) -> list[CodedWarning]:
    """Keep a few warnings of each code, since people would miss a rare one among thousands of another kind."""
    totals = Counter(warning.code for warning in warnings)
    seen = Counter[str]()
    kept = []
    for warning in warnings:
        seen[warning.code] += 1
        if seen[warning.code] <= most:
            kept.append(warning)
        elif seen[warning.code] == most + 1:
            text = f"There are {totals[warning.code] - most:,} more like that ({warning.code}). The JSON has them all."
            kept.append(CodedWarning(warning.code, text))
    return kept


def suggestion(wrong: object, known: Iterable[str]) -> str:
    known = list(known)
    close = difflib.get_close_matches(str(wrong), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."
