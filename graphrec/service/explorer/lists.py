"""The lists that `GET /recommend` gives, with a name for each place in them and in their paths."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from graphrec.analysis.names import called
from graphrec.model import Model
from graphrec.service import requests
from graphrec.service.api import Served
from graphrec.service.explorer.common import described
from graphrec.service.replies import as_json, records

questions = APIRouter()


@questions.get("/list")
async def named_list(asked: Annotated[requests.OneList, Query()], backend: Served) -> Response:
    return as_json(await backend.read(lambda model: _named(model, **asked.arguments()), slow=True))


@questions.get("/like")
async def like(poi: requests.Text, backend: Served) -> Response:
    return as_json(await backend.read(lambda model: _named(model, like=poi, reasons=True)))


def _named(model: Model, **options: Any) -> list[dict[str, Any]]:
    rows, world = records(model.recommend(**options)), model.snapshot
    for row in rows:
        row |= described(world, world.pois.row(row["poi"]))
        for instance in row.get("instances", ()):
            nodes = zip(instance["types"], instance["nodes"], strict=True)
            instance["names"] = [called(world, kind, node) for kind, node in nodes]
    return rows
