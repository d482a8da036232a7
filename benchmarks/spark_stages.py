"""Embeds CORPUS on MASTER after a warm-up, and prints what the Spark stages took and moved."""

import json
import logging
import sys
import time

import embsim
from embsim.progress import log
from embsim.spark.session import get_cluster


class StageTimes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "stage"):
            self.seconds[record.stage.split(": ")[-1].split()[0]] = record.seconds


def shuffled_bytes(spark) -> int:
    executors = spark._jsc.sc().statusStore().executorList(False)
    return sum(executors.apply(index).totalShuffleWrite() for index in range(executors.size()))


if __name__ == "__main__":
    master, warm_up, corpus = sys.argv[1:]
    session = get_cluster(None if master == "local" else master)
    time.sleep(0 if master == "local" else 8)  # until every executor has registered
    embsim.embed(warm_up)
    log.setLevel(logging.INFO)
    log.addHandler(times := StageTimes())
    before = shuffled_bytes(session)
    summary = embsim.embed(corpus).summary()
    spark_seconds = times.seconds["tokenising"] + times.seconds["counting"]
    measured = {
        "spark_seconds": spark_seconds,
        "svd_seconds": times.seconds["SVD"],
        "shuffled": shuffled_bytes(session) - before,
    }
    print(json.dumps({**summary, **measured}))
