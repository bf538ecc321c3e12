import dataclasses
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import neo4j
import pytest

from graphrec.db.client.cypher import quote
from graphrec.db.client.login import Login
from graphrec.db.client.runner import MemoryCapError, Runner
from graphrec.errors import DatabaseError, InputError, UnavailableError


@pytest.mark.parametrize(
    "name", ["a b", "Café", "a`b", "x\\u0060) DETACH DELETE n //", "back\\", "two\nlines", "{{x}}"]
)
def test_a_name_stays_a_name(runner, name):
    runner.write(f"CREATE (:{quote(name)} {{{quote(name)}: 1}})")
    assert runner.read("MATCH (n) RETURN labels(n), keys(n)")[0].values() == [[name], [name]]


def test_a_read_cannot_write(runner):
    with pytest.raises(DatabaseError, match="only reading"):
        runner.read("CREATE (:Stray)")


def test_an_empty_frame_has_its_columns(runner, caplog):
    assert list(runner.frame("MATCH (n:Unheard) RETURN n.id AS id").columns) == ["id"]
    assert not caplog.records


def test_a_failed_transaction_leaves_nothing(runner):
    def work(run):
        run("CREATE (:Half)")
        run("RETURN 1 / 0")

    with pytest.raises(DatabaseError, match="by zero"):
        runner.transaction(work)
    assert not runner.read("MATCH (n) RETURN n")


def test_a_deadlock_is_retried(runner):
    runner.write("CREATE (:Box {id: 0, n: 0}), (:Box {id: 1, n: 0})")
    both_hold_one, attempts = Barrier(2), []

    def cross(first):
        def work(run):
            attempts.append(first)
            run("MATCH (b:Box {id: $id}) SET b.n = b.n + 1", id=first)
            if attempts.count(first) == 1:
                both_hold_one.wait()
            run("MATCH (b:Box {id: $id}) SET b.n = b.n + 1", id=1 - first)

        runner.transaction(work)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(cross, [0, 1]))
    assert len(attempts) > 2
    assert [n for (n,) in runner.read("MATCH (b:Box) RETURN b.n")] == [2, 2]


def test_the_memory_cap_has_its_own_error(runner):
    with pytest.raises(MemoryCapError):
        runner.read("UNWIND range(1, 20000000) AS n RETURN size(collect(toString(n)))")


def test_a_wrong_password_is_named_but_not_shown(server):
    with pytest.raises(DatabaseError, match="NEO4J_PASSWORD") as caught:
        Runner.open(dataclasses.replace(server, password="not-the-password"))
    assert "not-the-password" not in str(caught.value)


def test_an_unknown_database(server):
    with pytest.raises(DatabaseError, match="NEO4J_DATABASE"):
        Runner.open(dataclasses.replace(server, database="elsewhere"))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server(scheme):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=uri):
            Runner.open(Login(uri))


@pytest.mark.parametrize("uri", ["{}", "http://{}", "bolt://me:secret@{}", "bolt://{}/graph"])
def test_a_bad_uri(uri, server):
    with pytest.raises(InputError, match="URI") as caught:
        Runner.open(Login(uri.format(server.uri.removeprefix("bolt://"))))
    assert "secret" not in str(caught.value)


def test_a_borrowed_driver_stays_open(server):
    with neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        Runner(driver).close()
        assert driver.execute_query("RETURN 1").records[0][0] == 1
