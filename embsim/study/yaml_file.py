"""YAML in which every scalar stays text, so that `no` is Norwegian and `2026-01-31` is not yet a date."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from embsim.errors import InputError
from embsim.io.decoding import encoding_of, open_decompressed
from embsim.io.stores.locations import Location

Place = tuple[str | int, ...]
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_LARGEST_FILE = 4 << 20
_MOST_VALUES = 200_000
"""Aliases can make a small file expand without end."""


@dataclass
class YamlFile:
    """The content, and the mistakes found in it so far."""

    location: Location
    content: Any = None
    _lines: dict[Place, int] = field(default_factory=dict)
    _mistakes: set[tuple[int, str]] = field(default_factory=set)
    _values: int = 0

    @classmethod
    def read(cls, location: Location) -> "YamlFile":
        with open_decompressed(location) as stream:
            data = stream.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise InputError(f"{location} is too large to be a study file. Check the path.")
        file = cls(location)
        try:
            root = yaml.compose(data.decode(encoding_of(data, None)), yaml.BaseLoader)
            file.content = root and file._convert(root, ())
        except UnicodeError:
            raise InputError(f"{location} is not UTF-8 text. Save it as UTF-8.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cure = "Indent with spaces, and quote values that hold *, {, } or a colon."
            raise InputError(f"{location}, line {line}: not valid YAML ({error.problem}). {cure}") from None
        except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
            raise InputError(f"{location} is not a study file ({str(error).splitlines()[0]}).") from None
        return file

    def complain(self, place: Iterable[str | int], message: str) -> None:
        place = tuple(place)
        line = next((self._lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self._lines), 1)
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        self._mistakes.add((line, f"{path}: {message}" if path else message))

    def raise_mistakes(self) -> None:
        if self._mistakes:
            listed = "".join(f"\n  line {line}: {message}" for line, message in sorted(self._mistakes))
            count = len(self._mistakes)
            raise InputError(f"{self.location} has {count} mistake{'s' * (count > 1)}:{listed}")

    def _convert(self, node: yaml.Node, place: Place) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise ValueError("it expands to too many values")
        self._lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if node.style is None and node.value in ("", "~", "null"):
                return None
            return _VARIABLE.sub(lambda found: self._variable(found[1], found[2], place), node.value)
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            self._lines[(*place, name)] = key.start_mark.line + 1
            if name == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._convert(value, place)
                continue
            if name in own:
                self.complain((*place, name), "is given twice. Keep one.")
            own[name] = self._convert(value, (*place, name))
        return merged | own

    def _variable(self, name: str, default: str | None, place: Place) -> str:
        unset = os.environ.get("EMBSIM_UNSET")  # in cluster mode, those that the submitting machine lacks too
        if name not in os.environ and unset is not None and name not in unset.split():
            cure = f"Use deploy/submit.sh with a local study file, or set spark.yarn.appMasterEnv.{name}."
            self.complain(place, f"a driver in cluster mode cannot see the submitter's {name}. {cure}")
        elif name not in os.environ and default is None:
            self.complain(place, f"the environment variable {name} is not set.")
        return os.environ.get(name, name if default is None else default)
