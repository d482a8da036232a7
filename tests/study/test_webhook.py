"""What the webhook is sent, and how often. A server on loopback stands in for each service."""

import json
import re
import threading
import time
from datetime import date
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from embsim.io.records.folders import input_files
from embsim.io.stores.locations import Location
from embsim.study.cache import prune_store
from embsim.study.webhook import announce
from tests.samples import SMALL, topical_lines, write_lines

PATHS = {
    "slack": "/services/T0/B0/SECRET",
    "discord": "/api/webhooks/123/SECRET?thread_id=7",
    "teams": "/powerautomate/automations/direct/workflows/1f/triggers/manual/paths/invoke?sp=%2Frun&sig=SECRET",
    "mattermost": "/hooks/" + "k3" * 13,
    "google": "/v1/spaces/AAA/messages?key=k&token=SECRET%3D",
}


@pytest.fixture
def hook(monkeypatch):
    """It gives its `answers` in turn, and then 200. For None it drops the connection."""
    state = SimpleNamespace(answers=[], requests=[], taken=[], pauses=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(self)
            status, retry_after = state.answers.pop(0) if state.answers else (200, None)
            if status == 200:
                state.taken.append(body)
            if status:
                self.send_response_only(status)
                if retry_after:
                    self.send_header("Retry-After", retry_after)
                self.end_headers()

    clock = SimpleNamespace(sleep=state.pauses.append, monotonic=lambda: sum(state.pauses))
    monkeypatch.setattr("tenacity.nap.time", clock)
    monkeypatch.setattr("tenacity.time", clock)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def tell(hook, tmp_path):
    def failures(*lines, service="slack"):
        study = SimpleNamespace(name="study", store=Location.of(tmp_path), webhook=hook.url + PATHS[service])
        return announce(study, date(2026, 1, 1), "heading", [], lines)

    return failures


@pytest.mark.parametrize(
    ("answers", "pauses", "cure"),
    [
        ([(429, "30")], [30], None),
        ([(429, "1.5"), (503, "soon"), (None, None), (408, "-1")], [1.5, 1, 2, 4], None),
        ([(500, None)] * 9, [0.5, 1, 2, 4, 8], "Run the date again"),
        ([(429, "50")] * 9, [50, 50], "Run the date again"),
        ([(429, "3600")], [], "Run the date again"),
        ([(404, "1")], [], "Check its URL"),
        ([(302, None)], [], "Check its URL"),
    ],
)
def test_a_post_is_tried_again_as_the_service_asks(hook, tell, answers, pauses, cure):
    hook.answers += answers
    warnings = tell("failed")
    assert (hook.pauses, len(hook.taken)) == (pauses, 0 if cure else 1)
    assert [(warning.code, cure in warning) for warning in warnings] == ([("webhook-failed", True)] if cure else [])


def test_retry_after_may_be_a_date(hook, tell):
    before = time.time()
    hook.answers.append((503, formatdate(int(before) + 90, usegmt=True)))
    assert tell("failed") == []
    assert 89 - (time.time() - before) <= hook.pauses[0] <= 90


def shown(service, body):
    """The text that the service would show, if the body is one that it takes."""
    if service == "slack":
        assert body["mrkdwn"] is False
        return body["text"].replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    if service == "teams":
        [attachment] = body["attachments"]
        assert (body["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
        assert len(json.dumps(body, ensure_ascii=False).encode()) < 28_000
        runs = [run for block in attachment["content"]["body"] for run in block["inlines"]]
        return "\n".join(run["text"] for run in runs if run["type"] == "TextRun")
    if service == "discord":
        assert (body["allowed_mentions"], len(body["content"]) <= 2000) == ({"parse": []}, True)
    else:
        assert (list(body), len(body["text"]) <= 4000) == (["text"], True)
    before, code, after = body["content" if service == "discord" else "text"].split("```")
    assert (before, after) == ("", "")
    return code.strip()


@pytest.mark.parametrize("service", PATHS)
def test_each_service_gets_its_own_body_without_mentions_or_links(hook, tell, service):
    line = "in a.jsonl: ``` @channel <!here> <users/all> <@1> [pay](x) https://a.example www.b.example & 0.5 é"
    assert tell(line, service=service) == []
    text = shown(service, hook.taken[0])
    assert text.replace("\u200b", "") == f"heading\n{line}"
    assert not re.search(r"@\w|<[!@\w]|\]\(|://|www\.|\.example", text)
    assert "a.jsonl" in text
    [request] = hook.requests
    assert request.path == PATHS[service] + ("&wait=true" if service == "discord" else "")
    assert request.headers["User-Agent"].startswith("embsim/")


@pytest.mark.parametrize("service", PATHS)
def test_many_lines_are_divided_and_none_is_lost_or_repeated(hook, tell, service):
    lines = [f"{number} " + "語" * 150 for number in range(110)]
    tell(*lines, service=service)
    *first, more = (line for body in hook.taken for line in shown(service, body).splitlines() if line != "heading")
    assert (len(hook.taken), more) == (5, f"And {110 - len(first)} more.")
    hook.answers.append((400, None))
    for _ in range(4):
        tell(*lines, service=service)
    assert [line for body in hook.taken for line in shown(service, body).splitlines() if "語" in line] == lines


@pytest.mark.parametrize("content", ["{", '{"format": "embsim posted", "format_version": 99}'])
def test_a_record_that_cannot_be_read_holds_back_no_alert(hook, tell, tmp_path, content):
    record = write_lines(tmp_path / "outcomes/posted/study-2026-01-01.json", [content])
    assert [warning.code for warning in tell("failed")] == ["webhook-unrecorded"]
    assert (len(hook.taken), record.read_text()) == (1, content + "\n")


@pytest.mark.charts
def test_a_rerun_posts_only_what_was_not_delivered(hook, cli, tmp_path):
    for seed, name in enumerate("ab"):
        write_lines(tmp_path / f"{name}.txt", topical_lines(400, seed))
    comparisons = [{"a": "a", "b": "b", "alert_below": 0.99}]

    def posted(day="2026-01-01", path="/SECRET"):
        corpora = {name: f"{name}.txt" for name in "abc"}
        study = {"store": "store", "settings": SMALL, "corpora": corpora, "comparisons": comparisons}
        (tmp_path / "study.yaml").write_text(json.dumps(study | {"webhook": hook.url + path}))
        hook.taken.clear()
        outcome = cli("run", tmp_path / "study.yaml", "--date", day)
        assert "SECRET" not in outcome.out + outcome.err
        return [line.split(":")[0] for body in hook.taken for line in body["text"].splitlines()[1:]]

    hook.answers.append((403, None))
    assert [posted(), posted(), posted()] == [[], ["a and b"], []]
    write_lines(tmp_path / "b.txt", topical_lines(450, 1))
    comparisons.append({"a": "a", "b": "c"})
    assert [posted(), posted()] == [["failed", "not scored"], []]
    assert posted("2026-01-02") == posted(path="/another/SECRET") == ["a and b", "failed", "not scored"]
    prune_store(Location.of(tmp_path / "store"), 0, dry_run=False)
    assert posted() == []
    write_lines(tmp_path / "store/history/study-2026-01-03.parquet", ["in the way"])
    assert [posted("2026-01-03"), posted("2026-01-03")] == [["failed"], []]
    assert [file.location.name for file in input_files(Location.of(tmp_path))] == ["a.txt", "b.txt", "study.yaml"]
    assert not any(b"SECRET" in file.read_bytes() for file in (tmp_path / "store").rglob("*.*"))
