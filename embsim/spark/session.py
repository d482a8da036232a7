"""The Spark to run on: the caller's if there is one, or else a quiet local one sized to the machine."""

import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from embsim import machine
from embsim.errors import EmbsimError
from embsim.progress import stage
from embsim.spark.java import find_java
from embsim.spark.local import local_settings
from embsim.spark.submitted import under_spark_submit
from embsim.storage import remote

Cluster = SparkContext | SparkSession
"""A session only under Spark Connect. Elsewhere a context does the work, and starts seconds sooner."""
_starting = threading.Lock()

# Spark checks pandas's version, though no data here passes through pandas.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)


def get_cluster(master: str | None = None, meanwhile: Callable[[], object] = lambda: None) -> Cluster:
    """If a JVM has to be launched, `meanwhile` runs during the wait."""
    with _starting:
        try:
            return cluster_of(SparkSession.active())
        except PySparkException:
            pass
        if SparkContext._active_spark_context:
            return SparkContext._active_spark_context
        with stage("Starting Spark"):
            return _start(master, meanwhile)


def get_session(master: str | None = None) -> SparkSession:
    cluster = get_cluster(master)
    return SparkSession.Builder().getOrCreate() if isinstance(cluster, SparkContext) else cluster


def cluster_of(session: SparkSession) -> Cluster:
    try:
        return session.sparkContext
    except (PySparkException, NotImplementedError):
        return session


def cores_of(cluster: Cluster) -> int:
    if not isinstance(cluster, SparkContext):  # Spark Connect does not tell
        return int(cluster.conf.get("spark.sql.shuffle.partitions", None) or 200)
    # Executors may still be starting, so what was asked for counts too.
    asked = [int(cluster.getConf().get(f"spark.executor.{key}", "1")) for key in ("instances", "cores")]
    return max(cluster.defaultParallelism, 1 if str(cluster.master).startswith("local") else asked[0] * asked[1])


def adopt_hadoop_settings() -> None:
    """Let `spark.hadoop.*` settings, such as an S3 endpoint, govern embsim's own reading and writing too."""
    context = SparkContext._active_spark_context
    if context or SparkContext._jvm:
        settings = (context.getConf() if context else SparkConf()).getAll()
        prefix = "spark.hadoop."
        remote.adopt({name.removeprefix(prefix): value for name, value in settings if name.startswith(prefix)})


def _start(master: str | None, meanwhile: Callable[[], object]) -> Cluster:
    # Under Spark Connect or spark-submit, every setting is the user's.
    if "SPARK_REMOTE" in os.environ:
        return SparkSession.Builder().getOrCreate()
    if under_spark_submit():
        return SparkContext.getOrCreate()
    if master and master.startswith("sc://"):
        return SparkSession.Builder().remote(master).getOrCreate()
    return _launch(master or f"local[{machine.cores()}]", meanwhile)


def _launch(master: str, meanwhile: Callable[[], object]) -> SparkContext:
    os.environ["JAVA_HOME"] = str(find_java(pyspark.__version__))
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.master": master, "spark.app.name": "embsim", "spark.ui.showConsoleProgress": "false"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= local_settings()
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    # The JVM chatters on standard error, so it gets a file, which is read only if it fails to start.
    with tempfile.TemporaryFile("w+", errors="replace") as chatter, ThreadPoolExecutor(1) as launcher:
        streams = {} if os.environ.get("EMBSIM_DEBUG") else {"stderr": chatter}
        gateway = launcher.submit(lambda: SparkContext._gateway or launch_gateway(conf, streams))
        meanwhile()
        try:
            SparkContext._ensure_initialized(gateway=gateway.result())
            return SparkContext.getOrCreate(conf)
        except Exception as error:
            chatter.seek(0)
            said = f"{chatter.read()}\n{error}".splitlines()
            causes = [line for line in said if line and not line.startswith(("\t", "WARNING"))][-3:]
            raise EmbsimError("\n".join([f"Spark did not start with master {master}.", *causes])) from error
