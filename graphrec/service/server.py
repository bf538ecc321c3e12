"""Open the port, the model and the graph, and serve."""

import gc
import logging
import os
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from graphrec.db.client.login import named_login
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema
from graphrec.errors import GraphrecError, InputError, UnavailableError
from graphrec.graph import Graph, connect
from graphrec.lifecycle.which_mapping import check_describes, trained_mapping, written_mapping
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress
from graphrec.service.app import create_app
from graphrec.service.backend import Backend
from graphrec.service.connection import Connection
from graphrec.service.database import AWAY, Database
from graphrec.service.settings import Settings
from graphrec.store import kept

DRAIN_SECONDS = 8  # Docker waits for 10
HUNG_SECONDS = 60
TURN_SECONDS = 0.0005
"""How long a thread waits for the interpreter. At Python's 5 ms, slow questions starve lists."""

log = logging.getLogger("graphrec")


def serve(settings: Settings, start_logging: Callable[[], object], **sources: Any) -> None:
    """Serve until a signal comes. `sources` are those of `open_backend`.

    Each worker process calls `start_logging`.
    """
    with listen(settings) as listener:
        serving = f"Serving at {url_of(listener)}, with the API's docs at /docs"
        if settings.workers == 1:
            _tune_interpreter()
            server = new_server(open_backend(**sources), settings)
            log.info(serving)
            return server.run([listener])
        if graph := _sources(**sources)[2].graph:  # start Neo4j once, and refuse a wrong login once
            graph.close()
        log.info(serving)
        sources |= {"progress": SILENT, "starts_neo4j": False}
        app = partial(_worker_app, settings, start_logging, sources)
        config = _config(
            app, factory=True, workers=settings.workers, timeout_worker_healthcheck=HUNG_SECONDS
        )
        return _supervise(config, listener)


def open_backend(**sources: Any) -> Backend:
    """The home's latest model, and the graph if it answers. The arguments are `connect`'s."""
    return Backend(*_sources(**sources))


def new_server(backend: Backend, settings: Settings) -> uvicorn.Server:
    return uvicorn.Server(_config(create_app(backend, settings)))


def listen(settings: Settings) -> socket.socket:
    host = settings.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, settings.port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen at {host}, port {settings.port}: {cause}. Change --host or --port."
        ) from error
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _config(app: Any, **further: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="on",
        access_log=False,  # its lines hold users' ids and positions
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        **further,
    )


def _worker_app(
    settings: Settings, start_logging: Callable[[], object], sources: dict[str, Any]
) -> FastAPI:
    start_logging()
    _tune_interpreter()
    try:
        return create_app(open_backend(**sources), settings)
    except GraphrecError as error:
        log.error("%s", error)
        sys.exit(STARTUP_FAILURE)  # with any other status, it would be started again and again


def _tune_interpreter() -> None:
    """Call it before any model is opened, since what is frozen is never collected."""
    sys.setswitchinterval(TURN_SECONDS)
    gc.freeze()  # or each full collection would stop all requests to look through the imports


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="graphrec-metrics-") as counts:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise GraphrecError("A worker could not start. The lines above say why.")


def _sources(
    *,
    env_file: str | Path | None = None,
    mapping: str | Path | None = None,
    home: str | Path | None = None,
    progress: Progress = SILENT,
    starts_neo4j: bool = True,
) -> tuple[Path, Schema, Database]:
    folder, written = find_home(home, create=False), written_mapping(mapping)
    kept.current(folder)  # without a model, there is no reason to start a database
    database = _database(env_file, written, folder, progress, starts_neo4j)
    if database.graph:
        return folder, database.graph.schema, database
    return folder, written or trained_mapping(kept.latest_report(folder), progress), database


def _database(
    env_file: str | Path | None,
    written: Schema | None,
    home: Path,
    progress: Progress,
    starts: bool,
) -> Database:
    named, local = named_login(env_file), LocalServer(home)

    def reconnect() -> Graph:
        # Once the service runs, a local server that was stopped stays stopped.
        if login := named or getattr(local.status(), "login", None):
            graph = connect(login, mapping=written, home=home, outage_seconds=0)
            try:  # or the service would be ready, and find nobody
                check_describes(graph.runner, graph.schema, visits=True)
            except BaseException:
                graph.close()
                raise
            return graph
        raise UnavailableError(AWAY)

    try:
        if starts and not named:
            local.start(progress)
        return Database(reconnect(), reconnect)
    except UnavailableError as error:
        log.warning("%s Serving the model's own histories meanwhile.", error)
        return Database(None, reconnect)
