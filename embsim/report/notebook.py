"""Results as Python's callers get them: shown in a notebook, as frames and figures, or saved."""

from contextlib import AbstractContextManager
from html import escape
from typing import Any

from embsim.errors import InputError, few_of_each, suggestion, warnings_in
from embsim.io.saved import bundles as spaces
from embsim.io.saved.results import make_room, results_document
from embsim.io.stores.locations import Location, PathLike
from embsim.io.stores.permissions import restricted, restrictions_of
from embsim.report import dictionary, drift, selection, words
from embsim.report import folder as results_folder
from embsim.report.answer import scores
from embsim.report.contents import mappings_table, scores_table, tables
from embsim.report.findings import Findings, Record
from embsim.report.table import MOST_ROWS, Table
from embsim.spaces.space import Space

_ROWS_SHOWN = 30


def save(command: str, content: Record, folder: PathLike, overwrite: bool) -> str:
    return str(results_folder.write_results(results_document(command, content), Location.of(folder), overwrite))


def save_space(space: Space, folder: PathLike, overwrite: bool) -> str:
    with restricted_like(space):
        make_room("embed", Location.of(folder), spaces.SAVED_SPACE, [Location.of(folder)], overwrite)
        spaces.save_space(space, Location.of(folder))
        return save("embed", space.summary(), folder, overwrite)


def restricted_like(result: Any) -> AbstractContextManager[None]:
    return restricted(restrictions_of(result))


def as_frame(command: str, content: Record, name: str | None) -> Any:
    import pandas as pd

    if command == "words" and name in (None, "words"):
        return pd.DataFrame(content["words"])
    found = tables(Findings({"command": command, **content}))
    if name and name not in found:
        raise InputError(f"This result has no table {name!r}. {suggestion(name, found)}")
    table = found[name] if name else next(iter(found.values()), Table.of(()))
    return pd.DataFrame(list(table.rows), columns=table.keys)


def as_figure(command: str, content: Record, name: str | None) -> Any:
    from embsim.report.page import charts_of

    found = {chart.name: chart for chart in charts_of(Findings({"command": command, **content}))}
    if not found or (name and name not in found):
        raise InputError(
            f"This result has no chart {name!r}. {suggestion(name, found)}" if found else "It has no chart."
        )
    return (found[name] if name else next(iter(found.values()))).figure()


def as_html(content: Record) -> str:
    findings, lines = Findings(content), []
    if "new_share" in content:
        lines, table = drift.lines(content), drift.examples_table(content)
    elif findings.selection:
        lines, table = list(selection.verdict(content)), selection.sources_table(content)
    elif "missing" in content:
        lines, table = list(words.verdict(content)), words.brief_table(content, _ROWS_SHOWN)
    elif "entries" in content:
        lines, table = list(dictionary.verdict(content)), dictionary.sample(content)
    elif findings.pairs:
        lines, table = scores(findings), scores_table(findings.pairs)
    elif findings.mappings:
        table = mappings_table(findings.mappings)
    else:
        table = Table.of([{key: value for key, value in content.items() if isinstance(value, str | int | float)}])
    lines += [f"These are the first {MOST_ROWS} rows. to_pandas() has them all."] * (len(table.rows) > MOST_ROWS)
    lines = [*(each["message"] for each in findings.listed("alerts")), *lines]
    before, after = (
        "".join(f"<p>{escape(line)}</p>" for line in each)
        for each in (lines, few_of_each(warnings_in(content)) + findings.listed("notes"))
    )
    # These classes stop Jupyter from reading a word's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{before}{table.head().to_html()}{after}</div>'


def require_free(command: str, folder: PathLike, overwrite: bool) -> None:
    results_folder.require_free(command, Location.of(folder), overwrite)
