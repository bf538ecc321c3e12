"""How the local server is set up: its options, its configuration file and its Java arguments."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graphrec.errors import InputError
from graphrec.runtime import machine

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class ServerOptions:
    """What is None comes from the environment, or else suits the machine."""

    version: str | None = None
    """`GRAPHREC_NEO4J_VERSION`."""
    heap: str | None = None
    """`GRAPHREC_NEO4J_HEAP`, such as `4g`."""
    page_cache: str | None = None
    """`GRAPHREC_NEO4J_PAGE_CACHE`."""
    browser: bool = False
    """Serve Neo4j Browser, on loopback."""
    short_lived: bool = False
    """Leave out Java's optimising compiler, which in the first minute costs more than it saves."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """More lines for `neo4j.conf`."""
    java_options: Sequence[str] = ()
    lock: Path | None = None
    """A lock to use in place of the release's, such as one resolved together with a plugin."""
    plugins: str | None = None
    """The Maven group whose jars in the lock are plugins, such as `org.neo4j.gds`."""


def configuration(version: str, options: ServerOptions, bolt: int, http: int | None) -> str:
    """The text of `neo4j.conf`: loopback only, with every usage report and broadcast off."""
    page_cache = _size(options.page_cache, "GRAPHREC_NEO4J_PAGE_CACHE") or _part_of_memory(6)
    settings = {
        "server.default_listen_address": LOOPBACK,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f"{LOOPBACK}:{bolt}",
        "server.bolt.advertised_address": f"{LOOPBACK}:{bolt}",
        "server.http.enabled": "true" if http else "false",
        "server.https.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.bolt.telemetry.enabled": "false",
        "server.memory.pagecache.size": page_cache,
        # A client gives up after three heartbeats are missed. By default that takes two minutes.
        "server.bolt.connection_keep_alive": "5s",
        "server.bolt.connection_keep_alive_probes": "3",
        # By default the transaction logs grow to three times the store.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # Takes a clean stop from 10 s to under 1 s.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    }
    if http:
        settings["server.http.listen_address"] = f"{LOOPBACK}:{http}"
        settings["server.http.advertised_address"] = f"{LOOPBACK}:{http}"
    if not version.startswith("5."):  # a key that a release does not know stops its start
        settings["dbms.fleet_manager.enabled"] = "false"
        settings["server.fleet_discovery.enabled"] = "false"
        settings["db.query.default_language"] = "CYPHER_25"
    return "".join(f"{key}={value}\n" for key, value in {**settings, **options.settings}.items())


def java_arguments(version: str, options: ServerOptions) -> list[str]:
    """What follows the class path, up to the main class."""
    heap = _size(options.heap, "GRAPHREC_NEO4J_HEAP") or _part_of_memory(5)
    opened = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    return [
        f"-Xmx{heap}",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:+UseParallelGC",  # a load takes a sixth less processor time than under G1
        "-Dfile.encoding=UTF-8",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
        "--enable-native-access=ALL-UNNAMED",
        "-Dio.netty.tryReflectionSetAccessible=true",
        "-Dlog4j2.disable.jmx=true",
        *(["-XX:TieredStopAtLevel=1"] if options.short_lived else []),
        *options.java_options,
        "org.neo4j.server."
        + ("CommunityEntryPoint" if version.startswith("5.") else "Neo4jCommunity"),
    ]


def _part_of_memory(parts: int) -> str:
    return f"{machine.memory() // parts // 2**20}m"


def _size(given: str | None, variable: str) -> str | None:
    size = given or os.environ.get(variable)
    if size and not re.fullmatch(r"[1-9]\d*[mMgG]", size):
        raise InputError(f"{variable} is {size!r}. Give a size such as 512m or 4g.")
    return size
