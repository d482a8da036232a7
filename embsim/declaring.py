"""What it takes to declare an option: its type, default, range and help, and the checks that follow from them."""

import codecs
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from embsim.errors import suggestion

Group = TypeVar("Group", bound="Options")
LARGEST = 2**63 - 1


@dataclass(frozen=True)
class Option:
    default: Any
    help: str
    limits: tuple[float, float] = (1, LARGEST)
    choices: tuple[str, ...] = ()
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    several: bool = False
    """Whether it takes a list or a mapping, which is kept as one string with commas."""
    shapes_scores: Callable[[Any], object] = lambda settings: True
    """Given all the settings, whether this one bears on a score. Histories are matched on those that do."""
    name: str = ""
    kind: type = str

    @property
    def flag(self) -> str:
        return flag(self.name)

    def joined(self, value: Any) -> Any:
        if self.several and isinstance(value, Mapping):
            pairs = (
                (key, each) for key, item in value.items() for each in (item if isinstance(item, list) else [item])
            )
            value = [f"{key}={each}" for key, each in pairs]
        listed = self.several and isinstance(value, list | tuple) and value and all(isinstance(v, str) for v in value)
        return ",".join(value) if listed else value

    def mistake(self, value: Any) -> str | None:
        """What is wrong with a value, worded to follow the option's name."""
        if value is None and (self.default is None or self.kind is bool):
            return None
        if self.kind in (int, float):
            (lowest, highest), whole = self.limits, self.kind is int
            number: Any = value if isinstance(value, Integral if whole else Real) else math.nan
            if lowest <= number <= highest and number != math.inf and not isinstance(value, bool):
                return None
            limits = (
                f"of at least {lowest:g}"
                if highest > 1e12 and not number > highest
                else f"from {lowest:g} to {highest:,}"
            )
            return f"must be a {'whole ' * whole}number {limits}, not {value!r}."
        if self.kind is bool:
            return None if value in (True, False) else f"must be true or false, not {value!r}."
        if self.choices:
            return None if value in self.choices else f"cannot be {value!r}. {suggestion(value, self.choices)}"
        if not isinstance(value := self.joined(value), str):
            return f"must be text, not {value!r}."
        if self.name == "delimiter" and (len(value) != 1 or value in '"\r\n') and value not in ("tab", r"\t"):
            return f"must be one character, or tab, not {value!r}."
        if self.name == "encoding" and not _is_text_encoding(value):
            return f"{value!r} is unknown. Try utf-8, utf-16, cp1252 or latin-1."
        return None


def option(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(default, help, **details)})


@dataclass(frozen=True)
class Options:
    """A group of options. Each field's annotation gives its type."""

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Option]:
        return {
            each.name: replace(each.metadata["option"], name=each.name, kind=(*get_args(each.type), each.type)[0])
            for each in fields(cls)
        }

    @classmethod
    def of(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """This group's share of values that were checked. NumPy's numbers become plain, and 1 and 1.0 one setting."""
        given = [(each, values[name]) for name, each in cls.declared().items() if values.get(name) is not None]
        return cls(**{each.name: each.kind(each.joined(value)) for each, value in given})


def declared_in(*groups: type[Options]) -> dict[str, Option]:
    return {name: each for group in groups for name, each in group.declared().items()}


def mistakes_in(values: Mapping[str, Any], known: Mapping[str, Option]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if name not in known:
            yield name, f"is not a setting. {suggestion(name, known)}"
        elif mistake := known[name].mistake(value):
            yield name, mistake


def count_in(text: str) -> int | None:
    """The value of a count that is written as 500k, 40M or 2.7B."""
    found = re.fullmatch(r"(\d*\.?\d+)([kmb])", text.replace("_", "").lower())
    return round(float(found[1]) * 1000 ** ("kmb".index(found[2]) + 1)) if found else None


def flag(name: str) -> str:
    return ("--" if len(name) > 1 else "-") + name.replace("_", "-")


def _is_text_encoding(name: str) -> bool:
    try:
        codecs.getincrementaldecoder(name)
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
