"""What goes into each table, from results as JSON. The terminal, the report and notebooks share these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

from embsim.measures.catalogue import MEASURES, Measure, columns_of
from embsim.report import drift, selection, words
from embsim.report.findings import Findings, Record, dictionary_kinds
from embsim.report.table import Column, Table

_FOR_ITEMS = ("cka", "neighbour_overlap")
"""They would crowd a terminal's line for two corpora."""


def tables(findings: Findings) -> dict[str, Table]:
    """By file name; only those that have rows."""
    pairs = (
        {"a": pair["a"], "b": pair["b"], **columns_of(pair), **_dictionary(pair)} for pair in findings.nearest_first
    )
    found = {
        "pairs": Table.of(pairs, *_measure_columns()),
        "changed-words": Table.of(
            {"a": pair["a"], "b": pair["b"], **{key: _joined(value) for key, value in word.items()}}
            for pair in findings.pairs
            for word in pair["changed_words"]
        ),
        "words": words.full_table(findings.document) if "missing" in findings.document else Table.of(()),
        "entries": Table.of(findings.listed("entries")),
        "missing": Table.of(findings.listed("missing")),
        "drifts": drift.drifts_table(findings.drifts),
        "examples": _of_each_drift(findings, drift.examples_table),
        "segments": _of_each_drift(findings, partial(drift.segments_table, most=None)),
        "sources": selection.sources_table(findings.selection) if findings.selection else Table.of(()),
        "budgets": Table.of(findings.listed("curve")),
        "mappings": mappings_table(findings.mappings),
        "history": Table.of(_history_row(*names, rows) for names, rows in findings.history_of("heldout").items()),
        "inputs": Table.of(map(_input_row, findings.inputs)),
    }
    return {name: table for name, table in found.items() if table.rows}


def scores_table(pairs: Sequence[Record], labels: Sequence[Record] = ()) -> Table:
    """A row for each pair, led by `labels` or else by its names. An interval is one cell."""
    labels = labels or [{"a": pair["a"], "b": pair["b"]} for pair in pairs]
    columns = [
        each for each in _measure_columns() if not (each.key in _FOR_ITEMS and pairs and pairs[0].get("jensen_shannon"))
    ]
    rows = (
        {**label, **{each.key: pair.get(each.key) for each in columns}, **_dictionary(pair)}
        for label, pair in zip(labels, pairs, strict=True)
    )
    return Table.of(rows, *columns)


def sections(pairs: Table) -> Iterator[tuple[str, Table, str]]:
    """The table of all pairs in parts that fit a phone: each with its heading and a note."""
    by_heading: dict[str, list[Measure]] = {}
    for measure in MEASURES:
        by_heading.setdefault(measure.section or measure.label, []).append(measure)
    for heading, measures in by_heading.items():
        note = " ".join(each.about for each in measures if each.about)
        yield heading, pairs.only(*(each.key for each in measures), leading=("a", "b", "dictionary")), note


def mappings_table(fits: Iterable[Record]) -> Table:
    rows = (_mapping_row(fit, part) for fit in fits for part in ("train", "test"))
    return Table.of(rows, Column("coverage", "coverage", ".1%"))


def _measure_columns() -> Iterator[Column]:
    for measure in MEASURES:
        yield Column(measure.key, measure.label, measure.format)
        if measure.interval:
            yield Column(f"{measure.key}_interval", "95% interval", measure.format)


def _dictionary(pair: Record) -> Record:
    return {"dictionary": " and ".join(kinds)} if (kinds := dictionary_kinds(pair)) else {}


def _of_each_drift(findings: Findings, table: Callable[[Record], Table]) -> Table:
    found = findings.drifts
    return Table.of(
        {"new": each["new"], "reference": each["reference"], **row} for each in found for row in table(each).rows
    )


def _joined(value: Any) -> Any:
    return " ".join(value) if isinstance(value, list) else value


def _mapping_row(fit: Record, part: str) -> dict[str, Any]:
    scores = fit[part]
    return {
        "mapping": f"{fit['source']} → {fit['target']}, {'seen' if part == 'train' else 'unseen'}",
        **{f"LMD({k})": share for k, share in scores["lmd_accuracy"].items()},
        **{key: scores[key] for key in ("cosine", "words", "coverage")},
    }


def _history_row(a: str, b: str, rows: Sequence[Record]) -> dict[str, Any]:
    scores = [row["heldout"] for row in rows]
    alerts = sum(bool(row["alert"]) for row in rows)
    return {"a": a, "b": b, "runs": len(rows), "median": median(scores), "latest": scores[-1], "alerts": alerts}


def _input_row(summary: Record) -> dict[str, Any]:
    accounts = {key: value for key, value in summary.get("input", {}).items() if value and isinstance(value, int)}
    return {
        "name": summary["name"],
        **{key: summary.get(key) for key in ("words", "dim", "tokens", "lines", "documents")},
        **accounts,
    }
