"""A run's scores, set against the history and added to it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from embsim.results import plain
from embsim.study.alerts import Alert, alerts_for
from embsim.study.history import History
from embsim.study.plan import Plan, PlannedPair


def record(
    plan: Plan, scored: Sequence[tuple[PlannedPair, dict[str, Any]]]
) -> tuple[list[Alert], list[dict[str, Any]]]:
    """Today's alerts, and the recent history of the study's pairs with today's rows added."""
    history = History(plan.study.store, plan.study.name)
    planned = {(pair.a.name, pair.b.name) for pair in plan.pairs}
    stored = history.up_to(plan.date)
    past = [row for row in stored if row["date"] < plan.date]
    earlier = defaultdict(list)
    for row in past:
        earlier[row["a"], row["b"], row["method"]].append(row["heldout"])

    # A pair that fails on a rerun, or has left the study, keeps the row it had.
    today = {(row["a"], row["b"]): row for row in stored if row["date"] == plan.date}
    alerts = []
    for pair, result in scored:
        a, b, method = pair.a.name, pair.b.name, pair.method
        fired = alerts_for(a, b, result["heldout"], earlier[a, b, method], pair.entry.options)
        today[a, b] = history.row(plan.date, result, method, " ".join(alert.message for alert in fired) or None)
        alerts += fired
    if today:
        history.write(plan.date, today.values())
    shown = ("a", "b", "heldout", "heldout_low", "heldout_high", "alert")
    rows = (row for row in (*past, *today.values()) if (row["a"], row["b"]) in planned)
    return alerts, [{"date": str(row["date"])} | plain({key: row[key] for key in shown}) for row in rows]
