"""Which engine a job runs on. pyspark is imported only if it is chosen, or if the caller has imported it."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from embsim import machine
from embsim.engines.blocks import Engine
from embsim.engines.local import LocalEngine
from embsim.engines.spark.java import has_java, under_spark_submit
from embsim.errors import EmbsimError, InputError
from embsim.io.stores.access import Access, adopt
from embsim.settings import EngineSettings

# docs/performance.md says how these were measured.
_MEMORY_A_TEXT_BYTE = 8
_SPARK_START_SECONDS = 6
_SPARK_OVERHEAD_SECONDS_A_BYTE = 25e-9


@dataclass(frozen=True)
class Workload:
    text_bytes: int = 0
    text_bytes_at_once: int = 0
    interpreter_seconds: float = 0
    """Work that holds the GIL. Spark's processes can share it out, and threads cannot."""
    has_dataframe: bool = False


def choose_engine(settings: EngineSettings, workload: Workload) -> str:
    if settings.engine == "local" and workload.has_dataframe:
        raise InputError("A Spark DataFrame is read on Spark. Leave out `engine='local'`, or save it as Parquet.")
    if settings.engine != "auto":
        return settings.engine
    if settings.master or workload.has_dataframe or _caller_has_spark():
        return "spark"
    if _MEMORY_A_TEXT_BYTE * workload.text_bytes_at_once > machine.memory_bytes():
        if not _spark_is_installed():
            raise EmbsimError(
                f"About {workload.text_bytes_at_once / 1e9:.1f} GB of text may not fit in this machine's memory, and "
                "Spark or its Java is missing. Run `embsim doctor` to see which, or try `engine='local'` all the same."
            )
        return "spark"
    cores = machine.cores()
    overhead = _SPARK_START_SECONDS + _SPARK_OVERHEAD_SECONDS_A_BYTE * workload.text_bytes / cores
    return "spark" if workload.interpreter_seconds * (1 - 1 / cores) > overhead and _spark_is_installed() else "local"


def start_engine(settings: EngineSettings, meanwhile: Callable[[], object] = lambda: None) -> Engine:
    """Return the engine. If a JVM has to be launched, `meanwhile` runs during the wait."""
    if settings.engine == "local":
        return LocalEngine()
    if not find_spec("pyspark"):
        raise EmbsimError("Spark is not installed. Run `pip install pyspark`, use spark-submit, or `engine='local'`.")
    from embsim.engines.spark.engine import SparkEngine
    from embsim.engines.spark.session import get_cluster

    return SparkEngine(get_cluster(settings.master, meanwhile))


def adopt_spark_settings() -> None:
    """Let the Hadoop settings of the caller's Spark govern embsim's own reading and writing too."""
    if sys.modules.get("pyspark"):
        from embsim.engines.spark.hadoop_access import adopt_hadoop_settings
        from embsim.engines.spark.session import callers_jvm_is_running

        if callers_jvm_is_running():
            adopt_hadoop_settings()
        else:
            adopt(Access())


def _caller_has_spark() -> bool:
    if under_spark_submit() or "SPARK_REMOTE" in os.environ:
        return True
    if not sys.modules.get("pyspark"):
        return False
    from embsim.engines.spark.session import caller_is_active

    return caller_is_active()


def _spark_is_installed() -> bool:
    return bool(find_spec("pyspark")) and has_java()
