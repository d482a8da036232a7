"""Any Hadoop file system as an fsspec one, through a JVM.

A driver uses Spark's own. Python workers cannot reach their executor's, and libhdfs is often missing, so each starts a
small helper JVM with the class path of its Spark, and thereby the cluster's connectors. So does a driver without Spark.
"""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from typing import Any

import psutil
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

from embsim.errors import EmbsimError, InputError
from embsim.io.stores.access import Access, current_access
from embsim.io.stores.permissions import FOR_OWNER
from embsim.scratch import draft_name, temporary_path

# These options say where Kerberos's settings, the trust store and the proxy are.
_INHERITED_OPTION = re.compile(
    r"--add-(opens|exports)=|-D(java\.security\.(?!manager)|java\.net|javax\.|sun\.security|https?\.|aws\.)"
)
_HELPER_OPTIONS = "-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xlog:disable -XX:+IgnoreUnrecognizedVMOptions"
_RENAMES_ATOMICALLY = ("hdfs:", "viewfs:")
_TOKEN_RENEWAL_SECONDS = 3600  # tokens last a day
_COPY_BYTES = 1 << 16
_lock = threading.Lock()
_connected: dict[tuple[Any, ...], "HadoopFileSystem"] = {}


def hadoop_filesystem(root: str, access: Access, cure: str) -> "HadoopFileSystem":
    """Connect to `root`, a URL without its path. `cure` is what to say if Hadoop does not know the scheme."""
    key = root, access.user, access.jars, bool(access.spark_jvm), *sorted(access.settings.items())
    with _lock:
        try:
            with _as_os_errors():
                if key not in _connected:
                    _connected[key] = _connect(root, access)
                _connected[key].add_tokens(access.tokens)
                return _connected[key]
        except (ImportError, OSError) as error:
            raise InputError(f"Cannot open {root.split('://')[0]}:// URLs ({error}). {cure}") from None


def access_for_tasks() -> Access:
    """Return the driver's access, for executors. It lists each file before they read it, so it knows their stores."""
    access = replace(current_access(), spark_jvm=None)
    with _lock:
        used = list(_connected.values())
    if not used:
        return access
    in_latest_jvm = [filesystem for filesystem in used if filesystem._gateway is used[-1]._gateway]
    try:
        with _as_os_errors():
            user, tokens = used[-1].user_and_tokens(in_latest_jvm)
    except OSError as error:
        raise EmbsimError(f"Hadoop gave no tokens for the executors ({error}). Run kinit, or use --keytab.") from None
    return replace(access, user=user, tokens=tokens)


class HadoopFileSystem(AbstractFileSystem):
    cachable = False
    __hash__ = object.__hash__
    __eq__ = object.__eq__
    root_marker = "/"

    def __init__(self, gateway: Any, root: str, configuration: Any) -> None:
        super().__init__()
        self._gateway = gateway
        self._jvm = gateway.jvm
        self._root = root
        self._filesystem = self._jvm.org.apache.hadoop.fs.Path(root + "/").getFileSystem(configuration)
        self._tokens = b""

    def user_and_tokens(self, filesystems: "Iterable[HadoopFileSystem]") -> tuple[str, bytes]:
        """Return the user and Spark's tokens. With a Kerberos login, add any that these file systems lack."""
        user = self._jvm.org.apache.hadoop.security.UserGroupInformation.getCurrentUser()
        credentials = user.getCredentials()
        if user.hasKerberosCredentials():
            for filesystem in filesystems:
                credentials.mergeAll(_missing_tokens(filesystem, int(time.time() / _TOKEN_RENEWAL_SECONDS)))
        stream = self._jvm.java.io.ByteArrayOutputStream()
        credentials.writeTokenStorageToStream(self._jvm.java.io.DataOutputStream(stream))
        return user.getUserName(), bytes(stream.toByteArray())

    def add_tokens(self, tokens: bytes) -> None:
        if tokens and tokens != self._tokens:
            security = self._jvm.org.apache.hadoop.security
            credentials = security.Credentials()
            stream = self._jvm.java.io.ByteArrayInputStream(tokens)
            credentials.readTokenStorageStream(self._jvm.java.io.DataInputStream(stream))
            security.UserGroupInformation.getCurrentUser().addCredentials(credentials)
            self._tokens = tokens

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        with _as_os_errors():
            return self._describe(path, self._filesystem.getFileStatus(self._path(path)))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        entries = [self.info(path)]
        if entries[0]["type"] == "directory":
            folder = path.rstrip("/")
            with _as_os_errors():
                statuses = self._filesystem.listStatus(self._path(path))
                entries = [self._describe(f"{folder}/{status.getPath().getName()}", status) for status in statuses]
        return entries if detail else [entry["name"] for entry in entries]

    def cat_file(self, path: str, start: int = 0, end: int | None = None, **_: Any) -> bytes:
        """Read through a local file, which is many times faster than py4j's text protocol."""
        size = (self.size(path) if end is None else end) - start
        private = partial(os.open, mode=FOR_OWNER)
        with temporary_path(tempfile.gettempdir()) as here, open(here, "w+b", opener=private) as copy, _as_os_errors():
            stream = self._filesystem.open(self._path(path))
            stream.seek(start)
            sink = self._jvm.java.io.BufferedOutputStream(self._jvm.java.io.FileOutputStream(copy.name), _COPY_BYTES)
            # Given the size itself, copyBytes would copy everything: py4j sends small numbers as ints, not longs.
            limited = self._jvm.org.apache.hadoop.util.LimitInputStream(stream, size)
            self._jvm.org.apache.hadoop.io.IOUtils.copyBytes(limited, sink, _COPY_BYTES, True)
            return copy.read()

    def put_file(self, lpath: str, rpath: str, **_: Any) -> None:
        """HDFS shows a file while it grows, so there it is written under a hidden name first."""
        hadoop = self._jvm.org.apache.hadoop.fs
        renames = self._root.startswith(_RENAMES_ATOMICALLY)
        draft = f"{self._parent(rpath)}/{draft_name()}" if renames else rpath
        with _as_os_errors():
            self._filesystem.copyFromLocalFile(False, True, hadoop.Path("file://" + lpath), self._path(draft))
            if renames:
                overwrite = self._gateway.new_array(getattr(hadoop, "Options$Rename"), 1)
                overwrite[0] = getattr(hadoop, "Options$Rename").OVERWRITE
                context = hadoop.FileContext.getFileContext(self._filesystem.getUri(), self._filesystem.getConf())
                context.rename(self._path(draft), self._path(rpath), overwrite)

    def rm_file(self, path: str) -> None:
        with _as_os_errors():
            self._filesystem.delete(self._path(path), False)

    rmdir = rm_file

    def _open(self, path: str, mode: str = "rb", block_size: int | None = None, **_: Any) -> "_HadoopFile":
        return _HadoopFile(self, path, mode, block_size)

    def _path(self, path: str) -> Any:
        return self._filesystem.makeQualified(self._jvm.org.apache.hadoop.fs.Path(self._root + path))

    @staticmethod
    def _describe(name: str, status: Any) -> dict[str, Any]:
        kind = "directory" if status.isDirectory() else "file"
        return {"name": name, "type": kind, "size": status.getLen(), "mtime": status.getModificationTime() / 1000}


