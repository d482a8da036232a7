"""How an option is declared by its annotation, and how a value is checked against that."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from annotated_types import Interval

from embsim.errors import InputError, suggestion
from embsim.settings import Options, Settings, spell_where

LARGEST = 2**63 - 1
AUTO = "auto"
"""Asks that a number be chosen from the data."""
Auto = Literal["auto"]
SOFT_DEFAULTS = {"tokenizer": "prose", "min_count": AUTO, "dim": AUTO, "find_documents": True}
"""They give way to a preset and to a saved space's settings, so `completed` fills them in, and `validated` does not."""
POSITIVE = Interval(ge=1, le=LARGEST)
NOT_NEGATIVE = Interval(ge=0, le=LARGEST)
SHARE = Interval(ge=0, le=1)


@dataclass(frozen=True)
class Help:
    """What is said of an option. One that `Settings` has takes its default from `SOFT_DEFAULTS` or from there."""

    text: str
    default: Any = None
    metavar: str | None = None
    expected: str = "text"
    """What a value must be, if it is text with a form of its own."""


@dataclass(frozen=True)
class Option:
    """One option, as its annotation declares it."""

    name: str
    annotation: Any

    @property
    def value_type(self) -> Any:
        return get_args(self.annotation)[0]

    @property
    def is_flag(self) -> bool:
        return bool in (self.value_type, *get_args(self.value_type))

    @property
    def takes_auto(self) -> bool:
        return get_args(self.value_type) == (int, Auto)

    @property
    def choices(self) -> tuple[str, ...]:
        alternatives = () if self.is_flag or self.takes_auto else (self.value_type, *get_args(self.value_type))
        return next((get_args(kind) for kind in alternatives if get_origin(kind) is Literal), ())

    @property
    def kind(self) -> type:
        return str if self.choices else (*get_args(self.value_type), self.value_type)[0]

    @property
    def takes_several(self) -> bool:
        return Sequence[str] in get_args(self.value_type)

    @property
    def help(self) -> Help:
        return get_args(self.annotation)[-1]

    @property
    def default(self) -> Any:
        if self.help.default is not None:
            return self.help.default
        unsaid = getattr(Settings, self.name, False if self.value_type is bool else None)
        return SOFT_DEFAULTS.get(self.name, unsaid)

    def validate(self, value: Any) -> Any:
        """Return the value in its plain form, or raise a ValueError whose message can follow the option's name."""
        from pydantic import ValidationError

        if self.takes_auto and isinstance(value, str) and value == AUTO:
            return AUTO
        is_number = self.kind in (int, float)
        written_out = parse_count(value) if self.kind is int and isinstance(value, str) else None
        try:
            valid = _validator(self.annotation).validate_python(written_out or value)
        except ValidationError:
            valid = None
        if valid is None or (is_number and (isinstance(value, bool) or valid != valid)):
            raise ValueError(self._mistake(value))
        if isinstance(valid, Mapping):
            return spell_where(valid)
        return ",".join(valid) if isinstance(valid, list | tuple) else valid

    def _mistake(self, value: Any) -> str:
        if self.choices:
            return f"cannot be {value!r}. {suggestion(value, self.choices)}"
        expected = "true or false" if self.kind is bool else self.help.expected
        if self.kind in (int, float):
            limits = get_args(self.annotation)[1]
            is_boundless = limits.le == LARGEST and len(str(value)) < len(str(LARGEST))
            span = f"of at least {limits.ge:g}" if is_boundless else f"from {limits.ge:g} to {limits.le:,}"
            expected = f"a whole number {span}" if self.kind is int else f"a number {span}"
        return f"must be {expected}{' or auto' if self.takes_auto else ''}, not {value!r}."


@cache
def declared(group: Any) -> dict[str, Option]:
    """Return the options of a TypedDict by keyword."""
    return {name: Option(name, hint) for name, hint in get_type_hints(group, include_extras=True).items()}


def sort_out(group: Any, given: Options) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the given options that are valid, and what is wrong with each of the others. None asks for nothing."""
    valid, mistakes = {}, {}
    for name, value in given.items():
        if name not in declared(group):
            mistakes[name] = f"is not a setting. {suggestion(name, declared(group))}"
        elif value is not None:
            try:
                valid[name] = declared(group)[name].validate(value)
            except ValueError as mistake:
                mistakes[name] = str(mistake)
    return valid, mistakes


def validated(group: Any, given: Options) -> dict[str, Any]:
    """Return the given options with the group's defaults, or raise an error that lists every mistake."""
    valid, mistakes = sort_out(group, given)
    if mistakes:
        raise InputError("\n".join(f"`{name}` {mistake}" for name, mistake in mistakes.items()))
    return defaults_of(group) | valid


def defaults_of(group: Any) -> dict[str, Any]:
    """Return the defaults that are known before any data is read. The others are left to `Settings`."""
    options = declared(group).values()
    return {o.name: o.default for o in options if o.help.default is not None or not hasattr(Settings, o.name)}


def parse_count(text: str) -> int | None:
    """Return the value of a count that is written as 500k, 40M or 2.7B."""
    match = re.fullmatch(r"(\d*\.?\d+)([kmb])", text.replace("_", "").lower())
    return round(float(match[1]) * 1000 ** ("kmb".index(match[2]) + 1)) if match else None


@cache
def _validator(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)
