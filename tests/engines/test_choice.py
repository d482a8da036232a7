import json
import subprocess
import sys

import pytest

import embsim
from embsim import EmbsimError, InputError
from embsim.engines.choice import Workload, choose_engine
from embsim.settings import EngineSettings
from tests.samples import SMALL_FLAGS, topical_lines, write_lines

GB = 10**9


@pytest.mark.parametrize(
    ("options", "workload", "cores", "expected"),
    [
        ({}, Workload(GB // 4, GB // 4, 3), 2, "local"),
        ({}, Workload(10 * GB, 10 * GB, 100), 2, "spark"),
        ({}, Workload(GB, GB, 60), 32, "spark"),
        ({}, Workload(has_dataframe=True), 2, "spark"),
        ({"master": "local[1]"}, Workload(), 2, "spark"),
        ({"engine": "local"}, Workload(10 * GB, 10 * GB, 100), 2, "local"),
    ],
)
def test_auto_takes_spark_where_it_is_needed_or_quicker(monkeypatch, options, workload, cores, expected):
    monkeypatch.setattr("embsim.machine.memory_bytes", lambda: 16 * GB)
    monkeypatch.setattr("embsim.machine.cores", lambda: cores)
    assert choose_engine(EngineSettings(**options), workload) == expected


def test_too_much_text_without_java_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr("embsim.engines.choice.has_java", lambda: False)
    with pytest.raises(EmbsimError, match="may not fit"):
        choose_engine(EngineSettings(), Workload(10**15, 10**15))


def test_a_dataframe_cannot_be_read_in_process(spark):
    with pytest.raises(InputError, match="is read on Spark"):
        embsim.embed(spark.createDataFrame([("some text",)], "text string"), engine="local")


def test_small_input_needs_neither_java_nor_pyspark(tmp_path):
    code = "import sys; sys.modules['pyspark'] = None; import embsim.cli; embsim.cli.main()"
    paths = [write_lines(tmp_path / f"{seed}.txt", topical_lines(300, seed)) for seed in range(2)]
    command = [sys.executable, "-c", code, "test", *paths, "--permutations", "2", "--json", *map(str, SMALL_FLAGS)]
    assert json.loads(subprocess.check_output(command, env={"PATH": ""}))["engine"] == "local"


def test_the_callers_session_is_noticed(spark):
    from embsim.engines.spark.session import caller_is_active

    assert caller_is_active()
