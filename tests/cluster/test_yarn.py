"""An ordinary user on stock YARN, with the shipped defaults and a packed environment, without Kerberos and with it."""

import json
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from tests.cluster.conftest import DATE, scores, upload_corpora, write_study
from tests.cluster.services import LOOPBACK, ON_LOOPBACK, QUICK, SPARK_HOME, hadoop_cluster, submit, wait_for
from tests.samples import write_lines


@pytest.fixture(scope="module", params=["simple", "kerberos"])
def cluster(request, tools, tmp_path_factory):
    folder, secure = tmp_path_factory.mktemp("hadoop"), request.param == "kerberos"
    upload_corpora(folder / "home")
    java = QUICK + f" -Djava.security.krb5.conf={folder}/krb5.conf" * secure
    site = {**ON_LOOPBACK, "spark.yarn.jars": f"local:{SPARK_HOME}/jars/*", "spark.executor.instances": 1}
    site |= {f"spark.{who}.extraJavaOptions": java for who in ("driver", "executor", "yarn.am")}
    for side in ("yarn.appMasterEnv", "executorEnv"):
        site |= {f"spark.{side}.{name}": LOOPBACK[name] for name in ("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME")}
    write_lines(folder / "conf/spark-defaults.conf", (f"{name} {value}" for name, value in site.items()))
    # Each of an executor's cores compiles the kernels for itself. The shipped four are tested without Kerberos.
    login = ["--principal", "analyst@EXAMPLE.COM", "--keytab", folder / "analyst.keytab"]
    as_analyst = partial(
        submit,
        options=[*login, "--conf", "spark.executor.cores=1"] * secure,
        **({} if secure else {"HADOOP_USER_NAME": "analyst"}),
        **dict.fromkeys(("HADOOP_CONF_DIR", "SPARK_CONF_DIR"), str(folder / "conf")),
        SPARK_SUBMIT_OPTS=java,
        EMBSIM_ENVIRONMENT="hdfs:///apps/environment.tar.gz",
        PYSPARK_DRIVER_PYTHON=sys.executable,
    )
    with hadoop_cluster(tools, folder, request.param) as server:
        yield SimpleNamespace(folder=folder, server=server, submit=as_analyst)


def test_in_cluster_mode_an_alert_is_3_and_the_store_is_the_submitters(cluster, expected, tmp_path):
    study = write_study(tmp_path, "hdfs:/user/analyst", "${STORE:-default}${UNSET:-}")
    study.write_text(study.read_text().replace("permutations: 3", "permutations: 3, alert_below: 0.9"))
    done = cluster.submit("yarn-cluster", "run", study, "--date", DATE, STORE="chosen")
    assert (done.returncode, "is below 0.9" in done.stdout) == (3, True), done.stdout + done.stderr[-3000:]
    cluster.server.stdin.write(b"f")
    cluster.server.stdin.flush()
    owners = wait_for(lambda: (file := cluster.folder / "owners").exists() and file.read_text(), "the store")
    assert {line.split()[0] for line in owners.splitlines() if "/chosen/" in line} == {"analyst"}
    results = cluster.folder / f"fetched/user/analyst/chosen/runs/study/{DATE}/results.json"
    assert scores(json.loads(results.read_text())) == expected


def test_doctor_in_client_mode(cluster):
    arguments = "hdfs:///user/analyst/corpora", "hdfs:///absent", "--store", "hdfs:///user/analyst", "--json"
    done = cluster.submit("yarn-client", "doctor", *arguments)
    assert done.stdout, done.stderr[-3000:]
    failed = [each["name"] for each in json.loads(done.stdout)["checks"] if not each["ok"]]
    assert failed == [f"{who} hdfs:///absent" for who in ("driver reads", "executors read")], done.stdout


def test_hadoop_listens_on_loopback_only(cluster):
    listening = (each for each in cluster.server.net_connections() if each.status in ("LISTEN", "NONE"))
    assert {each.laddr.ip.removeprefix("::ffff:") for each in listening} == {"127.0.0.1"}
