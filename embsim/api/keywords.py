"""Giving a public function its options as keywords: checked, in its signature, and explained in its docstring."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar, cast

from embsim.declaring import Option, Options, declared_in
from embsim.io.stores.permissions import attach_restrictions, restricted, restrictions_of
from embsim.options import check

Function = TypeVar("Function", bound=Callable[..., Any])


def accepts(*groups: type[Options]) -> Callable[[Function], Function]:
    """The function's last parameter is `**settings`, from which it takes each group with `Group.of`.

    What it writes, and what its result writes later, is no more readable than its inputs.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        known = {name: each for name, each in declared_in(*groups).items() if name not in signature.parameters}

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            check({name: value for name, value in keywords.items() if name not in signature.parameters}, known)
            with restricted(restrictions_of(arguments, keywords)):
                result = function(*arguments, **keywords)
                attach_restrictions(result)
                return result

        parameters = [*own, *map(_parameter, known.values()), rest]
        checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        explained = "\n".join(map(_explained, known.values()))
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------\n{explained}\n"
        return cast(Function, checked)

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    kind = option.kind | None if option.default is None else option.kind
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)


def _explained(option: Option) -> str:
    kind = f"{{{', '.join(map(repr, option.choices))}}}" if option.choices else option.kind.__name__
    default = "optional" if option.default is None else f"default {option.default!r}"
    return f"{option.name} : {kind}, {default}\n{textwrap.indent(textwrap.fill(option.help, 100), '    ')}"
