"""Kernels that are loaded from disk, in processes that have never compiled one."""

import os
import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from embsim.compiled import kernel

@kernel
def logs_of_positives(values):
    found = []
    scratch = np.zeros(len(values))
    for place, value in enumerate(values):
        if value > 0:
            scratch[place] = np.log(value)
            found.append((place, scratch[place]))
    return found

for dtype in sys.argv[1:]:
    print(logs_of_positives(np.array([0, 1], dtype)), sum(logs_of_positives.stats.cache_hits.values()))
"""


def test_a_stored_kernel_runs_and_another_can_be_compiled_after_it(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*dtypes):
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, tmp_path / "program.py", *dtypes]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    assert run("int64") == ["[(1, 0.0)] 0"]
    assert run("int64", "float32") == ["[(1, 0.0)] 1", "[(1, 0.0)] 1"]
