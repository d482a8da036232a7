"""What embsim tells its user when something is wrong: errors, and warnings that carry a code."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from typing import Any


class EmbsimError(Exception):
    """Work that could not be done. The message gives the cause and, where there is one, the cure."""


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
        caution = super().__new__(cls, text)
        caution.code = code
        return caution

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


_NO_CODE = "other"
"""For warnings that were stored without one, or that a caller put into a space."""


def with_codes(warnings: Iterable[str]) -> dict[str, list[str]]:
    """Warnings as JSON holds them."""
    listed = list(warnings)
    return {"warnings": list(map(str, listed)), "warning_codes": [getattr(each, "code", _NO_CODE) for each in listed]}


def warnings_in(document: Mapping[str, Any]) -> tuple[CodedWarning, ...]:
    codes = chain(document.get("warning_codes", ()), repeat(_NO_CODE))
    return tuple(map(CodedWarning, codes, document.get("warnings", ())))


def few_of_each(warnings: Iterable[CodedWarning], most: int = 10) -> list[CodedWarning]:
    """For people, who would miss a rare warning among thousands of another kind."""
    warnings, seen = list(warnings), Counter[str]()
    totals, kept = Counter(each.code for each in warnings), []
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
