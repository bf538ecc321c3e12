"""What the service's benchmarks share: a loaded graph, `graphrec serve`, and a lean client."""

import json
import os
import re
import sys
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

import graphrec
from benchmarks.datasets import Dataset
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema


class Client:
    """One kept-alive connection. It shares the cores with the service, so it does little."""

    def __init__(self, port):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def get(self, path, /, **parameters):
        return self._ask("GET", f"{path}?{urlencode(parameters, doseq=True)}")

    def post(self, path, /, **body):
        return self._ask("POST", path, json.dumps(body), {"Content-Type": "application/json"})

    def close(self):
        self.connection.close()

    def _ask(self, *request):
        self.connection.request(*request)
        response = self.connection.getresponse()
        return response.status, json.load(response)


@contextmanager
def loaded(folder, mapping=None):
    """A `Graph` that holds a data set, and its `LocalServer`, in a home of their own."""
    data = Dataset(folder)
    with tempfile.TemporaryDirectory() as home:
        server = LocalServer(home)
        try:
            with graphrec.connect(server.start(), mapping=mapping or Schema(), home=home) as graph:
                graph.load(data.file("train"), data.file("pois"), data.file("friends"))
                yield graph, server
        finally:
            server.stop()


def environment(home, source=None, login=None):
    """For a command on a home. `source` is another checkout, and `login` another home's server."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("NEO4J_", "GRAPHREC_API_"))
    }
    inherited |= {"PYTHONPATH": str(source)} if source else {}
    return inherited | {"GRAPHREC_HOME": str(home)} | (login.environment() if login else {})


@contextmanager
def service_process(home, *options, source=None, login=None):
    """Run `graphrec serve`. Yields the process and its port, once every worker is ready."""
    log = Path(home) / "serve.log"
    workers = int(options[options.index("--workers") + 1]) if "--workers" in options else 1
    command = [sys.executable, "-m", "graphrec", "serve", "--port", "0", *options]
    with log.open("w") as output:
        process = psutil.Popen(
            command, cwd=home, env=environment(home, source, login), stderr=output
        )
    try:
        while (told := log.read_text()).count("is ready") < workers:
            if process.poll() is not None or "Still serving" in told:
                raise RuntimeError(f"The service did not start:\n{told}")
            time.sleep(0.1)
        yield process, int(re.search(r"Serving at http://127.0.0.1:(\d+)", told)[1])
    finally:
        if process.poll() is None:
            process.terminate()
        process.wait()


@contextmanager
def serving(home, *options):
    """The same on a home's own local server. Yields the port."""
    with service_process(home, *options) as (_, port):
        yield port


def latency(seconds):
    median, slowest = 1000 * np.quantile(seconds, [0.5, 0.99])
    return f"median {median:6.2f} ms   99th percentile {slowest:7.2f} ms"
