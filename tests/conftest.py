import inspect
import json
import os
import shutil
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from embsim.cli import main
from embsim.tasks.demo.corpora import write_corpora

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the groups
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        # One worker takes all of Spark's tests, so that one JVM starts. The others go by file, to share its fixtures.
        group = "demo" if "demo" in item.fixturenames else item.module.__name__
        item.add_marker(pytest.mark.xdist_group("spark" if may_use_spark(item) else group))


def may_use_spark(item):
    return "spark" in item.fixturenames or "spark" in item.name or '"spark"' in _body_of(item.function)


def _body_of(test):
    """Leave out the decorators, where "spark" is one parameter of several."""
    return inspect.getsource(test).partition("def ")[2]


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("EMBSIM_DATA")
    if not folder:
        pytest.skip("set EMBSIM_DATA to the folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def reference(data):
    return json.loads((data.parent / "reference.json").read_text())


@pytest.fixture(scope="session")
def demo_corpora(tmp_path_factory):
    return write_corpora(tmp_path_factory.mktemp("corpora"))[0].parent


@pytest.fixture(scope="module")
def demo(demo_corpora, tmp_path_factory):
    """A copy of the demo's text, beside which examples may write."""
    return shutil.copytree(demo_corpora, tmp_path_factory.mktemp("demo") / "corpora")


@pytest.fixture(scope="session", autouse=True)
def temporary_files(tmp_path_factory):
    """Stands in for the system's temporary folder, where the processes that tests kill would leave their files."""
    folder = tmp_path_factory.mktemp("tmp")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder))
        patch.setattr("tempfile.tempdir", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def spark_only_when_asked():
    """Or `auto` would depend on whether an earlier test had started a session."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("embsim.engines.choice._caller_has_spark", lambda: False)
        yield


@pytest.fixture(scope="session")
def spark():
    from embsim.engines.spark.session import get_cluster, session_of

    return session_of(get_cluster())


@pytest.fixture(params=["local", "spark"])
def engine(request):
    return request.param


@pytest.fixture
def blank_charts(monkeypatch):
    """Charts are still plotted, but not laid out or written, which is most of the time that a small run takes."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, stream, **__: stream.write(b"<svg/>"))


@pytest.fixture
def webhook():
    """Its URL, and the bodies that it has taken. It knows no other path."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            posts.extend([body] * (self.path == "/hook"))
            self.send_response_only(200 if self.path == "/hook" else 404)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", posts
        server.shutdown()


@pytest.fixture(scope="session")
def real_space(data):
    """Embeds each real corpus once for each choice of settings, which start from the paper's."""
    import embsim
    from tests.samples import settings_of

    built = {}

    def get(name, **chosen):
        key = name, settings_of(chosen), chosen.get("engine", "local")
        if key not in built:
            built[key] = embsim.embed(data / f"{name}.txt.gz", preset="paper", **chosen)
        return built[key]

    return get


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 3), self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.setattr("embsim.progress.NOTABLE_SECONDS", 0)  # so that the log shows every stage that ran

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
