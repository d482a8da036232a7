import json
import threading
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow.parquet as pq
import pytest

from tests.samples import SMALL, tickets, topical_lines, write_lines, write_records

WATCHING = {"a": "daily", "b": "baseline", "alert_new_share": 0.03, "alert_volume": 0.4, "group_by": "product"}


@pytest.fixture
def run(cli, tmp_path):
    """Day 3 is small, and day 4 has a new topic."""
    write_records(tmp_path / "baseline.jsonl", tickets(500, 0))
    for day, recipe in enumerate([(300, 1), (300, 2), (120, 3), (300, 4, 45)], 1):
        write_records(tmp_path / f"2026-01-0{day}.jsonl", tickets(*recipe, time=f"2026-01-0{day}T12:00:00Z"))

    def between(first, last=None, comparisons=(WATCHING,), daily="{date}.jsonl", **keys):
        corpora = {"baseline": "baseline.jsonl", "daily": daily}
        study = {"store": "store", "settings": SMALL, "corpora": corpora, "comparisons": comparisons, **keys}
        (tmp_path / "study.yaml").write_text(json.dumps(study))
        until = ["--until", f"2026-01-0{last}"] if last else []
        return cli("run", tmp_path / "study.yaml", "--date", f"2026-01-0{first}", *until, "--json")

    return between


def alerts(outcome):
    return [(int(each["date"][-2:]), each["kind"]) for each in json.loads(outcome.out)["alerts"]]


@pytest.mark.charts
def test_a_backfill_fires_on_the_right_days_and_a_rerun_comes_from_the_cache(run, tmp_path, monkeypatch):
    backfill = run(1, 4)
    assert (backfill.status, alerts(backfill)) == (3, [(3, "volume"), (4, "drift")])
    assert [each["status"] for each in backfill.json["runs"]] == [0, 0, 3, 3]
    history = pq.read_table(tmp_path / "store/history").to_pydict()
    assert (history["documents"], history["new_share"][3]) == ([300, 300, 120, 300], pytest.approx(0.15, abs=0.05))
    page = (tmp_path / "store/runs/study/2026-01-04/report.html").read_text()
    order = ["has drifted", "within phones", "new subjects", "Words that came", "show it best", "Day by day", "Scores"]
    assert sorted(order, key=page.index) == order
    monkeypatch.setattr("embsim.tasks.drift.run.measure_drift", None)
    assert run(4).json["drifts"] == backfill.json["drifts"]


def test_the_new_text_is_a_even_if_the_pair_was_named_the_other_way_first(run):
    outcome = run(4, comparisons=[{"a": "*", "b": "*"}, WATCHING])
    assert (alerts(outcome), len(outcome.json["pairs"])) == ([(4, "drift")], 1)


def test_a_day_too_small_to_embed_gets_its_verdict(run):
    outcome = run(4, settings={"preset": "paper"})
    assert (outcome.status, alerts(outcome), outcome.json["pairs"]) == (3, [(4, "drift")], [])
    assert "too-small-to-embed" in outcome.json["warning_codes"]
    assert run(4, settings={"preset": "paper"}, comparisons=[{"a": "daily", "b": "baseline"}]).status == 1


def test_a_missing_day_fails_and_is_a_fall_in_volume(run):
    outcome = run(4, 5)
    assert (outcome.status, alerts(outcome)) == (1, [(4, "drift"), (5, "volume")])


@pytest.mark.parametrize("daily", ["{date}.jsonl", {"path": "2026*.jsonl", "time_column": "time"}])
@pytest.mark.parametrize("keys", [{}, {"alert_new_share": 0.03}])
def test_a_first_day_without_a_past_is_a_note_and_a_lost_past_is_a_failure(run, tmp_path, daily, keys):
    comparisons = [{"a": "daily", "days_ago": 1, **keys}]
    first, second = run(1, 2, comparisons, daily).json["runs"]
    assert (first["status"], first["failed"], "no past" in first["notes"][0]) == (0, [], True)
    assert [each["lines"] for each in second["inputs"]] == pytest.approx([300, 300], abs=2)
    (tmp_path / "2026-01-02.jsonl").unlink()
    assert run(3, None, comparisons, daily).status == 1


def test_a_fall_that_size_explains_is_a_note_and_another_is_an_alert(run, tmp_path):
    write_lines(tmp_path / "news.txt", topical_lines(3000))
    for day, recipe in enumerate([(2000, 1), (2000, 2), (250, 3), (250, 4, 1)], 1):
        write_lines(tmp_path / f"2026-01-0{day}.txt", topical_lines(*recipe))
    corpora = {"news": "news.txt", "daily": "{date}.txt"}
    outcome = run(1, 4, [{"a": "daily", "b": "news", "alert_drop": 0.1}], corpora=corpora)
    assert (alerts(outcome), ["Size explains" in note for note in outcome.json["notes"]]) == ([(4, "drop")], [True])


def test_a_significant_same_domain_test_can_alert(run, tmp_path):
    write_lines(tmp_path / "law.txt", topical_lines(500, domain=5))
    comparison, corpora = {"a": "*", "b": "*", "alert_different": True}, {"a": "law.txt", "b": "baseline.jsonl"}
    assert "needs permutations" in run(1, None, [comparison], corpora=corpora).err
    assert alerts(run(1, None, [comparison | {"permutations": 19}], corpora=corpora)) == [(1, "different")]


def test_yesterday(run, cli, tmp_path):
    run(9)
    days = [datetime.now(timezone.utc)]
    planned = cli("run", tmp_path / "study.yaml", "--date", "yesterday", "--dry-run", "--json").json["date"]
    assert planned in {str(now.date() - timedelta(1)) for now in (*days, datetime.now(timezone.utc))}


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.charts
def test_the_webhook_gets_text_as_text_and_its_failure_loses_nothing(run, tmp_path, status):
    posts = []

    class Slack(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(status)
            self.end_headers()

    for file in tmp_path.glob("*.jsonl"):
        file.write_text(file.read_text().replace("phones", "<!channel> & co"))
    with HTTPServer(("127.0.0.1", 0), Slack) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        quiet, outcome = (run(day, webhook=f"http://127.0.0.1:{server.server_port}/T0/SECRET") for day in (1, 4))
        server.shutdown()
    [post] = posts
    assert "within &lt;\u200b!channel&gt; &amp; co" in post["text"]
    stored = json.loads((tmp_path / "store/runs/study/2026-01-04/results.json").read_text())
    assert (quiet.status, outcome.status, stored["alerts"]) == (0, 3, outcome.json["alerts"])
    assert ("webhook-failed" in stored["warning_codes"]) == (status != 200)
    files = (each.read_bytes() for each in (tmp_path / "store").rglob("*.*"))
    assert not any(b"SECRET" in each for each in (*files, (outcome.out + outcome.err).encode()))
    assert "SECRET" not in run(1, webhook="hooks/SECRET").err
