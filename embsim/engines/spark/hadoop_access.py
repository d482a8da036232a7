"""Spark's Hadoop settings, user and connectors, which govern embsim's own reading and writing too."""

import re
from functools import partial
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from embsim.io.stores.access import KEYSTORE, Access, adopt, properties_in


def adopt_hadoop_settings() -> None:
    """Adopt the settings of Spark's JVM, which must be running. It need not have a context."""
    jvm: Any = SparkContext._jvm
    configuration = _configuration()
    settings, variables = _settings_and_variables(jvm, configuration)
    if settings.get(KEYSTORE):
        settings[KEYSTORE] = ""  # its entries take its place
        for keystore in jvm.org.apache.hadoop.security.alias.CredentialProviderFactory.getProviders(configuration):
            aliases = [name for name in keystore.getAliases() if name.startswith("fs.")]
            settings |= {name: "".join(configuration.getPassword(name)) for name in aliases}
    session: Any = SparkSession._instantiatedSession
    if session and SparkContext._active_spark_context:  # notebooks set keys with spark.conf.set
        names = session._jsparkSession.conf().getAll().keys().mkString("\n").split("\n")
        settings |= {name: session.conf.get(name) for name in names if name.startswith("fs.")}
    adopt(Access(settings, variables, _local_jars(), spark_jvm=partial(_gateway_and_configuration, jvm, settings)))


def _settings_and_variables(jvm: Any, configuration: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Spark copies AWS's variables over core-site.xml's settings, which mixes a token with other keys. Part them."""
    settings, variables = {}, {}
    for layer in (jvm.org.apache.hadoop.conf.Configuration(), configuration):
        xml = jvm.java.io.StringWriter()
        layer.writeXml(xml)
        for name, value, origin in properties_in(ElementTree.fromstring(xml.toString())):
            variable = re.search(r" from (AWS_\w+)", origin)
            if variable:
                variables[variable[1]] = value
            elif not re.search(r"-default\.xml|to default values", origin):
                settings[name] = value
    return settings, variables


def _gateway_and_configuration(jvm: Any, settings: dict[str, str]) -> tuple[Any, Any]:
    configuration = jvm.org.apache.hadoop.conf.Configuration(_configuration())
    for name, value in settings.items():
        if name.startswith("fs."):
            configuration.set(name, value)
    return SparkContext._gateway, configuration


def _local_jars() -> tuple[str, ...]:
    context = SparkContext._active_spark_context
    conf = context.getConf() if context else SparkConf()
    listed = ",".join(conf.get(name) or "" for name in ("spark.jars", "spark.repl.local.jars"))
    paths = (unquote(url.path) for url in map(urlparse, listed.split(",")) if url.scheme in ("", "file", "local"))
    return tuple(dict.fromkeys(filter(None, paths)))


def _configuration() -> Any:
    context: Any = SparkContext._active_spark_context
    if context:
        return context._jsc.hadoopConfiguration()
    jvm: Any = SparkContext._jvm
    return jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(SparkConf()._jconf)
