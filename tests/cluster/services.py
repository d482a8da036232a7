"""Real servers on loopback, each started for a test session and stopped after it."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

SPARK_HOME = Path(pyspark.__file__).parent
ROOT = Path(__file__).parents[2]
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_HOME": str(SPARK_HOME)}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=180, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return found


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_tree(process):
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                member.kill()


@contextmanager
def running(command, log, environment=(), **options):
    with open(log, "ab") as output:
        process = psutil.Popen(
            list(map(str, command)),
            env={**os.environ, **dict(environment)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            **options,
        )
    try:
        yield process
    finally:
        kill_tree(process)
        process.wait()


class S3Server:
    def __init__(self, program, folder):
        self.program, self.folder, self.port = program, folder, free_port()
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "dummy-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def start(self):
        settings = {
            "MINIO_ROOT_USER": "dummy-key",
            "MINIO_ROOT_PASSWORD": "dummy-secret",
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        command = [self.program, "server", "--address", f"127.0.0.1:{self.port}", self.folder / "data"]
        self._running = running(command, self.folder / "log", settings)
        self._running.__enter__()
        wait_for(lambda: listening(self.port), "the S3 server")

    def stop(self):
        self._running.__exit__(None, None, None)


@contextmanager
def standalone_cluster(folder):
    """A master and two one-core workers. Yields the master's URL and the workers' processes."""
    port = free_port()
    url = f"spark://127.0.0.1:{port}"
    environment = {**LOOPBACK, "PYSPARK_PYTHON": sys.executable, "SPARK_DAEMON_MEMORY": "512m"}
    environment["SPARK_DAEMON_JAVA_OPTS"] = "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false"

    def daemon(role, name, *arguments):
        command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
        return running([*command, "--webui-port", free_port(), *arguments], folder / f"{name}.log", environment)

    def worker(name):
        return daemon("worker.Worker", name, "--cores", 1, "--memory", "2g", "--work-dir", folder / name, url)

    with daemon("master.Master", "master", "--port", port):
        wait_for(lambda: listening(port), "the master")
        with worker("first") as first, worker("second") as second:
            wait_for(lambda: (folder / "master.log").read_text().count("Registering worker") == 2, "the workers")
            yield url, (first, second)


@contextmanager
def connect_server(folder):
    """Yields its URL."""
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    command = [SPARK_HOME / "bin/spark-submit", "--master", "local[2]"]
    command += [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with running(command, folder / "connect.log", {**LOOPBACK, "PYSPARK_PYTHON": sys.executable}, cwd=folder):
        wait_for(lambda: listening(port), "Spark Connect")
        yield f"sc://127.0.0.1:{port}"


@contextmanager
def hadoop_cluster(jars, folder):
    """Yields the folder of its client configuration."""
    opens = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "net")]
    java = Path(os.environ["JAVA_HOME"], "bin/java")
    command = [
        java,
        "-Xmx1g",
        "-XX:TieredStopAtLevel=1",
        *opens,
        "-cp",
        f"{jars}/*",
        Path(__file__).with_name("MiniHadoop.java"),
        folder,
    ]
    with running(command, folder / "hadoop.log", LOOPBACK, cwd=folder) as process:
        wait_for(lambda: (folder / "ready").exists() or process.poll() is not None, "Hadoop")
        assert process.poll() is None, (folder / "hadoop.log").read_text()[-3000:]
        yield folder / "conf"
