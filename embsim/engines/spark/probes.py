"""What `embsim doctor` asks of the executors."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.sql import functions

from embsim.engines.spark.engine import SparkEngine
from embsim.engines.spark.tasks import explaining_failures
from embsim.errors import EmbsimError
from embsim.io.stores.locations import Location

_MOST_PROBES = 64


def version_reader(packages: Sequence[str]) -> Callable[..., str]:
    """Return a function that lists versions as JSON. Being nested, it travels by value and runs without embsim."""

    def read_versions(*_: Any) -> str:
        import json
        import platform
        from importlib import import_module

        versions = {"Python": platform.python_version()}
        for name in packages:
            try:
                versions[name] = import_module(name).__version__
            except Exception as error:
                versions[name] = f"missing ({error})"
        return json.dumps(versions)

    return read_versions


def executor_versions(engine: SparkEngine, packages: Sequence[str]) -> list[dict[str, str]]:
    """Return the distinct sets of versions that tasks found. Arrow is not used, for it may be what is broken."""
    tasks = min(engine.cores, _MOST_PROBES)
    python = functions.udf(version_reader(packages), "string", useArrow=False)("id")
    java = functions.expr("java_method('java.lang.System', 'getProperty', 'java.specification.version')")
    with explaining_failures():
        rows = engine.session.range(0, tasks, 1, tasks).select(python, java).collect()
    return [{**json.loads(versions), "Java": java} for versions, java in sorted(set(map(tuple, rows)))]


def check_on_executor(
    engine: SparkEngine, check: Callable[[Location], str], locations: Sequence[Location]
) -> list[Any]:
    """Return each check's answer or error. With no locations, this still sends a block through Arrow and back."""

    def attempt(location: Location) -> str | EmbsimError:
        try:
            return check(location)
        except EmbsimError as error:
            return error

    one_row = engine.session.range(0, 1, 1, 1)
    return engine.from_frame(one_row, lambda batches: [list(map(attempt, locations)) for _ in batches]).collect()[0]
