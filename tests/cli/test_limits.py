"""Stopping, secrets, and values at the edges."""

import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from tests.samples import SMALL_FLAGS


@pytest.mark.parametrize(("number", "engine"), [(signal.SIGINT, "spark"), (signal.SIGTERM, "local")])
@pytest.mark.slow
def test_a_signal_ends_the_run_in_one_line_and_leaves_nothing(corpora, tmp_path, number, engine):
    (scratch := tmp_path / "scratch").mkdir()
    endless = "--model", "cbow", "--epochs", 10**7, "--engine", engine, *SMALL_FLAGS
    command = [sys.executable, "-m", "embsim", "embed", corpora[0], "--out", tmp_path / "out", *map(str, endless)]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, preexec_fn=heed_ctrl_c
    ) as process:
        while process.poll() is None and not any(path.stat().st_size for path in scratch.glob(".embsim-*/text")):
            threading.Event().wait(0.1)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        said = process.communicate(timeout=60)[1]
    assert (process.returncode, said.splitlines()[-1], "Traceback" in said) == (128 + number, "embsim: stopped.", False)
    assert [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []
    assert (list(scratch.iterdir()), (tmp_path / "out").exists()) == ([], False)


def heed_ctrl_c():
    """A shell's background jobs inherit ignoring it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_temporary_folder_that_cannot_be_written(cli, corpora, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    outcome = cli("embed", corpora[0], "--model", "cbow", "--out", tmp_path / "out", *SMALL_FLAGS)
    assert (outcome.status, "TMPDIR" in outcome.err) == (1, True)


@pytest.mark.parametrize("flag", ["--permutations", "--min-count", "--sample-tokens", "--stop-after"])
def test_numbers_beyond_any_use(cli, corpora, flag):
    outcome = cli("test", *corpora[:2], flag, "9" * 20)
    assert (outcome.status, f"{flag} must be a whole number from 1 to" in outcome.err) == (2, True)


@pytest.fixture
def refusing_server():
    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "url", ["http://SECRET@{}/a.txt", "http://me:SECRET@SECRET@{}/a.txt", "http://{}/a.txt?sig=SECRET"]
)
def test_secrets_reach_neither_results_nor_logs(cli, corpora, tmp_path, refusing_server, url):
    study = {
        "store": "store",
        "corpora": {"a": str(corpora[0]), "b": url.format(refusing_server)},
        "comparisons": [{"a": "a", "b": "b"}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    outcome = cli("run", tmp_path / "study.yaml")
    written = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*.*") if path.is_file())
    assert (outcome.status, refusing_server in outcome.err) == (1, True)
    assert b"SECRET" not in written + (outcome.out + outcome.err).encode()
    assert cli("run", tmp_path / "study.yaml", "--date", "0001-01-02").status == 2
