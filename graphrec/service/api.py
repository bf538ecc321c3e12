"""The endpoints that applications call."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from graphrec.data.relations import POI, USER
from graphrec.model import Model
from graphrec.paths.parse import parse
from graphrec.pipeline.history import require_consent
from graphrec.pipeline.request import ListRequest
from graphrec.service import described, requests
from graphrec.service.backend import Backend
from graphrec.service.described import Reply
from graphrec.service.failures import SwitchedOffError
from graphrec.service.lists import all_rows, for_drawing
from graphrec.service.peers import peers
from graphrec.service.replies import as_csv, as_json, encoded, records

questions = APIRouter(tags=["ask"])
writes = APIRouter(tags=["write"])
monitoring = APIRouter(tags=["operate"])
probes = APIRouter(tags=["operate"])


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Served = Annotated[Backend, Depends(_backend)]


@questions.get("/recommend", response_model=Reply[described.Recommendation])
async def recommend(asked: Annotated[requests.OneList, Query()], request: Request) -> Response:
    """The best places for one user. One whom nobody knows gets popular places."""
    return as_json(await request.app.state.batches.answer(asked.question()))


@questions.post("/recommend", response_model=Reply[described.Recommendation])
async def recommend_batch(asked: requests.Lists, backend: Served, request: Request) -> Response:
    """Lists for many users, or for a visitor's history. It changes nothing."""

    def ask(model: Model) -> bytes:
        rows, grades = all_rows(model, ListRequest(**asked.arguments()))
        request.app.state.metrics.count_lists(grades)
        return encoded(rows)

    return as_json(await backend.read(ask, cost=asked.cost()))


@questions.post("/rerank", response_model=Reply[described.Reranked])
async def rerank(asked: requests.Reranking, backend: Served) -> Response:
    """Order some places, such as a search's results, for a user. Each comes back exactly once."""

    def ask(model: Model) -> bytes:
        rows = records(model.rerank(**asked.arguments()))
        return encoded(for_drawing(rows, model.snapshot))

    return as_json(await backend.read(ask, cost=asked.cost()))


@questions.get("/similar", response_model=Reply[described.Peer])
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
    response_model=Reply[described.Prospect],
    responses={200: {"content": {"text/csv": {}}}},
)
async def audience(asked: Annotated[requests.Audience, Query()], backend: Served) -> Response:
    """The users most likely to visit a place for the first time."""

    def ask(model: Model) -> pd.DataFrame:
        return model.audience(**asked.model_dump(exclude={"format"}))

    if asked.format == "csv":
        return as_csv(await backend.read(ask, slow=True))
    return as_json(await backend.read(lambda model: records(ask(model)), slow=True))


@writes.post("/checkins", status_code=201, responses={200: {"model": described.Stored}})
async def check_in(
    visit: requests.CheckIn, backend: Served, request: Request, response: Response
) -> described.Stored:
    """Store a check-in, and answer once it is committed. Sending it again adds nothing."""
    if not request.app.state.settings.check_ins:
        raise SwitchedOffError("This service only reads. To accept check-ins, pass --checkins.")
    created = await backend.write(lambda graph: graph.check_in(visit.user, visit.poi, visit.time))
    response.status_code = 201 if created else 200
    return described.Stored(created=created)


@probes.get("/health")
async def health() -> dict[str, bool]:
    """Whether the process is alive."""
    return {"alive": True}


@probes.get("/ready", responses={503: {"model": described.Readiness}})
async def ready(backend: Served, response: Response) -> described.Readiness:
    """Whether a model is warm. Without Neo4j the service is still ready, since it still answers."""
    response.status_code = 200 if backend.warm else 503
    return described.Readiness(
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
    return Response(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )
