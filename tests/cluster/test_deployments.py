import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import embsim
from embsim.io.stores.locations import Location
from tests.cluster.conftest import DATE, scores, upload_corpora, write_study
from tests.cluster.services import ROOT, SMALL_WORKERS, SPARK_HOME, as_options, connect_server, recording_proxy, submit
from tests.samples import random_space, write_lines


@pytest.mark.parametrize("scheme", ["s3", "s3a"])
def test_on_a_laptop_with_s3(cli, s3, expected, tmp_path, scheme):
    study = write_study(tmp_path, f"{scheme}://bucket", f"laptop-{scheme}")
    outcome = cli("run", study, "--date", DATE, "--json")
    assert scores(outcome.json) == expected
    assert "dummy-secret" not in outcome.out + outcome.err
    assert cli("run", study, "--date", DATE, "--json").json["built"] == []
    assert len(cli("prune", study, "--older-than", 0, "--json").json["entries"]) == 6
    assert Location(f"s3://bucket/laptop-{scheme}/spaces").children() == []


def test_through_spark_connect(s3, expected, tmp_path):
    arguments = "run", write_study(tmp_path, "s3://bucket", "connect"), "--date", DATE, "--json"
    with connect_server(tmp_path) as url:
        done = subprocess.run([sys.executable, "-m", "embsim", *arguments, "--master", url], capture_output=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert scores(json.loads(done.stdout)) == expected


def test_on_standalone_every_request_follows_sparks_s3_settings(s3, standalone, expected, tmp_path):
    study = write_study(tmp_path, "s3a://bucket", "standalone")
    unrelated = {"AWS_ACCESS_KEY_ID": "other", "AWS_SECRET_ACCESS_KEY": "wrong", "AWS_SESSION_TOKEN": "unrelated"}
    with recording_proxy(s3.port) as (url, requests):
        own = {"endpoint": url, "access.key": "dummy-key", "secret.key": "dummy-secret", "endpoint.region": "eu-west-3"}
        own |= {"encryption.algorithm": "SSE-KMS", "encryption.key": "our-key", "requester.pays.enabled": "true"}
        options = as_options(SMALL_WORKERS | {f"spark.hadoop.fs.s3a.{name}": value for name, value in own.items()})
        arguments = "run", study, "--date", DATE, "--json"
        done = submit(standalone[0], *arguments, options=options, PYSPARK_PYTHON=sys.executable, **unrelated)
    assert done.returncode == 0, done.stderr[-3000:]
    assert scores(json.loads(done.stdout)) == expected
    assert "dummy-secret" not in done.stderr
    for each in requests:
        assert ("/eu-west-3/s3/" in each, "request-payer: requester" in each, "unrelated" in each) == (
            True,
            True,
            False,
        )
    writes = [each for each in requests if each.startswith("put")]
    assert writes
    assert all("encryption: aws:kms" in each and "kms-key-id: our-key" in each for each in writes)


def test_a_connector_given_by_jars_is_seen_by_the_driver_and_the_executors(standalone, expected, tmp_path):
    source, tools = ROOT / "tests/cluster/Connector.java", Path(os.environ["JAVA_HOME"], "bin")
    subprocess.run([tools / "javac", "-proc:none", "-cp", f"{SPARK_HOME}/jars/*", "-d", tmp_path, source], check=True)
    subprocess.run([tools / "jar", "cf", "connector.jar", "Connector.class"], cwd=tmp_path, check=True)
    upload_corpora(tmp_path)
    options = [
        "--jars",
        tmp_path / "connector.jar",
        *as_options(SMALL_WORKERS | {"spark.hadoop.fs.own.impl": "Connector"}),
    ]
    arguments = "run", write_study(tmp_path, f"own://{tmp_path}", "store"), "--date", DATE, "--json"
    done = submit(standalone[0], *arguments, options=options, PYSPARK_PYTHON=sys.executable)
    assert done.returncode == 0, done.stderr[-3000:]
    assert scores(json.loads(done.stdout)) == expected


def test_an_empty_folder_marker_is_an_empty_folder(s3):
    Location("s3://bucket/marked").with_filesystem(
        lambda fs, _: fs.call_s3("put_object", Bucket="bucket", Key="marked/")
    )
    embsim.embed(random_space(), "s3://bucket/marked")
    assert len(embsim.load("s3://bucket/marked")) == 200


def test_core_site_names_a_private_endpoint_and_a_role(cli, s3, expected, tmp_path, monkeypatch):
    with recording_proxy(s3.port) as (url, requests):
        role = {"arn": "arn:aws:iam::123456789012:role/reader", "sts.endpoint": url}
        settings = {"endpoint": url, **{f"assumed.role.{name}": value for name, value in role.items()}}
        listed = (
            f"<property><name>fs.s3a.bucket.bucket.{n}</name><value>{v}</value></property>" for n, v in settings.items()
        )
        write_lines(tmp_path / "core-site.xml", ["<configuration>", *listed, "</configuration>"])
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
        assert (
            scores(cli("run", write_study(tmp_path, "s3a://bucket", "role"), "--date", DATE, "--json").json) == expected
        )
    to_s3 = [each for each in requests if "/s3/aws4_request" in each]
    assert to_s3
    assert all("x-amz-security-token" in each and "dummy-key" not in each for each in to_s3)


def test_a_setting_that_cannot_be_honoured_is_refused_by_name(cli, s3, tmp_path, monkeypatch):
    write_lines(tmp_path / "spark-defaults.conf", ["spark.hadoop.fs.s3a.encryption.algorithm CSE-KMS"])
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    outcome = cli("embed", "s3a://bucket/corpora/talk.txt", "--out", "s3a://bucket/plain")
    assert (outcome.status, "fs.s3a.encryption.algorithm=CSE-KMS" in outcome.err) == (2, True)
