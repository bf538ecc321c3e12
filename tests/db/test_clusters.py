"""What clusters, Aura and their networks do to a client, shown by a proxy before a real server."""

import re
import shutil
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import neo4j
import pytest
from neo4j.auth_management import AuthManagers

from graphrec.db.client import runner as runner_module
from graphrec.db.client.runner import MemoryCapError, Runner
from graphrec.errors import DatabaseError, InputError, UnavailableError
from graphrec.graph import connect
from tests.db.proxy import Proxy, packed

HEARTBEAT_LIMIT = b"connection.recv_timeout_seconds"


@pytest.fixture
def proxy(server, runner):
    with Proxy(server) as proxy:
        yield proxy


@pytest.fixture
def follower(server, proxy):
    """The cluster's only reader. `proxy` is its writer."""
    with Proxy(server) as follower:
        proxy.readers = [follower.address]
        yield follower


def through(proxy, server, scheme="bolt", **changes):
    return replace(server, uri=f"{scheme}://{proxy.address}", **changes)


def after(seconds, action):
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def test_a_job_rides_out_an_election(server, proxy, follower):
    proxy.writers = []
    with Runner.open(through(proxy, server, "neo4j")) as job:
        assert job.read("RETURN 1")[0][0] == 1
        after(1, lambda: proxy.writers.append(proxy.address))
        job.write("CREATE (:Elected)")
        assert len(job.read("MATCH (n:Elected) RETURN n")) == 1


def test_an_election_that_never_ends_is_named(server, proxy, caplog, monkeypatch):
    monkeypatch.setattr(runner_module, "QUIET_SECONDS", 0)
    proxy.writers = []
    with (
        Runner.open(through(proxy, server, "neo4j"), outage_seconds=0.3) as job,
        pytest.raises(UnavailableError, match="no member that accepts writes"),
    ):
        job.write("CREATE (:Elected)")
    assert caplog.text.count("Trying again for up to 0.3 s") == 1


def test_a_job_rides_out_a_restart_that_the_service_does_not_wait_for(server, proxy):
    login = through(proxy, server)
    with Runner.open(login) as job, connect(login, outage_seconds=0) as service:
        proxy.hangs_up = True
        with pytest.raises(UnavailableError, match="hung up"):
            service.query("RETURN 1")
        with pytest.raises(UnavailableError):
            Runner.open(login)
        after(0.5, lambda: setattr(proxy, "hangs_up", False))
        assert job.read("RETURN 1")[0][0] == 1


def test_a_commit_that_loses_its_connection_is_made_again(server, proxy):
    attempts = []

    def work(run):
        run("MERGE (:Once)")
        attempts.append(True)
        if len(attempts) == 1:
            proxy.hangs_up = True
            after(0.5, lambda: setattr(proxy, "hangs_up", False))

    with Runner.open(through(proxy, server)) as job:
        job.transaction(work)
        assert len(attempts) == 2 and len(job.read("MATCH (n:Once) RETURN n")) == 1


def test_a_follower_is_told_to_wait_for_what_another_process_wrote(server, proxy, follower):
    with (
        Runner.open(through(proxy, server, "neo4j")) as reading,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as other,
        other.session() as session,
    ):
        session.run("CREATE (:CheckIn)").consume()
        [bookmark] = session.last_bookmarks().raw_values
        assert len(reading.read("MATCH (n:CheckIn) RETURN n")) == 1
    asked = follower.queries()[-1]
    assert b"CheckIn" in asked and bookmark.encode() in asked


def test_the_last_commit_is_the_writers_and_moves_only_with_a_write(
    server, proxy, follower, runner
):
    with Runner.open(through(proxy, server, "neo4j")) as reading:
        asked, before = len(follower.queries()), reading.last_commit()
        assert before and reading.last_commit() == before
        runner.write("CREATE (:CheckIn)")
        assert reading.last_commit() not in (None, before)
        assert len(follower.queries()) == asked
    proxy.writers = []
    with Runner.open(through(proxy, server, "neo4j")) as during_an_election:
        assert during_an_election.last_commit() is None


