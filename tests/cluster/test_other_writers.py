"""What other programs leave in a store, and what they change there at the worst moment."""

import gzip
import io
import itertools
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs
from deltalake import write_deltalake

from embsim import InputError
from embsim.io.records import splits
from embsim.io.records.folders import input_files
from embsim.io.records.schema import infer_schema
from embsim.io.stores.locations import Location
from embsim.io.stores.remote import RemoteStream
from embsim.settings import Settings
from tests.io.tables import read_texts
from tests.io.test_table_folders import copy_log, read
from tests.samples import topical_lines


@pytest.fixture
def other(s3):
    """A client of its own, so that embsim's does not learn of its writes."""
    return s3fs.S3FileSystem(skip_instance_cache=True)


@pytest.fixture(params=["s3fs", "hadoop"])
def replaceable(request, other, tmp_path, monkeypatch):
    """A file that is fetched in small blocks, and the way to put another in its place."""
    monkeypatch.setattr("embsim.io.stores.locations._REMOTE_BLOCK_BYTES", 1 << 16)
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


@pytest.mark.parametrize("size", [50, 100, 200])
def test_a_file_that_is_replaced_just_after_opening_is_read_as_it_is_now(replaceable, monkeypatch, size):
    file, put = replaceable
    put(b"a" * 100)
    after(monkeypatch, Location, "_connect", lambda: put(b"b" * size))
    assert file.read() == b"b" * size


def test_an_earlier_listing_does_not_hide_a_new_version(replaceable):
    file, put = replaceable
    put(b"old")
    assert "file" in file.parent.children()
    put(b"newer")
    with file.open() as stream:
        assert stream.read() == b"newer"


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
@pytest.mark.parametrize("when", ["before cutting", "after cutting"])
def test_the_splits_of_a_file_come_from_one_version(replaceable, monkeypatch, encode, when):
    file, put = replaceable
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 10_000)
    put(data := encode(lines := topical_lines(1000)))
    reading = infer_schema("a", files := input_files(file), Settings())

    def cut():
        return [split for task in splits.plan_tasks(files, 2, Settings()) for split in task]

    assert len(planned := cut()) == 2
    assert b"".join(text.data for text in read_texts(planned, reading)).decode().splitlines() == lines
    if when == "before cutting":
        put(encode(lines * 2))
        planned = cut()
    else:
        put(data.replace(last := lines[-1].encode(), last[::-1]))
    with pytest.raises(InputError, match="file changed while it was being read"):
        list(read_texts(planned[1:], reading))


@pytest.mark.parametrize("encode", [lambda lines: "\n".join(lines).encode(), as_parquet], ids=["text", "parquet"])
def test_a_gzip_encoded_object_is_read_whole(other, tmp_path, monkeypatch, encode):
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 10_000)
    lines, path = topical_lines(2000), f"bucket/{tmp_path.name}/a b=c"
    other.pipe_file(path, gzip.compress(encode(lines)), ContentEncoding="gzip")
    assert read(f"s3://{path}") == read(other.sign(path)) == sorted(lines)


def test_a_clone_may_lead_elsewhere_in_the_store_but_not_to_the_local_disk(other, tmp_path):
    source = tmp_path / "source"
    write_deltalake(source, pa.table({"text": ["one", "two"], "region": ["eu", "us"]}), partition_by=["region"])
    copy_log(source, tmp_path / "clone", lambda path: f"s3a://bucket/tables/source/{path}")
    copy_log(source, tmp_path / "stray", lambda path: f"{source.as_uri()}/{path}")
    other.put(f"{tmp_path}/", "bucket/tables/", recursive=True)
    assert read("s3://bucket/tables/clone", where="region=eu") == ["one"]
    with pytest.raises(InputError, match="local disk"):
        read("s3://bucket/tables/stray")
