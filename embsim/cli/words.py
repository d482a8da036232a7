from typing import Any

import click

import embsim
from embsim.cli import options
from embsim.cli.console import showing_progress
from embsim.cli.output import Output
from embsim.options import WordsOptions, with_flags
from embsim.report import words
from embsim.report.table import printable

_PRINTED = 30


@click.command("words")
@click.argument("a")
@click.argument("b")
@click.option("--words", "listed", metavar="FILE", help="Score these: one a line, or a column of a table.")
@options.flags(WordsOptions)
@options.dictionary
@options.keys
@options.building
@options.output("Write words.csv, results.json and report.html here.")
def command(a: str, b: str, listed: str | None, output: Output, **settings: Any) -> None:
    """Score how differently each shared word is used, with counts, neighbours and example lines."""
    with showing_progress():
        content = embsim.words(a, b, listed, **settings).to_dict()
    most = None if listed or "top" in settings else _PRINTED
    rest = f"These are the first {most}. --out writes them all." * bool(
        most and len(words.worth_showing(content)) > most
    )
    missing = (printable(f"missing: {each['word']}: {with_flags(each['reason'])}") for each in content["missing"])
    verdict = "\n".join(map(printable, words.verdict(content)))
    output.publish(content, [verdict, words.brief_table(content, most).to_text(), rest, "\n".join(missing)])
