"""What clients may send. Nothing here can name a file: lists and rows are all that pass."""

import re
from collections.abc import Container
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import parse_qsl

import pandas as pd
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    field_validator,
    model_validator,
)

from graphrec.inputs.values import MAX_CELL
from graphrec.paths.parse import MAX_CHARACTERS
from graphrec.pipeline import search
from graphrec.pipeline.request import DEFAULT_K, list_options
from graphrec.runtime.limits import MAX_K
from graphrec.service.lists import Question

MAX_BODY = 2**20
MAX_USERS = 1000
MAX_ROWS = 50_000
MAX_EXPLAINED_ROWS = 1000
MAX_CATEGORIES = 50
_USER, _POI = "A user's id in the graph.", "A place's id in the graph."
_TIME = "Local, zoned or epoch."


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Text = Annotated[str, Field(min_length=1, max_length=MAX_CELL)]
Id = Annotated[Text, BeforeValidator(_digits, json_schema_input_type=Text | int)]
Time = Id  # text, or an epoch number
K = Annotated[int, Field(ge=1, le=MAX_K), BeforeValidator(_not_a_flag)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


_WIRE: dict[Any, Any] = {
    bool: bool,
    int: Annotated[int, BeforeValidator(_not_a_flag)],
    float: Annotated[float, BeforeValidator(_not_a_flag)],
    str: Id,  # a time may be an epoch number
    list[str]: list[Id],
}


_REPEATED = {it.name for it in list_options() if it.wire == list[str]}
_IDS = {"users", "history", "pois", "only", "exclude"}


class _Ranking(Request):
    """A request that goes through the pipeline."""

    if TYPE_CHECKING:
        reasons: bool
        explain: bool

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        most = MAX_EXPLAINED_ROWS if self.explain else MAX_ROWS
        if (rows := self._size()[1]) > most:
            raise ValueError(f"it ranks {rows:,} rows in all, and the limit is {most:,}")
        return self

    def arguments(self) -> dict[str, Any]:
        """The model's keywords, but only those that were given, so that a screen gives the rest."""
        given = {name: it for name, it in vars(self).items() if name in self.model_fields_set}
        if (visits := given.get("history")) is not None:
            table = pd.DataFrame(map(vars, visits), columns=["poi", "time", "rating"], dtype="str")
            given["history"] = table
        return {name: it for name, it in given.items() if it is not None}

    def cost(self) -> float:
        """In milliseconds of one core, on a city's graph."""
        users, rows = self._size()
        per_user, per_row = (
            (3.5, 0.3) if self.explain else (1.2, 0.02) if self.reasons else (0.7, 0.015)
        )
        # Each value that is not an id costs a pass over the places.
        values = sum(
            len(it) * (0.01 if name in _IDS else 0.1)
            for name, it in vars(self).items()
            if isinstance(it, list)
        )
        return users * per_user + rows * per_row + values

    def _size(self) -> tuple[int, int]:
        """How many users and rows are ranked."""
        raise NotImplementedError


def _with_options(names: Container[str] | None = None) -> Any:
    """`_Ranking` with these options of `ListRequest`, or with all."""
    fields: dict[str, Any] = {
        it.name: (
            _WIRE[it.wire] | None if it.default is None else _WIRE[it.wire],
            Field(it.default, description=it.help),
        )
        for it in list_options()
        if names is None or it.name in names
    }
    return create_model("Options", __base__=_Ranking, **fields)


if TYPE_CHECKING:
    _AllOptions = _Ranking
    _RerankingOptions = _Ranking
else:
    _AllOptions, _RerankingOptions = _with_options(), _with_options(search.OPTIONS)


class _ListOptions(_AllOptions):
    k: K | None = Field(None, description=f"How many places: the screen's number, or {DEFAULT_K}.")

    if TYPE_CHECKING:
        category: list[str] | None
        offset: int | None

    @model_validator(mode="after")
    def _few_categories(self) -> Self:
        if len(self.category or ()) > MAX_CATEGORIES:
            raise ValueError(f"name at most {MAX_CATEGORIES} categories")
        return self

    def _size(self) -> tuple[int, int]:
        return 1, (self.k or DEFAULT_K) + max(self.offset or 0, 0)


class OneList(_ListOptions):
    user: Id | None = Field(None, description=f"{_USER} Only `like` and `taste` can do without.")

    @field_validator("at")
    @classmethod
    def _with_its_plus(cls, at: str | None) -> str | None:
        """Typed into an address, the + of an offset arrives as a space."""
        return at and re.sub(r"(\dT[\d:.]+) (\d\d(:?\d\d)?)$", r"\1+\2", at)

    @classmethod
    def from_query(cls, query: bytes) -> Self:
        given: dict[str, Any] = {}
        for name, value in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
            if name in _REPEATED:
                given.setdefault(name, []).append(value)
            else:
                given[name] = value
        return cls.model_validate(given)

    def question(self) -> Question:
        given = self.arguments()
        user = given.pop("user", None)
        options = [(name, tuple(it) if name in _REPEATED else it) for name, it in given.items()]
        return Question(user, tuple(options), self.cost())


class PastVisit(Request):
    poi: Id = Field(description=_POI)
    time: Time | None = Field(None, description=_TIME)
    rating: Annotated[float, BeforeValidator(_not_a_flag)] | None = Field(
        None,
        description="Out of five stars. A low one is a visit, but no liking.",
    )


History = Annotated[
    list[PastVisit] | None,
    Field(description="A visitor's check-ins or, with one user, theirs since training."),
]


class Lists(_ListOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"users": ["alice", "bob"], "k": 5}]})

    users: list[Id] | None = Field(None, max_length=MAX_USERS, description="Their ids.")
    history: History = None

    def arguments(self) -> dict[str, Any]:
        given = super().arguments()
        return {"user": given.pop("users", None), **given}

    def _size(self) -> tuple[int, int]:
        users = len(self.users or ()) or 1
        return users, users * super()._size()[1]


class Reranking(_RerankingOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "alice", "pois": ["p1"]}]})

    user: Id | None = Field(None, description=f"{_USER} Leave it out for a visitor.")
    pois: list[Id] = Field(max_length=MAX_K, description="The ids of the places to put in order.")
    history: History = None

    def arguments(self) -> dict[str, Any]:
        return {"user": None, **super().arguments()}

    def _size(self) -> tuple[int, int]:
        return 1, len(self.pois)


class Peers(Request):
    id: Id = Field(description="The id of a node of the type at which the path starts.")
    path: str = Field("U-P-U", max_length=MAX_CHARACTERS, description="A symmetric meta path.")
    k: K = Field(10, description="How many peers.")


class Audience(Request):
    poi: Id = Field(description=_POI)
    k: K = Field(100, description="How many users.")
    slot: Text | None = Field(None, description="Such as `weekend_evening`.")
    holdout: float = Field(0, ge=0, lt=1, description="The part to mark as a control group.")
    seed: int = Field(0, description="Chooses the control group.")
    format: Literal["json", "csv"] = Field("json", description="The form of the answer.")


class CheckIn(Request):
    user: Id = Field(description=f"{_USER} It may be new.")
    poi: Id = Field(description=_POI)
    time: Time = Field(description=_TIME, examples=["2024-03-09T19:30:00"])

    @model_validator(mode="after")
    def _repeatable(self) -> Self:
        if self.time.strip().lower() == "now":
            raise ValueError("give the time itself, since with `now` a retry would count twice")
        return self
