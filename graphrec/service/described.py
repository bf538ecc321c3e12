"""The answers' shapes, for /docs. No answer passes through them, which would only slow it."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

Row = TypeVar("Row")

ModelId = Annotated[str, Field(description="The id of the model that is answering.")]
UserId = Annotated[
    str, Field(description="The user's id in the graph, as text. It is empty for a visitor.")
]
Rank = Annotated[int, Field(description="The position in the answer's order. The best is 1.")]
Degraded = Annotated[
    bool, Field(description="True if the model's own histories stood in for the graph's.")
]


class Reply(BaseModel, Generic[Row]):
    model: ModelId
    degraded: Degraded
    rows: list[Row] = Field(description="The best first. Several users' rows follow one another.")


class Instance(BaseModel):
    path: str = Field(description="The meta path, such as `U-P-U-P`.")
    nodes: list[str] = Field(description="The ids along it, from the user to the place.")
    types: list[str] = Field(description="Each node's type.")
    names: list[str] = Field(description="Each node's name, or else its id.")


class Recommendation(BaseModel):
    user: UserId
    rank: Rank
    poi: str = Field(description="The place's id in the graph, as text.")
    score: float = Field(
        description="Higher is better. It is on a scale of log odds for `path-fm`, and is no "
        "probability. Compare it only within one list."
    )
    name: str = Field(description="The place's name, or empty text.")
    category: str = Field(description="The place's categories by their full names, joined by `|`.")
    source: Literal["history", "friends", "taste", "popular", "like", "group"] = Field(
        description="What the list rests on. That is the user's `history`, or without one the "
        "`taste` that was given, or their `friends`, or else what is `popular`, which is also what "
        "someone who opted out gets. It is `like` with `like`, and `group` with `together`."
    )
    lat: float | None = Field(description="The place's latitude in degrees, if it is known.")
    lon: float | None = Field(description="Its longitude.")
    boosted: bool | None = Field(None, description="With `boost`: whether one applied here.")
    ignored: str | None = Field(
        None, description="Only if there are any: the request's ids that the model does not know."
    )
    ranker: str | None = Field(
        None, description="With `explain`: the learnt ranker that made the list, or empty text."
    )
    reason: str | None = Field(
        None, description="With `reasons` or `explain`: a sentence to show the user."
    )
    shares: dict[str, float] | None = Field(
        None, description="With `explain`: each signal's part of the score. They add up to it."
    )
    instances: list[Instance] | None = Field(
        None, description="With `explain`: paths that lead here. They name people, so hide them."
    )


class Reranked(Recommendation):
    score: float | None = Field(  # type: ignore[assignment]
        description="As in `/recommend`, or null for a place that could not be scored."
    )
    source: str = Field(  # type: ignore[assignment]
        description="As in `/recommend`, or empty text for a place that could not be scored."
    )
    known: bool = Field(
        description="False for a place that the model does not know, or may not show."
    )


class Peer(BaseModel):
    id: str = Field(description="The id of a node of the type at which the path starts and ends.")
    rank: Rank
    score: float = Field(
        description="PathSim, from 0 to 1: twice the instances of the path between the two, over "
        "the sum of those from each to itself."
    )


class Prospect(BaseModel):
    user: str = Field(description="The user's id in the graph, as text.")
    rank: Rank
    score: float = Field(
        description="How many first visits the user is expected to make to the place in a month, "
        "or in all where visits have no times."
    )
    reason: str = Field(description="A sentence to show this user.")
    group: Literal["target", "control"] = Field(
        description="Leave the `control` group alone, to measure a campaign against it."
    )


class Stored(BaseModel):
    created: bool = Field(description="False if the graph had this check-in already.")


class Readiness(BaseModel):
    ready: bool = Field(description="True once a model is loaded and warm.")
    model: ModelId
    degraded: Degraded
    database: Literal["up", "down"] = Field(description="Whether Neo4j answers.")
    stale: bool = Field(description="True if a newer model could not be loaded.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the cure.")
