from statistics import fmean, pstdev
from typing import Any

import click

import embsim
from embsim.cli import options, pair_tables
from embsim.cli.console import showing_progress
from embsim.cli.output import printable, publish, table
from embsim.settings import CHOICES


@click.command("test")
@click.argument("a")
@click.argument("b")
@click.option("--permutations", default=100, show_default=True, help="Reshuffles to draw. --out keeps them.")
@click.option("--alpha", default=0.05, show_default=True, help="Call them different at this p-value or below.")
@click.option("--stop-after", type=int, metavar="H", help="Stop once H reshuffles score as low as the real pair.")
@click.option("--score-on", type=click.Choice(CHOICES["score_on"]), default="driver", show_default=True)
@options.dictionary(clean_by_default=True)
@options.method
@options.results
def command(a: str, b: str, out: str | None, as_json: bool, **settings: Any) -> None:
    """Test whether two corpora differ by more than two random parts of their pooled text do."""
    with showing_progress():
        result = embsim.permutation_test(a, b, out=out, **settings)
    finding = "They are different" if result.different else "No evidence of a difference"
    verdict = f"{result.a} and {result.b}: {finding.lower()} (p = {result.p_value:.3g})."
    if result.effect_size is not None:
        verdict += f"\nEffect size {result.effect_size:.2f}, where 0 is one domain and 1 is nothing in common."
    rows = [
        (name, f"{observed:.3f}", f"{fmean(null):.3f} ± {pstdev(null):.3f}", f"{p:.3g}")
        for name, observed, null, p in (
            ("heldout", result.heldout, result.null_heldout, result.p_value),
            ("cca (the paper's test)", result.cca, result.null_cca, result.p_value_cca),
        )
    ]
    nulls = table(("", "observed", f"{result.permutations} reshuffles by {result.unit}", "p"), rows, "lrrr")
    lines = "\n".join(map(printable, verdict.split("\n")))
    words = pair_tables.words(result) if result.different else ""
    publish("test", result.to_dict(), [lines, nulls, words], as_json, out)
