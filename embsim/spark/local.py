"""Settings for a Spark that embsim starts on this machine."""

from pathlib import Path

from embsim import machine

_GIB = 1 << 30
_JAVA_OPTIONS = (
    "-XX:+ExitOnOutOfMemoryError",  # or Spark may wait for ever on a thread that died
    "-XX:+UseParallelGC",
    "-Xmn256m",  # blocks die young, and reusing their pages is quicker than touching new ones
    "-XX:TieredStopAtLevel=1",  # the JVM only copies bytes, so its optimising compiler would cost more than it saves
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseTransparentHugePages",
)
# Workers keep the memory they free, for the next block needs as much and fresh pages are slow.
_MALLOC = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={_GIB}:glibc.malloc.hugetlb=1"


def local_settings() -> dict[str, str]:
    # Python does the heavy work and the cache is on disk, so the JVM needs only room for blocks in transit.
    heap = max(_GIB, min(machine.memory_bytes() // 4, _GIB + machine.cores() * _GIB // 2))
    quiet = Path(__file__).with_name("log4j2.properties").as_uri()
    java_options = " ".join([f"-Dlog4j2.configurationFile={quiet}", *_JAVA_OPTIONS])
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{heap >> 20}m",
        "spark.driver.maxResultSize": f"{heap >> 21}m",
        "spark.driver.extraJavaOptions": java_options,
        "spark.executor.extraJavaOptions": java_options,
        "spark.executorEnv.GLIBC_TUNABLES": _MALLOC,
        "spark.python.daemon.module": "embsim.spark.daemon",
        "spark.rdd.compress": "false",  # nothing crosses a network, and blocks are packed already
        "spark.shuffle.compress": "false",
        "spark.shuffle.checksum.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(machine.cores()),
    }
