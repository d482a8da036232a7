"""gs:// and abfs:// against emulators of those stores."""

import json
import os
import subprocess
import sys

import pytest

from tests.cluster.conftest import DATE, scores, write_study
from tests.cluster.services import ROOT, free_port, listening, running, wait_for
from tests.samples import topical_lines, write_lines

PREPARE = """
import sys, fsspec
from tests.cluster.conftest import upload_corpora
fsspec.filesystem(sys.argv[1]).mkdir("bucket")
upload_corpora(sys.argv[1] + "://bucket")
"""
READ_ENCODED = """
import gzip, sys, fsspec
from embsim import InputError
from embsim.io.records import splits
from embsim.io.stores import locations
from tests.io.test_table_folders import read
filesystem = fsspec.filesystem(sys.argv[1])
filesystem.mkdir("bucket")
encoding = {"fixed_key_metadata" if sys.argv[1] == "gs" else "content_settings": {"content_encoding": "gzip"}}
with open(sys.argv[2], "rb") as text:
    filesystem.pipe_file("bucket/encoded/a.txt", gzip.compress(text.read()), **encoding)
splits.SMALLEST_TASK_BYTES = locations._REMOTE_BLOCK_BYTES = 10_000
try:
    print(*read(sys.argv[1] + "://bucket/encoded"), sep="\\n")
except InputError as error:
    print(error)
"""


def google(tools, folder, port):
    url = f"http://127.0.0.1:{port}"
    command = [tools / "clouds/bin/fake-gcs-server", "-scheme", "http", "-host", "127.0.0.1", "-port", port]
    client = {"STORAGE_EMULATOR_HOST": url, "FSSPEC_GS": json.dumps({"token": "anon", "endpoint_url": url})}
    # Without these, the client asks Google's own servers what kind of bucket it is and who it is.
    client |= {"GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false", "NO_GCE_CHECK": "true"}
    return [*command, "-backend", "memory", "-external-url", url], client


def azure(tools, folder, port):
    key = "ZHVtbXk="
    command = ["env", f"AZURITE_ACCOUNTS=dummy:{key}", tools / "clouds/node_modules/.bin/azurite-blob"]
    command += ["--blobHost", "127.0.0.1", "--blobPort", port, "--location", folder]
    connection = f"AccountName=dummy;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/dummy"
    return [*command, "--disableTelemetry", "--skipApiVersionCheck"], {"AZURE_STORAGE_CONNECTION_STRING": connection}


@pytest.fixture(params=["gs", "abfs"])
def scheme(request):
    return request.param


@pytest.fixture
def python(tools, tmp_path, scheme):
    """It runs Python beside the scheme's emulator."""
    if not (tools / "clouds").exists():
        pytest.skip("run `make test-clouds`, which fetches the emulators")
    command, client = {"gs": google, "abfs": azure}[scheme](tools, tmp_path, port := free_port())

    def run(*arguments):
        done = subprocess.run([sys.executable, *arguments], env=os.environ | client, cwd=ROOT, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-3000:]
        return done.stdout

    with running(command, tmp_path / "log"):
        wait_for(lambda: listening(port), "the emulator")
        yield run


def test_a_study_on_spark(python, expected, tmp_path, scheme):
    run = ["-m", "embsim", "run", write_study(tmp_path, f"{scheme}://bucket", "store"), "--date", DATE, "--json"]
    python("-c", PREPARE, scheme)
    first, again = json.loads(python(*run, "--engine", "spark")), json.loads(python(*run))
    assert (scores(first), again["built"]) == (expected, [])


def test_a_gzip_encoded_object_is_read_whole_or_refused(python, tmp_path, scheme):
    lines = topical_lines(2000)
    printed = python("-c", READ_ENCODED, scheme, write_lines(tmp_path / "a.txt", lines)).decode()
    if scheme == "gs":
        assert printed.splitlines() == sorted(lines)
    else:
        assert "a.txt is stored with a Content-Encoding" in printed
