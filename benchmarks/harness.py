"""Running whole commands as a user would, and measuring them."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any

import click
import psutil

from embsim.corpus.tokenised import TokenisedCorpus
from embsim.option import parse_count
from embsim.tasks.inputs import resolve

ROUNDS = 3


class Count(click.ParamType):
    """A whole number that may be written 500k, 40M or 2.7B."""

    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return parse_count(str(value)) or int(value)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    """The most memory that the command and all its descendants held together."""
    driver_peak_gb: float
    """The same for the command and its JVM alone."""
    python_peak_gb: float
    """The same for the command alone. A local Spark's JVM is its executor too."""
    worker_peak_gb: float
    """The most that any one of Spark's Python workers held."""
    stdout: str
    stderr: str

    @property
    def result(self) -> Any:
        return json.loads(self.stdout)


def run_module(module: str, *arguments: object) -> Run:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = psutil.Popen(command, stdout=stdout, stderr=stderr)
        peaks = (0, 0, 0, 0)
        while process.poll() is None:
            peaks = tuple(map(max, peaks, _resident_bytes(process)))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        run = Run(seconds, *(peak / 1e9 for peak in peaks), stdout.read(), stderr.read())
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{run.stderr[-3000:]}")
    return run


def run_embsim(*arguments: object) -> Run:
    return run_module("embsim", *arguments, "--json")


def _resident_bytes(process: psutil.Process) -> tuple[int, int, int, int]:
    """Of all processes, of the driver's two, of the command, and of the largest Python worker."""
    total = driver = own = worker = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                held = member.memory_info().rss
                total += held
                if process.pid in (member.pid, member.ppid()):
                    driver += held
                    own += held * (member.pid == process.pid)
                elif "pyspark.worker" in member.cmdline():
                    worker = max(worker, held)
    return total, driver, own, worker


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="embsim-benchmark-") as folder:
        yield Path(folder)


def report(name: str, ours: float, baseline: float) -> None:
    print(f"{name}: {ours:.2f} s against {baseline:.2f} s, {baseline / ours:.2f} times faster", flush=True)


def report_ratios(name: str, numerators: Sequence[float], denominators: Sequence[float]) -> None:
    """Each pair of times is from one round, since a machine's speed drifts."""
    ratios = sorted(map(truediv, numerators, denominators))
    spread = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    times = f"{median(numerators):.2f} s over {median(denominators):.2f} s"
    print(f"{name}: {median(ratios):.2f}, the median of {spread}; {times}", flush=True)


def cpu_seconds() -> float:
    """Of this process and all its descendants so far."""
    return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *psutil.Process().children(recursive=True)))


def open_locally(path: object) -> AbstractContextManager[TokenisedCorpus]:
    """For a benchmark that needs a step's intermediate result."""
    [source] = resolve([path], {"engine": "local", "preset": "paper"})
    return source.tokenised()
