"""Where a Docker engine answers, the tests' Neo4j is a container. Here the engine is a stand-in."""

import os
import subprocess
import sys
from pathlib import Path

from graphrec.db.local import jars
from graphrec.db.local.options import configuration
from tests.conftest import SMALL_SERVER
from tests.db.proxy import Proxy, packed
from tests.platforms.docker_engine import Engine

A_DATABASE_TEST = "tests/db/test_runner.py::test_a_read_cannot_write"


def test_a_database_test_passes_in_a_container(server, tmp_path):
    settings = {}

    def run_neo4j(variables):
        password = variables.pop("NEO4J_AUTH").removeprefix("neo4j/")
        proxy.to_server = {packed(password): packed(server.password)}
        for name, value in variables.items():  # as the image's entry point reads them
            settings[name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_")] = value
        return proxy.server_address[1]

    with Proxy(server) as proxy, Engine(run_neo4j) as engine:
        ours = ("DOCKER_", "TESTCONTAINERS_", "TC_", "GRAPHREC_", "PYTEST_")
        environment = {name: it for name, it in os.environ.items() if not name.startswith(ours)}
        environment |= {
            "DOCKER_HOST": engine.url,
            "DOCKER_CONFIG": str(tmp_path),
            "HOME": str(tmp_path),  # a file there could name another engine
            "TESTCONTAINERS_CONNECTION_MODE": "docker_host",
        }
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", A_DATABASE_TEST]
        subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, check=True)

    _reaper, neo4j = engine.containers
    assert any(b"Stray" in query for query in proxy.queries())
    assert neo4j["Config"]["Image"] == f"neo4j:{jars.RELEASES[0]}-community"
    bound = neo4j["Config"]["HostConfig"]["PortBindings"]
    assert bound == {"7687/tcp": [{"HostIp": "127.0.0.1", "HostPort": ""}]}
    assert neo4j["State"]["Status"] == "removed"
    # An unknown setting would stop the image, and the local server shows that these are known.
    local = configuration(jars.RELEASES[0], SMALL_SERVER, 7687, None).splitlines()
    assert {f"{key}={value}" for key, value in settings.items()} <= set(local)
    assert settings["dbms.usage_report.enabled"] == "false"
