"""The explorer page, and the questions that only it asks."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from xstatic.pkg import leaflet

from graphrec.data.relations import CATEGORY
from graphrec.data.snapshot import NO_TIME, Visits
from graphrec.demo.mark import is_synthetic
from graphrec.inputs import read_time
from graphrec.kernels.arrays import Ints
from graphrec.model import Model
from graphrec.pipeline.history import require_consent
from graphrec.service import requests
from graphrec.service.api import Served
from graphrec.service.replies import as_json, records
from graphrec.service.settings import Settings

MATCHES = 12
MOST_VISITED = 2000
BACKDROP = 3000
_PAGE = Path(__file__).with_name("page")

questions = APIRouter(prefix="/explorer", include_in_schema=False)


class _View(requests.Request):
    south: float
    north: float
    west: float
    east: float


def add_page(app: FastAPI, settings: Settings) -> None:
    """The page holds no data, so it needs no token."""
    policy = f"default-src 'self'; img-src 'self' data: {settings.tiles_origin}; base-uri 'none'"

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    app.mount("/static/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
    app.mount("/static/page", StaticFiles(directory=_PAGE))


@questions.get("/about")
async def about(backend: Served, request: Request) -> dict[str, Any]:
    model, settings = backend.model, request.app.state.settings
    return {
        **model.report.model_dump(include={"id", "model", "trained_at", "data"}),
        "synthetic": is_synthetic(backend.home),
        "tiles": settings.tiles,
        "tiles_credit": settings.tiles_credit,
        "categories": model.snapshot.nodes[CATEGORY].values.tolist(),
        "weights": records(model.weights()),
    }


@questions.get("/users")
async def users(backend: Served, text: Annotated[str, Query(max_length=1000)] = "") -> Response:
    """The first few ids that hold the text. People who opted out are not offered."""

    def ask(model: Model) -> list[str]:
        require_consent(model.histories)
        ids, wanted = model.users.values[~model.opted_out], text.casefold()
        rows = model.users.rows(islice((id for id in ids if wanted in id.casefold()), MATCHES))
        return list(model.users.values[rows[model.histories.active(rows)]])

    return as_json(await backend.read(ask))


@questions.get("/visits")
async def visits(
    user: requests.Text, backend: Served, before: requests.Text | None = None
) -> Response:
    """`before` is a local time."""
    end = read_time(before)[1] if before else np.iinfo(np.int64).max
    return as_json(await backend.read(lambda model: _visited(model, user, end)))


@questions.get("/places")
async def places(view: Annotated[_View, Query()], backend: Served) -> Response:
    """The most visited places in view, which give a map without tiles its shape."""

    def ask(model: Model) -> list[dict[str, Any]]:
        snapshot = model.snapshot
        lat, lon = snapshot.places.lat, snapshot.places.lon
        inside = (view.south <= lat) & (lat <= view.north)
        inside &= (lon - view.west) % 360 <= view.east - view.west
        rows = np.flatnonzero(inside & snapshot.places.eligible & ~model.trained.privacy.sensitive)
        counts = np.bincount(snapshot.visits.poi, minlength=len(lat))[rows]
        return records(_places(model, rows[np.argsort(-counts, kind="stable")[:BACKDROP]]))

    return as_json(await backend.read(ask, slow=True))


def _visited(model: Model, user: str, end: int) -> list[dict[str, Any]]:
    """A user's places, the latest first, with their visits and the local time of the last."""
    own = model.histories.query([user]).visited.visits
    own = own.take(np.flatnonzero(_local_times(own) < end)[::-1])
    _, first, counts = np.unique(own.poi, return_index=True, return_counts=True)
    order = np.argsort(first)[:MOST_VISITED]
    latest = own.take(first[order])
    seconds = _local_times(latest)
    times = np.datetime_as_string(seconds.astype("datetime64[s]"), "m")
    last = np.where(seconds == NO_TIME, "", times)
    return records(_places(model, latest.poi).assign(visits=counts[order], last=last))


def _local_times(visits: Visits) -> Ints:
    return np.where(visits.clock == NO_TIME, visits.instant, visits.clock)


def _places(model: Model, rows: Ints) -> pd.DataFrame:
    snapshot = model.snapshot
    columns = {name: getattr(snapshot.places, name)[rows] for name in ("name", "lat", "lon")}
    return pd.DataFrame({"poi": snapshot.pois.values[rows], **columns})
