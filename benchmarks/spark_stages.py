"""Embeds CORPUS after a warm-up, and prints what the Spark stages took and moved."""

import json
import logging
import time
from statistics import fmean

import click
import psutil
from pyspark import SparkContext

import embsim
from benchmarks.harness import cpu_seconds
from embsim.engines.spark.session import get_cluster
from embsim.progress import log


class StageTimes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: dict[str, float] = {}
        self.cpu_at_end: dict[str, float] = {}
        self.jvm_cpu_at_end: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "stage"):
            name = record.stage.split(": ")[-1].split()[0]
            self.seconds[name], self.cpu_at_end[name] = record.seconds, cpu_seconds()
            self.jvm_cpu_at_end[name] = jvm_cpu_seconds()


def jvm_cpu_seconds() -> float:
    descendants = psutil.Process().children(recursive=True)
    return sum(sum(each.cpu_times()[:2]) for each in descendants if each.name() == "java")


def listed(sequence) -> list:
    return [sequence.apply(index) for index in range(sequence.size())]


def shuffles(context: SparkContext) -> list[list[int]]:
    """For each shuffle so far, the bytes that each of its reducers read, by Spark's own metrics."""
    store = context._jsc.sc().statusStore()
    stages = sorted({stage for job in listed(store.jobsList(None)) for stage in listed(job.stageIds())})
    tasks = [
        [task.taskMetrics().get().shuffleReadMetrics() for task in listed(store.taskList(stage, 0, 10**6))]
        for stage in stages
    ]
    read = [[task.localBytesRead() + task.remoteBytesRead() for task in stage] for stage in tasks]
    return list(filter(any, read))


def start_executors(count: int) -> SparkContext:
    context = get_cluster(f"local-cluster[{count},1,1024]")
    while context._jsc.sc().getExecutorMemoryStatus().size() <= count:  # the driver is listed too
        time.sleep(0.2)
    return context


@click.command(help=__doc__)
@click.argument("warm_up")
@click.argument("corpus")
@click.option("--executors", type=int, help="Of one core each, in processes of their own.")
@click.option("--engine", default="spark")
def main(warm_up: str, corpus: str, executors: int | None, engine: str) -> None:
    context = None if engine == "local" else start_executors(executors) if executors else get_cluster()
    embsim.embed(warm_up, preset="paper", engine=engine)
    earlier = len(shuffles(context)) if context else 0
    log.setLevel(logging.DEBUG)
    log.addHandler(times := StageTimes())
    cpu_before, jvm_cpu_before = cpu_seconds(), jvm_cpu_seconds()
    summary = embsim.embed(corpus, preset="paper", engine=engine).summary()
    measured = {
        "spark_seconds": times.seconds["tokenising"] + times.seconds["counting"],
        "cpu_seconds": times.cpu_at_end["counting"] - cpu_before,
        "jvm_cpu_seconds": times.jvm_cpu_at_end["counting"] - jvm_cpu_before,
        "svd_seconds": times.seconds["SVD"],
    }
    if read := context and shuffles(context)[earlier:]:
        last = read[-1]
        measured |= {
            "shuffled_gb": sum(map(sum, read)) / 1e9,
            "row_blocks": len(last),
            "heaviest": max(last) / fmean(last),
        }
    print(json.dumps({**summary, **measured}))


if __name__ == "__main__":
    main()
