"""Checks of the driver, the executors and the stores, before a night is lost to them."""

import json
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import click

from embsim.engines.spark.java import find_java, java_version, suitable_versions, under_spark_submit
from embsim.errors import EmbsimError
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.options import MasterOptions
from embsim.report.view import View, paragraph
from embsim.tasks.command import task_command
from embsim.tasks.results import Result

_ON_EXECUTORS = ("embsim", "numpy", "scipy", "numba", "pyarrow", "pandas", "fsspec")


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


class ChecksView(View):
    def terminal(self) -> list[str]:
        lines = (
            f"{'ok  ' if check['ok'] else 'FAIL'}  {check['name']}: {' '.join(check['detail'].split())}"
            for check in self.result["checks"]
        )
        return [paragraph(lines)]


@dataclass(frozen=True)
class Checks(Result):
    command = "doctor"
    view_type = ChecksView

    ok: bool
    checks: list[Check]

    def _exit_status(self) -> int:
        return 0 if self.ok else 1


@task_command(MasterOptions)
@click.argument("urls", metavar="[URL ...]", nargs=-1)
@click.option("--store", "stores", metavar="URL", multiple=True, help="Check that this can be written to.")
def command(urls: Sequence[str], stores: Sequence[str], master: str | None = None) -> Checks:
    checks = list(examine(urls, stores, master))
    return Checks(all(check.ok for check in checks), checks)


def examine(urls: Sequence[str], stores: Sequence[str], master: str | None) -> Iterator[Check]:
    locations = [Location.of(url) for url in urls]
    yield from (_check(f"driver reads {location}", _read, location) for location in locations)
    yield from (_check(f"driver writes {store}", _write, store) for store in map(Location.of, stores))
    if not find_spec("pyspark"):
        yield Check("Spark", False, "pyspark is not installed. Run `pip install pyspark`, or use spark-submit.")
        return
    try:
        yield from _examine_spark(locations, master)
    except EmbsimError as error:
        yield Check("Spark", False, str(error))


def _examine_spark(locations: Sequence[Location], master: str | None) -> Iterator[Check]:
    from embsim.engines.spark.engine import SparkEngine
    from embsim.engines.spark.probes import check_on_executor, executor_versions, version_reader
    from embsim.engines.spark.session import get_cluster

    on_driver = json.loads(version_reader((*_ON_EXECUTORS, "gensim", "pyspark"))())
    yield Check("driver", "missing" not in str(on_driver), _listed(on_driver))
    if not under_spark_submit() and "SPARK_REMOTE" not in os.environ:
        home = find_java(on_driver["pyspark"])
        yield Check("driver's Java", True, f"{java_version(home)} in {home}")
    engine = SparkEngine(get_cluster(master))
    spark = engine.session
    for on_executor in executor_versions(engine, _ON_EXECUTORS):
        problems = [
            f"{name} differs from the driver's" for name in _ON_EXECUTORS if on_executor[name] != on_driver[name]
        ]
        wanted = suitable_versions(spark.version)
        if int(on_executor["Java"].removeprefix("1.")) not in wanted:
            problems.append(f"Spark {spark.version}'s Arrow needs Java {' or '.join(map(str, wanted))}")
        cure = f": {'; '.join(problems)}. Give every node the same environment." if problems else ""
        yield Check("executors", not problems, _listed(on_executor) + cure)
    answers = check_on_executor(engine, _read, locations)
    yield Check("Arrow between Spark and Python", True, "works")
    for location, answer in zip(locations, answers, strict=True):
        yield Check(f"executors read {location}", isinstance(answer, str), str(answer))


def _listed(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _check(name: str, attempt: Callable[[Location], str], location: Location) -> Check:
    try:
        return Check(name, True, attempt(location))
    except EmbsimError as error:
        return Check(name, False, str(error))


def _read(location: Location) -> str:
    files = list_files(location)
    with files[0].location.open() as stream:
        stream.read(1)
    return f"{len(files):,} files, {sum(file.size for file in files):,} bytes"


def _write(folder: Location) -> str:
    probe = folder / f".embsim-doctor-{uuid.uuid4().hex}"
    probe.write(b"probe")
    probe.read()
    probe.remove()
    return "wrote, read and removed a file"
