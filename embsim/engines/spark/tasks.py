"""Running steps as Spark tasks, and reducing their failures to the cause and, for the usual ones, the cure."""

import gc
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.errors import PySparkException

from embsim.engines.blocks import Blocks
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.access import adopt
from embsim.io.stores.hadoop import access_for_tasks
from embsim.io.stores.locations import without_secrets

_CURES = {
    r"PYTHON_VERSION_MISMATCH|Python in worker has different version": (
        "The driver and the executors run different Pythons. Point PYSPARK_PYTHON at the same environment for both."
    ),
    r"sun\.misc\.Unsafe or java\.nio\.DirectByteBuffer": (
        "This Spark's Arrow does not work on this Java. Use Java 17 with Spark 3.5, or move to Spark 4."
    ),
    r"NOT_SUPPORTED_WITH_SERVERLESS": (
        "embsim needs Spark's cache, which Databricks serverless forbids. Use classic compute, or give files or "
        "a pandas frame with `engine='local'`."
    ),
    r"No module named": (
        "The executors' Python lacks a package. Ship the environment with deploy/pack-environment.sh and --archives."
    ),
    r"Cannot run program": "The executors cannot start Python. Set PYSPARK_PYTHON to a path that exists on them.",
    r"spark\.driver\.maxResultSize": "Raise spark.driver.maxResultSize, or `min_count`.",
    r"OutOfMemoryError|SparkContext was shut down|exceeding (physical )?memory|exited unexpectedly": (
        "Memory may have run out. See the settings in conf/spark-defaults.conf."
    ),
}


def as_task(routed: Blocks[tuple[int, Any]]) -> Callable[[Any], Iterator[tuple[int, Any]]]:
    """Return the steps as a function that runs on an executor, with the driver's access to stores."""
    read = routed.read  # the closure must hold neither the source nor the engine
    access = access_for_tasks()

    def task(partition: Any) -> Iterator[tuple[int, Any]]:
        adopt(access)
        try:
            yield from read(partition)
        except InputError as error:
            # Bad input travels to the driver as data: retries cannot cure it, and its message stays whole.
            yield 0, error
        _freeze_imports(len(sys.modules))

    return task


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise EmbsimError(explain(str(error))) from error


def explain(failure: str) -> str:
    lines = [line.strip() for line in failure.splitlines() if not line.startswith(("\t", "    "))]
    context = SparkContext._active_spark_context
    for pattern, cure in _CURES.items():
        cause = next((line for line in lines if re.search(pattern, line)), None)
        if cause:
            if "Python" in cure and context and str(context.master).startswith("local"):
                cure = f"Spark's workers run another Python. Set PYSPARK_PYTHON={sys.executable} before Spark starts."
            return f"A Spark job failed: {without_secrets(cause)[-400:]}\n{cure}"
    cause = next((line for line in reversed(lines) if re.search("Error|Exception", line)), failure)
    return f"A Spark job failed: {without_secrets(cause)[:600]}\nSet EMBSIM_DEBUG=1 to see all of it."


@cache
def _freeze_imports(_modules: int) -> None:
    """A worker collects garbage after every task, and walking numba's objects took an eighth of its time."""
    gc.collect()
    gc.freeze()
