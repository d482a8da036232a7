"""Real servers on loopback, each started for a test session and stopped after it."""

import os
import re
import select
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

SPARK_HOME = Path(pyspark.__file__).parent
ROOT = Path(__file__).parents[2]
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_HOME": str(SPARK_HOME)}
QUICK_COMPILER = "-XX:TieredStopAtLevel=1"
QUICK = f"{QUICK_COMPILER} -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
ON_LOOPBACK = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
SMALL_WORKERS = {
    **ON_LOOPBACK,
    "spark.executor.memory": "1g",
    "spark.executor.cores": 1,
    "spark.executor.instances": 2,
    # These go through SPARK_OPTIONS, which is split at spaces.
    "spark.driver.extraJavaOptions": QUICK_COMPILER,
    "spark.executor.extraJavaOptions": QUICK_COMPILER,
}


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
            "MINIO_KMS_SECRET_KEY": "our-key:" + "A" * 43 + "=",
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
    environment["SPARK_DAEMON_JAVA_OPTS"] = f"{QUICK} -Dspark.master.rest.enabled=false"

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
        "spark.driver.extraJavaOptions": QUICK,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    command = [SPARK_HOME / "bin/spark-submit", "--master", "local[2]"]
    command += as_options(settings)
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with running(command, folder / "connect.log", {**LOOPBACK, "PYSPARK_PYTHON": sys.executable}, cwd=folder):
        wait_for(lambda: listening(port), "Spark Connect")
        yield f"sc://127.0.0.1:{port}"


@contextmanager
def hadoop_cluster(tools, folder, security):
    """See MiniHadoop.java."""
    packages = ("java.base/java.lang", "java.base/java.net", "java.security.jgss/sun.security.krb5")
    command = [Path(os.environ["JAVA_HOME"], "bin/java"), "-Xmx1g", *QUICK.split()]
    command += [*(f"--add-opens={each}=ALL-UNNAMED" for each in packages), "-cp", f"{tools}/hadoop/*"]
    command += [Path(__file__).with_name("MiniHadoop.java"), folder, security, tools / "environment.tar.gz"]
    with running(command, folder / "hadoop.log", LOOPBACK, cwd=folder) as process:
        wait_for(lambda: (folder / "ready").exists() or process.poll() is not None, "Hadoop")
        assert process.poll() is None, (folder / "hadoop.log").read_text()[-3000:]
        yield process


@contextmanager
def recording_proxy(port):
    """Yields its URL, and the heads of the requests that passed through it to the port."""
    heads = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                while data := (source := select.select([self.request, server], [], [])[0][0]).recv(1 << 16):
                    if source is self.request and re.match(rb"[A-Z]+ /", data):
                        heads.append(data.split(b"\r\n\r\n")[0].decode().lower())
                    (server if source is self.request else self.request).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}", heads
        proxy.shutdown()


def submit(target, *arguments, options=(), **environment):
    """Through deploy/submit.sh, with none of the test's own Python on the path."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYSPARK_PYTHON")}
    environment = {**inherited, **LOOPBACK, "SPARK_OPTIONS": " ".join(map(str, options)), **environment}
    command = [ROOT / "deploy/submit.sh", target, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


def as_options(settings):
    return [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
