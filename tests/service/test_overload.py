"""The service under more than it can do, behind real sockets."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.service_client import service_process
from graphrec.service import api, backend
from graphrec.service.connection import MAX_HEAD
from tests.service.running import USER, counted, eventually, recommended, running


def connected(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)


def test_slow_questions_are_shed_or_dropped_while_lists_go_on(city, monkeypatch):
    started, go = [], threading.Event()

    def held(model, request):
        started.append(request)
        go.wait()
        return [], []

    monkeypatch.setattr(api, "all_rows", held)
    monkeypatch.setattr(backend, "SLOW_CAPACITY", 1)
    asked = {"users": [str(number) for number in range(250)], "k": 2, "explain": True}
    with running(city.home) as client, ThreadPoolExecutor(4) as pool:
        try:
            busy = []
            for count in range(1, backend.SLOW_THREADS + 1):
                busy.append(pool.submit(client.post, "/recommend", json=asked))
                eventually(lambda count=count: len(started) == count)
            with pytest.raises(httpx.ReadTimeout):
                client.post("/recommend", json=asked, timeout=0.2)
            assert recommended(client)
            # The one that has gone gives up its place. Of these two, one finds the queue full.
            late = [pool.submit(client.post, "/recommend", json=asked) for _ in range(2)]
            eventually(lambda: any(it.done() for it in late))
            [shed] = [it.result() for it in late if it.done()]
            assert (shed.status_code, shed.headers["retry-after"]) == (503, "1")
            assert "overloaded" in shed.json()["detail"]
        finally:
            go.set()
        assert sorted(it.result().status_code for it in busy + late) == [200, 200, 200, 503]
        assert len(started) == 3
        assert counted(client, 'requests_total{route="/recommend",status="499"}') == 1


@pytest.mark.parametrize("ending", [b"", b"\r\n\r\n"])
@pytest.mark.parametrize(
    "start", [b"GET /health?", b"GET /health HTTP/1.1\r\nHost: localhost\r\nA: "]
)
def test_a_long_head_is_refused_whether_or_not_it_ends(client, start, ending):
    with connected(client) as line:
        line.sendall(start + b"a" * MAX_HEAD + ending)
        assert line.recv(100).startswith(b"HTTP/1.1 400")
    assert client.get("/health", headers={"A": "a" * (MAX_HEAD - 1000)}).status_code == 200


def test_two_host_headers_are_refused(client):
    with connected(client) as line:
        line.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nHost: a.example\r\n\r\n")
        assert line.recv(100).startswith(b"HTTP/1.1 400")


def test_a_client_that_offers_http_2_keeps_its_body(client):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    plain = client.post("/recommend", json={"users": [USER]})
    for _ in range(2):
        assert client.post("/recommend", json={"users": [USER]}, headers=offer).text == plain.text
    assert plain.status_code == 200


def test_workers_map_one_model_and_their_metrics_add_up(city):
    with service_process(city.home, "--workers", "2") as (process, port):
        workers = [
            it
            for it in process.children()
            if any(re.search(r"\.graphrec$", own.path) for own in it.memory_maps())
        ]
        assert len(workers) == 2
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as one:
            one.headers["Connection"] = "close"
            for paused in workers:  # so that the other must answer
                paused.suspend()
                try:
                    assert recommended(one) == recommended(one)
                finally:
                    paused.resume()
            series = 'requests_total{route="/recommend",status="200"}'
            eventually(lambda: counted(one, series) == 4, seconds=10)
    assert not any(it.is_running() for it in workers)