class _HadoopFile(AbstractBufferedFile):
    def _fetch_range(self, start: int, end: int) -> bytes:
        return self.fs.cat_file(self.path, start, end)


def _connect(root: str, access: Access) -> "HadoopFileSystem":
    if access.spark_jvm:
        gateway, configuration = access.spark_jvm()
        return HadoopFileSystem(gateway, root, configuration)
    gateway = _helper_jvm(access.user, access.jars, tuple(sorted(access.variables.items())))[0]
    configuration = gateway.jvm.org.apache.hadoop.conf.Configuration()
    for name, value in access.settings.items():
        configuration.set(name, value)
    gateway.jvm.org.apache.hadoop.security.UserGroupInformation.setConfiguration(configuration)
    return HadoopFileSystem(gateway, root, configuration)


@cache
def _helper_jvm(
    user: str | None, jars: tuple[str, ...], variables: tuple[tuple[str, str], ...]
) -> tuple[Any, subprocess.Popen[str]]:
    """Start a JVM that listens on loopback, asks for a secret, and exits when this process does."""
    from py4j.java_gateway import GatewayParameters, JavaGateway

    java, class_path = _parent_java() or _installed_java()
    server = ["py4j.GatewayServer", "--die-on-broken-pipe", "--enable-auth", "0"]
    command = [*java, *_HELPER_OPTIONS.split(), "-cp", os.pathsep.join([*class_path, *jars]), *server]
    environment = os.environ | dict(variables) | ({"HADOOP_USER_NAME": user} if user else {})
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment
    )
    assert process.stdout
    port = process.stdout.readline().strip()
    secret = process.stdout.readline().strip()
    if not port.isdigit():
        raise OSError("Hadoop's client did not start")
    # Whatever it logs later must be drained, or it would block.
    threading.Thread(target=lambda: all(process.stdout or ()), daemon=True).start()
    return JavaGateway(gateway_parameters=GatewayParameters(port=int(port), auth_token=secret)), process


def _parent_java() -> tuple[list[str], list[str]] | None:
    """Return the command and class path of the Spark that started this process, if one did."""
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            words = parent.cmdline()
            if parent.name() == "java" and any(word.startswith("org.apache.spark.") for word in words):
                listed = words[words.index("-cp") + 1] if "-cp" in words else os.environ.get("CLASSPATH", "")
                shipped = os.path.join(parent.cwd(), "*")  # jars from --jars land in an executor's working folder
                return [parent.exe(), *filter(_INHERITED_OPTION.match, words)], [listed, shipped]
    return None


def _installed_java() -> tuple[list[str], list[str]]:
    spec = find_spec("pyspark")
    home = os.environ.get("SPARK_HOME") or (spec and spec.origin and os.path.dirname(spec.origin))
    if not home:
        raise OSError("Spark is not installed")
    java = os.path.join(os.environ["JAVA_HOME"], "bin", "java") if "JAVA_HOME" in os.environ else "java"
    extra = (os.environ.get(name) for name in ("HADOOP_CONF_DIR", "SPARK_DIST_CLASSPATH"))
    return [java], [os.path.join(home, "jars", "*"), *filter(None, extra)]


@lru_cache(16)
def _missing_tokens(source: "HadoopFileSystem", _period: int) -> Any:
    user = source._jvm.org.apache.hadoop.security.UserGroupInformation.getCurrentUser()
    credentials = user.getCredentials()
    source._filesystem.addDelegationTokens(user.getShortUserName(), credentials)
    return credentials


@contextmanager
def _as_os_errors() -> Iterator[None]:
    from py4j.protocol import Py4JJavaError

    try:
        yield
    except Py4JJavaError as error:
        message = error.java_exception.toString().splitlines()[0]
        if "FileNotFoundException" in message:
            raise FileNotFoundError(message) from None
        raise (PermissionError if "AccessControlException" in message else ConnectionError)(message) from None
    except Exception as error:  # PySpark turns some of Java's exceptions into classes of its own
        if not type(error).__module__.startswith("pyspark"):
            raise
        raise ConnectionError(str(error).splitlines()[0]) from None
