"""A study that nobody watches neither misses a change nor passes text on."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import embsim
from tests.samples import SMALL, foreign, topical_lines, write_lines


def write_study(folder, source, **alerts):
    write_lines(folder / "baseline.txt", topical_lines(200))
    corpora = {"today": source, "baseline": "baseline.txt"}
    comparisons = [{"a": "today", "b": "baseline", **alerts}]
    study = {"store": "store", "settings": SMALL, "corpora": corpora, "comparisons": comparisons}
    (folder / "study.yaml").write_text(json.dumps(study))
    return folder / "study.yaml"


@pytest.mark.parametrize("gives_length", [False, True])
def test_a_web_source_without_validators_is_read_again_when_it_changes(tmp_path, gives_length):
    lines = topical_lines(200, 1)

    class Source(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            if gives_length:
                self.send_header("Content-Length", len("\n".join(lines)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write("\n".join(lines).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Source) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        study = write_study(tmp_path, f"http://127.0.0.1:{server.server_port}/today.txt", alert_volume=0.3)
        first, unchanged = (embsim.run_study(study, f"2026-01-0{day}") for day in (1, 2))
        lines[:100] = [" ".join(lines[:100])]  # the length stays the same
        changed = embsim.run_study(study, "2026-01-03")
        server.shutdown()
    assert (first.alerts, unchanged.built, changed.built) == ([], [], ["today"])
    assert [alert.kind for alert in changed.alerts] == ["volume"]


@pytest.mark.charts
def test_an_unexpected_error_is_told_without_its_message(cli, tmp_path, monkeypatch):
    [content] = foreign(topical_lines(1))

    def failing(*_):
        raise KeyError(content)

    monkeypatch.delenv("EMBSIM_DEBUG", raising=False)
    monkeypatch.setattr("embsim.tasks.drift.run.measure_drift", failing)
    outcome = cli("run", write_study(tmp_path, "baseline.txt", alert_new_share=0.2))
    stored = b"".join(file.read_bytes() for file in (tmp_path / "store").rglob("*") if file.is_file())
    assert (outcome.status, "Unexpected KeyError" in outcome.err, "in failing" in outcome.err) == (1, True, True)
    assert content not in outcome.out + outcome.err + stored.decode(errors="replace")
