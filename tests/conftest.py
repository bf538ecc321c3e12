"""One real Neo4j for the whole run, and an environment that names nothing of the user's."""

import os
import secrets
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from graphrec.db.client.cypher import quote
from graphrec.db.client.login import Login
from graphrec.db.client.runner import Runner
from graphrec.db.local import jars
from graphrec.db.local.options import ServerOptions, configuration
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema
from graphrec.graph import Graph

# As on a small Aura instance: everything that graphrec does must fit.
SMALL_SERVER = ServerOptions(
    heap="768m",
    page_cache="128m",
    settings={"db.memory.transaction.max": "256m"},
    java_options=["-XX:TieredStopAtLevel=1"],  # best for a short life
)


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    # For fixtures that outlive one test.
    folder = tempfile.TemporaryDirectory(prefix="graphrec-")
    config.add_cleanup(folder.cleanup)
    os.environ["GRAPHREC_HOME"] = folder.name


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """This test's `GRAPHREC_HOME`."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GRAPHREC_HOME", str(folder))
    yield folder
    if (folder / "neo4j").exists():
        LocalServer(folder).stop()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The `Login` of the shared server. A local one keeps its logs in pytest's temp folder."""
    if docker_answers():
        with container() as login:
            yield login
    else:
        local = LocalServer(tmp_path_factory.mktemp("server"), SMALL_SERVER)
        try:
            yield local.start()
        finally:
            local.stop()


@pytest.fixture(scope="session")
def shared_runner(server):
    """A runner on the shared server, with whatever the last test left there."""
    with Runner.open(server) as runner:
        yield runner


@pytest.fixture
def runner(shared_runner):
    """A runner on an empty database. The loader's constraints stay, since they are slow to make."""
    empty(shared_runner)
    return shared_runner


@pytest.fixture
def bare_runner(shared_runner):
    """A runner on an empty database with no constraint and no index."""
    empty(shared_runner, keep=())
    return shared_runner


@pytest.fixture
def graph(runner, home):
    """An empty `Graph` in graphrec's own layout. It borrows the runner, so do not close it."""
    return Graph(runner, Schema(), home)


@pytest.fixture
def server_env(server, runner, monkeypatch):
    """Name the emptied shared server in the environment, for commands and subprocesses."""
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)


def empty(runner, keep=("graphrec_key_",)):
    runner.write("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 1000 ROWS")
    for kind, plural in [("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")]:
        for name, type_ in runner.read(f"SHOW {plural} YIELD name, type"):
            if type_ != "LOOKUP" and not name.startswith(keep):
                runner.write(f"DROP {kind} {quote(name)}")


def docker_answers():
    if os.environ.get("GRAPHREC_TEST_SERVER") == "local":
        return False
    if not (os.environ.get("DOCKER_HOST") or Path("/var/run/docker.sock").exists()):
        return False
    from docker.errors import DockerException
    from testcontainers.core.config import ConnectionMode
    from testcontainers.core.docker_client import DockerClient

    try:
        engine = DockerClient(timeout=5)
        # The port is bound to the engine's loopback, which must therefore be ours.
        is_direct = (
            engine.client.ping() and engine.get_connection_mode() == ConnectionMode.docker_host
        )
        return is_direct and engine.host() in ("localhost", "127.0.0.1")
    except (DockerException, OSError):
        return False


@contextmanager
def container():
    from testcontainers.community.neo4j import Neo4jContainer

    version = jars.release(os.environ.get("GRAPHREC_NEO4J_VERSION", jars.RELEASES[0]))
    password = secrets.token_hex(16)
    neo4j = Neo4jContainer(f"neo4j:{version}-community", username="neo4j", password=password)
    neo4j.ports["7687"] = ("127.0.0.1", None)  # `with_bind_ports` cannot name an address
    for line in configuration(version, SMALL_SERVER, 7687, None).splitlines():
        key, _, value = line.partition("=")
        if not key.endswith(("_address", ".http.enabled")):  # testcontainers waits for HTTP
            neo4j.with_env("NEO4J_" + key.replace("_", "__").replace(".", "_"), value)
    with neo4j:
        yield Login(neo4j.get_connection_url(), "neo4j", password, "neo4j")
