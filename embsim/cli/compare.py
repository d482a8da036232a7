from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import CompareOptions
from embsim.report import terminal
from embsim.report.findings import Findings


@click.command("compare")
@click.argument("inputs", metavar="A B [C ...]", nargs=-1, required=True)
@options.dictionary
@options.keys
@options.flags(CompareOptions)
@options.building
@options.output()
def command(inputs: tuple[str, ...], output: Output, **settings: Any) -> None:
    """Score how alike corpora, saved spaces or vector files are."""
    from embsim.io.saved.results import require_no_other_products
    from embsim.io.stores.locations import Location

    if output.folder and not settings.get("joint"):
        require_no_other_products(None, Location.of(output.folder))
    with showing_progress():
        result = embsim.compare(*inputs, **settings)
    content = result.to_dict()
    pairs = content["pairs"]
    scores = terminal.scores(pairs)
    parts = (
        [scores, terminal.yardstick(*pairs), terminal.words(*pairs)]
        if len(pairs) == 1 and not result.unscored
        else [terminal.matrix(Findings({"command": "compare", **content})), scores]
    )
    if joint := result.joint:
        parts.append(f"Jointly, on {joint.shared:,} words: gcca {joint.gcca:.3f}, heldout {joint.heldout:.3f}")
    output.publish(content, parts, save_first=result.save_joint_spaces)
