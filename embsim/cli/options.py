"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from embsim.settings import CHOICES, DEFAULTS, flag

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Count(click.ParamType):
    """A whole number that may be written 500k, 40M or 2.7B."""

    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        found = re.fullmatch(r"(\d+)|(\d*\.?\d+)([kmb])", str(value).replace("_", "").lower())
        if not found:
            self.fail(f"{value!r} is not a count such as 5000, 500k or 40M.", param, ctx)
        return int(found[1]) if found[1] else round(float(found[2]) * 1000 ** ("kmb".index(found[3]) + 1))


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def setting(name: str, help: str, **details: Any) -> Decorator:
    default = DEFAULTS[name]
    if name in CHOICES:
        details["type"] = click.Choice(CHOICES[name])
    if isinstance(default, bool):
        details["is_flag"] = True
    return click.option(flag(name), default=default, show_default=True, help=help, **details)


reading = together(
    setting("format", "What the input files hold, if their content does not tell."),
    setting("encoding", "Of text without a byte order mark.  [default: utf-8]", metavar="NAME"),
    setting("max_vocab", "Keep at most this many words, commonest first.", type=Count()),
    setting("allow_pickle", "Open gensim's own files, which can run any code."),
)
em = click.option("--em", type=click.Choice(CHOICES["em"]), default="hard", show_default=True, help="For cleaning.")
retrieval = click.option("--retrieval", type=click.Choice(CHOICES["retrieval"]), default="cosine", show_default=True)


def dictionary(clean_by_default: bool) -> Decorator:
    """Hands the command `dictionary` and `clean_dictionary`, as the Python functions take them."""

    def merge_em(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def merged(*, clean_dictionary: bool, em: str, **others: Any) -> Any:
            return function(clean_dictionary=clean_dictionary and em, **others)

        return merged

    return together(
        click.option("--dictionary", metavar="FILE", help="Pairs the words of two languages."),
        click.option(
            "--clean-dictionary/--no-clean-dictionary",
            default=clean_by_default,
            show_default=True,
            help="Find the pairs that fit. --out lists those kept and rejected.",
        ),
        em,
        merge_em,
    )


scoring = together(
    dictionary(clean_by_default=False),
    click.option("--relative", is_flag=True, help="Add a score that barely depends on corpus size."),
    click.option("--equal-size", is_flag=True, help="Sample every corpus down to the smallest one."),
    click.option("--sample-words", type=Count(), help="Score a random sample of this many shared words."),
)

master = click.option("--master", metavar="URL", help="Spark master.  [default: this machine]")
method = together(
    setting("min_count", "Keep words seen at least this often."),
    setting("window", "Words on each side that count as context."),
    setting("smoothing", "Power of the context counts in PPMI."),
    setting("shift", "Subtract the log of this from PMI."),
    setting("dim", "Dimensions of a space."),
    setting("eig", "Power of the singular values in the vectors."),
    setting("drop_rare", "Close the gap that a rare word leaves."),
    setting("model", "PPMI with SVD as in the paper, or word2vec through gensim."),
    setting("epochs", "Passes over the text for cbow and skipgram."),
    setting("workers", "Threads for cbow and skipgram. Only 1 repeats exactly."),
    reading,
    setting("tokenizer", "How text is cut into words."),
    setting("text_column", "The column that holds the text.", metavar="NAME"),
    setting("document_column", "The column that says which document a record is from.", metavar="NAME"),
    setting("document_per_file", "Each file is one document."),
    setting("keep_duplicates", "Keep repeated lines."),
    setting("sample_tokens", "Use a random sample of this many tokens, such as 40M.", type=Count()),
    setting("sample_index", "Which of several disjoint samples to use."),
    setting("seed", "Of every random choice."),
    master,
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of tables.")
results = together(click.option("--out", metavar="DIR", help="Write results.json and report.html here."), as_json)
