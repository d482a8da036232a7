"""How a result reads: on the terminal, in a notebook, and as a page with its tables and charts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from embsim.errors import few_of_each, warnings_in
from embsim.report.charts import Chart
from embsim.report.table import MOST_ROWS, Table, printable, shown

Record = Mapping[str, Any]
"""A result, or a part of one, as JSON has it."""
Part = Markup | Chart
"""A piece of a page."""
_ROWS_UNFOLDED = 30


class View:
    """A result's view. It reads the result as JSON, so that a report can be drawn again from its `results.json`.

    A subclass gives `answer`, and whatever else it has to show.
    """

    table_names: Sequence[str] = ("inputs",)
    """All that `tables` may have. Their files are checked before the work starts."""

    def __init__(self, result: Record) -> None:
        self.result = result

    def title(self) -> str:
        return f"embsim {self.result['command']}"

    def answer(self) -> list[str]:
        """Return the answer in plain sentences, the most important first."""
        return []

    def brief(self) -> list[str]:
        """Return the sentences for the terminal and a notebook, where no page follows them."""
        return self.answer()

    def summary(self) -> Table:
        """Return the table that follows the answer on the terminal and in a notebook."""
        return Table.of(())

    def terminal(self) -> list[str]:
        """Return the paragraphs that are printed. Users' text in them must be `printable`."""
        return [paragraph(self.brief()), self.summary().to_text()]

    def tables(self) -> dict[str, Table]:
        """Return the tables that are saved as CSV and LaTeX, by name. The first is what `to_pandas` gives."""
        return {"inputs": Table.of(map(_input_row, self.inputs()))}

    def files(self) -> dict[str, bytes]:
        """Return any other files that go beside the page."""
        return {}

    def lead(self) -> Iterable[Part]:
        """Yield what stands on the page between the answer and the cautions."""
        return ()

    def body(self) -> Iterable[Part]:
        """Yield what stands on the page between the cautions and the inputs."""
        return ()

    def cautions(self) -> list[str]:
        return [*few_of_each(warnings_in(self.result)), *self.result.get("notes", ())]

    def inputs(self) -> list[Record]:
        return list(self.result.get("inputs", ()))

    def shown_content(self) -> Record:
        """Return what the page depends on. If that is the same on a rerun, the page is not drawn again."""
        return {key: value for key, value in self.result.items() if key != "engine"}

    def charts(self) -> list[Chart]:
        return [part for part in (*self.lead(), *self.body()) if isinstance(part, Chart)]

    def in_notebook(self) -> str:
        table = self.summary()
        before = self.brief()
        if len(table.rows) > MOST_ROWS:
            before.append(f"These are the first {MOST_ROWS} rows. to_pandas() has them all.")
        parts = [*map(sentence, before), Markup(table.head().to_html()), *map(sentence, self.cautions())]
        # These classes stop Jupyter from reading a word's dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{Markup().join(parts)}</div>'


def paragraph(lines: Iterable[str]) -> str:
    """Join lines for the terminal."""
    return "\n".join(map(printable, lines))


def heading(text: str) -> Markup:
    return Markup("<h2>{}</h2>").format(text)


def sentence(text: str, label: str = "") -> Markup:
    return Markup("<p><b>{}:</b> {}</p>").format(label, text) if label else Markup("<p>{}</p>").format(text)


def note(text: str) -> Markup:
    return Markup('<p class="note">{}</p>').format(text) if text else Markup()


def isolated(text: str) -> Markup:
    """Keep a user's right-to-left text from turning what stands around it."""
    return Markup("<bdi>{}</bdi>").format(text)


def quotations(items: Iterable[tuple[Sequence[str], str | None]], numbered: bool = False) -> Markup:
    """Return a list in which each item has its labels in small print, and below them its text."""
    entries = []
    for labels, text in items:
        lines = (
            [Markup('<span class="note">{}</span>').format(Markup(", ").join(map(isolated, labels)))] if labels else []
        )
        lines += [isolated(text)] if text else []
        entries.append(Markup("<li>{}</li>").format(Markup("<br>").join(lines)))
    return Markup('<{0} class="examples">{1}</{0}>').format("ol" if numbered else "ul", Markup().join(entries))


def folded(summary: str, parts: Iterable[Markup], is_open: bool = False) -> Markup:
    template = Markup("<details{}><summary>{}</summary>{}</details>")
    return template.format(" open" if is_open else "", summary, Markup().join(parts))


def table_section(title: str, table: Table, about: str = "") -> Iterator[Markup]:
    """Yield a table under its heading, unless it is empty. A long one is folded."""
    if not table.rows:
        return
    yield heading(title)
    yield note(about)
    html = Markup(table.head().to_html())
    if len(table.rows) > MOST_ROWS:
        yield folded(f"The first {MOST_ROWS} of {shown(len(table.rows))} rows; the CSV files have all", [html])
    else:
        yield folded(f"All {len(table.rows)} rows", [html]) if len(table.rows) > _ROWS_UNFOLDED else html


def read_counts(summary: Record) -> dict[str, int]:
    """Return what became of an input's records and lines, without the counts that are 0."""
    return {key: count for key, count in summary.get("input", {}).items() if count and isinstance(count, int)}


def _input_row(summary: Record) -> dict[str, Any]:
    sizes = {key: summary.get(key) for key in ("words", "dim", "tokens", "lines", "documents")}
    return {"name": summary["name"], **sizes, **read_counts(summary)}
