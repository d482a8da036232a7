from types import SimpleNamespace

import pytest

from embsim import machine
from embsim.engines.spark.engine import SparkEngine
from embsim.engines.spark.resources import expected_cores, python_memory, task_memory
from tests.samples import write_lines


def settings(text):
    return dict(f"spark.{each}".split("=") for each in f"master=yarn {text}".split())


@pytest.mark.parametrize(
    ("given", "cores"),
    [
        ("executor.cores=4 executor.instances=3", 12),
        ("executor.cores=4 dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=10", 40),
        ("executor.cores=4 dynamicAllocation.enabled=true", 200),
        ("master=local[2] dynamicAllocation.enabled=true", 1),
    ],
)
def test_work_is_planned_for_the_cores_to_come(given, cores):
    assert expected_cores(settings(given)) == cores


@pytest.mark.parametrize(
    ("given", "megabytes"),
    [
        ("submit.deployMode=cluster driver.memoryOverhead=3072 driver.memoryOverheadFactor=0.1", 3072),
        ("submit.deployMode=cluster driver.memory=10G driver.memoryOverheadFactor=0.5", 5120),
        ("submit.deployMode=cluster", 896),
        ("kubernetes.submitInDriver=true driver.memory=5g kubernetes.memoryOverheadFactor=0.4", 2048),
        ("submit.deployMode=client driver.memoryOverhead=1g", None),
    ],
)
def test_the_drivers_python_lives_in_the_overhead(given, megabytes):
    assert python_memory(settings(given)) == (megabytes and megabytes << 20)


@pytest.mark.parametrize(
    ("given", "megabytes"),
    [
        ("master=yarn executor.cores=4 executor.memoryOverhead=5g", 1280),
        ("master=yarn", 384),
        ("master=k8s://host executor.memory=10g executor.cores=4 task.cpus=2 executor.memoryOverheadFactor=0.5", 2560),
        ("master=spark://host executor.cores=2 executor.pyspark.memory=4g", 2048),
        ("master=spark://host", None),
    ],
)
def test_a_tasks_python_shares_its_executors_overhead(given, megabytes):
    assert task_memory(settings(given)) == (megabytes and megabytes << 20)


def test_shuffle_partitions_may_be_auto():
    assert SparkEngine(SimpleNamespace(conf={"spark.sql.shuffle.partitions": "auto"})).cores == 200


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/yarn/job", {"yarn/memory.max": "5000", "yarn/job/memory.max": "max", "yarn/job/cpu.max": "500 1000"}),
        (
            "4:memory:/yarn/job\n3:cpu,cpuacct:/job",
            {"memory/yarn/job/memory.limit_in_bytes": "5000", "cpu/job/cpu.cfs_quota_us": "500"}
            | {"cpu/job/cpu.cfs_period_us": "1000", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"},
        ),
    ],
)
def test_limits_of_nested_control_groups(tmp_path, monkeypatch, own, files):
    for name, content in files.items():
        write_lines(tmp_path / name, [content])
    monkeypatch.setattr(machine, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "_PROCESS_CGROUPS", write_lines(tmp_path / "own", [own]))
    assert (machine.memory_bytes(), machine.cores()) == (5000, 1)
