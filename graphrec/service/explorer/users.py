"""Find a user, and tell where they have been."""

from itertools import compress, islice
from typing import Any

import numpy as np
from fastapi import APIRouter, Response

from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME, Visits
from graphrec.db.read.search import users_holding
from graphrec.inputs import TimeKind, read_time
from graphrec.kernels.arrays import Ints
from graphrec.model import Model
from graphrec.pipeline.history import require_consent
from graphrec.service import requests
from graphrec.service.api import Served
from graphrec.service.explorer.common import MATCHES, Typed, described
from graphrec.service.replies import as_json

MOST_VISITED = 2000
_SOUGHT = 4 * MATCHES

questions = APIRouter()


@questions.get("/users")
async def users(backend: Served, text: Typed = "") -> Response:
    return as_json(await backend.read(lambda model: matching_users(model, text)))


@questions.get("/visits")
async def visits(
    user: requests.Text, backend: Served, before: requests.Text | None = None
) -> Response:
    """A user's standing, their totals, and their latest places."""
    return as_json(await backend.read(lambda model: _history(model, user, before)))


def matching_users(model: Model, text: str) -> list[str]:
    """A few ids that hold the text, the shortest first. People who opted out are not offered."""
    require_consent(model.histories)
    if model.graph:
        found = users_holding(model.graph, text, _SOUGHT)
    else:
        ids, wanted = model.users.values[~model.opted_out], text.casefold()
        found = list(islice((id for id in ids if wanted in id.casefold()), _SOUGHT))
    found = sorted({*found, text} - {""}, key=lambda id: (len(id), id))
    return list(compress(found, _may_be_named(model, found)))[:MATCHES]


def _may_be_named(model: Model, users: list[str]) -> list[bool]:
    if model.graph:
        return list(model.graph.reachable(users))
    rows = model.users.rows(users)
    return list((rows != UNKNOWN) & model.histories.active(rows))


def _standing(model: Model, user: str) -> str:
    """Someone who opted out is `unknown` too, so that the page does not tell that they exist."""
    if not _may_be_named(model, [user])[0]:
        return "unknown"
    return "new" if model.users.row(user) == UNKNOWN else "known"


def _history(model: Model, user: str, before: str | None) -> dict[str, Any]:
    query = model.histories.query([user])
    own = query.visited.visits
    if before:
        kind, end, _ = read_time(before)
        own = own.take((own.instant if kind == TimeKind.ZONED else _local_times(own)) < end)
    own = own.take(slice(None, None, -1))
    pois, first, which = np.unique(own.poi, return_index=True, return_inverse=True)
    counts, seconds = np.bincount(which, own.weight), _local_times(own)[first]
    days = np.where(seconds == NO_TIME, "", np.datetime_as_string(seconds.view("M8[s]"), "D"))
    latest = np.lexsort((-counts, ~seconds))[:MOST_VISITED]
    return {
        "standing": _standing(model, user),
        "place_count": len(pois),
        "visit_count": counts.sum(),
        "places": [
            described(query.world, pois[at]) | {"visits": counts[at], "last": str(days[at])}
            for at in latest
        ],
    }


def _local_times(visits: Visits) -> Ints:
    return np.where(visits.clock == NO_TIME, visits.instant, visits.clock)
