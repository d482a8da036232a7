"""Downloads from a web server that encodes, signs, redirects and drops them."""

import gzip
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from embsim import InputError
from embsim.io.stores.locations import Location
from tests.io.test_table_folders import read
from tests.samples import topical_lines

LINES = topical_lines(2000)
TEXT = "\n".join(LINES).encode()


@pytest.fixture
def site(monkeypatch):
    """It serves `data` at any path, and cuts a download after each of `drops` bytes."""
    state = SimpleNamespace(data=TEXT, headers={}, ranges=True, drops=[], on_drop=dict, paths=[], starts=[], moved=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.paths.append(self.path)
            if self.path == "/moved":
                self.send_response_only(302)
                self.send_header("Location", state.moved)
                self.end_headers()
                return
            asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            is_range = state.ranges and asked and self.headers["If-Range"] in (None, *state.headers.values())
            start = int(asked[1]) if is_range else 0
            state.starts.append(start)
            data = state.data[start:]
            self.send_response_only(206 if is_range else 200)
            if is_range:
                self.send_header("Content-Range", f"bytes {start}-{len(state.data) - 1}/{len(state.data)}")
            for name, value in {"Content-Length": len(data), **state.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if state.drops:
                self.wfile.write(data[: state.drops.pop(0)])
                state.on_drop()
            else:
                self.wfile.write(data)

    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: None))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a reader hangs up once it has a file's head
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def test_an_encoded_file_is_read_whole_or_refused(site):
    site.headers = {"Content-Encoding": "gzip"}
    site.data = gzip.compress(TEXT[:5000]) + gzip.compress(TEXT[5000:])
    assert read(f"{site.url}/a.txt") == sorted(LINES)
    site.data = site.data[:-5000]
    with pytest.raises(InputError, match="cut short"):
        read(f"{site.url}/a.txt")
    site.headers = {"Content-Encoding": "br"}
    with pytest.raises(InputError, match="Brotli") as raised:
        read(f"{site.url}/a.txt?sig=SECRET")
    assert "SECRET" not in str(raised.value)


def test_a_signed_url_is_sent_as_it_is(site):
    site.moved = signed = "/a%2Fb/%7Ec%3D1.txt?credential=k%2F2026%2Fs3&sig=x%2By%3d&until=12%3A00"
    for path in (signed, "/moved"):
        assert read(site.url + path) == sorted(LINES)
    assert set(site.paths) == {signed, "/moved"}
    Location(f"{site.url}/é 100%.txt").head(1)
    assert site.paths[-1] == "/%C3%A9%20100%25.txt"


def test_the_proxy_variables_count(site, monkeypatch):
    """The server is its own proxy, which is asked for a whole URL and not for a path."""
    monkeypatch.setenv("http_proxy", site.url)
    for exempt in ("", "127.0.0.1"):
        monkeypatch.setenv("no_proxy", exempt)
        assert Location(f"{site.url}/a.txt").read() == TEXT
    assert site.paths == [f"{site.url}/a.txt", "/a.txt"]


def read_with_drop(site):
    """The first download is cut only once the reader has had some of it."""
    started = threading.Event()
    change = site.on_drop
    site.drops, site.on_drop = [30_000, 20_000], lambda: (started.wait(60), change())
    with Location(f"{site.url}/a.txt?sig=SECRET").open() as stream:
        head = stream.read(1000)
        started.set()
        return head + stream.read()


@pytest.mark.parametrize(
    ("headers", "ranges", "by_range"),
    [
        ({"ETag": '"1"'}, True, True),
        ({"Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}, True, True),
        ({"ETag": '"1"'}, False, False),
        ({"ETag": 'W/"1"'}, True, False),
        ({}, True, False),
    ],
)
def test_a_dropped_download_goes_on(site, headers, ranges, by_range):
    site.headers, site.ranges = headers, ranges
    assert read_with_drop(site) == TEXT
    assert [start > 0 for start in site.starts] == [False, by_range, by_range]


@pytest.mark.parametrize("headers", [{"ETag": '"1"'}, {}])
def test_two_versions_of_a_download_are_never_spliced(site, headers):
    site.headers = headers
    site.on_drop = lambda: vars(site).update(data=TEXT.upper(), headers=dict.fromkeys(headers, '"2"'))
    with pytest.raises(InputError, match=r"a\.txt changed while it was being read"):
        read_with_drop(site)
