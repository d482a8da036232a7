"""Another process changes the store at the worst moment."""

import io
import itertools
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs

import embsim
from embsim import InputError
from embsim.pipeline import reading
from embsim.storage.corpora import splits
from embsim.storage.stores.locations import Location
from embsim.storage.stores.remote import RemoteStream
from tests.samples import SMALL, topical_lines


@pytest.fixture
def other(s3):
    """A client of its own, so that embsim's does not learn of its writes."""
    return s3fs.S3FileSystem(skip_instance_cache=True)


@pytest.fixture(params=["s3fs", "hadoop"])
def replaceable(request, other, tmp_path, monkeypatch):
    """A file that is fetched in small blocks, and the way to put another in its place."""
    monkeypatch.setattr("embsim.storage.stores.locations._REMOTE_BLOCK_BYTES", 1 << 16)
    if request.param == "s3fs":
        path = f"bucket/{tmp_path.name}/file"
        return Location(f"s3://{path}"), lambda data: other.pipe_file(path, data)
    (tmp_path / "spark-defaults.conf").write_text("spark.hadoop.fs.viewfs.mounttable.own.link./disk file:///")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    seconds = itertools.count(1)

    def put(data):
        (tmp_path / "file").write_bytes(data)
        os.utime(tmp_path / "file", (0, next(seconds)))

    return Location(f"viewfs://own/disk{tmp_path}/file"), put


def after(monkeypatch, owner, name, action):
    """Runs the action once, when the first call of that function has returned."""
    original, pending = getattr(owner, name), [action]

    def call(*arguments):
        result = original(*arguments)
        while pending:
            pending.pop()()
        return result

    monkeypatch.setattr(owner, name, call)


def test_a_folder_that_goes_with_its_last_file_is_empty(other, monkeypatch):
    other.pipe_file("bucket/probed/probe", b"probe")
    after(monkeypatch, Location, "kind", lambda: other.rm_file("bucket/probed/probe"))
    assert Location("s3://bucket/probed").children() == []


@pytest.mark.parametrize("size", [50, 200])
def test_a_file_that_is_replaced_before_its_first_byte_is_read_as_it_is_now(replaceable, size):
    file, put = replaceable
    put(b"a" * 100)
    assert file.parent.children()  # which the client remembers
    with file.open() as stream:
        put(b"b" * size)
        assert stream.read() == b"b" * size


def test_two_versions_of_a_file_are_never_spliced(replaceable, monkeypatch):
    file, put = replaceable
    put(b"a" * 300_000)
    after(monkeypatch, RemoteStream, "readinto", lambda: put(b"b" * 300_000))
    with pytest.raises(InputError, match="file changed while it was being read"), file.open() as stream:
        stream.read()


def test_a_whole_file_is_read_again_if_it_is_replaced(replaceable, monkeypatch):
    file, put = replaceable
    put(b"a" * 17_000_000)
    after(monkeypatch, RemoteStream, "readinto", lambda: put(b"b" * 18_000_000))
    data = file.read()
    assert (data.count(b"a"), data.count(b"b")) == (0, 18_000_000)


def as_parquet(lines):
    pq.write_table(pa.table({"text": lines}), stream := io.BytesIO(), 100, compression="none")
    return stream.getvalue()


@pytest.mark.parametrize("encode", [lambda lines: "\n".join(lines).encode(), as_parquet], ids=["text", "parquet"])
def test_the_splits_of_a_file_come_from_one_version(replaceable, monkeypatch, encode):
    file, put = replaceable
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 20_000)
    monkeypatch.setattr(splits, "LARGEST_TASK_BYTES", 20_000)
    put(encode(topical_lines(1000)))
    assert embsim.embed(file.url, engine="local", **SMALL).statistics.tokens == len(
        " ".join(topical_lines(1000)).split()
    )
    after(monkeypatch, reading, "plan_tasks", lambda: put(encode(topical_lines(2000, domain=1))))
    with pytest.raises(InputError, match="file changed while it was being read"):
        embsim.embed(file.url, engine="local", **SMALL)
