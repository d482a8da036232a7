"""The report's tables."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from embsim.report.findings import Findings, Record
from embsim.report.table import Table

_PAIR_COLUMNS = (
    *("relative", "cca", "chance", "shared", "jensen_shannon", "coverage", "identical_share", "clean_pairs"),
    *("cca_cleaned", "heldout_cleaned", "permutations", "p_value", "p_value_cca", "effect_size", "different"),
)


def tables(findings: Findings) -> dict[str, Table]:
    """By file name; only those that have rows."""
    found = {
        "pairs": Table.of(map(_pair_row, findings.nearest_first)),
        "changed-words": Table.of(
            {"a": pair["a"], "b": pair["b"], **{key: _joined(value) for key, value in word.items()}}
            for pair in findings.pairs
            for word in pair["changed_words"]
        ),
        "mappings": Table.of(_mapping_row(fit, part) for fit in findings.mappings for part in ("train", "test")),
        "history": Table.of(_history_row(*names, rows) for names, rows in findings.histories.items()),
        "inputs": Table.of(map(_input_row, findings.inputs)),
    }
    return {name: table for name, table in found.items() if table.rows}


def _joined(value: Any) -> Any:
    return " ".join(value) if isinstance(value, list) else value


def _pair_row(pair: Record) -> dict[str, Any]:
    low, high = pair["heldout_interval"]
    leading = {"a": pair["a"], "b": pair["b"], "heldout": pair["heldout"], "heldout_low": low, "heldout_high": high}
    return leading | {key: pair.get(key) for key in _PAIR_COLUMNS}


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
        **{key: summary.get(key) for key in ("words", "dim", "tokens", "lines")},
        **accounts,
    }
