"""Spark's Hadoop settings, user and connectors, which govern embsim's own reading and writing too."""

import re
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from embsim.io.stores.access import Access, adopt, properties_in

_KEYSTORE = "hadoop.security.credential.provider.path"


def adopt_hadoop_settings() -> None:
    """Needs Spark's JVM, but no context."""
    jvm: Any = SparkContext._jvm
    configuration, settings, variables = _configuration(), {}, {}
    # Spark copies AWS's variables over the settings of core-site.xml, and would mix a token with other keys.
    for layer in (jvm.org.apache.hadoop.conf.Configuration(), configuration):
        layer.writeXml(xml := jvm.java.io.StringWriter())
        for name, value, origin in properties_in(ElementTree.fromstring(xml.toString())):
            if variable := re.search(r" from (AWS_\w+)", origin):
                variables[variable[1]] = value
            elif not re.search(r"-default\.xml|to default values", origin):
                settings[name] = value
    if settings.get(_KEYSTORE):
        settings[_KEYSTORE] = ""  # its entries take its place
        keystores = jvm.org.apache.hadoop.security.alias.CredentialProviderFactory.getProviders(configuration)
        for name in (name for each in keystores for name in each.getAliases() if name.startswith("fs.")):
            settings[name] = "".join(configuration.getPassword(name))
    session: Any = SparkSession._instantiatedSession
    if session and SparkContext._active_spark_context:  # notebooks set keys with spark.conf.set
        of_session = session._jsparkSession.conf().getAll().keys().mkString("\n")
        settings |= {name: session.conf.get(name) for name in of_session.split("\n") if name.startswith("fs.")}
    listed = ",".join(_conf().get(name) or "" for name in ("spark.jars", "spark.repl.local.jars"))
    jars = (unquote(url.path) for url in map(urlparse, listed.split(",")) if url.scheme in ("", "file", "local"))

    def spark_jvm() -> tuple[Any, Any]:
        own = jvm.org.apache.hadoop.conf.Configuration(_configuration())
        for name in filter(lambda name: name.startswith("fs."), settings):
            own.set(name, settings[name])
        return SparkContext._gateway, own

    adopt(Access(settings, variables, tuple(dict.fromkeys(filter(None, jars))), spark_jvm=spark_jvm))


def _conf() -> SparkConf:
    return context.getConf() if (context := SparkContext._active_spark_context) else SparkConf()


def _configuration() -> Any:
    context: Any = SparkContext._active_spark_context
    if context:
        return context._jsc.hadoopConfiguration()
    jvm: Any = SparkContext._jvm
    return jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(SparkConf()._jconf)
