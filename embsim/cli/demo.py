import textwrap
from pathlib import Path
from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import (
    EngineOptions,
)
from embsim.report import terminal
from embsim.report.contents import scores_table
from embsim.scratch import temporary_folder


@click.command("demo")
@options.flags(EngineOptions)
@options.output()
def command(output: Output, **engine: Any) -> None:
    """Compare real text that is already on this machine, and explain the result. --out keeps the text too."""
    from embsim.api.demo import SETTINGS, write_corpora

    with showing_progress(), temporary_folder() as scratch:
        out = output.folder
        folder = Path(out, "corpora") if out and "://" not in out else Path(scratch)
        target, *candidates = write_corpora(folder, output.overwrite)
        result = embsim.rank(target, *candidates, equal_size=True, **SETTINGS, **engine)
    nearest, *_, farthest = result.pairs
    explanation = (
        "scipy-1 and scipy-2 are two random halves of SciPy's manual, so their score is what one domain gives at "
        f"this size. Nearest to scipy-1 is {nearest.b} ({nearest.heldout:.2f}) and farthest is {farthest.b} "
        f"({farthest.heldout:.2f}). heldout is 0 by chance, and grows with the amount of text. cca is the paper's "
        "score; chance is what it gives for words paired at random."
    )
    content = result.to_dict()
    pairs = content["pairs"]
    parts = [scores_table(pairs).to_text(), textwrap.fill(explanation, 100), terminal.words(pairs[-1])]
    output.publish(content, parts)
