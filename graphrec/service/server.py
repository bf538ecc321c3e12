"""Open the port, the model and the graph, and serve."""

import logging
import socket
from pathlib import Path
from typing import Any

import uvicorn

from graphrec.db.client.login import named_login
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema
from graphrec.errors import InputError, UnavailableError
from graphrec.graph import Graph, connect
from graphrec.lifecycle.which_mapping import check_describes, trained_mapping, written_mapping
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress
from graphrec.service.app import create_app
from graphrec.service.backend import Backend
from graphrec.service.database import AWAY, Database
from graphrec.service.settings import Settings
from graphrec.store import kept

DRAIN_SECONDS = 8  # Docker waits for 10

log = logging.getLogger("graphrec")


def serve(settings: Settings, **sources: Any) -> None:
    """Serve until a signal comes. `sources` are those of `open_backend`."""
    with listen(settings) as listener:
        server = new_server(open_backend(**sources), settings)
        log.info("Serving at %s, with the API's docs at /docs", url_of(listener))
        server.run([listener])


def open_backend(
    *,
    env_file: str | Path | None = None,
    mapping: str | Path | None = None,
    home: str | Path | None = None,
    progress: Progress = SILENT,
) -> Backend:
    """The home's latest model, and the graph if it answers. The arguments are `connect`'s."""
    folder, written = find_home(home, create=False), written_mapping(mapping)
    kept.current(folder)  # without a model, there is no reason to start a database
    database = _database(env_file, written, folder, progress)
    if database.graph:
        return Backend(folder, database.graph.schema, database)
    schema = written or trained_mapping(kept.latest_report(folder), progress)
    return Backend(folder, schema, database)


def new_server(backend: Backend, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(backend, settings),
        http="h11",  # httptools would take headers of any size
        ws="none",
        lifespan="on",
        access_log=False,  # its lines hold users' ids and positions
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    return uvicorn.Server(config)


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


def _database(
    env_file: str | Path | None, written: Schema | None, home: Path, progress: Progress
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
        if not named:
            local.start(progress)
        return Database(reconnect(), reconnect)
    except UnavailableError as error:
        log.warning("%s Serving the model's own histories meanwhile.", error)
        return Database(None, reconnect)
