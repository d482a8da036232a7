from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import (
    RankOptions,
)
from embsim.report.contents import scores_table
from embsim.report.table import printable


@click.command("rank")
@click.argument("target")
@click.argument("candidates", metavar="CANDIDATE ...", nargs=-1, required=True)
@options.dictionary
@options.flags(RankOptions)
@options.keys
@options.building
@options.output()
def command(target: str, candidates: tuple[str, ...], output: Output, **settings: Any) -> None:
    """Order candidate sources by how well they suit a target."""
    with showing_progress():
        result = embsim.rank(target, *candidates, **settings)
    pairs = result.pairs
    places = {pair.b: str(place) for place, pair in enumerate(pairs, 1)}
    labels = [
        {"": places[pair.b], "candidate": pair.b, "ties_with": " ".join(places[name] for name in pair.tied_with or ())}
        for pair in pairs
    ]
    best = pairs[0]
    verdict = f"Nearest to {best.a}{' by word frequencies' * (result.ranked_by == 'jensen_shannon')}: {best.b}"
    if not result.ranked_by:
        verdict = f"No candidate can be called nearest to {best.a}"
    elif best.tied_with:
        verdict += f", which cannot be told from {', '.join(best.tied_with)}"
    content = result.to_dict()
    output.publish(content, [printable(verdict) + ".", scores_table(content["pairs"], labels).to_text()])
