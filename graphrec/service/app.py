"""Put the endpoints, the guards and the watchers together as one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from graphrec.service import api, explorer, failures
from graphrec.service.backend import Backend
from graphrec.service.batches import Batches
from graphrec.service.guards import Guard, token_check
from graphrec.service.metrics import Measure, Metrics
from graphrec.service.replies import DEGRADED_HEADER
from graphrec.service.requests import MAX_BODY
from graphrec.service.settings import Settings
from graphrec.service.shortcut import Shortcut


def create_app(backend: Backend, settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="graphrec",
        summary="Recommends places from a graph in Neo4j, and says why.",
        version=version("graphrec"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=_watching,
        exception_handlers=failures.HANDLERS,
        max_body_size=MAX_BODY,
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
    )
    app.state.backend, app.state.settings = backend, settings
    app.state.metrics = Metrics(backend, has_workers=settings.workers > 1)
    app.state.batches = Batches(backend, app.state.metrics)

    private = APIRouter(
        dependencies=[Depends(token_check(settings.token))] if settings.token else [],
        responses=failures.DOCUMENTED,
    )
    for router in (api.questions, api.writes, api.monitoring):
        private.include_router(router)
    if settings.explorer:
        private.include_router(explorer.questions)
        explorer.add_page(app, settings)
    app.include_router(private)
    app.include_router(api.probes)

    app.add_middleware(Shortcut, app.state.batches, settings.token)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=[DEGRADED_HEADER],
        )
    app.add_middleware(Guard, settings)
    app.add_middleware(Measure, app.state.metrics, settings.access_log)
    return app


@asynccontextmanager
async def _watching(app: FastAPI) -> AsyncIterator[None]:
    async with anyio.create_task_group() as watchers:
        watchers.start_soon(app.state.backend.watch_models)
        watchers.start_soon(app.state.backend.watch_database)
        watchers.start_soon(app.state.backend.watch_state)
        yield
        watchers.cancel_scope.cancel()
