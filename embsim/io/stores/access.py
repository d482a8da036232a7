"""How this process reaches stores: Hadoop's settings and AWS's variables, and on an executor those of its driver."""

import base64
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementInclude, ElementTree

from embsim.errors import EmbsimError, InputError

_VARIABLES = (
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"),
)


@dataclass(frozen=True, repr=False)
class Access:
    settings: Mapping[str, str] = field(default_factory=dict)
    """Those that differ from Hadoop's defaults."""
    variables: Mapping[str, str] = field(default_factory=dict)
    jars: tuple[str, ...] = ()
    user: str | None = None
    tokens: bytes = b""
    """Hadoop's delegation tokens, which stand in for a Kerberos login."""
    spark_jvm: Callable[[], tuple[Any, Any]] | None = None
    """On a driver, gives the py4j gateway to Spark's own JVM, and its Hadoop configuration."""


_adopted = Access()


def adopt(access: Access) -> None:
    global _adopted
    _adopted = access


def current_access() -> Access:
    own = {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}
    if "AWS_ACCESS_KEY_ID" in _adopted.variables:
        own.pop("AWS_SESSION_TOKEN", None)  # it belongs to other keys
    return replace(_adopted, settings={**_from_files(), **_adopted.settings}, variables={**own, **_adopted.variables})


def properties_in(configuration: ElementTree.Element) -> Iterator[tuple[str, str, str]]:
    """Each name, value and origin in Hadoop's XML."""
    for each in configuration.iter("property"):
        name, value = ((each.findtext(key) or each.get(key) or "").strip() for key in ("name", "value"))
        yield name, value, ",".join(source.text or "" for source in each.findall("source"))


def expanded(value: str, settings: Mapping[str, str]) -> str:
    """Hadoop's ${other.setting}, ${env.NAME} and ${env.NAME:-default}."""

    def look_up(found: re.Match[str]) -> str:
        known = os.environ.get(found[2], found[3]) if found[1] else settings.get(found[2])
        return found[0] if known is None else known

    for _ in range(5):
        value = re.sub(r"\$\{(env\.)?([^}:$]+)(?::-([^}]*))?\}", look_up, value)
    return value


def _from_files() -> dict[str, str]:
    """So that a command without Spark goes to the same place, with the same protection, as one with it."""
    found: dict[str, str] = {}
    for tool, name, usual in (("HADOOP", "core-site.xml", "etc/hadoop"), ("SPARK", "spark-defaults.conf", "conf")):
        home = os.environ.get(f"{tool}_HOME")
        folder = os.environ.get(f"{tool}_CONF_DIR") or (home and os.path.join(home, usual))
        if folder and (file := Path(folder, name)).is_file():
            found |= _parsed(file, file.stat().st_mtime_ns)
    return found


@lru_cache(4)
def _parsed(file: Path, _version: int) -> dict[str, str]:
    try:
        if file.suffix == ".conf":
            return dict(re.findall(r"(?m)^\s*spark\.hadoop\.([^\s=:]+)[ \t=:]+(.*?)\s*$", file.read_text("utf-8")))
        root = ElementTree.parse(file).getroot()
        ElementInclude.include(root, base_url=str(file))
        return {name: value for name, value, _ in properties_in(root)}
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(f"{file} says how to reach stores, and cannot be read ({error}). Mend it.") from None


_KEYS = {
    "key": ("access.key", "AWS_ACCESS_KEY_ID"),
    "secret": ("secret.key", "AWS_SECRET_ACCESS_KEY"),
    "token": ("session.token", "AWS_SESSION_TOKEN"),
}
_ENCRYPTIONS = {"AES256": "AES256", "SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse", "SSE-C": "AES256"}
_FROM_SETTINGS = "Simple|Temporary"
_FROM_BOTO = "Environment|IAMInstance|InstanceProfile|EC2Container|Container|Default|WebIdentity"
_PROVIDER = re.compile(
    rf"(org\.apache\.hadoop|com\.amazonaws|software\.amazon)\.[\w.]*\.({_FROM_SETTINGS}|{_FROM_BOTO})"
)
_ONLY_IN_S3A = (
    *("accesspoint.arn", "accesspoint.required", "access.grants.enabled", "custom.signers", "http.signer.enabled"),
    *("delegation.token.binding", "endpoint.fips", "proxy.domain", "s3.client.factory.impl", "ext.raz.enabled"),
    *("security.credential.provider.path", "signing-algorithm"),
)
_ONLY_IN_EMRFS = re.compile(r"fs\.s3\.(cse\.|enableServerSide|serverSide|useRequesterPays|customAWS|canned\.acl)")
_KEYSTORE = "hadoop.security.credential.provider.path"
_ROLE_SECONDS = 3600


