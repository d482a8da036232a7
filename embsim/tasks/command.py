"""What makes a task public: `task` for its Python function, and `task_command` for its command."""

import functools
import inspect
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar, cast, get_args

import click
from click.core import ParameterSource

from embsim.errors import EmbsimError, few_of_each, warnings_in
from embsim.io.saved.results import as_json
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import attach_restrictions, restricted, restrictions_of
from embsim.option import Option, declared, validated
from embsim.options import RunOptions, SpaceOptions
from embsim.report.console import showing_progress
from embsim.report.table import printable
from embsim.report.view import View
from embsim.tasks.results import Result, rewording

Function = TypeVar("Function", bound=Callable[..., Any])
REPORT = "Report: {}/report.html"
_SHARED_OPTIONS = declared(SpaceOptions) | declared(RunOptions)
_OTHER_SPELLINGS = {"centre": ["--center"]}


def task(function: Function) -> Function:
    """Check a function's `**options: Unpack[...]`, fill in their defaults, and list them for `help`.

    What the function writes, and what its result writes later, is no more readable than its inputs.
    """
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    [group] = get_args(rest.annotation)

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        named = {name: value for name, value in keywords.items() if name in signature.parameters}
        options = validated(group, {name: value for name, value in keywords.items() if name not in named})
        with restricted(restrictions_of(arguments, keywords)):
            result = function(*arguments, **named, **options)
            attach_restrictions(result)
            return result

    options = declared(group).values()
    parameters += [
        inspect.Parameter(o.name, rest.KEYWORD_ONLY, default=o.default, annotation=o.value_type) for o in options
    ]
    checked.__signature__ = signature.replace(parameters=[*parameters, rest])  # type: ignore[attr-defined]
    explained = "\n".join(map(_explained, options))
    checked.__doc__ = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------\n{explained}\n"
    return cast(Function, checked)


def task_command(
    group: Any,
    view: type[View] | None = None,
    written: Sequence[str] = (REPORT,),
    prints_json: bool = True,
    summary: str = "",
) -> Callable[[Callable[..., Result | None]], click.Command]:
    """Make a command with a flag for each option of `group`. It prints the result that its function returns.

    The function gets only the options that were given. `view` draws the command's stored results, and `written`
    says what is in `--out`. The command's `summary` is by default the docstring of its folder.
    """

    def decorate(function: Callable[..., Result | None]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool = False, **values: Any) -> None:
            context = click.get_current_context()
            unsaid = {name for name in declared(group) if context.get_parameter_source(name) is ParameterSource.DEFAULT}
            with naming_flags(context.command) as reword:
                try:
                    with showing_progress(reword):
                        result = function(**{name: value for name, value in values.items() if name not in unsaid})
                except EmbsimError as error:
                    if error.result is not None:  # it could not be saved, and is at least printed
                        _print(error.result, as_json, [])
                    raise
                if result is not None:
                    places = (
                        []
                        if values.get("out") is None
                        else [line.format(Location.of(values["out"])) for line in written]
                    )
                    sys.exit(_print(result, as_json, places))

        folder = import_module(function.__module__.rpartition(".")[0])
        command = click.command(help=summary or folder.__doc__)(run)
        own_first = sorted(declared(group).values(), key=lambda option: option.name in _SHARED_OPTIONS)
        command.params += map(_flag, own_first)
        if prints_json:
            command.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON document."))
        command.view = view  # type: ignore[attr-defined]
        return command

    return decorate


def out_flag(
    help: str = "Write results.json and report.html here.", required: bool = False
) -> Callable[[Function], Function]:
    return click.option("--out", metavar="DIR", required=required, help=help)


dictionary_flag = click.option("--dictionary", metavar="FILE", help="Pairs the words of two languages.")
keys_flag = click.option(
    "--keys",
    metavar="FILE",
    multiple=True,
    callback=lambda _context, _parameter, files: files or None,
    help="Names the rows of a matrix. Give one for all the inputs, or one for each.",
)


@contextmanager
def naming_flags(command: click.Command) -> Iterator[Callable[[str], str]]:
    """Respell keywords in errors and results, as `dim=50`, as this command's flags, as --dim 50."""
    flags = {flag.lstrip("-").replace("-", "_"): flag for parameter in command.params for flag in parameter.opts}

    def as_flag(match: re.Match[str]) -> str:
        flag, value = flags.get(match[1], ""), match[2]
        if not flag.startswith("-"):
            return match[0]
        if value == "False":
            return flag.replace("--", "--no-", 1)
        return flag if value in (None, "True") else flag + " " + value.strip("'")

    reword = functools.partial(re.compile(r"`(\w+)(?:=([^`]*))?`").sub, as_flag)
    token = rewording.set(reword)
    try:
        yield reword
    except EmbsimError as error:
        error.args = (reword(str(error)),)
        raise
    finally:
        rewording.reset(token)


def print_warnings(view: View) -> None:
    for warning in few_of_each(warnings_in(view.result)):
        click.echo(f"warning: {printable(warning, lines=True)}", err=True)


def _flag(option: Option) -> click.Option:
    name = option.name.replace("_", "-")
    spellings = [f"--{name}" if len(name) > 1 else f"-{name}", *_OTHER_SPELLINGS.get(name, ())]
    if option.is_flag:
        if option.value_type is not bool:
            spellings[0] += f"/--no-{name}"
        return click.Option(spellings, is_flag=True, default=None, help=option.help.text)
    kind = click.Choice(option.choices) if option.choices else None  # the task validates the others
    metavar = None if kind else option.help.metavar or {int: "COUNT", float: "NUMBER"}.get(option.kind, "NAME")
    default = "" if option.default is None else f"  [default: {option.default}]"
    return click.Option(
        spellings, type=kind, metavar=metavar, multiple=option.takes_several, help=option.help.text + default
    )


def _explained(option: Option) -> str:
    kind = f"{{{', '.join(map(repr, option.choices))}}}" if option.choices else option.kind.__name__
    default = "optional" if option.default is None else f"default {option.default!r}"
    return f"{option.name} : {kind}, {default}\n{textwrap.indent(textwrap.fill(option.help.text, 100), '    ')}"


def _print(result: Result, is_json: bool, places: Sequence[str]) -> int:
    """Print a result on standard output and its warnings on standard error, and return the exit status."""
    view = result._view()
    print_warnings(view)
    try:
        if is_json:
            click.echo(as_json(view.result))
        else:
            click.echo("\n\n".join(filter(None, [*view.terminal(), *map(printable, view.result.get("notes", ()))])))
        places = [*result._places(), *places]
        if places:
            click.echo("\n" + "\n".join(map(printable, places)), err=is_json)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again when it exits
        if not isinstance(error, BrokenPipeError):  # a reader that has seen enough must not hide an alert
            raise EmbsimError(f"Standard output cannot be written: {error.strerror}.") from None
    for message in result._afterword():
        click.echo(printable(message), err=True)
    return result._exit_status()
