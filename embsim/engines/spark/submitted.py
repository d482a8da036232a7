"""Running under spark-submit."""

import base64
import io
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from embsim.engines.spark.java import in_a_container, under_spark_submit

_VARIABLE_PREFIX = "spark.embsim.secret.variable."


@contextmanager
def submitted_job() -> Iterator[None]:
    """Under spark-submit, take on its settings, and stop Spark on leaving. Elsewhere, do nothing."""
    if not under_spark_submit():
        yield
        return
    from pyspark import SparkConf, SparkContext

    from embsim.engines.spark.hadoop_access import adopt_hadoop_settings
    from embsim.engines.spark.session import get_cluster

    SparkContext._ensure_initialized()  # connects to the JVM that started us; starts nothing
    # spark-submit merges Python's two streams, and standard output must hold results alone.
    sys.stderr = _JavaStderr()
    settings = dict(SparkConf().getAll())
    if in_a_container(settings):
        _take_launch_settings(settings)
        get_cluster()  # YARN fails an application that never registers, even one with nothing to do
    adopt_hadoop_settings()
    try:
        yield
    finally:
        if SparkContext._active_spark_context:
            SparkContext._active_spark_context.stop()


def _take_launch_settings(settings: Mapping[str, str]) -> None:
    """Apply what deploy/settings.sh sent from the submitting machine. Spark hides settings that are called secret."""
    for name, value in settings.items():
        if name.startswith(_VARIABLE_PREFIX):
            os.environ[name.removeprefix(_VARIABLE_PREFIX)] = os.fsdecode(base64.b64decode(value))
    os.environ.setdefault("EMBSIM_UNSET", "")
    on_kubernetes = "spark.kubernetes.submitInDriver" in settings
    os.environ["EMBSIM_DISPOSABLE"] = "/" if on_kubernetes else os.getcwd()
    study = settings.get("spark.embsim.secret.study")
    if study:
        file, content = map(base64.b64decode, study.split(":"))
        os.chdir(tempfile.mkdtemp())
        Path(os.fsdecode(file)).write_bytes(content)


class _JavaStderr(io.TextIOBase):
    def __init__(self) -> None:
        from pyspark import SparkContext

        self._stream = SparkContext._jvm.System.err  # type: ignore[union-attr]

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError("text only")  # how click tells text streams from binary ones
        self._stream.print(text)
        return len(text)
