"""The settings by which this process reaches stores, and what they mean for an S3 bucket."""

import base64
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import filterfalse, product
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementInclude, ElementTree

from embsim.errors import EmbsimError, InputError

KEYSTORE = "hadoop.security.credential.provider.path"
_AWS_VARIABLES = (
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"),
)
# s3fs's option: S3A's setting, and AWS's variable
_KEY_SETTINGS = {"key": "access.key", "secret": "secret.key", "token": "session.token"}
_KEY_VARIABLES = {"key": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
_ENCRYPTIONS = {"AES256": "AES256", "SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse", "SSE-C": "AES256"}
_FROM_SETTINGS = "Simple|Temporary"
_FROM_BOTO = "Environment|IAMInstance|InstanceProfile|EC2Container|Container|Default|WebIdentity"
_KNOWN_PROVIDER = re.compile(
    rf"(org\.apache\.hadoop|com\.amazonaws|software\.amazon)\.[\w.]*\.({_FROM_SETTINGS}|{_FROM_BOTO})|.*AnonymousAWS"
)
_ONLY_IN_S3A = (
    *("accesspoint.arn", "accesspoint.required", "access.grants.enabled", "custom.signers", "http.signer.enabled"),
    *("delegation.token.binding", "endpoint.fips", "proxy.domain", "s3.client.factory.impl", "ext.raz.enabled"),
    *("security.credential.provider.path", "signing-algorithm"),
)
_ONLY_IN_EMRFS = re.compile(r"fs\.s3\.(cse\.|enableServerSide|serverSide|useRequesterPays|customAWS|canned\.acl)")
_EXPANSION_DEPTH = 5
_ROLE_SECONDS = 3600
_ROLE_RENEWAL_SECONDS = _ROLE_SECONDS / 4


@dataclass(frozen=True, repr=False)
class Access:
    """The Hadoop settings that differ from their defaults, AWS's variables, and the identity to act as."""

    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    jars: tuple[str, ...] = ()
    user: str | None = None
    tokens: bytes = b""
    """Hadoop's delegation tokens, which stand in for a Kerberos login."""
    spark_jvm: Callable[[], tuple[Any, Any]] | None = None
    """On a driver, this returns the py4j gateway to Spark's own JVM, and its Hadoop configuration."""


_adopted = Access()


def adopt(access: Access) -> None:
    """Put Spark's access, or on an executor the driver's, before this process's files and variables."""
    global _adopted
    _adopted = access


def current_access() -> Access:
    variables = {name: os.environ[name] for name in _AWS_VARIABLES if os.environ.get(name)}
    if "AWS_ACCESS_KEY_ID" in _adopted.variables:
        variables.pop("AWS_SESSION_TOKEN", None)  # it belongs to other keys
    settings = {**_settings_from_files(), **_adopted.settings}
    return replace(_adopted, settings=settings, variables={**variables, **_adopted.variables})


def properties_in(configuration: ElementTree.Element) -> Iterator[tuple[str, str, str]]:
    """Yield the name, value and origin of each property in Hadoop's XML."""
    for element in configuration.iter("property"):
        name, value = ((element.findtext(key) or element.get(key) or "").strip() for key in ("name", "value"))
        yield name, value, ",".join(source.text or "" for source in element.findall("source"))


@dataclass(frozen=True)
class Bucket:
    """An S3 bucket, with the settings of Hadoop's S3A connector translated for other clients."""

    name: str
    access: Access

    def unsupported_settings(self) -> list[str]:
        """Name the settings that bear on security or destination, and that only Hadoop's connector can honour."""
        settings = self.access.settings
        names = [f"fs.s3a.{name}" for name in _ONLY_IN_S3A if self._setting(name) not in ("", "false")]
        names += [name for name, value in settings.items() if _ONLY_IN_EMRFS.match(name) and value not in ("", "false")]
        if self._encryption not in ("", *_ENCRYPTIONS):
            names.append(f"fs.s3a.encryption.algorithm={self._encryption}")
        unknown = filterfalse(_KNOWN_PROVIDER.match, self._providers)
        names += [f"fs.s3a.aws.credentials.provider={provider}" for provider in unknown]
        if settings.get(KEYSTORE) and not self._keys():
            names.append(KEYSTORE)
        return names

    def options(self) -> dict[str, Any]:
        """Return the arguments of s3fs's file system."""
        anonymous = bool(self._providers) and "AnonymousAWS" in self._providers[0]
        config: dict[str, Any] = {"s3": {"addressing_style": "path"}} if self._is_on("path.style.access") else {}
        if self._proxy:
            config["proxies"] = {"http": self._proxy, "https": self._proxy}
        return {
            **({"anon": True} if anonymous else self._credentials()),
            "endpoint_url": self._endpoint or None,
            "client_kwargs": _non_empty({"region_name": self._region}),
            "config_kwargs": config,
            "requester_pays": self._is_on("requester.pays.enabled"),
            "s3_additional_kwargs": self._protection(),
        }

    def object_store_options(self) -> dict[str, str]:
        """Return the options for reading with Rust's object_store."""
        unsupported = self.unsupported_settings()
        if unsupported:
            raise InputError(f"its reader cannot honour {', '.join(unsupported)}")
        s3fs = self.options()
        options = {
            "aws_endpoint": s3fs["endpoint_url"],
            "aws_allow_http": self._endpoint.startswith("http:") and "true",
            "aws_region": self._region,
            "aws_request_payer": s3fs["requester_pays"] and "true",
            "aws_skip_signature": s3fs.get("anon") and "true",
            "aws_proxy_url": self._proxy,
        }
        return _non_empty(options | _with_aws_names(s3fs))

    @property
    def _prefixes(self) -> list[str]:
        return [f"fs.s3a.bucket.{self.name}.", "fs.s3a."]

    def _setting(self, *names: str, prefix: str | None = None) -> str:
        """Return the bucket's own setting, or else the general one. Any further names are older spellings."""
        for scope, name in product([prefix] if prefix else self._prefixes, names):
            value = self.access.settings.get(scope + name)
            if value is not None:
                return _expand(value, self.access.settings).strip()
        return ""

    def _is_on(self, name: str) -> bool:
        return self._setting(name).lower() == "true"

    def _variable(self, *names: str) -> str:
        return next(filter(None, map(self.access.variables.get, names)), "")

    def _url(self, host: str) -> str:
        scheme = "http" if self._setting("connection.ssl.enabled").lower() == "false" else "https"
        return host if "://" in host or not host else f"{scheme}://{host}"

    @property
    def _endpoint(self) -> str:
        return self._url(self._setting("endpoint")) or self._variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")

    @property
    def _region(self) -> str:
        region = self._setting("endpoint.region")
        return self._variable("AWS_REGION", "AWS_DEFAULT_REGION") if region in ("", "sdk") else region

    @property
    def _encryption(self) -> str:
        return self._setting("encryption.algorithm", "server-side-encryption-algorithm")

    @property
    def _has_role(self) -> bool:
        named = self._setting("aws.credentials.provider")
        return "AssumedRoleCredentialProvider" in named if named else bool(self._setting("assumed.role.arn"))

    @property
    def _providers(self) -> list[str]:
        named = self._setting("assumed.role.credentials.provider" if self._has_role else "aws.credentials.provider")
        return re.findall(r"[^\s,]+", named)

    @property
    def _proxy(self) -> str:
        host = self._setting("proxy.host")
        user, password = (quote(self._setting(f"proxy.{name}"), safe="") for name in ("username", "password"))
        login = f"{user}:{password}@" if user else ""
        scheme, usual_port = ("https", 443) if self._is_on("proxy.ssl.enabled") else ("http", 80)
        return f"{scheme}://{login}{host}:{self._setting('proxy.port') or usual_port}" if host else ""

    def _keys(self) -> dict[str, str]:
        """Take all the keys from one place, since a token is of no use with other keys."""
        if not self._providers or re.search(_FROM_SETTINGS, ",".join(self._providers)):
            for prefix in self._prefixes:
                keys = {option: self._setting(name, prefix=prefix) for option, name in _KEY_SETTINGS.items()}
                if keys["key"]:
                    return _non_empty(keys)
        keys = {option: self._variable(name) for option, name in _KEY_VARIABLES.items()}
        return _non_empty(keys) if keys["key"] else {}

    def _credentials(self) -> dict[str, str]:
        if not self._has_role:
            return self._keys()
        client = _with_aws_names(self._keys()) | {
            "endpoint_url": self._url(self._setting("assumed.role.sts.endpoint")) or self._variable("AWS_ENDPOINT_URL"),
            "region_name": self._setting("assumed.role.sts.endpoint.region") or self._region or "us-east-1",
        }
        request = {
            "RoleArn": self._setting("assumed.role.arn"),
            "RoleSessionName": self._setting("assumed.role.session.name") or "embsim",
            "Policy": self._setting("assumed.role.policy"),
            "ExternalId": self._setting("assumed.role.external.id"),
        }
        arguments = json.dumps([_non_empty(client), _non_empty(request)])  # as text, for the cache to hash
        return _assume_role(arguments, int(time.time() / _ROLE_RENEWAL_SECONDS))

    def _protection(self) -> dict[str, Any]:
        """Return the ACL and encryption, which s3fs adds to the requests that take them."""
        kind = self._encryption
        key = self._setting("encryption.key", "server-side-encryption.key")
        fields: dict[str, Any] = {"ACL": re.sub(r"(?<=[a-z])(?=[A-Z])", "-", self._setting("acl.default")).lower()}
        if kind == "SSE-C":
            fields |= {"SSECustomerAlgorithm": _ENCRYPTIONS[kind], "SSECustomerKey": base64.b64decode(key)}
        elif kind:
            fields["ServerSideEncryption"] = _ENCRYPTIONS[kind]
        if kind.endswith("KMS"):
            context = dict(re.findall(r"\s*([^=,]+?)\s*=\s*([^,]*[^,\s])", self._setting("encryption.context")))
            fields["SSEKMSKeyId"] = key
            fields["SSEKMSEncryptionContext"] = context and base64.b64encode(json.dumps(context).encode()).decode()
        return _non_empty(fields)


def _settings_from_files() -> dict[str, str]:
    """Read Hadoop's and Spark's files, so that a run without Spark goes to the same place, as well protected."""
    settings: dict[str, str] = {}
    for tool, name, usual in (("HADOOP", "core-site.xml", "etc/hadoop"), ("SPARK", "spark-defaults.conf", "conf")):
        home = os.environ.get(f"{tool}_HOME")
        folder = os.environ.get(f"{tool}_CONF_DIR") or (home and os.path.join(home, usual))
        file = Path(folder or "", name)
        if folder and file.is_file():
            settings |= _read_settings(file, file.stat().st_mtime_ns)
    return settings


@lru_cache(4)
def _read_settings(file: Path, _version: int) -> dict[str, str]:
    try:
        if file.suffix == ".conf":
            return dict(re.findall(r"(?m)^\s*spark\.hadoop\.([^\s=:]+)[ \t=:]+(.*?)\s*$", file.read_text("utf-8")))
        root = ElementTree.parse(file).getroot()
        ElementInclude.include(root, base_url=str(file))
        return {name: value for name, value, _ in properties_in(root)}
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(f"{file} says how to reach stores, and cannot be read ({error}). Mend it.") from None


def _expand(value: str, settings: Mapping[str, str]) -> str:
    """Fill in Hadoop's ${other.setting}, ${env.NAME} and ${env.NAME:-default}."""

    def look_up(reference: re.Match[str]) -> str:
        is_variable, name, default = reference.groups()
        known = os.environ.get(name, default) if is_variable else settings.get(name)
        return reference[0] if known is None else known

    for _ in range(_EXPANSION_DEPTH):
        value = re.sub(r"\$\{(env\.)?([^}:$]+)(?::-([^}]*))?\}", look_up, value)
    return value


@lru_cache(16)
def _assume_role(arguments: str, _period: int) -> dict[str, str]:
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    client, request = json.loads(arguments)
    try:
        granted = Session().create_client("sts", **client).assume_role(**request, DurationSeconds=_ROLE_SECONDS)
    except (BotoCoreError, ClientError) as error:
        raise EmbsimError(f"The role of fs.s3a.assumed.role.arn could not be assumed: {error}") from None
    names = {"key": "AccessKeyId", "secret": "SecretAccessKey", "token": "SessionToken"}
    return {option: granted["Credentials"][name] for option, name in names.items()}


def _with_aws_names(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return s3fs's keys under the names that botocore and object_store take."""
    return {variable.lower(): keys.get(option) for option, variable in _KEY_VARIABLES.items()}


def _non_empty(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