def test_a_silent_server_meets_a_deadline(server, proxy, monkeypatch):
    proxy.to_client = {HEARTBEAT_LIMIT + packed(15): HEARTBEAT_LIMIT + packed(3)}
    monkeypatch.setattr(runner_module, "CONNECT_SECONDS", 2)
    with Runner.open(through(proxy, server), outage_seconds=0) as job:
        proxy.flowing.clear()
        after(14, proxy.flowing.set)  # so that a query with no deadline succeeds, and fails this
        with pytest.raises(UnavailableError, match="does not answer"):
            job.read("RETURN 1")
        with pytest.raises(UnavailableError, match="does not answer"):
            Runner.open(through(proxy, server, "neo4j"))


def test_a_long_query_outlasts_the_deadline(server, proxy, runner):
    runner.write("CREATE (:Busy)")
    change, locked = "MATCH (n:Busy) SET n.at = timestamp()", threading.Event()

    def hold(run):
        run(change)
        locked.set()
        time.sleep(17)

    with Runner.open(through(proxy, server)) as job, ThreadPoolExecutor() as pool:
        pool.submit(runner.transaction, hold)
        assert locked.wait(60)
        job.write(change)
    assert sum(b"Busy" in query for query in proxy.queries()) == 1


@pytest.mark.parametrize(
    ("setting", "outage_seconds", "attempts"),
    [
        ("dbms.memory.transaction.total.max", 30, 4),
        ("dbms.memory.transaction.total.max", 0, 2),
        ("db.memory.transaction.max", 30, 1),
    ],
)
def test_only_memory_that_others_hold_is_waited_for(server, setting, outage_seconds, attempts):
    full = neo4j.exceptions.Neo4jError._hydrate_neo4j(
        code="Neo.TransientError.General.MemoryPoolOutOfMemoryError",
        message=f"Currently using 275.1 MiB. {setting} threshold reached",
    )
    made = []

    def work(run):
        made.append(True)
        if len(made) < 4:
            raise full

    with Runner.open(server, outage_seconds) as job, suppress(MemoryCapError):
        job.transaction(work)
    assert len(made) == attempts


def test_an_alias_keeps_its_name_and_a_new_target_is_noticed(server, proxy):
    proxy.to_server = {packed("db") + packed("live"): packed("db") + packed("neo4j")}
    with Runner.open(through(proxy, server, database="live")) as job:
        job.write("CREATE (:Aliased)")
        job.ping()
        assert all(packed("live") in query for query in proxy.queries())
        proxy.to_client = {job.database_id.encode(): b"0" * len(job.database_id)}
        with pytest.raises(DatabaseError, match="another database"):
            job.ping()


def test_the_drivers_own_logins_are_taken(server):
    basic = neo4j.basic_auth(*server.auth)
    for auth in (basic, AuthManagers.static(basic), list(server.auth)):
        connect(server.uri, auth=auth).close()
    with pytest.raises(InputError, match="bearer_auth"):
        connect(server.uri, auth="a token")
    with pytest.raises(InputError, match="NEO4J_URI"):
        connect(auth=basic)


@pytest.mark.parametrize("in_environment", [False, True])
def test_a_bearer_token_reaches_the_server(proxy, monkeypatch, in_environment):
    monkeypatch.setenv("NEO4J_URI", f"bolt://{proxy.address}")
    if in_environment:
        monkeypatch.setenv("NEO4J_BEARER_TOKEN", "s3cret")
    with pytest.raises(DatabaseError, match="token") as caught:  # Community has no single sign-on
        connect(auth=None if in_environment else neo4j.bearer_auth("s3cret"))
    assert "s3cret" not in str(caught.value)
    assert any(packed("bearer") in it and packed("s3cret") in it for it in proxy.requests)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_each_tls_failure_is_named_with_a_cure_that_works(
    server, proxy, scheme, tmp_path, monkeypatch
):
    with pytest.raises(UnavailableError, match="has no TLS"):
        Runner.open(replace(server, uri=server.uri.replace("bolt", f"{scheme}+s")))

    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy.tls.load_cert_chain(certificate, key)
    with pytest.raises(UnavailableError, match="requires TLS"):
        Runner.open(through(proxy, server, scheme))
    with pytest.raises(DatabaseError) as caught:
        Runner.open(through(proxy, server, f"{scheme}+s"))
    assert re.search(r"certificate .* not trusted .*SSL_CERT_FILE.*\+ssc", str(caught.value))

    Runner.open(through(proxy, server, f"{scheme}+ssc")).close()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    Runner.open(through(proxy, server, f"{scheme}+s")).close()
