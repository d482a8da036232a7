"""Secrets in good and in broken records reach no output of any command, but for the selected records."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from embsim.cli import commands
from tests.samples import SMALL, SMALL_FLAGS, tickets, write_lines
from tests.streams import OUTAGE, about, day, ordinary

# The token is put together here, so that no scanner takes this file for a leak.
PERSONAL = (
    "zebulon.quillon@example.com",
    "4111 1111 1111 1111",
    "+1 415 555 0132",
    "sk_live_" + "Zq81Marked77Key0",
)
IN_BROKEN_RECORDS = "Xanadu7Broken"
IN_PLAIN_TEXT = "my 2nd diagnosis, alas"
"""No pattern could know this one, so only `--hide-text` hides it."""


def write_day(path, seed, strange=0, broken=0):
    records = tickets(400, seed, strange)
    for record in records[len(records) - strange :]:
        record["text"] = f"{IN_PLAIN_TEXT} {' or '.join(PERSONAL)} {record['text']}"
    cut_short = json.dumps({"text": f"{IN_BROKEN_RECORDS} {PERSONAL[0]}"})[:-2]
    not_text = json.dumps({"text": {IN_BROKEN_RECORDS: 1}})
    lines = [*map(json.dumps, records), *[cut_short, not_text] * broken]
    write_lines(Path(path), lines)


def write_stream(folder):
    """Its last day has a topic that is full of secrets, and a broken record."""
    for number in range(30):
        records = ordinary(number) + about(OUTAGE, number, 25 * (number == 29))
        for record in records[len(ordinary(number)) :]:
            record["text"] = f"{record['text']} {IN_PLAIN_TEXT} {' or '.join(PERSONAL)}"
        broken = [json.dumps({"text": IN_BROKEN_RECORDS})[:-2]] * (number == 29)
        write_lines(Path(folder, f"{day(number)}.jsonl"), [*map(json.dumps, records), *broken])


def content_of(file):
    return str(pq.read_table(file).to_pydict()) if file.suffix == ".parquet" else file.read_text(errors="replace")


@pytest.mark.parametrize("hide_text", [False, True])
def test_no_output_holds_a_secret(cli, tmp_path, monkeypatch, webhook, hide_text):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EMBSIM_RUN", "marked")
    url, posts = webhook
    usual, new, spoilt = (f"inputs/2026-01-0{number}.jsonl" for number in (1, 2, 3))
    write_day(usual, 1)
    write_day(new, 2, strange=60, broken=1)
    write_day(spoilt, 3, broken=40)
    comparison = {"a": "tickets", "days_ago": 1, "alert_new_share": 0.05, "group_by": "product", "hide_text": hide_text}
    study = {"store": "out/store", "webhook": url, "settings": SMALL, "corpora": {"tickets": "inputs/{date}.jsonl"}}
    Path("study.yaml").write_text(json.dumps(study | {"comparisons": [comparison]}))
    write_stream("stream")
    watch = {"corpora": {"stream": "stream/{date}.jsonl"}, "watch": [{"corpus": "stream", "hide_text": hide_text}]}
    Path("watch.yaml").write_text(json.dumps(study | watch))
    hiding = ["--hide-text"] * hide_text
    runs = [
        (0, "embed", usual, *SMALL_FLAGS, "--out", "out/usual"),
        (0, "embed", new, *SMALL_FLAGS, "--out", "out/new"),
        (0, "export", "out/new", "out/new.vec"),
        (0, "compare", usual, new, *SMALL_FLAGS, "--out", "out/compare"),
        (0, "rank", usual, new, spoilt, *SMALL_FLAGS, "--out", "out/rank"),
        (0, "test", usual, new, *SMALL_FLAGS, "--permutations", 2, "--out", "out/test"),
        (0, "words", usual, new, *SMALL_FLAGS, *hiding, "--out", "out/words"),
        (0, "dictionary", new, new, *SMALL_FLAGS, "--out", "out/dictionary.txt"),
        (0, "map", "out/usual", "out/new", "--out", "out/map"),
        (0, "translate", "out/usual", "out/new", "aaaa", "--mapping", "out/map"),
        (0, "drift", usual, new, "--group-by", "product", *hiding, "--out", "out/drift"),
        (2, "drift", usual, spoilt, *hiding),
        (2, "drift", usual, new, "--text-column", "absent"),
        (0, "select", usual, new, "--all", *hiding, "--out", "out/select"),
        (0, "timeline", "stream", "--time-column", "created", *hiding, "--out", "out/timeline"),
        (3, "run", "watch.yaml", "--date", day(29)),
        (0, "report", "out/drift", "--figures", "svg"),
        *((0, "report", f"out/{folder}") for folder in ("usual", "rank", "test", "words", "map", "select", "timeline")),
        (3, "run", "study.yaml", "--date", "2026-01-02"),
        (1, "run", "study.yaml", "--date", "2026-01-03"),
        (1, "outcome", "study.yaml", "marked"),
        (0, "prune", "study.yaml", "--dry-run"),
    ]
    assert set(commands.list_commands(None)) - {run[1] for run in runs} == {"demo", "doctor"}  # which read no records

    outputs = {}
    for number, (status, *arguments) in enumerate(runs):
        outcome = cli(*arguments)
        assert outcome.status == status, (arguments, outcome.err)
        outputs[f"{number}: {arguments[0]}"] = outcome.out + outcome.err
    outputs |= {f"post {number}": post for number, post in enumerate(posts)}
    outputs |= {str(file): content_of(file) for file in Path("out").rglob("*") if file.is_file()}

    def holding(secret):
        return [place for place, content in outputs.items() if secret in content]

    selected = ["out/select/selected/part-00000.embsim.parquet"]
    assert len(posts) == 3
    assert {secret: holding(secret) for secret in PERSONAL} == dict.fromkeys(PERSONAL, selected)
    assert holding(IN_BROKEN_RECORDS) == []
    assert (holding(IN_PLAIN_TEXT) == selected) == hide_text
