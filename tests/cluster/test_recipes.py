"""The recipes for clusters that cannot be started here, against stand-ins for their command-line tools."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import embsim
from tests.cluster.services import ON_LOOPBACK, ROOT, SPARK_HOME, as_options, submit
from tests.samples import random_space, write_lines

# As Kubernetes does, it submits the driver again as a client, in a bare environment, and then exits with 0.
KUBERNETES = """\
import os, subprocess, sys
arguments, real = sys.argv[1:], "{home}/bin/spark-submit"
if not any(each.startswith("k8s://") for each in arguments):
    os.execve(real, [real, *arguments], os.environ | dict(SPARK_HOME="{home}"))
assert "--archives" not in arguments and any("serviceAccountName=spark" in each for each in arguments)
swapped = {{"k8s://https://127.0.0.1:1": "local", "cluster": "client"}}
arguments = [swapped.get(each, each).replace("local:///opt/embsim", "{root}") for each in arguments]
pod = {{name: os.environ[name] for name in ("PATH", "JAVA_HOME", "SPARK_LOCAL_IP", "TMPDIR", "JAVA_TOOL_OPTIONS")}}
pod["PYSPARK_PYTHON"] = sys.executable
done = subprocess.run([real, "--conf", "spark.kubernetes.submitInDriver=true", *arguments], env=pod, cwd="{pod}")
print("\\t exit code:", done.returncode)
"""


def program(path, code):
    write_lines(path, [f"#!{sys.executable}", code]).chmod(0o755)


@pytest.fixture
def study(tmp_path):
    """Its store is on a link, which stands for a mounted volume."""
    (tmp_path / "disk").mkdir()
    (tmp_path / "volume").symlink_to(tmp_path / "disk")
    for seed, name in enumerate("ab"):
        embsim.export(random_space(seed=seed), tmp_path / f"{name}.vec")
    corpora = {name: str(tmp_path / f"{name}.vec") for name in "ab"}
    content = {
        "store": "${STORE:-store}",
        "corpora": corpora,
        "comparisons": [{"a": "a", "b": "b", "alert_below": 0.9}],
    }
    return write_lines(tmp_path / "my study.yaml", [json.dumps(content)])


@pytest.mark.parametrize(("store", "status", "said"), [("volume/$x y", 3, "is below"), ("disk", 2, "would vanish")])
def test_kubernetes(tools, study, tmp_path, store, status, said):
    program(tmp_path / "bin/spark-submit", KUBERNETES.format(home=SPARK_HOME, root=ROOT, pod=tmp_path / "disk"))
    variables = {"EMBSIM_IMAGE": "embsim", "EMBSIM_ENVIRONMENT": "exported.tar.gz", "STORE": str(tmp_path / store)}
    variables |= {"SPARK_HOME": str(tmp_path), "PYSPARK_DRIVER_PYTHON": sys.executable}
    done = submit("k8s://https://127.0.0.1:1", "run", study, options=as_options(ON_LOOPBACK), **variables)
    assert (done.returncode, said in done.stdout + done.stderr) == (status, True), done.stderr[-3000:]


def test_a_variable_that_did_not_travel_is_not_taken_for_unset(cli, study, monkeypatch):
    monkeypatch.setenv("EMBSIM_UNSET", "OTHER")
    assert "cannot see the submitter's STORE" in cli("run", study).err


@pytest.mark.parametrize(("recipe", "first"), [("emr.sh", ["j-1"]), ("dataproc.sh", ["name", "region"])])
@pytest.mark.parametrize(("given", "passed"), [([], "yesterday"), (["--date", "2026-01-31"], "2026-01-31")])
def test_cloud_recipes_pass_a_date(study, tmp_path, recipe, first, given, passed):
    for tool in ("aws", "gcloud"):
        program(tmp_path / "bin" / tool, "import sys; print(*sys.argv[1:])")
    command = [ROOT / "deploy" / recipe, *first, "scheme://bucket", study, "environment.tar.gz", *given]
    said = subprocess.check_output(
        command, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "STORE": "s"}, text=True
    )
    assert (said.count("--date"), passed in said, "variable.STORE=cw==" in said) == (1, True, True)


@pytest.mark.parametrize(("threshold", "alert"), [("-0.9", "skipped"), ("0.9", "success")])
def test_airflow(tools, study, tmp_path, threshold, alert):
    if not (airflow := tools / "airflow/bin/airflow").exists():
        pytest.skip("run `make test-clouds`, which fetches Airflow")
    study.write_text(study.read_text().replace("0.9", threshold))
    settings = {"CORE__DAGS_FOLDER": ROOT / "deploy", "CORE__LOAD_EXAMPLES": False}
    variables = {f"AIRFLOW__{name}": str(value) for name, value in settings.items()} | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "SCARF_ANALYTICS": "false",
        "EMBSIM_HOME": str(ROOT),
        "EMBSIM_STUDY": str(study),
        "EMBSIM_TARGET": "local",
        "EMBSIM_ENVIRONMENT": "",
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    for arguments in (["db", "migrate"], ["dags", "test", "embsim", "2026-02-01"]):
        done = subprocess.run([airflow, *arguments], env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    with closing(sqlite3.connect(tmp_path / "airflow/airflow.db")) as database:
        states = dict(database.execute("select task_id, state from task_instance where try_number = 1"))
    assert states == {"run": "success", "alert": alert, "prune": "success"}
    assert (tmp_path / "store/runs/my study/2026-01-31/report.html").exists()
