"""The cores and the memory that Spark's settings promise to embsim's Python."""

import re
from collections.abc import Mapping

from embsim.engines.spark.java import in_a_container

UNKNOWN_CORES = 200  # Spark's own guess, as its number of shuffle partitions
USUAL_PYTHON_BYTES = 1 << 30
_MOST_DYNAMIC_CORES = 1000
_UNIT_BYTES = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, "b": 1, "": 1 << 20}


def expected_cores(settings: Mapping[str, str]) -> int:
    """Count the cores to come. Executors may still be starting, and dynamic allocation adds them only if tasks wait."""
    if settings.get("spark.master", "local").startswith("local") or "spark.default.parallelism" in settings:
        return 1
    asked = _slots(settings) * int(settings.get("spark.executor.instances", 1))
    if settings.get("spark.dynamicAllocation.enabled", "").lower() != "true":
        return asked
    most = _slots(settings) * int(settings.get("spark.dynamicAllocation.maxExecutors", 0))
    return max(asked, most if 0 < most <= _MOST_DYNAMIC_CORES else UNKNOWN_CORES)


def python_memory(settings: Mapping[str, str]) -> int | None:
    """Return the bytes for the driver's Python in cluster mode: its container's overhead, whatever the host has."""
    if not in_a_container(settings):
        return None
    overhead = _overhead(settings, "driver")
    if _asked_overhead(settings, "driver"):
        return overhead
    # Python alone outgrows Spark's smallest overhead, and gets by on heap that the JVM has not touched.
    return max(overhead, min(overhead + _heap(settings, "driver") // 2, USUAL_PYTHON_BYTES))


def task_memory(settings: Mapping[str, str]) -> int | None:
    """Return the bytes for one task's Python on an executor, or None if nothing but its machine limits them."""
    for_python = settings.get("spark.executor.pyspark.memory")
    if for_python:
        return _parse_size(for_python) // _slots(settings)
    if settings.get("spark.master", "").startswith(("yarn", "k8s")):
        return _overhead(settings, "executor") // _slots(settings)
    return None


def _slots(settings: Mapping[str, str]) -> int:
    """Return how many tasks an executor runs at once."""
    return max(1, int(settings.get("spark.executor.cores", 1)) // int(settings.get("spark.task.cpus", 1)))


def _overhead(settings: Mapping[str, str], role: str) -> int:
    """Return what the container of the driver or of an executor has beyond its JVM's heap."""
    asked = _asked_overhead(settings, role)
    if asked:
        return _parse_size(asked)
    least = _parse_size(settings.get(f"spark.{role}.minMemoryOverhead", "384m"))
    factor = settings.get(f"spark.{role}.memoryOverheadFactor") or settings.get("spark.kubernetes.memoryOverheadFactor")
    return max(least, int(float(factor or 0.1) * _heap(settings, role)))


def _asked_overhead(settings: Mapping[str, str], role: str) -> str | None:
    return settings.get(f"spark.{role}.memoryOverhead") or settings.get(f"spark.yarn.{role}.memoryOverhead")


def _heap(settings: Mapping[str, str], role: str) -> int:
    return _parse_size(settings.get(f"spark.{role}.memory", "1g"))


def _parse_size(size: str) -> int:
    match = re.fullmatch(r"(\d+)([kmgt]?b?)", size.strip().lower())
    assert match, "Spark has checked it"
    return int(match[1]) * _UNIT_BYTES[match[2][:1]]
