"""Finding a Java that suits the installed Spark. Run as a module, it exits with 0 if there is one."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError
from importlib.metadata import version as installed_version
from pathlib import Path

from embsim.errors import EmbsimError

_USUAL_FOLDERS = (
    "/usr/lib/jvm/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "/opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
    "/usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
)


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def in_a_container(settings: Mapping[str, str]) -> bool:
    """Tell whether the driver runs in cluster mode. In its pod, Kubernetes submits it again as a client."""
    return settings.get("spark.submit.deployMode") == "cluster" or "spark.kubernetes.submitInDriver" in settings


def suitable_versions(spark_version: str) -> tuple[int, ...]:
    release = tuple(int(part) for part in spark_version.split(".")[:2])
    if release < (4, 0):
        return (8, 11, 17)  # its Arrow cannot allocate memory on Java 21
    return (17, 21) if release < (4, 2) else (17, 21, 25)


def java_version(home: Path) -> int | None:
    try:
        release = home / "release"
        if release.exists():
            text = release.read_text()
        else:
            text = subprocess.run([home / "bin/java", "-version"], capture_output=True, text=True).stderr
    except OSError:
        return None
    match = re.search(r'(?:JAVA_VERSION=|version )"(?:1\.)?(\d+)', text)
    return int(match[1]) if match else None


def find_java(spark_version: str) -> Path:
    """Return JAVA_HOME or the PATH's Java if it suits, or else any other installed one that does."""
    wanted = suitable_versions(spark_version)
    seen = set()
    for home in _candidates():
        version = java_version(home) if any(home.glob("bin/java*")) else None
        if version in wanted:
            return home
        if version:
            seen.add(version)
    outcome = f"only Java {', '.join(map(str, sorted(seen)))} was found" if seen else "none was found"
    raise EmbsimError(
        f"Spark {spark_version} needs Java {' or '.join(map(str, wanted))}, and {outcome}. "
        f"Run `{_install_command()}`, or set JAVA_HOME."
    )


def has_java() -> bool:
    """Tell whether the installed Spark could start, without importing pyspark."""
    with suppress(EmbsimError, PackageNotFoundError):
        return bool(find_java(installed_version("pyspark")))
    return False


def _install_command() -> str:
    commands = {
        "brew": "brew install openjdk@17",
        "apt-get": "sudo apt-get install default-jre-headless",
        "dnf": "sudo dnf install java-17-openjdk-headless",
        "winget": "winget install EclipseAdoptium.Temurin.17.JRE",
    }
    available = (command for tool, command in commands.items() if shutil.which(tool))
    return next(available, "conda install -c conda-forge openjdk=17")


def _candidates() -> Iterator[Path]:
    if os.environ.get("JAVA_HOME"):
        yield Path(os.environ["JAVA_HOME"])
    program = shutil.which("java")
    if program:
        yield Path(program).resolve().parents[1]
    yield Path(sys.prefix, "java/lib/jvm")  # where `make` puts one
    for pattern in _USUAL_FOLDERS:
        yield from map(Path, sorted(glob.glob(pattern)))


if __name__ == "__main__":
    import pyspark

    try:
        print(find_java(pyspark.__version__))
    except EmbsimError as error:
        sys.exit(str(error))
