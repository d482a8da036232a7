"""A table that a study cuts into days is read once, and gives what its days give when read alone."""

import json

import pytest

import embsim
from embsim.io.records.splits import Split
from tests.samples import SMALL, tickets, write_records

DAYS = [f"2026-03-{day:02}" for day in range(1, 9)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr("embsim.report.page.report_files", lambda _: {})
    records = [record for seed, day in enumerate(DAYS) for record in tickets(150, seed, created=day)]
    for record in records[::50]:
        record["text"] = ""
    write_records(tmp_path / "table.jsonl", records)
    table = {"path": "table.jsonl", "time_column": "created"}
    corpora = {"today": table, "recent": table | {"last_days": 2}, "fixed": table | {"days": DAYS[0]}}
    comparisons = [
        {"a": "today", "b": "recent", "days_ago": 1, "alert_new_share": 0.5},
        {"a": "today", "b": "fixed", "alert_new_share": 0.5},
    ]

    def in_store(store):
        content = {"store": store, "settings": SMALL, "corpora": corpora, "comparisons": comparisons}
        (tmp_path / f"{store}.yaml").write_text(json.dumps(content))
        return tmp_path / f"{store}.yaml"

    return in_store


def test_more_days_read_no_more(study, monkeypatch):
    opened, open_split = [], Split.open
    monkeypatch.setattr(Split, "open", lambda split: (opened.append(split), open_split(split))[1])
    embsim.run_study(study("one"), DAYS[3])
    for_one_day = len(opened)
    embsim.run_study(study("five"), DAYS[3], DAYS[7])
    assert len(opened) == 2 * for_one_day


def test_a_day_gives_what_it_does_alone(study, tmp_path, engine):
    run = embsim.run_study(study("store"), DAYS[3], DAYS[4], engine=engine)
    table, dated = tmp_path / "table.jsonl", {"time_column": "created", "days": f"{DAYS[4]}..{DAYS[4]}"}
    alone = embsim.drift(table, table, reference_days=f"{DAYS[2]}..{DAYS[3]}", **dated).to_dict()
    for key in ("p_value", "new_share", "documents", "reference_documents", "examples"):
        assert run.drifts[0][key] == alone[key]
    assert [side["input"] for side in run.drifts[0]["inputs"]] == [side["input"] for side in alone["inputs"]]
    summary = embsim.embed(table, **dated, **SMALL).summary()
    assert [run.inputs[0][key] for key in ("tokens", "input", "settings")] == [
        summary[k] for k in ("tokens", "input", "settings")
    ]
