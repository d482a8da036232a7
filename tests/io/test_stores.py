"""What URLs and Hadoop's settings come to. tests/cluster tries them on real servers."""

import io
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import embsim
from embsim import EmbsimError, InputError
from embsim.errors import NoText
from embsim.io.stores.access import Access, Bucket, current_access
from embsim.io.stores.locations import Location
from embsim.io.stores.versions import Version
from embsim.io.stores.web import WebFileSystem
from tests.samples import SMALL, topical_lines, write_lines

ENVIRONMENT = {"AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "env-secret", "AWS_SESSION_TOKEN": "env-token"}


def bucket(text):
    return Bucket("mine", Access(dict(f"fs.s3a.{each}".split("=", 1) for each in text.split()), ENVIRONMENT))


def test_one_slash_is_never_a_local_folder():
    assert [Location.of(url).url for url in ("hdfs:/a/b", "dbfs:/a")] == ["hdfs:///a/b", "dbfs:///a"]
    with pytest.raises(InputError, match="s3a://BUCKET"):
        Location.of("s3a:/bucket/a")
    assert Location.of("./s3a:/a").is_local


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", {"key": "env", "token": "env-token"}),
        ("access.key=own secret.key=s", {"key": "own", "token": None}),
        ("access.key=all session.token=t bucket.mine.access.key=mine", {"key": "mine", "token": None}),
        ("endpoint=a bucket.mine.endpoint=b:9 bucket.other.endpoint=c", {"endpoint_url": "https://b:9"}),
        ("aws.credentials.provider=org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider", {"anon": True}),
        (
            "encryption.algorithm=SSE-KMS bucket.mine.server-side-encryption-algorithm=AES256 acl.default=PublicRead",
            {"s3_additional_kwargs": {"ServerSideEncryption": "AES256", "ACL": "public-read"}},
        ),
    ],
)
def test_s3a_settings(given, expected):
    assert ({key: bucket(given).options().get(key) for key in expected}, bucket(given).unsupported_settings()) == (
        expected,
        [],
    )


@pytest.mark.parametrize(
    "given", ["encryption.algorithm=CSE-KMS", "aws.credentials.provider=com.example.Vault", "accesspoint.required=true"]
)
def test_what_s3fs_cannot_honour_is_named(given):
    [named] = bucket(given).unsupported_settings()
    assert given.split("=")[0] in named


def test_the_clusters_files_count_without_spark(tmp_path, monkeypatch):
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="more.xml"/>'
    write_lines(tmp_path / "core-site.xml", [f"<configuration>{include}</configuration>"])
    write_lines(tmp_path / "more.xml", ["<property><name>fs.s3a.endpoint</name><value>${env.S3}</value></property>"])
    write_lines(tmp_path / "spark-defaults.conf", ["# note", "spark.hadoop.fs.s3a.endpoint.region   eu-1"])
    for name, value in {"HADOOP_CONF_DIR": tmp_path, "SPARK_CONF_DIR": tmp_path, "S3": "http://own"}.items():
        monkeypatch.setenv(name, str(value))
    options = Bucket("any", current_access()).options()
    assert (options["endpoint_url"], options["client_kwargs"]) == ("http://own", {"region_name": "eu-1"})


def test_a_client_that_says_nothing_of_its_open_files(monkeypatch):
    """As SFTP's does."""
    monkeypatch.setattr(Location, "_connect", lambda *_: io.BytesIO(b"text"))
    with Location("sftp://127.0.0.1/a.txt").open(4, Version("", "", 4)) as stream:
        assert stream.read() == b"text"


@pytest.fixture
def web(tmp_path, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(int(self.path[1:])) if self.path[1:].isdigit() else super().send_head()

    monkeypatch.setattr("embsim.io.stores.remote.ATTEMPTS", 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_parquet_from_a_web_server(web, tmp_path):
    pq.write_table(pa.table({"text": topical_lines(3000)}), tmp_path / "a.parquet", 500, compression="none")
    here, there = (embsim.embed(f"{root}/a.parquet", **SMALL) for root in (tmp_path, web))
    assert there.word_counts == here.word_counts
    assert WebFileSystem().client_kwargs["timeout"].total is None


@pytest.mark.parametrize(
    ("status", "kind", "cause"),
    [(404, NoText, "no such"), (403, InputError, "allowed.*403"), (503, EmbsimError, "503")],
)
def test_a_web_servers_answer_is_passed_on(web, status, kind, cause):
    with pytest.raises(kind, match=cause) as raised:
        embsim.embed(f"{web}/{status}")
    assert raised.type is kind
