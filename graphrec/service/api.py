"""The endpoints that applications call."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from graphrec.data.relations import POI, USER
from graphrec.data.snapshot import Snapshot
from graphrec.model import Model
from graphrec.paths.parse import parse
from graphrec.pipeline.history import require_consent
from graphrec.service import replies, requests
from graphrec.service.backend import Backend
from graphrec.service.failures import SwitchedOffError
from graphrec.service.peers import peers
from graphrec.service.replies import Reply, as_csv, as_json, records

_QUICK_ROWS = 500

questions = APIRouter(tags=["ask"])
writes = APIRouter(tags=["write"])
monitoring = APIRouter(tags=["operate"])
probes = APIRouter(tags=["operate"])


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Served = Annotated[Backend, Depends(_backend)]


@questions.get("/recommend", response_model=Reply[replies.Recommendation])
async def recommend(asked: Annotated[requests.OneList, Query()], backend: Served) -> Response:
    """The best places for one user. One whom nobody knows gets popular places."""
    slow = asked.k > _QUICK_ROWS
    return as_json(await backend.read(lambda model: _lists(model, asked.arguments()), slow))


@questions.post("/recommend", response_model=Reply[replies.Recommendation])
async def recommend_batch(asked: requests.Lists, backend: Served) -> Response:
    """Lists for many users, or for a visitor's history. It changes nothing."""
    slow = asked.k * max(len(asked.users or ()), 1) > _QUICK_ROWS
    return as_json(await backend.read(lambda model: _lists(model, asked.arguments()), slow))


@questions.get("/similar", response_model=Reply[replies.Peer])
async def similar(asked: Annotated[requests.Peers, Query()], backend: Served) -> Response:
    """A user's or a place's PathSim peers. Private homes are never among them."""

    def ask(model: Model) -> list[dict[str, Any]]:
        graph, snapshot = model.graph, model.snapshot
        known = snapshot.relations, snapshot.values, backend.schema.labels()
        path = graph.parse_path(asked.path) if graph else parse(asked.path, *known)
        if graph:  # an application gets no user's name
            return records(graph.similar(asked.id, asked.path, asked.k)[["id", "rank", "score"]])
        is_home = model.trained.privacy.home & (path.steps[0].source == POI)
        homes = snapshot.pois.values[is_home]
        if path.steps[0].source == USER:
            require_consent(model.histories)
        if path.steps[0].source == POI:
            closed = ~model.histories.listable(np.arange(len(is_home)))
            homes = snapshot.pois.values[is_home | closed]
        return records(peers(snapshot, path, asked.id, asked.k, exclude=homes))

    return as_json(await backend.read(ask, slow=True))


@questions.get(
    "/audience",
    response_model=Reply[replies.Prospect],
    responses={200: {"content": {"text/csv": {}}}},
)
async def audience(asked: Annotated[requests.Audience, Query()], backend: Served) -> Response:
    """The users most likely to visit a place for the first time."""

    def ask(model: Model) -> pd.DataFrame:
        return model.audience(**asked.model_dump(exclude={"format"}))

    if asked.format == "csv":
        return as_csv(await backend.read(ask, slow=True))
    return as_json(await backend.read(lambda model: records(ask(model)), slow=True))


@writes.post("/checkins", status_code=201, responses={200: {"model": replies.Stored}})
async def check_in(
    visit: requests.CheckIn, backend: Served, request: Request, response: Response
) -> replies.Stored:
    """Store a check-in, and answer once it is committed. Sending it again adds nothing."""
    if not request.app.state.settings.check_ins:
        raise SwitchedOffError("This service only reads. To accept check-ins, pass --checkins.")
    created = await backend.write(lambda graph: graph.check_in(visit.user, visit.poi, visit.time))
    response.status_code = 201 if created else 200
    return replies.Stored(created=created)


@probes.get("/health")
async def health() -> dict[str, bool]:
    """Whether the process is alive."""
    return {"alive": True}


@probes.get("/ready", responses={503: {"model": replies.Readiness}})
async def ready(backend: Served, response: Response) -> replies.Readiness:
    """Whether a model is warm. Without Neo4j the service is still ready, since it still answers."""
    response.status_code = 200 if backend.warm else 503
    return replies.Readiness(
        ready=backend.warm,
        model=backend.model.id,
        degraded=backend.degraded,
        database="up" if backend.database.graph else "down",
        stale=backend.stale,
    )


@monitoring.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
)
async def metrics(request: Request) -> Response:
    """Metrics for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


def _lists(model: Model, arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of `recommend`, with what a client needs to draw them."""
    rows, snapshot = records(model.recommend(**arguments)), model.snapshot
    for row in rows:
        place = snapshot.pois.row(row["poi"])
        row["lat"], row["lon"] = snapshot.places.lat.item(place), snapshot.places.lon.item(place)
        for instance in row.get("instances", ()):
            nodes = zip(instance["types"], instance["nodes"], strict=True)
            instance["names"] = [_name(snapshot, kind, node) for kind, node in nodes]
    return rows


def _name(snapshot: Snapshot, kind: str, node: str) -> str:
    return (snapshot.places.name[snapshot.pois.row(node)] or node) if kind == POI else node
