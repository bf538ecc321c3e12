"""The local server, and what happens when it fails. These tests share a server of their own."""

import dataclasses
import functools
import hashlib
import http.server
import socket
import stat
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from typer.testing import CliRunner

import graphrec
from graphrec.cli.app import build_app
from graphrec.db.local import jars, java
from graphrec.db.local.options import ServerOptions
from graphrec.db.local.server import LocalServer
from graphrec.errors import DatabaseError, InputError, UnavailableError
from graphrec.graph import connect
from graphrec.runtime.progress import Progress
from tests.conftest import SMALL_SERVER
from tests.db.stored import before_write, dump, load_and_publish, town


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Never started, but with the debris of a first start that was killed."""
    server = LocalServer(tmp_path_factory.mktemp("own") / "Café Luna", SMALL_SERVER)
    (server.folder / "data" / "databases" / "neo4j").mkdir(parents=True)
    (server.folder / "data" / "databases" / "neo4j" / "neostore").write_text("cut short")
    (server.folder / "never-ready").touch()
    yield server
    server.stop()


def with_options(local, **changes):
    return LocalServer(local.folder.parent, dataclasses.replace(SMALL_SERVER, **changes))


def listening(local):
    sockets = psutil.Process(local.status().pid).net_connections("inet")
    return [each.laddr for each in sockets if each.status in ("LISTEN", "NONE")]


def test_two_starts_at_once_get_one_private_server(local):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: with_options(local).start(), range(2))
    assert first == second
    [address] = listening(local)
    assert address.ip.endswith("127.0.0.1")
    for path in (local.folder, local.status().password_file):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert first.password not in " ".join(psutil.Process(local.status().pid).cmdline())


def test_commands_find_the_running_server(local, monkeypatch):
    login = local.start()
    monkeypatch.setenv("GRAPHREC_HOME", str(local.folder.parent))
    shown = CliRunner().invoke(build_app(), ["db", "status"]).stdout
    assert login.uri in shown
    assert login.password not in shown
    with connect() as graph:
        assert login.uri in graph.runner.server
    other = next(version for version in jars.RELEASES if version != local.status().version)
    with pytest.raises(InputError, match="belongs to Neo4j"):
        with_options(local, version=other).start()


def test_a_paused_server_is_reported_and_left_alive(local, monkeypatch):
    local.start()
    monkeypatch.setenv("GRAPHREC_HOME", str(local.folder.parent))
    process = psutil.Process(local.status().pid)
    process.suspend()
    try:
        while not java.is_paused(process):
            time.sleep(0.01)
        shown = CliRunner().invoke(build_app(), ["db", "status"])
        assert shown.exit_code == 3 and "is paused" in shown.stderr
        # A frozen container's processes do not show as stopped.
        monkeypatch.setattr(java, "is_paused", lambda _: False)
        monkeypatch.setattr("graphrec.db.client.runner.CONNECT_SECONDS", 0.5)
        with pytest.raises(UnavailableError, match=r"does not answer.*graphrec db stop"):
            connect()
    finally:
        process.resume()
    assert local.status().pid == process.pid


def test_neo4j_killed_under_a_load_a_publish_and_a_training(local, graph):
    load_and_publish(graph)
    with connect(local.start(), outage_seconds=0) as own:

        def kill():
            process = psutil.Process(local.status().pid)
            process.kill()
            java.end(process)
            # The number is now another live process's, which Neo4j would take for itself.
            (local.folder / "run" / "neo4j.pid").write_text(str(psutil.Process().pid))

        with pytest.raises(UnavailableError):
            load_and_publish(before_write(own, 8, kill))
        assert local.status() is None
        local.start()  # on the same port, so the open connection recovers
        with pytest.raises(UnavailableError):
            load_and_publish(own, publisher=before_write(own, 0, kill))
        local.start()
        load_and_publish(own)
        assert dump(own.runner) == dump(graph.runner)

        class Fatal(Progress):
            def task(self, description, total=None):
                kill()
                return super().task(description, total)

        own.progress = Fatal()
        with pytest.raises(UnavailableError):
            graphrec.train(own, cases=200)
        local.start()
        own.progress = Progress()
        lists = [graphrec.train(it, cases=200).recommend(all=True) for it in (own, graph)]
        assert len(lists[0]) and lists[0].equals(lists[1])


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs prlimit")
def test_a_disk_that_takes_no_more_then_a_restart_with_browser(local):
    before, data = local.start(), town(2000, seed=1)
    limit = functools.partial(psutil.Process(local.status().pid).rlimit, psutil.RLIMIT_FSIZE)
    roomy = limit()
    with (
        connect(before, outage_seconds=0) as own,
        pytest.raises(DatabaseError, match="disk") as caught,
    ):
        limit((1, roomy[1]))
        own.load(**data)
    limit(roomy)
    assert "\n" not in str(caught.value)
    assert local.stop()

    with socket.create_server(("127.0.0.1", int(before.uri.rpartition(":")[2]))):
        after = with_options(local, browser=True).start()
    assert after.uri != before.uri
    with connect(after) as own:
        assert own.load(**data).tallies["check-ins"].added == 2000
    with urllib.request.urlopen(local.status().browser_url) as page:
        assert b"Neo4j Browser" in page.read()
    assert [address.ip[-9:] for address in listening(local)] == ["127.0.0.1"] * 2


def test_an_old_version_is_refused(local):
    local.stop()
    claims_old = [*SMALL_SERVER.java_options, "-Dinternal.neo4j.custom.version=5.12.0"]
    with pytest.raises(DatabaseError, match=r"is version 5\.12\.0.*needs 5\.26"):
        with_options(local, java_options=claims_old).start()


def test_status_and_stop_with_no_server(home):
    assert CliRunner().invoke(build_app(), ["db", "status"]).exit_code == 3
    assert CliRunner().invoke(build_app(), ["db", "stop"]).exit_code == 0
    assert not list(home.iterdir())
    with pytest.raises(InputError, match=jars.RELEASES[0]):
        LocalServer(home, ServerOptions(version="4.4")).start()


def test_a_cut_download_mends_itself_and_a_wrong_one_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.jar").write_bytes(b"whole")
    lock = tmp_path / "test.lock"
    lock.write_text(f"{hashlib.sha256(b'whole').hexdigest()}  a.jar\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever).start()
        monkeypatch.setenv("GRAPHREC_MAVEN_URL", f"http://127.0.0.1:{mirror.server_port}")
        monkeypatch.setattr(jars, "cache_folder", lambda: tmp_path / "cache")
        try:
            [jar] = jars.fetch(lock)
            jar.write_bytes(b"who")
            assert jars.fetch(lock)[0].read_bytes() == b"whole"
            jar.unlink()
            (tmp_path / "a.jar").write_bytes(b"other")
            with pytest.raises(DatabaseError, match="checksum"):
                jars.fetch(lock)
            assert not jar.exists()
        finally:
            mirror.shutdown()
