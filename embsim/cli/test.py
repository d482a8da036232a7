from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import (
    CleaningOptions,
    PermutationOptions,
)
from embsim.report import terminal
from embsim.report.table import printable


@click.command("test")
@click.argument("a")
@click.argument("b")
@options.flags(PermutationOptions)
@options.dictionary
@options.flags(CleaningOptions)
@options.building
@options.output()
def command(a: str, b: str, output: Output, **settings: Any) -> None:
    """Test whether two corpora differ by more than two random parts of their pooled text do."""
    with showing_progress():
        result = embsim.permutation_test(a, b, out=output.folder, overwrite=output.overwrite, **settings)
    finding = "They are different" if result.different else "No evidence of a difference"
    verdict = f"{result.a} and {result.b}: {finding.lower()} (p = {result.p_value:.3g})."
    if result.effect_size is not None:
        verdict += f"\nEffect size {result.effect_size:.2f}, where 0 is one domain and 1 is nothing in common."
    content = result.to_dict()
    lines = "\n".join(map(printable, verdict.split("\n")))
    output.publish(content, [lines, terminal.nulls(content), terminal.words(content) * result.different])
