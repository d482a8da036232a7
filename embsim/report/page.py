"""The page, and the other files that go beside it."""

from collections.abc import Iterator, Mapping
from typing import Any

import jinja2
from markupsafe import Markup

from embsim.io.saved.formats import fingerprint
from embsim.measures.catalogue import PAPER
from embsim.report import dictionary, drift
from embsim.report import words as changed
from embsim.report.answer import answer, cautions, scores
from embsim.report.canvas import Chart
from embsim.report.contents import sections, tables
from embsim.report.evidence_charts import evidence_charts
from embsim.report.findings import Findings, Record
from embsim.report.history_charts import drift_histories, score_histories
from embsim.report.selection import selection_charts
from embsim.report.similarity_charts import similarity_charts
from embsim.report.table import Table, shown

_PAIRS_IN_WORDS = 12


def stamp_of(document: Record) -> str:
    """It stands at the top of the page, and changes when the page would."""
    told = {key: value for key, value in document.items() if key not in ("built", "reused", "engine")}
    if document.get("command") == "run":
        told["inputs"] = [{**each, "engine": None} for each in document["inputs"]]
        # These are most of its bytes, and cannot move without a pair's scores.
        told["pairs"] = [{**pair, "correlations": None, "changed_words": None} for pair in document["pairs"]]
    return fingerprint(told)


def report_files(document: Record, figures: str | None = None) -> dict[str, bytes]:
    """Each table as CSV and LaTeX, each figure as a file of the kind `figures`, and last the page."""
    findings, files = Findings(document), {}
    for name, table in tables(findings).items():
        files[f"{name}.csv"] = table.to_csv().encode("utf-8-sig", "replace")  # Excel needs the mark to see UTF-8
        files[f"{name}.tex"] = table.to_latex().encode(errors="replace")
    for chart in charts_of(findings) if figures else ():
        files[f"{chart.name}.{figures}"] = chart.render(str(figures))
    return files | {"report.html": _render(findings, stamp_of(document)).encode(errors="replace")}


def charts_of(findings: Findings) -> Iterator[Chart]:
    yield from drift_histories(findings)
    yield from drift.drift_charts(findings.document) if "new_share" in findings.document else ()
    yield from selection_charts(findings.selection) if findings.selection else ()
    yield from changed.words_charts(findings.document) if "missing" in findings.document else ()
    yield from similarity_charts(findings)
    yield from evidence_charts(findings)
    yield from score_histories(findings)


def _render(findings: Findings, stamp: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("embsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "svg": _inline_svg}
    document = findings.document
    return environment.get_template("report.html").render(
        stamp=stamp,
        title=f"{document['study']}, {document['date']}" if "study" in document else f"embsim {document['command']}",
        answer=answer(findings),
        dictionary=dictionary,
        drift=drift,
        changed=changed,
        paper=PAPER,
        scores=scores(findings) if findings.drifts else [],
        cautions=cautions(findings),
        charts=list(charts_of(findings)),
        tables=tables(findings),
        sections=sections,
        worded=findings.nearest_first[:_PAIRS_IN_WORDS],
        findings=findings,
        settings=_settings(findings),
        versions={"embsim": document["embsim_version"], **document.get("versions", {})},
    )


def _inline_svg(chart: Chart) -> Markup:
    """matplotlib has escaped the text in it."""
    svg = chart.render("svg").decode()
    return Markup(svg[svg.index("<svg") :])


def _settings(findings: Findings) -> Table:
    """One row a setting; where inputs differ, the rarer values say whose they are."""
    users: dict[str, dict[str, list[str]]] = {}
    for each in findings.inputs:
        for name, value in (each["settings"] or {}).items():
            users.setdefault(name, {}).setdefault("none" if value is None else str(value), []).append(each["name"])
    return Table.of({"setting": name, "value": _described(values)} for name, values in users.items())


def _described(values: Mapping[str, Any]) -> str:
    usual, *rarer = sorted(values, key=lambda value: -len(values[value]))
    return "; ".join([usual, *(f"{value} for {', '.join(values[value])}" for value in rarer)])
