"""PySpark's daemon for a local Spark, started with the installed pyspark in place of its zip.

A zip holds no bytecode, so it is compiled at each start, and its index is read again for each task. The workers are
forks of the daemon, so what they all need is imported here, once.
"""

import gc
import runpy
import sys
from importlib import import_module
from importlib.machinery import PathFinder

if __name__ == "__main__":
    archives = [entry for entry in sys.path if entry.endswith(("pyspark.zip", "-src.zip", ".jar"))]
    others = [entry for entry in sys.path if entry not in archives]
    if all(PathFinder.find_spec(name, others) for name in ("pyspark", "py4j")):
        sys.path[:] = others
        sys.path_importer_cache.clear()
    gc.disable()
    import_module("pandas")  # Arrow would, in each worker
    import_module("embsim.corpus.tokenised")
    import_module("embsim.corpus.hashing").hash_of("")  # numba sets itself up for the first kernel that it loads
    gc.freeze()
    gc.enable()
    runpy.run_module("pyspark.daemon", run_name="__main__")
