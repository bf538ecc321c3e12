"""Find a place, report on it, and draw the others. No home or sensitive place is among them."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Query, Response

from graphrec.analysis.venue import venue_report
from graphrec.data.categories import under
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import CATEGORY
from graphrec.errors import NotFoundError
from graphrec.kernels.arrays import Bools, Ints, Texts
from graphrec.model import Model
from graphrec.service import requests
from graphrec.service.api import Served
from graphrec.service.explorer.common import MATCHES, Typed, described, live_graph
from graphrec.service.replies import as_json

BACKDROP = 3000

questions = APIRouter()


class _View(requests.Request):
    south: float
    north: float
    west: float
    east: float


@questions.get("/places")
async def places(backend: Served, text: Typed = "") -> Response:
    return as_json(await backend.read(lambda model: matching_places(model, text)))


@questions.get("/place")
async def place(poi: requests.Text, backend: Served) -> Response:
    """The place that has this id, or else the best match."""

    def ask(model: Model) -> dict[str, Any]:
        model.follow()
        if not (found := matching_places(model, poi)):
            raise NotFoundError(
                f"No place has an id, a name or a category like {poi!r}. Homes, sensitive places "
                "and places that are not eligible have no page."
            )
        return found[0]

    return as_json(await backend.read(ask))


@questions.get("/report")
async def report(poi: requests.Text, backend: Served) -> Response:
    def ask(model: Model) -> dict[str, Any]:
        graph = live_graph(model, "A venue's report")
        return venue_report(graph, poi, places=model.snapshot).to_dict()

    return as_json(await backend.read(ask, slow=True))


@questions.get("/backdrop")
async def backdrop(view: Annotated[_View, Query()], backend: Served) -> Response:
    """The most visited places in view, which give a map without tiles its shape."""

    def ask(model: Model) -> list[dict[str, Any]]:
        world = model.snapshot
        lat, lon = world.places.lat, world.places.lon
        inside = (view.south <= lat) & (lat <= view.north)
        inside &= (lon - view.west) % 360 <= view.east - view.west
        rows = np.flatnonzero(inside & _public(model))
        rows = rows[np.argsort(-_visits(model)[rows], kind="stable")[:BACKDROP]]
        columns = world.pois.values[rows], world.places.name[rows], lat[rows], lon[rows]
        names = ("poi", "name", "lat", "lon")
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    return as_json(await backend.read(ask, slow=True))


def matching_places(model: Model, text: str) -> list[dict[str, Any]]:
    """An exact id, an exact name, a part of a name, of a category and of an id, in this order."""
    world, wanted = model.snapshot, text.strip()
    if (exact := world.pois.row(text)) != UNKNOWN and not _public(model)[exact]:
        return []  # or its id would find another place, of whose id it is a part
    names = pd.Series(world.places.name, dtype="str").str.lower()
    tests = [
        np.arange(len(names)) == exact,
        (names == wanted.lower()).to_numpy() & bool(wanted),
        _holding(world.places.name, wanted),
        under(world, _holding(world.nodes[CATEGORY].values, wanted)),
        _holding(world.pois.values, wanted),
    ]
    fit = np.select(tests, range(len(tests)), len(tests))
    rows = np.flatnonzero((fit < len(tests)) & _public(model))
    everyday = model.trained.privacy.everyday[rows]
    rows = rows[np.lexsort((-_visits(model)[rows], everyday, fit[rows]))[: 4 * MATCHES]]
    return [described(world, row) for row in rows[model.histories.listable(rows)][:MATCHES]]


def _holding(texts: Texts, wanted: str) -> Bools:
    lower = pd.Series(texts, dtype="str").str.lower()
    return np.asarray(lower.str.contains(wanted.lower(), regex=False), bool)


def _public(model: Model) -> Bools:
    return model.snapshot.places.eligible & ~model.trained.privacy.sensitive


def _visits(model: Model) -> Ints:
    return np.bincount(model.snapshot.visits.poi, minlength=len(model.snapshot.pois))
