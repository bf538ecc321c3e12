import socket

import neo4j
import pytest

from graphrec.db.client.login import named_login
from graphrec.errors import InputError, UnavailableError
from graphrec.graph import connect


def answers(graph):
    with graph:
        return graph.query("RETURN 1 AS one")["one"].tolist() == [1]


def test_the_environment_names_the_server(server_env, home):
    assert answers(connect())
    assert not list(home.iterdir())


def test_a_uri_with_a_login(server):
    assert answers(connect(server.uri, auth=server.auth, database="neo4j"))


def test_a_driver_stays_open(server):
    with neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        assert answers(connect(driver))
        assert answers(connect(driver))


def test_a_credentials_file_as_windows_saves_it_wins_over_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "bolt://old")
    file = tmp_path / "credentials.txt"
    lines = ["NEO4J_URI=neo4j+s://new", "# Wait a minute", "NEO4J_PASSWORD=a${b}#c", "AURA_NAME=x"]
    file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    login = named_login(file)
    assert (login.uri, login.auth) == ("neo4j+s://new", ("neo4j", "a${b}#c"))
    assert "a${b}" not in repr(login)


def test_a_named_server_is_never_swapped_for_the_local_one(tmp_path, home, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        connect(env_file=tmp_path / "missing")
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match="NEO4J_URI"):
        connect(env_file=tmp_path / "empty")
    monkeypatch.setenv("NEO4J_PASSWORD", "secret")
    with pytest.raises(InputError, match="NEO4J_URI is not"):
        connect()
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(UnavailableError):
            connect()
    with pytest.raises(InputError, match="Give a URI"):
        connect(7687)
    assert not list(home.iterdir())