@dataclass(frozen=True)
class Bucket:
    name: str
    access: Access

    def beyond_s3fs(self) -> list[str]:
        """The settings that bear on security or destination, and that only Hadoop's own connector can honour."""
        found = [f"fs.s3a.{name}" for name in _ONLY_IN_S3A if self._get(name) not in ("", "false")]
        settings = self.access.settings
        found += [name for name, value in settings.items() if _ONLY_IN_EMRFS.match(name) and value not in ("", "false")]
        if self._encryption not in ("", *_ENCRYPTIONS):
            found.append(f"fs.s3a.encryption.algorithm={self._encryption}")
        unknown = (each for each in self._providers if not (_PROVIDER.match(each) or "AnonymousAWS" in each))
        found += [f"fs.s3a.aws.credentials.provider={each}" for each in unknown]
        return found + [_KEYSTORE] * bool(settings.get(_KEYSTORE) and not self._keys())

    def options(self) -> dict[str, Any]:
        anonymous = bool(self._providers) and "AnonymousAWS" in self._providers[0]
        client = {"region_name": self._region} if self._region else {}
        config: dict[str, Any] = {"s3": {"addressing_style": "path"}} if self._is_on("path.style.access") else {}
        return {
            **({"anon": True} if anonymous else self._credentials()),
            "endpoint_url": self._endpoint or None,
            "client_kwargs": client,
            "config_kwargs": config | self._proxies(),
            "requester_pays": self._is_on("requester.pays.enabled"),
            "s3_additional_kwargs": self._protection(),
        }

    def object_store_options(self) -> dict[str, str]:
        """For reading with Rust's object_store."""
        if names := self.beyond_s3fs():
            raise InputError(f"its reader cannot honour {', '.join(names)}")
        own = self.options()
        given = {
            "aws_endpoint": own["endpoint_url"],
            "aws_allow_http": self._endpoint.startswith("http:") and "true",
            "aws_region": self._region,
            "aws_request_payer": own["requester_pays"] and "true",
            "aws_skip_signature": own.get("anon") and "true",
            "aws_proxy_url": self._proxies().get("proxies", {}).get("https"),
            **{variable.lower(): own.get(option) for option, (_, variable) in _KEYS.items()},
        }
        return {name: value for name, value in given.items() if value}

    def _get(self, *names: str, prefix: str | None = None) -> str:
        """The bucket's own setting, or else the general one."""
        prefixes = [prefix] if prefix else [f"fs.s3a.bucket.{self.name}.", "fs.s3a."]
        values = (self.access.settings.get(each + name) for each in prefixes for name in names)
        return expanded(next((value for value in values if value is not None), ""), self.access.settings).strip()

    def _is_on(self, name: str) -> bool:
        return self._get(name).lower() == "true"

    def _variable(self, *names: str) -> str:
        return next(filter(None, map(self.access.variables.get, names)), "")

    def _url(self, host: str) -> str:
        plain = self._get("connection.ssl.enabled").lower() == "false"
        return host if "://" in host or not host else f"{'http' if plain else 'https'}://{host}"

    @property
    def _endpoint(self) -> str:
        return self._url(self._get("endpoint")) or self._variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")

    @property
    def _region(self) -> str:
        region = self._get("endpoint.region")
        return self._variable("AWS_REGION", "AWS_DEFAULT_REGION") if region in ("", "sdk") else region

    @property
    def _encryption(self) -> str:
        return self._get("encryption.algorithm", "server-side-encryption-algorithm")

    @property
    def _has_a_role(self) -> bool:
        named = self._get("aws.credentials.provider")
        return "AssumedRoleCredentialProvider" in named or (not named and bool(self._get("assumed.role.arn")))

    @property
    def _providers(self) -> list[str]:
        named = self._get("assumed.role.credentials.provider" if self._has_a_role else "aws.credentials.provider")
        return re.findall(r"[^\s,]+", named)

    def _keys(self) -> dict[str, str]:
        """All from one place, since a token is of no use with other keys."""
        prefixes = [f"fs.s3a.bucket.{self.name}.", "fs.s3a."]
        if self._providers and not re.search(_FROM_SETTINGS, ",".join(self._providers)):
            prefixes = []
        sets = [{option: self._get(name, prefix=each) for option, (name, _) in _KEYS.items()} for each in prefixes]
        sets.append({option: self._variable(variable) for option, (_, variable) in _KEYS.items()})
        return {option: value for option, value in next((s for s in sets if s["key"]), {}).items() if value}

    def _credentials(self) -> dict[str, str]:
        if not self._has_a_role:
            return self._keys()
        client = {variable.lower(): self._keys().get(option) for option, (_, variable) in _KEYS.items()}
        client |= {
            "endpoint_url": self._url(self._get("assumed.role.sts.endpoint")) or self._variable("AWS_ENDPOINT_URL"),
            "region_name": self._get("assumed.role.sts.endpoint.region") or self._region or "us-east-1",
        }
        request = {
            "RoleArn": self._get("assumed.role.arn"),
            "RoleSessionName": self._get("assumed.role.session.name") or "embsim",
            "Policy": self._get("assumed.role.policy"),
            "ExternalId": self._get("assumed.role.external.id"),
        }
        given = json.dumps([{name: value for name, value in each.items() if value} for each in (client, request)])
        return _assumed_role(given, int(time.time() / (_ROLE_SECONDS / 4)))

    def _proxies(self) -> dict[str, Any]:
        if not (host := self._get("proxy.host")):
            return {}
        user, password = (quote(self._get(f"proxy.{name}"), safe="") for name in ("username", "password"))
        secure = self._is_on("proxy.ssl.enabled")
        port = self._get("proxy.port") or (443 if secure else 80)
        url = f"http{'s' * secure}://{f'{user}:{password}@' if user else ''}{host}:{port}"
        return {"proxies": {"http": url, "https": url}}

    def _protection(self) -> dict[str, Any]:
        """s3fs adds each of these to the requests that take it."""
        kind, key = self._encryption, self._get("encryption.key", "server-side-encryption.key")
        found: dict[str, Any] = {"ACL": re.sub(r"(?<=[a-z])(?=[A-Z])", "-", self._get("acl.default")).lower()}
        if kind == "SSE-C":
            found |= {"SSECustomerAlgorithm": _ENCRYPTIONS[kind], "SSECustomerKey": base64.b64decode(key)}
        elif kind:
            found["ServerSideEncryption"] = _ENCRYPTIONS[kind]
        if kind.endswith("KMS"):
            context = dict(re.findall(r"\s*([^=,]+?)\s*=\s*([^,]*[^,\s])", self._get("encryption.context")))
            found["SSEKMSKeyId"] = key
            found["SSEKMSEncryptionContext"] = context and base64.b64encode(json.dumps(context).encode()).decode()
        return {name: value for name, value in found.items() if value}


@lru_cache(16)
def _assumed_role(given: str, _period: int) -> dict[str, str]:
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    client, request = json.loads(given)
    try:
        granted = Session().create_client("sts", **client).assume_role(**request, DurationSeconds=_ROLE_SECONDS)
    except (BotoCoreError, ClientError) as error:
        raise EmbsimError(f"The role of fs.s3a.assumed.role.arn could not be assumed: {error}") from None
    names = {"key": "AccessKeyId", "secret": "SecretAccessKey", "token": "SessionToken"}
    return {option: granted["Credentials"][name] for option, name in names.items()}
