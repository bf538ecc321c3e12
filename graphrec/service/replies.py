"""What clients get back. The classes document it; rows go from a frame to JSON directly."""

from typing import Any, Generic, Literal, TypeVar

import pandas as pd
from fastapi import Response
from pydantic import BaseModel, Field

from graphrec.data.spreadsheet import csv_text, json_text
from graphrec.service.backend import Answer

DEGRADED_HEADER = "Graphrec-Degraded"
_DEGRADED = "True if the model's own histories stood in for the graph's."

Row = TypeVar("Row")


class Reply(BaseModel, Generic[Row]):
    model: str = Field(description="The id of the model that answered.")
    degraded: bool = Field(description=_DEGRADED)
    rows: list[Row]


class Instance(BaseModel):
    path: str
    nodes: list[str]
    types: list[str]
    names: list[str] = Field(description="Each node's name, or else its id.")


class Place(BaseModel):
    poi: str
    name: str
    lat: float | None
    lon: float | None


class Recommendation(Place):
    user: str
    rank: int
    score: float
    category: str
    source: Literal["history", "friends", "popular"]
    reason: str | None = None
    shares: dict[str, float] | None = Field(None, description="They add up to the score.")
    instances: list[Instance] | None = None


class Peer(BaseModel):
    id: str
    rank: int
    score: float


class Prospect(BaseModel):
    user: str
    rank: int
    score: float
    reason: str
    group: Literal["target", "control"]


class Stored(BaseModel):
    created: bool = Field(description="False if the graph had this check-in already.")


class Readiness(BaseModel):
    ready: bool
    model: str
    degraded: bool = Field(description=_DEGRADED)
    database: Literal["up", "down"]
    stale: bool = Field(description="True if a newer model could not be loaded.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the cure.")


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object).tolist()]


def as_json(answer: Answer[Any]) -> Response:
    body = {"model": answer.model, "degraded": answer.degraded, "rows": answer.value}
    return _response(json_text(body), "application/json", answer.degraded)


def as_csv(answer: Answer[pd.DataFrame]) -> Response:
    return _response(csv_text(answer.value), "text/csv", answer.degraded)


def _response(text: str, media_type: str, degraded: bool) -> Response:
    return Response(text, media_type=media_type, headers={DEGRADED_HEADER: str(degraded).lower()})
