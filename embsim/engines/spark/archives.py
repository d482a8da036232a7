"""Sending a folder to the executors through Spark itself, so that they need no network or shared disk of their own."""

import atexit
import tarfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from pyspark import SparkContext, SparkFiles

from embsim.engines.spark.session import Cluster
from embsim.engines.spark.tasks import explaining_failures
from embsim.scratch import temporary_folder

_shipped: WeakKeyDictionary[Cluster, set[str]] = WeakKeyDictionary()
_shipping = threading.Lock()


def ship_archive(cluster: Cluster, folder: Path, files: Sequence[str], name: str) -> Callable[[], str]:
    """Spark unpacks the archive once on each executor, also on those that start later."""
    with _shipping, explaining_failures():
        if name not in _shipped.setdefault(cluster, set()):
            until_exit = ExitStack()
            atexit.register(until_exit.close)
            archive = Path(until_exit.enter_context(temporary_folder()), f"{name}.tar")
            with tarfile.open(archive, "w", dereference=True) as packed:
                for file in files:
                    packed.add(folder / file, file)
            if isinstance(cluster, SparkContext):
                cluster.addArchive(f"{archive.as_uri()}#{name}")
            else:
                cluster.addArtifacts(f"{archive}#{name}", archive=True)
            _shipped[cluster].add(name)
    return partial(_unpacked, name)


def _unpacked(name: str) -> str:
    return SparkFiles.get(name)
