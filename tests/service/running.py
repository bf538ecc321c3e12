"""Run the service on a thread, behind a real socket."""

import threading
import time
from contextlib import contextmanager

import httpx

from graphrec.service.server import listen, new_server, open_backend, url_of
from graphrec.service.settings import Settings

TOKEN = "a-token-for-the-tests"
USER, OTHER = "user-0001", "user-0002"
MARKUP = "<img src=x onerror=\"document.title='ran'\">"
ODD_USER = "<b>a/b & ü?</b>"


@contextmanager
def running(home, env_file=None, wait=True, mapping=None, **options):
    """Yields a client, once the service is ready."""
    settings = Settings(port=0, **options)
    with listen(settings) as listener:
        server = new_server(open_backend(home=home, env_file=env_file, mapping=mapping), settings)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url_of(listener), timeout=300, trust_env=False) as client:
                if wait:
                    eventually(lambda: readiness(client)["ready"] or readiness(client)["stale"])
                yield client
        finally:
            server.should_exit = True
            thread.join()


def eventually(has_happened, seconds=300):
    deadline = time.monotonic() + seconds
    while not has_happened():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)


def readiness(client):
    return client.get("/ready").json()


def rows(response):
    assert response.status_code == 200, response.text
    return response.json()["rows"]


def recommended(client, user=USER, **options):
    return [row["poi"] for row in rows(client.get("/recommend", params={"user": user, **options}))]


def counted(client, series):
    """The value of one of graphrec's metrics, or 0 if it has none yet."""
    lines = (line.rpartition(" ") for line in client.get("/metrics").text.splitlines())
    return sum(float(value) for name, _, value in lines if name == f"graphrec_{series}")
