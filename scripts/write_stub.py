"""Prints embsim/__init__.pyi, in which editors see the options that `**settings` stands for."""

import inspect
import re
import subprocess
import sys

import embsim
from embsim.options import OPTIONS

SEVERAL = [name for name, option in OPTIONS.items() if option.several]


def annotation(value: object) -> str:
    text = re.sub(r"\b(\w+\.)+", "", inspect.formatannotation(value))
    known = {"bool", "int", "float", "str", "None", "Any", "tuple", "list", *embsim.__all__}
    return text if set(re.findall(r"\w+", text)) <= known else "Any"


def declaration(name: str) -> str:
    value = getattr(embsim, name)
    if name == "__version__":
        return "__version__: str"
    if not hasattr(value, "__signature__"):
        return f"from {value.__module__} import {name} as {name}"
    signature = inspect.signature(value)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    listed, keywords_follow = [], False
    for each in own:
        listed += ["*"] * (each.kind is each.KEYWORD_ONLY and not keywords_follow)
        keywords_follow = each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL)
        default = "" if each.default is each.empty else f" = {each.default!r}"
        kind = "Any" if each.name in SEVERAL else annotation(each.annotation)
        listed.append(f"{'*' * (each.kind is each.VAR_POSITIONAL)}{each.name}: {kind}{default}")
    return f"def {name}({', '.join(listed)}) -> {annotation(signature.return_annotation)}: ..."


def stub() -> str:
    lines = sorted(map(declaration, embsim.__all__), key=lambda line: (not line.startswith("from"), line))
    text = "\n".join(["# Written by scripts/write_stub.py.", "from typing import Any", *lines])
    for tool in (["check", "--quiet", "--fix", "--select", "I"], ["format"]):
        command = [sys.executable, "-m", "ruff", *tool, "--stdin-filename", "embsim/__init__.pyi"]
        text = subprocess.check_output(command, input=text, text=True)
    return text


if __name__ == "__main__":
    print(stub(), end="")
