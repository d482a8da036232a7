"""Flags, made from the options' declarations. A command is handed only those that its user gave."""

import functools
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from embsim.cli.output import Output
from embsim.declaring import Option, Options, count_in, declared_in
from embsim.options import EngineOptions, OutputOptions, Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Count(click.ParamType):
    """A whole number that may be written 500k, 40M or 2.7B."""

    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return count_in(str(value)) or int(value)
        except ValueError:
            self.fail(f"{value!r} is not a count such as 5000, 500k or 40M.", param, ctx)


def flags(*groups: type[Options], only: tuple[str, ...] = ()) -> Decorator:
    options = [each for name, each in declared_in(*groups).items() if name in only or not only]

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_those_given(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            unsaid = {each.name for each in options if source(each.name) is ParameterSource.DEFAULT}
            return command(**{name: value for name, value in values.items() if name not in unsaid})

        return together(*map(_flag, options))(with_those_given)

    return decorate


def _flag(option: Option) -> Decorator:
    spellings, details = [option.flag, *option.aliases], dict[str, Any](help=option.help, default=option.default)
    if option.kind is not bool:
        kind = click.Choice(option.choices) if option.choices else Count() if option.kind is int else option.kind
        return click.option(
            *spellings, type=kind, metavar=option.metavar, show_default=True, multiple=option.several, **details
        )
    if option.default is None:
        spellings[0] += f"/--no-{option.flag.removeprefix('--')}"
    return click.option(*spellings, is_flag=True, **details)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda done, decorate: decorate(done), reversed(decorators), command)


def output(out: str | None = "Write results.json and report.html here.", required: bool = False) -> Decorator:
    """Hands the command an `Output`. `out` is the help of `--out`, or None for a command that only prints."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_output(as_json: bool, out: str | None = None, overwrite: bool = False, **values: Any) -> Any:
            chosen = Output(
                str(click.get_current_context().info_name), as_json, () if out is None else (out,), overwrite
            )
            if not values.get("dry_run"):
                lists = ("kept-pairs.txt", "rejected-pairs.txt") if values.get("clean_dictionary") else ()
                chosen.require_free(*lists)
            return command(output=chosen, **values)

        as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of tables.")
        folder = (
            [click.option("--out", metavar="DIR", required=required, help=out), flags(OutputOptions)] if out else []
        )
        return together(*folder, as_json)(with_output)

    return decorate


building = flags(Settings, EngineOptions)
dictionary = click.option("--dictionary", metavar="FILE", help="Pairs the words of two languages.")
keys = click.option(
    "--keys",
    metavar="FILE",
    multiple=True,
    callback=lambda _context, _parameter, files: files or None,
    help="Names the rows of a matrix. Give one for all the inputs, or one for each.",
)
